//! The judge of scenarios, without sockets: a function stands in for the validator, and plays each control.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde_json::json;
use synaptest::internals::fuzz::shrink_live;
use synaptest::internals::judge::trace::{TraceJudge, reference_answer};
use synaptest::internals::judge::{CaseInput, CaseKind, Fault, Timeline, disagreement};
use synaptest::internals::model::{Level, Reply};
use synaptest::internals::subnet::Subnet;
use synaptest::internals::subnet::history::Memory;
use synaptest::internals::subnet::scenario::{MinerSpec, Scenario, Scores};
use synaptest::internals::subnet::trace::{Asked, Event, Trace};
use synaptest::internals::suite::{Case, scenarios};

use crate::catalog;

fn built_in_case(name: &str) -> &'static Case {
    static ALL: LazyLock<Vec<Case>> = LazyLock::new(|| scenarios::embedded(catalog()).unwrap());
    ALL.iter().find(|case| case.id == format!("scenario/{name}")).unwrap()
}

fn built_in(name: &str) -> (&'static Subnet, Arc<Scenario>) {
    parts(&built_in_case(name).input)
}

fn parts(input: &CaseInput) -> (&'static Subnet, Arc<Scenario>) {
    let CaseKind::Scenario(subnet, scenario) = &input.kind else { panic!("no scenario") };
    (subnet, scenario.clone())
}

/// The scores that are due, each changed by a function of the miner and its round.
fn scores(
    subnet: &Subnet,
    scenario: &Scenario,
    change: impl Fn(f64, &MinerSpec, &[MinerSpec]) -> f64,
) -> Scores {
    let of_round = |(at, _): (usize, i64)| {
        let round = &scenario.rounds[at];
        let score = |miner: &MinerSpec| {
            let due = miner.ruling(subnet, scenario.transport, &round.task).score()?;
            Some((miner.uid, change(due, miner, &round.miners)))
        };
        round.miners.iter().filter_map(score).collect()
    };
    scenario.played().map(of_round).collect()
}

fn answer(subnet: &Subnet, scenario: &Scenario, scores: &Scores, memory: Memory) -> Reply {
    let rounds = scenario.scored(scores);
    let [listed, uids, _] = reference_answer(subnet, &rounds);
    let weights = ("weights", json!((subnet.weights)(&memory.histories(&rounds))));
    Reply::Ok([listed, uids, weights].into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn faults(
    subnet: &Subnet,
    scenario: &Scenario,
    seen: &[Event],
    validator: impl Fn(&Scenario) -> Reply,
) -> Vec<Fault> {
    let (judge, reply) = (TraceJudge::new(subnet, scenario), validator(scenario));
    let mut trace = Trace { deadline: Duration::from_secs(1), ..Trace::default() };
    seen.iter()
        .cloned()
        .chain([Event::Reported { reply: reply.clone() }])
        .for_each(|event| trace.append(event));
    while let Some(control) = judge.next_control(&trace) {
        let reply = validator(&control.apply(subnet, scenario));
        trace.append(Event::Replayed { control, reply });
    }
    judge.judge(&judge.audit(), &reply, &trace).faults
}

fn faults_of_scoring(name: &str, change: impl Fn(f64, &MinerSpec, &[MinerSpec]) -> f64) -> Vec<&'static str> {
    let (subnet, scenario) = built_in(name);
    let validator = |it: &Scenario| answer(subnet, it, &scores(subnet, it, &change), Memory::Right);
    faults(subnet, &scenario, &[], validator).iter().map(|fault| fault.rule.id).collect()
}

fn asked(round: usize, uid: u16, header_bytes: usize) -> Event {
    let long_header = Some(("bt_header_input_obj_text".into(), header_bytes));
    Event::Asked(Asked { round, uid, long_header, ..Asked::default() })
}

const HISTORIES: [&str; 9] = [
    "new-holders",
    "miners-move",
    "miners-join",
    "miners-leave",
    "miner-returns",
    "silent-for-a-while",
    "earning-nothing",
    "tasks-change",
    "missed-round",
];

fn faults_of_memory(name: &str, memory: Memory) -> Vec<Fault> {
    let (subnet, scenario) = built_in(&format!("cswon/{name}"));
    faults(subnet, &scenario, &[], |it| answer(subnet, it, &scores(subnet, it, |due, _, _| due), memory))
}

#[test]
fn each_wrong_memory_fails_some_scenario_under_its_own_rule() {
    for (memory, rule, _) in Memory::mistakes() {
        let is_named = |fault: Fault| (fault.rule.id, fault.level) == (rule.id, Level::Must);
        assert!(HISTORIES.iter().flat_map(|name| faults_of_memory(name, memory)).any(is_named), "{memory:?}");
    }
}

#[test]
fn a_wrong_average_that_has_no_name_still_breaks_the_window() {
    let (subnet, scenario) = built_in("cswon/steady-then-not");
    let by_median = |it: &Scenario| {
        let scores = scores(subnet, it, |due, _, _| due);
        // Each miner's first score is its median here.
        let medians = vec![scores[0].clone(); scores.len()];
        let [Reply::Ok(mut right), Reply::Ok(wrong)] =
            [scores, medians].map(|all| answer(subnet, it, &all, Memory::Right))
        else {
            unreachable!()
        };
        right["weights"] = wrong["weights"].clone();
        Reply::Ok(right)
    };
    let fault = faults(subnet, &scenario, &[], by_median).remove(0);
    assert_eq!((fault.rule.id, fault.level), ("cswon.weights.window", Level::Must), "{}", fault.message);
}

#[test]
fn a_miner_that_comes_back_may_be_remembered_or_not() {
    for (memory, name) in Memory::PERMITTED.into_iter().flat_map(|it| HISTORIES.map(|name| (it, name))) {
        let messages: Vec<_> =
            faults_of_memory(name, memory).into_iter().map(|fault| fault.message).collect();
        assert_eq!(messages, [""; 0], "{memory:?} in {name}");
    }
}

#[test]
fn a_validator_may_score_response_time_and_punish_copies() {
    let by_own_time = |due: f64, miner: &MinerSpec, _: &[MinerSpec]| due / (1.0 + miner.delay_seconds);
    let shared_with_copies = |due: f64, miner: &MinerSpec, all: &[MinerSpec]| {
        let answer = |it: &MinerSpec| (it.variant.unwrap_or(it.uid), it.behaviour.clone());
        due / all.iter().filter(|it| answer(it) == answer(miner)).count() as f64
    };
    for name in ["pelion/response-time", "pelion/equal-answers", "pelion/any-order"] {
        assert_eq!(faults_of_scoring(name, by_own_time), [""; 0], "{name}");
        assert_eq!(faults_of_scoring(name, shared_with_copies), [""; 0], "{name}");
    }
}

#[test]
fn scores_filed_under_the_next_miner_are_blamed_on_that_alone() {
    let kinds = ["any-order", "honest-and-not", "incomplete-replies", "miners-move", "null-envelope"];
    for name in kinds.iter().flat_map(|kind| [format!("cswon/{kind}"), format!("pelion/{kind}")]) {
        let (subnet, scenario) = built_in(&name);
        let validator = |it: &Scenario| {
            let mut scores =
                scores(subnet, it, |due, _, _| if subnet.has_own_formula { due.sqrt() } else { due });
            for ((at, _), round) in it.played().zip(&mut scores) {
                let uids = it.rounds[at].miners.iter().map(|miner| miner.uid);
                let pairs = uids.clone().zip(uids.cycle().skip(1));
                *round = pairs.filter_map(|(uid, next)| Some((next, *round.get(&uid)?))).collect();
            }
            answer(subnet, it, &scores, Memory::Right)
        };
        let blamed: Vec<_> = faults(subnet, &scenario, &[], validator).iter().map(|it| it.rule.id).collect();
        assert_eq!(blamed, ["wire.validator.own-score"], "{name}");
    }
}

#[test]
fn a_miner_does_not_pay_for_the_time_that_others_take() {
    let by_slowest = |due: f64, miner: &MinerSpec, all: &[MinerSpec]| {
        due / (1.0 + all.iter().map(|it| it.delay_seconds).fold(miner.delay_seconds, f64::max))
    };
    assert_eq!(faults_of_scoring("pelion/response-time", by_slowest), ["wire.validator.own-time"]);
}

#[test]
fn a_hang_names_the_one_miner_that_causes_it() {
    let (subnet, scenario) = built_in("cswon/broken-connections");
    let hostile = scenario.rounds[0].miners.iter().filter(|miner| miner.behaviour != "honest");
    assert!(hostile.clone().count() > 3);
    for culprit in hostile {
        let validator = |it: &Scenario| match it.rounds[0].miners.iter().any(|it| it.uid == culprit.uid) {
            true => Reply::Hang(5.0),
            false => answer(subnet, it, &scores(subnet, it, |due, _, _| due), Memory::Right),
        };
        let hang = faults(subnet, &scenario, &[asked(0, culprit.uid, 100)], validator).remove(0);
        assert_eq!(
            hang.likely_cause,
            Some(format!("UID {} ({}) in round 1", culprit.uid, culprit.behaviour))
        );
    }
}

#[test]
fn a_crash_loses_no_evidence() {
    let (subnet, scenario) = built_in("pelion/large-task");
    let crash = |_: &Scenario| Reply::Crash { message: "boom".into(), site: None };
    let found = faults(subnet, &scenario, &[asked(0, 1, 8191)], crash);
    let rules: Vec<_> = found.iter().map(|fault| fault.rule.id).collect();
    assert_eq!(rules, ["general.no-crash", "wire.validator.header-size"]);
}

#[test]
fn a_crash_may_be_due_to_a_miner_that_turns_honest() {
    let (subnet, scenario) = built_in("cswon/score-jumps");
    let crash = |_: &Scenario| Reply::Crash { message: "boom".into(), site: None };
    let cause = faults(subnet, &scenario, &[asked(3, 0, 100)], crash).remove(0).likely_cause;
    assert_eq!(cause.unwrap(), "UID 1 (careless) in round 4, or UID 0 turns honest in round 4");
}

#[test]
fn a_miner_with_an_edited_reply_is_not_drawn_as_honest() {
    let (subnet, scenario) = built_in("cswon/wrong-type-in-each-field");
    let rule = catalog().rule("general.no-crash").unwrap();
    let timeline = Timeline::of_rounds(subnet, &scenario, &Trace::default(), rule).unwrap();
    let drawn: Vec<_> = timeline.rounds[0].miners.iter().map(|miner| &miner.behaviour).collect();
    assert_eq!(drawn[..2], ["honest", "sets /miner_uid to null"]);
}

#[test]
fn only_what_keeps_growing_is_a_leak() {
    let (subnet, scenario) = built_in("pelion/many-rounds");
    let rules = |descriptors: fn(usize) -> usize| {
        let held = |round| Event::Held { round, descriptors: descriptors(round), memory: 1 << 20 };
        let seen: Vec<_> = (0..scenario.played().count()).map(held).collect();
        let honest = |it: &Scenario| answer(subnet, it, &scores(subnet, it, |due, _, _| due), Memory::Right);
        faults(subnet, &scenario, &seen, honest).iter().map(|fault| fault.rule.id).collect::<Vec<_>>()
    };
    assert_eq!(rules(|round| 10 + 3 * round), ["wire.validator.descriptors"]);
    assert_eq!(rules(|round| 10 + 100 * round.min(2)), [""; 0]);
    assert_eq!(rules(|round| 10 + 30 * (round % 4)), [""; 0]);
}

#[test]
fn a_history_shrinks_to_the_fewest_rounds_miners_and_changes() {
    let has_a_move = |input: &CaseInput| {
        let rounds = &parts(input).1.rounds;
        let is_move = |(a, b): (&MinerSpec, &MinerSpec)| a.uid == b.uid && a.address != b.address;
        rounds.windows(2).any(|it| it[0].miners.iter().any(|a| it[1].miners.iter().any(|b| is_move((a, b)))))
    };
    let (subnet, scenario) = built_in("cswon/miners-move");
    let mut input = CaseInput::scenario(subnet, Scenario::clone(&scenario));
    while let Some(smaller) = { shrink_live::smaller(&input.clone()).find(|it| has_a_move(it)) } {
        input = smaller;
    }
    let sizes: Vec<_> =
        parts(&input).1.rounds.iter().map(|round| (round.repeat, round.miners.len())).collect();
    assert_eq!(sizes, [(1, 1), (1, 1)]);
}

#[test]
fn a_shared_formula_binds_the_scores_and_not_which_odd_replies_get_one() {
    let (subnet, scenario) = built_in("pelion/deep-and-long-replies");
    let input = &built_in_case("pelion/deep-and-long-replies").input;
    let due = scores(subnet, &scenario, |due, _, _| due);
    let level_with = |uid: u16, score: f64| {
        let mut other = due.clone();
        other[0].insert(uid, score);
        let mut own = due.clone();
        own[0].remove(&1);
        let audit = input.audit();
        let replies = [own, other].map(|it| answer(subnet, &scenario, &it, Memory::Right));
        let [ours, theirs] = replies.each_ref().map(|reply| input.judge(&audit, reply));
        disagreement(input, &audit, (&replies[0], &ours), ("other", (&replies[1], &theirs)), true)
            .unwrap()
            .level
    };
    assert_eq!(level_with(1, 5.0), Level::Open, "only one scores the deeply nested reply");
    assert_eq!(level_with(0, 5.0), Level::Must, "an honest reply gets two scores");
}

#[test]
fn a_loss_that_only_a_should_forbids_is_no_mix_up_for_matching_a_failed_plan() {
    let text = "format = 1\nprotocol = 'cswon'\n[[rounds]]\n\
        task = { like = 'data_transform', constraints = { max_budget_tao = 0.02 } }\n\
        miners = [{ uid = 1038 }, { uid = 1021, behaviour = 'careless' }, { uid = 0 }]";
    let case = scenarios::parse(catalog(), Path::new("over-budget.toml"), text).unwrap().remove(0);
    let (subnet, scenario) = parts(&case.input);
    let due = scores(subnet, &scenario, |due, _, _| due).remove(0);
    let firmest = |first: f64, second: f64| {
        let given = vec![[(1038, first), (1021, second), (0, due[&0])].into()];
        let found = faults(subnet, &scenario, &[], |it| answer(subnet, it, &given, Memory::Right));
        found.iter().map(|fault| fault.level).max()
    };
    assert_eq!(firmest(due[&1021], due[&1021]), Some(Level::Should), "its estimate stopped it");
    assert_eq!(firmest(due[&1021], due[&1038]), Some(Level::Must), "the two are swapped");
}

#[test]
fn a_reply_that_only_a_control_loses_convicts_nobody() {
    let (subnet, scenario) = built_in("pelion/miner-returns");
    let validator = |it: &Scenario| {
        let mut given = scores(subnet, it, |due, _, _| due);
        let is_reversed = it.rounds[0].miners[0].uid != 0;
        given[0].retain(|&uid, _| !is_reversed || uid > 5);
        let Reply::Ok(mut reply) = answer(subnet, it, &given, Memory::Right) else { panic!("no answer") };
        let sum = |uid: &u16| given.iter().filter_map(|round| round.get(uid)).sum::<f64>();
        reply.insert("weights".into(), json!(given[2].keys().map(sum).collect::<Vec<_>>()));
        Reply::Ok(reply)
    };
    let found = faults(subnet, &scenario, &[], validator);
    assert!(found.is_empty(), "{found:?}");
}
