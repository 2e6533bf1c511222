//! What is drawn of a program's play, from stored traces and from made-up ones.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use synaptest::internals::judge::WeightHistory;
use synaptest::internals::record::Finding;
use synaptest::internals::subnet::scenario::{FailureMode, Scenario};
use synaptest::internals::subnet::trace::{Event, Timed, Trace, Weights};

use crate::catalog;

fn stored(name: &str) -> WeightHistory {
    let path = format!("{}/harness/tests/data/traces/{name}.json", env!("CARGO_MANIFEST_DIR"));
    Finding::read(catalog(), Path::new(&path)).unwrap().weight_history(catalog()).unwrap()
}

fn played(rounds: Value, events: impl IntoIterator<Item = (u64, Event)>) -> WeightHistory {
    let scenario: Scenario = serde_json::from_value(json!({"rounds": rounds})).unwrap();
    let events = events.into_iter().map(|(at, event)| Timed { at: Duration::from_secs(at), event }).collect();
    WeightHistory::of(&scenario.expanded(), &Trace { events, ..Trace::default() }, |_| false)
}

fn set(weights: impl IntoIterator<Item = (u16, u16)>) -> Event {
    let (uids, weights) = weights.into_iter().unzip();
    Event::Submitted(Weights { uids, weights, ..Weights::default() })
}

fn legend(history: &WeightHistory) -> Vec<(&str, &str)> {
    history.groups.iter().map(|it| (&*it.miners, &*it.conduct)).collect()
}

fn marks(history: &WeightHistory) -> Vec<(f64, &str)> {
    history.marks.iter().map(|it| (it.at, &*it.what)).collect()
}

#[test]
fn an_heir_is_drawn_with_the_weight_that_it_inherits() {
    let history = stored("keeps-scores-by-uid");
    assert_eq!(
        legend(&history),
        [
            ("UIDs 4–7", "honest"),
            ("UID 2", "honest; from round 2 refuses, under a new hotkey"),
            ("UID 3", "honest; from round 2 not serving"),
            ("UID 8", "refuses; from round 2 refuses, under a new hotkey"),
            ("UID 9", "refuses; from round 2 not serving"),
        ]
    );
    assert_eq!(history.times, [0.06, 1441.12, 2882.17, 4323.22]);
    // 1/6, 25067/312274, 5495/288598 and 1381/283621.
    assert_eq!(history.groups[1].shares, [[0.1667, 0.0803, 0.019, 0.0049]]);
    assert_eq!(history.groups[0].shares.len(), 1, "equal lines are kept once");
    assert_eq!(marks(&history), [(720.54, "round 2 begins: UIDs 3, 9 leave; UIDs 2, 8 change hands")]);
    let broken = Vec::from_iter(history.broken.iter().map(|it| (&*it.rule, it.round, it.from)));
    assert_eq!(broken, [("chain.validator.new-hotkey", 1, 720.54)]);
}

#[test]
fn a_restart_and_an_exit_are_marked_and_so_is_pay_for_a_uid_that_does_not_serve() {
    let history = stored("cannot-read-its-own-state");
    assert_eq!(
        marks(&history),
        [
            (5040.19, "round 2 begins: the validator is restarted"),
            (5040.2, "the validator exited with status 1")
        ]
    );
    let burning = stored("signs-for-itself");
    assert_eq!(legend(&burning).last(), Some(&("UID 1", "not serving")));
    assert_eq!(burning.groups.last().unwrap().shares, [[1.0; 3]]);
}

#[test]
fn a_failing_chain_a_kill_and_a_trim_are_marked_and_refused_weights_are_not_drawn() {
    let rounds = json!([
        {"miners": [{"uid": 2, "count": 2}]},
        {"miners": [{"uid": 3}], "trim": true, "restart": true, "kill": "writing"},
    ]);
    let lost = Event::ChainFailed { how: FailureMode::Lose, call: Some("set_weights".into()) };
    let refused =
        Weights { uids: vec![2], weights: vec![1], refusal: Some("No".into()), is_unreadable: false };
    let events = [
        (0, Event::RoundBegan),
        (5, lost.clone()),
        (6, lost),
        (7, set([(2, 1), (3, 3)])),
        (8, Event::Torn { file: "state".into() }),
        (9, Event::RoundBegan),
        (10, Event::Submitted(refused)),
    ];
    let history = played(rounds, events);
    assert_eq!(
        marks(&history),
        [
            (5.0, "the chain took `set_weights` and lost it"),
            (
                9.0,
                "round 2 begins: the validator is killed with `state` half written, and started again; \
                the subnet is trimmed; UID 2 leaves"
            ),
            (10.0, "the chain refused weights: No, for the UIDs [2]"),
        ]
    );
    assert_eq!(history.times, [7.0]);
    assert_eq!(history.groups[0].shares, [[0.75]]);
}

#[test]
fn a_long_play_of_many_miners_stays_small_and_keeps_its_ends() {
    let late = (0..200).map(|uid| json!({"uid": uid, "delay_seconds": f64::from(uid % 20) / 10.0}));
    let round = json!({"miners": Vec::from_iter(late), "restart": true});
    let events = (0..100).flat_map(|at: u16| {
        [Event::RoundBegan, set((0..200).map(|uid| (uid, uid * (at + 1))))].map(|it| (u64::from(at), it))
    });
    let history = played(json!(vec![round; 100]), events);
    assert!(serde_json::to_string(&history).unwrap().len() < 20_000);
    assert_eq!((history.sets, history.times[0], history.times.last()), (100, 0.0, Some(&99.0)));
    // UIDs 0 and 180 are the worst and the best paid of the honest, and the UIDs add up to 19,900.
    let honest = &history.groups[0].shares;
    assert_eq!((honest[0][0], honest.last().unwrap()[0]), (0.0, 0.009));
    assert_eq!((history.groups.len(), history.groups[0].last), (10, Some([0.0, 0.009])));
    assert_eq!(history.marks.last().unwrap().at, 99.0);
    assert!(marks(&history).contains(&(16.0, "70 marks are left out")));
}
