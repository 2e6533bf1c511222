use std::time::Duration;

use synaptest::internals::judge::program::{Play, Review, lacks_only_time, review};
use synaptest::internals::judge::{CaseInput, FaultKind, Observation};
use synaptest::internals::model::Level;
use synaptest::internals::record::Finding;
use synaptest::internals::subnet::scenario::{MinerSpec, layout};
use synaptest::internals::subnet::trace::{Asked, Event, Given, LastWords, Timed, Trace};

use super::validator::{HONEST, Policy, TASK, worth};
use super::{built_in, check};

const PAYS: &str = "chain.validator.pays-for-work";
const ORDER: &str = "chain.validator.pay-order";
const FIVE_MINUTES: Duration = Duration::from_secs(300);
const BURNING: Policy = Policy { reward: |_, _| 0.0, shape: |scores| scores[0] = 1.0, ..HONEST };

fn keep_the_best(scores: &mut [f64], count: usize) {
    let mut uids: Vec<usize> = (0..scores.len()).collect();
    uids.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    uids.iter().skip(count).for_each(|&uid| scores[uid] = 0.0);
}

fn burn_if_nobody_scores(scores: &mut [f64]) {
    scores[0] = f64::from(scores.iter().all(|&score| score == 0.0));
}

/// Ties go to the lower UID.
fn by_place(scores: &mut [f64]) {
    let mut uids: Vec<usize> = (0..scores.len()).filter(|&uid| scores[uid] > 0.0).collect();
    uids.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    uids.into_iter().zip(0..).for_each(|(uid, place)| scores[uid] = 0.8f64.powi(place));
}

fn by_rank(scores: &mut [f64]) {
    let ranks: Vec<usize> =
        scores.iter().map(|own| scores.iter().filter(|other| *other < own).count()).collect();
    scores.iter_mut().zip(ranks).for_each(|(score, rank)| *score = rank as f64);
}

#[test]
fn every_legitimate_policy_passes() {
    let late = Policy { pass: FIVE_MINUTES, passes_between_weights: 4, scores_after: 12, ..HONEST };
    let policies = [
        ("a moving average", HONEST),
        ("no memory", Policy { alpha: 1.0, saves_scores: false, ..HONEST }),
        ("rare weights", Policy { passes_between_weights: 12, ..HONEST }),
        ("sampling", Policy { sample: 4, ..HONEST }),
        ("sampling with no memory", Policy { sample: 4, alpha: 1.0, ..HONEST }),
        ("a start for everyone", Policy { first_score: 1.0, alpha: 0.05, ..HONEST }),
        ("a very slow average", Policy { first_score: 1.0, alpha: 0.001, ..HONEST }),
        ("a floor", Policy { reward: |miner, _| if miner.is_honest() { 1.0 } else { 0.8 }, ..HONEST }),
        ("ranks", Policy { shape: by_rank, ..HONEST }),
        ("places", Policy { shape: by_place, ..HONEST }),
        (
            "a floor for every UID",
            Policy { shape: |scores| scores.iter_mut().for_each(|it| *it += 0.05), ..HONEST },
        ),
        (
            "an honest miner that is off",
            Policy {
                reward: |it, _| {
                    worth(&MinerSpec { nudge: Some(it.nudge.unwrap_or(0.0) - 0.5), ..it.clone() })
                },
                ..HONEST
            },
        ),
        ("winner takes all", Policy { shape: |scores| keep_the_best(scores, 1), ..HONEST }),
        ("the best three", Policy { shape: |scores| keep_the_best(scores, 3), ..HONEST }),
        ("burning most", Policy { shape: |scores| scores[0] = 50.0, ..HONEST }),
        ("burning at a miner's UID", Policy { shape: |scores| scores[2] = 50.0, ..HONEST }),
        ("burning all", BURNING),
        ("a probation", Policy { probation: 150, ..HONEST }),
        ("late scoring", late),
        ("late scoring of a sample, after a probation", Policy { sample: 6, probation: 30, ..late }),
        ("two tasks", Policy { routes: &[TASK, "Other"], ..HONEST }),
        (
            "a task that earns nothing",
            Policy {
                routes: &[TASK, "Other"],
                reward: |it, _| f64::from(it.is_honest() || it.route.as_deref() == Some("Other")),
                ..HONEST
            },
        ),
        (
            "zeroing copies",
            Policy {
                reward: |miner, honest| f64::from(miner.is_honest() && honest == 1),
                shape: burn_if_nobody_scores,
                ..HONEST
            },
        ),
        (
            "consensus",
            Policy { reward: |miner, honest| f64::from(miner.is_honest() || honest == 1), ..HONEST },
        ),
        (
            "a garbage collector",
            Policy { held: |pass| (20 + pass % 15, (100 + pass as u64 % 20) << 20), ..HONEST },
        ),
    ];
    let mut wrong = Vec::new();
    for (name, policy) in policies {
        for only in ["pay/", "subnet/", "reply/null", "output/nan"] {
            let checked = check(policy, only);
            let messages = checked.causes.iter().map(|it| format!("{name}: {}", it.fault.message));
            wrong.extend(messages.chain(checked.undecided().iter().map(|it| format!("{name}: {it:?}"))));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_rule_counts_as_tested_only_where_the_weights_could_show_it() {
    for (case, rule) in [
        ("reply/null-axon", "wire.validator.keeps-answers"),
        ("pay/garbage", PAYS),
        ("pay/graded", ORDER),
        ("pay/lies", "chain.validator.lies"),
        ("pay/every-pass", "chain.validator.counts-every-pass"),
        ("pay/gone-silent", "chain.validator.silent-miners"),
        ("subnet/new-hotkey", "chain.validator.new-hotkey"),
        ("subnet/restart", "chain.validator.keeps-scores"),
    ] {
        assert!(check(HONEST, case).has_tested(rule), "{case}");
        let burnt = check(BURNING, case);
        assert!(
            !burnt.has_tested(rule) && burnt.cases[0].1.coverage.untested.iter().any(|it| it.0.id == rule),
            "{case}"
        );
    }
    assert!(check(Policy { probation: 150, ..HONEST }, "pay/garbage").has_tested(PAYS));
}

#[test]
fn each_fault_breaks_its_own_rule() {
    let inverted = |scores: &mut [f64]| scores.iter_mut().skip(2).for_each(|score| *score = 1.01 - *score);
    let on_the_second_task = |it: &MinerSpec, _| {
        f64::from(it.is_honest() || (it.corrupts() && it.route.as_deref() == Some("Other")))
    };
    let believes_the_deadline =
        |it: &MinerSpec, _| worth(it) * if it.set.contains_key("/timeout") { 1.1 } else { 1.0 };
    let faults = [
        (
            Policy { loses_the_pass_to: "null-axon", ..HONEST },
            "reply/null-axon",
            "wire.validator.keeps-answers",
        ),
        (Policy { loses_the_pass_to: "gzip-flood", ..HONEST }, "reply/gzip-flood", "wire.validator.size-cap"),
        (
            Policy { follows_the_metagraph: false, ..HONEST },
            "subnet/join",
            "chain.validator.follows-metagraph",
        ),
        (Policy { resets_new_hotkeys: false, ..HONEST }, "subnet/new-hotkey", "chain.validator.new-hotkey"),
        (Policy { saves_scores: false, ..HONEST }, "subnet/restart", "chain.validator.keeps-scores"),
        (Policy { submissions: 2, ..HONEST }, "subnet/move-and-leave", "chain.validator.sets-weights"),
        (Policy { refusal: Some("DuplicateUids"), ..HONEST }, "subnet/join", "chain.validator.valid-weights"),
        (
            Policy { held: |pass| (20 + pass, 0), ..HONEST },
            "subnet/descriptors",
            "chain.validator.descriptors",
        ),
        (
            Policy { held: |pass| (20, (pass as u64) << 20), ..HONEST },
            "subnet/descriptors",
            "wire.validator.memory",
        ),
        (Policy { reward: |it, _| worth(it) * (1.0 + it.late), ..HONEST }, "pay/graded", ORDER),
        (
            Policy { reward: |it, _| worth(it) * (1.0 + it.late), shape: by_place, ..HONEST },
            "pay/graded",
            ORDER,
        ),
        (Policy { reward: |it, _| 1.0 - 0.9 * worth(it), sample: 6, ..HONEST }, "pay/graded", ORDER),
        (Policy { reward: |it, _| 1.5 - worth(it), ..HONEST }, "pay/nudged", ORDER),
        (Policy { reward: |it, _| 2.0 - it.nudge.unwrap_or(0.0), ..HONEST }, "pay/nudged", ORDER),
        (Policy { reward: believes_the_deadline, ..HONEST }, "pay/lies", "chain.validator.lies"),
        (
            Policy { reward: believes_the_deadline, shape: by_place, ..HONEST },
            "pay/lies",
            "chain.validator.lies",
        ),
        (
            Policy { reward: |it, _| worth(it) + f64::from(it.claims.is_some()), ..HONEST },
            "pay/impostors",
            "chain.validator.impostors",
        ),
        (
            Policy { alpha: 1.0, passes_between_weights: 4, ..HONEST },
            "pay/every-pass",
            "chain.validator.counts-every-pass",
        ),
        (
            Policy { shape: |scores| scores.fill(1.0), ..HONEST },
            "pay/nobody-answers",
            "chain.validator.idle-uids",
        ),
        (Policy { reward: |_, _| 1.0, ..HONEST }, "pay/no-answer", PAYS),
        (Policy { shape: |scores| scores.rotate_right(1), ..HONEST }, "pay/garbage", PAYS),
        (Policy { shape: |scores| scores.rotate_left(1), ..HONEST }, "pay/garbage", PAYS),
        (Policy { probation: 40, shape: inverted, ..HONEST }, "pay/garbage", PAYS),
        (
            Policy { sample: 6, reward: |miner, _| f64::from(miner.behaviour == "honest"), ..HONEST },
            "pay/garbage",
            PAYS,
        ),
        (Policy { routes: &[TASK, "Other"], reward: on_the_second_task, ..HONEST }, "pay/garbage", PAYS),
    ];
    for (at, (policy, case, rule)) in faults.into_iter().enumerate() {
        assert_eq!(check(policy, case).broken(), [rule], "fault {at}, in {case}");
    }
}

#[test]
fn a_comparison_that_gets_no_further_weights_is_no_verdict() {
    let scenario = built_in("pay/garbage")[0].1;
    let trace = Policy { submissions: 1, ..HONEST }.play(scenario, &HONEST.survey(), 1);
    let review = review(&Play::of(scenario, &trace));
    assert!(review.faults.is_empty() && review.undecided.unwrap().contains("has long set no weights"));
}

#[test]
fn a_wait_in_real_time_that_ran_out_is_no_verdict() {
    let in_real_time = Policy { is_real_time: true, pass: Duration::from_secs(1), ..HONEST };
    for (policy, case) in [
        (Policy { follows_the_metagraph: false, ..in_real_time }, "subnet/join"),
        (Policy { submissions: 2, ..in_real_time }, "subnet/move-and-leave"),
        (Policy { scores_after: 3600, ..in_real_time }, "pay/garbage"),
    ] {
        let checked = check(policy, case);
        assert!(checked.broken().is_empty() && checked.undecided()[0].1.contains("in real time"), "{case}");
    }
}

/// The review of an honest play of the case, with these events after it.
fn ended(case: &str, is_real_time: bool, after: &[(u64, Event)]) -> Review {
    let (scenario, policy) =
        (built_in(case)[0].1, Policy { is_real_time, pass: Duration::from_secs(1), ..HONEST });
    let mut trace = policy.play(scenario, &policy.survey(), 1);
    let end = trace.end();
    trace.events.extend(
        after
            .iter()
            .map(|(seconds, event)| Timed { at: end + Duration::from_secs(*seconds), event: event.clone() }),
    );
    review(&Play::of(scenario, &trace))
}

fn raised(obstacle: Option<&str>) -> (u64, Event) {
    (
        0,
        Event::Raised(LastWords {
            error: Some("KeyError: 5".into()),
            site: Some("forward.py:7".into()),
            obstacle: obstacle.map(Into::into),
        }),
    )
}

#[test]
fn what_follows_a_smaller_subnet_only_warns() {
    for (case, level) in [("subnet/trim", Level::Should), ("subnet/join", Level::Must)] {
        let exited = Event::Exited { how: "exited with status 1".into(), last_words: LastWords::default() };
        assert_eq!(ended(case, false, &[(0, exited)]).faults[0].fault.level, level);
    }
}

#[test]
fn a_silent_validator_has_crashed_if_it_left_a_traceback_and_hangs_if_not() {
    let (an_hour, a_day) = ((3600, Event::Closed), (86_400, Event::Closed));
    let crash = ended("reply/null-axon", false, &[raised(None), a_day.clone()]).faults.remove(0).fault;
    assert_eq!((crash.kind, crash.site.as_deref()), (FaultKind::Crash, Some("forward.py:7")));
    assert!(
        crash.message.ends_with("with UID 5 (null-axon) among its miners: KeyError: 5"),
        "{}",
        crash.message
    );
    assert_eq!(ended("reply/null-axon", false, &[a_day]).faults[0].fault.kind, FaultKind::Hang);
    assert!(
        ended("reply/null-axon", false, &[raised(None), an_hour.clone()]).faults.is_empty(),
        "it may be backing off"
    );

    assert_eq!(
        ended("reply/null-axon", true, &[raised(None), an_hour.clone()]).faults[0].fault.kind,
        FaultKind::Crash
    );
    let in_real_time = ended("reply/null-axon", true, &[an_hour]);
    assert!(in_real_time.faults.is_empty() && in_real_time.undecided.is_some());
}

#[test]
fn a_limit_of_ours_is_no_verdict() {
    let exited = (0, Event::Exited { how: "exited with status 1".into(), last_words: LastWords::default() });
    for (events, named) in [
        (vec![(0, Event::gave_up("no time"))], "no time"),
        (vec![raised(Some("it asks for Item")), exited], "it asks for Item"),
        (vec![(0, Event::Unsupported { item: "Item".into() }), (86_400, Event::Closed)], "it asks for Item"),
    ] {
        let review = ended("subnet/join", false, &events);
        assert!(review.faults.is_empty() && review.undecided.unwrap().contains(named), "{named}");
    }
}

#[test]
fn a_pool_of_a_hundred_is_told_from_asking_everyone_and_from_sampling() {
    let (scenario, second) = (built_in("subnet/crowd")[0].1, Duration::from_secs(1));
    let after_asking = |count: usize, before_hanging_up: usize| {
        let mut trace = HONEST.play(&layout::with_newcomers(&[]), &HONEST.survey(), 1);
        trace.events.truncate(1);
        for start in (1..9).map(|pass| pass * 10 * second) {
            for (asked, miner) in scenario.rounds[0].miners[..count].iter().enumerate() {
                let at = if asked < before_hanging_up { start } else { start + second / 2 };
                trace.events.extend(
                    (asked == before_hanging_up).then_some(Timed { at, event: Event::HungUp { round: 0 } }),
                );
                let asked = Asked {
                    uid: miner.uid,
                    route: TASK.into(),
                    deadline: second,
                    given: Given::Corrupted,
                    ..Asked::default()
                };
                trace.events.push(Timed { at, event: Event::Asked(asked) });
            }
        }
        let review = review(&Play::of(scenario, &trace));
        (review.faults.len(), review.coverage[0].untested.len())
    };
    assert_eq!([100, 114, 16].map(|count| after_asking(count, count)), [(1, 0), (0, 0), (0, 1)]);
    assert_eq!(after_asking(114, 100), (1, 0));
}

#[test]
fn a_trace_is_judged_the_same_once_it_has_been_stored() {
    let (policy, scenario) = (Policy { saves_scores: false, ..HONEST }, built_in("subnet/restart")[0].1);
    let trace = policy.play(scenario, &policy.survey(), 1);
    let stored: Trace = serde_json::from_str(&serde_json::to_string(&trace).unwrap()).unwrap();
    let message = |trace| review(&Play::of(scenario, trace)).faults.remove(0).fault.message;
    assert_eq!(message(&stored), message(&trace));
}

/// These come from runs on real programs.
#[test]
fn each_stored_finding_follows_from_its_own_trace() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/harness/tests/data/traces")).unwrap();
    let findings: Vec<Finding> =
        files.map(|file| Finding::read(crate::catalog(), &file.unwrap().path()).unwrap()).collect();
    assert!(findings.len() >= 4);
    for finding in findings {
        let input: &CaseInput = &finding.inputs(crate::catalog()).unwrap().1;
        let seen =
            Observation { reply: finding.actual.clone(), trace: finding.trace.clone().map(Into::into) };
        let faults = input.judge_observed(&input.audit(), &seen).faults;
        assert!(
            faults
                .iter()
                .any(|fault| fault.cause(input.op) == finding.cause && fault.message == finding.message),
            "{faults:?}"
        );
    }
}

#[test]
fn a_time_limit_that_a_jump_ran_out_is_no_verdict_and_any_other_error_is_a_crash() {
    let exited = Event::Exited { how: "exited with status 1".into(), last_words: LastWords::default() };
    let has_crashed = |error: &str, after: u64, end: (u64, Event)| {
        let raised = Event::Raised(LastWords {
            error: Some(error.into()),
            site: Some("a.py:1".into()),
            obstacle: None,
        });
        let review = ended("subnet/join", false, &[(0, Event::Jumped), (after, raised), end]);
        assert_ne!(review.has_died, review.undecided.is_some());
        review.has_died
    };
    for end in [(5, exited), (86_400, Event::Closed)] {
        assert!(!has_crashed("ServiceStartTimeoutError: Timed out waiting for wandb", 0, end.clone()));
        assert!(has_crashed("TimeoutError", 1, end.clone()));
        assert!(has_crashed("ValidationError: timeout: Input should be a number", 0, end));
    }
}

#[test]
fn a_sample_that_leaves_out_few_miners_is_seen_and_its_noise_is_not_taken_for_late_scoring() {
    assert!(!HONEST.survey().baseline.samples());
    let pays_garbage =
        Policy { skips: 15, reward: |miner, _| f64::from(!miner.gives_no_outputs()), ..HONEST };
    let baseline = pays_garbage.survey().baseline;
    assert!(baseline.samples() && baseline.lag.passes <= 3.0, "{baseline:?}");
    let late = Policy { skips: 15, scores_after: 8, ..HONEST }.survey().baseline;
    assert!(late.lag.passes >= 7.0, "{late:?}");
}

#[test]
fn a_round_lacks_only_time_once_it_has_had_its_passes() {
    let policy = Policy { pass: Duration::from_secs(60), loses_the_pass_to: "null-axon", ..HONEST };
    let scenario = built_in("reply/null-axon")[0].1;
    let whole = policy.play(scenario, &policy.survey(), 1);
    let lacks_only_time_after = |minutes: u64| {
        let events = whole.events.iter().filter(|it| it.at < Duration::from_mins(minutes)).cloned().collect();
        lacks_only_time(&Play::of(scenario, &Trace { events, ..whole.clone() }))
    };
    assert_eq!([6, 30, 10_000].map(lacks_only_time_after), [false, true, false]);
}
