use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use synaptest::internals::judge::{CaseInput, CaseKind};
use synaptest::internals::plan::Planner;
use synaptest::internals::protocols::AnyOperation;
use synaptest::internals::run::schedule::{Row, play_out};
use synaptest::internals::subnet::chain::CallKind;
use synaptest::internals::subnet::scenario::{ChainCall, Comparison, MinerSpec, layout};
use synaptest::internals::subnet::trace::{Event, Timed};

use super::validator::{HONEST, Policy, TASK, worth};
use super::{built_in, check};

fn has(miners: &[&MinerSpec], behaviour: &str) -> bool {
    miners.iter().any(|miner| miner.behaviour == behaviour)
}

#[test]
fn hostile_miners_share_plays() {
    let checked = check(HONEST, "reply/");
    assert!(checked.cases.len() > 100 && checked.starts <= 4, "{} starts", checked.starts);
    assert!(
        checked.cases.iter().all(|(_, case)| case
            .coverage
            .tested
            .iter()
            .any(|it| it.id == "wire.validator.keeps-answers"))
    );
}

#[test]
fn each_death_is_blamed_on_its_own_miner_and_the_others_pass() {
    let dies = |miners: &[&MinerSpec], _| {
        [("null-axon", "a.py:1"), ("reset", "b.py:2")].into_iter().find(|it| has(miners, it.0)).map(|it| it.1)
    };
    let checked = check(Policy { dies, ..HONEST }, "reply/");
    assert_eq!(
        std::collections::BTreeSet::from_iter(checked.failed()),
        ["reply/null-axon", "reply/reset"].into()
    );
    assert_eq!((checked.undecided(), checked.causes.len()), (vec![], 2));
    for cause in &checked.causes {
        let culprit = layout::only_hostile(&cause.example.scenario).unwrap();
        assert!(cause.fault.message.contains(&culprit.behaviour) && !cause.is_intermittent);
    }
}

#[test]
fn the_likeliest_death_is_confirmed_before_the_other_cases_are_played() {
    let policy = Policy { dies: |miners, _| has(miners, "null-timeout").then_some("a.py:1"), ..HONEST };
    let (survey, cases) = (policy.survey(), built_in("reply/"));
    let scenarios = Vec::from_iter(cases.iter().map(|case| case.1).filter(|it| survey.applies(it)));
    let (mut planner, mut plays) = (Planner::new(&survey, &scenarios, &|_| true), 0);
    while planner.causes.is_empty() {
        for job in planner.next_wave() {
            plays += 1;
            let trace = policy.play(&job.scenario, &survey, plays);
            planner.record(job, trace, String::new());
        }
    }
    assert_eq!(plays, 2);
}

#[test]
fn a_lost_pass_is_found_in_a_validator_that_pays_before_it_scores() {
    let trusting = Policy { first_score: 1.0, alpha: 0.02, ..HONEST };
    let sound = check(trusting, "reply/null");
    assert!(sound.broken().is_empty() && sound.has_tested("wire.validator.keeps-answers"));
    let checked = check(Policy { loses_the_pass_to: "null-axon", ..trusting }, "reply/null");
    assert_eq!(
        (checked.broken(), checked.failed()),
        (vec!["wire.validator.keeps-answers"], vec!["reply/null-axon"])
    );
}

#[test]
fn each_route_is_spoilt_apart() {
    let dies = |miners: &[&MinerSpec], _| {
        miners
            .iter()
            .any(|it| it.behaviour == "reset" && it.route.as_deref() == Some("Other"))
            .then_some("a.py:1")
    };
    let checked = check(Policy { dies, routes: &[TASK, "Other"], ..HONEST }, "reply/reset");
    assert!(checked.causes[0].fault.message.contains("reset on /Other"));
}

#[test]
fn a_death_that_takes_two_miners_is_still_reported() {
    let dies =
        |miners: &[&MinerSpec], _| (has(miners, "null-axon") && has(miners, "null-body")).then_some("a.py:1");
    let checked = check(Policy { dies, ..HONEST }, "reply/null");
    assert_eq!(checked.broken(), ["general.no-crash"]);
    assert!(layout::only_hostile(&checked.causes[0].example.scenario).is_none());
}

#[test]
fn a_validator_that_dies_of_nearly_anything_does_not_cost_a_play_for_each_miner() {
    let checked = check(
        Policy { dies: |miners, _| miners.iter().any(|it| !it.is_honest()).then_some("a.py:1"), ..HONEST },
        "reply/",
    );
    assert!(checked.plays < 50 && checked.causes.len() == 1, "{} plays", checked.plays);
    assert_eq!(
        checked.failed().len() + checked.undecided().len(),
        checked.cases.len(),
        "what was not seen does not pass"
    );
}

#[test]
fn a_death_by_chance_fails_the_run() {
    let checked = check(Policy { dies: |_, luck| (luck < 4).then_some("a.py:1"), ..HONEST }, "reply/");
    assert!(
        checked.broken() == ["general.no-crash"] && checked.failed().len() < 10,
        "{:?}",
        checked.failed()
    );
}

#[test]
fn a_validator_that_asks_no_newcomer_still_meets_every_hostile_miner() {
    let dies = |miners: &[&MinerSpec], _| has(miners, "null-axon").then_some("a.py:1");
    let checked = check(Policy { follows_the_metagraph: false, dies, ..HONEST }, "reply/null");
    assert_eq!((checked.failed(), checked.undecided()), (vec!["reply/null-axon"], vec![]));
}

#[test]
fn a_death_that_time_alone_brings_is_not_searched_for_among_the_hostile_miners() {
    let (steady, ageing) = (check(HONEST, ""), check(Policy { lasts: 12, ..HONEST }, ""));
    assert!(
        ageing.broken() == ["general.no-crash"] && ageing.plays < steady.plays + 12,
        "{} and {} plays",
        steady.plays,
        ageing.plays
    );
}

#[test]
fn an_odd_value_that_earns_more_is_followed_up_beside_its_equals() {
    let reward =
        |it: &MinerSpec, _| if it.corruption.as_deref() == Some("negative") { 2.0 } else { worth(it) };
    let checked = check(Policy { reward, ..HONEST }, "output/");
    assert_eq!((checked.broken(), checked.failed()), (vec!["chain.validator.lies"], vec!["output/negative"]));
    assert!(checked.causes[0].fault.message.contains("negative in /answer"));
}

#[test]
fn the_built_in_files_for_one_hostile_miner_can_share_a_play() {
    assert!(
        [built_in("reply/"), built_in("output/")]
            .concat()
            .iter()
            .all(|(_, it)| layout::only_hostile(it).is_some())
    );
}

#[test]
fn findings_that_were_stored_with_phases_or_one_hostile_miner_are_read() {
    let read = |stored| match &CaseInput::new(AnyOperation::Program, stored).unwrap().kind {
        CaseKind::Program(scenario) => scenario.clone(),
        _ => panic!("it is for no program"),
    };
    assert_eq!(&*read(json!({"hostile": {"behaviour": "null-axon"}})), built_in("reply/null-axon")[0].1);
    let moved = json!({"uid": 3, "host": "moved", "hotkey": "heir", "corruption": "nan", "output": "/mean"});
    let scenario = read(
        json!({"phases": [{"miners": [{"uid": 2}], "passes": 3, "brief": true}, {"miners": [moved], "restart": true, "compare": "restart"}]}),
    );
    let [first, second] = &scenario.rounds[..] else { panic!("two phases are two rounds") };
    assert_eq!(
        (first.repeat, first.brief, second.restart, second.compare),
        (3, true, true, Some(Comparison::Restart))
    );
    assert_eq!((&*second.miners[0].address, &*second.miners[0].conduct()), ("moved", "nan in /mean"));
}

#[test]
fn idle_copies_play_ahead_while_a_death_is_confirmed_and_the_verdict_is_the_same() {
    let policy = Policy { dies: |miners, _| has(miners, "null-timeout").then_some("a.py:1"), ..HONEST };
    let (survey, cases) = (policy.survey(), built_in("reply/"));
    let scenarios = Vec::from_iter(cases.iter().map(|case| case.1).filter(|it| survey.applies(it)));
    let outcome = |copies: usize| {
        let (mut planner, before_confirming) =
            (Planner::new(&survey, &scenarios, &|_| true), AtomicUsize::new(0));
        let (begun, has_confirmed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let play = |row: &Row| {
            begun.fetch_add(1, SeqCst);
            if row.is_confirmation && !has_confirmed.swap(true, SeqCst) {
                // The copies that were started with it get their turn.
                (0..500)
                    .take_while(|_| copies > 1 && begun.load(SeqCst) < 3)
                    .for_each(|_| sleep(Duration::from_millis(10)));
                before_confirming.store(begun.load(SeqCst), SeqCst);
            }
            row.scenarios.iter().map(|it| (policy.play(it, &survey, 1), String::new())).collect()
        };
        play_out(&mut planner, &|| copies, &play, &mut |_| ());
        let verdicts = Vec::from_iter(planner.cases.iter().map(|it| (it.is_over(), it.faults.len())));
        (verdicts, before_confirming.into_inner())
    };
    let (alone, together) = (outcome(1), outcome(3));
    assert_eq!((&alone.0, alone.1), (&together.0, 2));
    assert!(together.1 > 2 && alone.0.contains(&(true, 1)) && alone.0.iter().all(|it| it.0));
}

#[test]
fn the_calls_after_a_hang_that_does_not_show_again_are_still_played() {
    let call = |name: &str| ChainCall { name: name.into(), after: String::new(), kind: CallKind::Metagraph };
    let mut survey = HONEST.survey();
    survey.baseline.calls = ["A.first", "A.second", "A.third"].map(call).into();
    let (mut planner, mut failed) =
        (Planner::new(&survey, &[built_in("chain/error")[0].1], &|_| true), Vec::new());
    while let wave = planner.next_wave()
        && !wave.is_empty()
    {
        for job in wave {
            let mut trace = HONEST.play(&job.scenario, &survey, 1);
            if failed.is_empty() {
                // It falls silent as the second call is to fail.
                let begun = trace.events.iter().enumerate().filter(|it| it.1.event == Event::RoundBegan);
                let first = job.scenario.rounds.iter().position(|it| it.chain.is_some()).unwrap();
                trace.events.truncate(begun.map(|it| it.0 + 1).nth(first + 1).unwrap());
                trace
                    .events
                    .push(Timed { at: trace.end() + Duration::from_hours(100), event: Event::Closed });
            }
            let begun = trace.iter().filter(|it| **it == Event::RoundBegan).count();
            failed
                .extend(job.scenario.rounds[..begun].iter().filter_map(|it| it.chain.as_ref()?.call.clone()));
            planner.record(job, trace, String::new());
        }
    }
    assert!(planner.causes.is_empty() && planner.cases[0].is_over());
    assert_eq!(failed.last().map(String::as_str), Some("A.third"));
}
