//! The verdicts on probes and rounds, without sockets: what each mock does, and what the judge makes of it.

use crate::{case, catalog};
use serde_json::{Value, json};
use synaptest::internals::bittensor::auth::SECOND;
use synaptest::internals::bittensor::keys::Key;
use synaptest::internals::json::value::Object;
use synaptest::internals::judge::probe::{Exchange, Outcome};
use synaptest::internals::judge::{Judgement, trace};
use synaptest::internals::mock::miner::MockMiner;
use synaptest::internals::model::{Level, Reply};
use synaptest::internals::subnet::behaviour::{Behaviour, Delivery};
use synaptest::internals::subnet::probe::{PROBES, ProbeCase, VALID};
use synaptest::internals::subnet::request::{HttpResponse, RequestParts, Transport};
use synaptest::internals::subnet::scenario::{Recording, Scenario};
use synaptest::internals::subnet::trace::Trace;
use synaptest::internals::subnet::{Subnet, axon};

use crate::rulings::{Census, statements};
use crate::spoiling::spoil;

const NOW: i128 = 1_800_000_000 * SECOND;

fn ruled(op: &str, input: &Value, answer: Value) -> Judgement {
    let (case, answer): (_, Object) = (case(op, input), serde_json::from_value(answer).unwrap());
    case.judge(&case.audit(), &Reply::Ok(answer))
}

/// What a mock miner answers to a probe, and what it finds wrong with the form of the request.
fn probed(
    subnet: &'static Subnet,
    transport: Transport,
    behaviour: &str,
    probe: &str,
) -> (HttpResponse, String) {
    let miner = MockMiner::new(catalog(), behaviour).unwrap();
    let trial = ProbeCase::read(subnet, &json!({"probe": probe})).unwrap();
    let requests = trial.requests(RequestParts {
        subnet,
        transport,
        key: &Key::alice(),
        receiver: &miner.key.address,
        host: "127.0.0.1",
        port: 8091,
        nonce: NOW - SECOND,
        uuid: "a-uuid".into(),
        timeout_seconds: 5.0,
        inputs: &(subnet.inputs)(&trial.task, 10_000),
    });
    let mut responses: Vec<_> = requests.iter().map(|request| miner.answer(request, NOW).response).collect();
    let form = axon::check_form(subnet, transport, requests.last().unwrap(), &trial.task);
    (responses.pop().unwrap(), form.err().map(|error| error.to_string()).unwrap_or_default())
}

fn probes(subnet: &'static Subnet, transport: Transport) -> String {
    let mut census = Census::default();
    let rule_on = |probe: &str, response: &HttpResponse, afterwards: Option<&str>| {
        let (outcome, afterwards) = (Outcome::Response(Recording::of(response)), afterwards.map(Into::into));
        let exchange = Exchange {
            transport,
            probed: true,
            task: None,
            outcome,
            redirected: false,
            orders_nonces: false,
            needs_no_output: false,
            afterwards,
        };
        ruled(subnet.miner_op, &json!({"probe": probe}), json!({"exchange": exchange}))
    };
    let (served, _) = probed(subnet, transport, "honest", VALID);
    for name in PROBES.iter().map(|probe| probe.name) {
        let (response, form) = probed(subnet, transport, "honest", name);
        assert_eq!(rule_on(name, &response, None).worst(), None, "{name}");
        assert_eq!(rule_on(name, &response, Some("gone")).worst(), Some(Level::Must), "{name}");
        let message = response.headers.get("bt_header_axon_status_message").unwrap_or_default();
        let due = case(subnet.miner_op, &json!({"probe": name})).audit().terms[0].value["outcome"].clone();
        census.count(format!("{name}: is {due}, and gets {} {form}", response.status), message);
        census.count_verdict(&format!("{name}, served"), &rule_on(name, &served, None));
        let failed = HttpResponse { status: 500, ..response };
        census.count_verdict(&format!("{name}, failed"), &rule_on(name, &failed, None));
    }
    // What goes wrong on the socket is not in a response.
    let is_whole =
        |behaviour: &&Behaviour| behaviour.delivery == Delivery::Whole && behaviour.name != "oversized";
    for behaviour in subnet.all_behaviours().filter(is_whole).filter(|_| transport == Transport::Sdk10) {
        let (response, _) = probed(subnet, transport, behaviour.name, VALID);
        census.count_verdict(&format!("the miner {}", behaviour.name), &rule_on(VALID, &response, None));
    }
    census.render()
}

#[test]
fn miners_are_judged_by_what_they_do_with_each_probe() {
    for subnet in catalog().subnets() {
        let both = [Transport::Sdk10, Transport::Btauth].map(|it| format!("{it}\n{}", probes(subnet, it)));
        insta::assert_snapshot!(subnet.miner_op, both.join("\n"), subnet.miner_op);
    }
}

/// The account of a validator that gave these scores, with the weights that follow from them.
fn account(subnet: &Subnet, input: &Value, scores: &[(u16, f64)]) -> Value {
    let (scenario, scores) = (Scenario::read(subnet, input).unwrap(), vec![scores.iter().copied().collect()]);
    trace::reference_answer(subnet, &scenario.scored(&scores)).into_iter().collect()
}

fn due_answer(subnet: &Subnet, input: &Value) -> Value {
    crate::case(subnet.round_op, input).audit().answer().unwrap().into()
}

/// An honest miner at UID 1 stands beside each behaviour, which the validator scores in each way.
/// The variant is as good as its neighbour's and is no copy, since a copy may be paid nothing.
fn behaviours(subnet: &'static Subnet, census: &mut Census) {
    for name in subnet.all_behaviours().map(|behaviour| behaviour.name) {
        let miners = json!([{"uid": 1}, {"uid": 2, "variant": 61, "behaviour": name}]);
        let rounds = json!([{"block": 10_000, "task": subnet.default_task(), "miners": miners}]);
        let input = json!({"transport": "sdk10", "timeout_seconds": 1.0, "rounds": rounds});
        let due = due_answer(subnet, &input);
        assert_eq!(ruled(subnet.round_op, &input, due.clone()).worst(), None, "{name}");
        let honest = (1, due["rounds"][0]["scores"][0]["score"].as_f64().unwrap());
        census.count(format!("{name}: is due {}", due["rounds"][0]["scores"][1]["score"]), "");
        let ways = [("discarded", None), ("at zero", Some(0.0)), ("scored more", Some(honest.1 * 1.03125))];
        for (how, score) in ways.into_iter().filter(|way| name != "oversized" || way.1.is_none()) {
            let scores: Vec<_> = [honest].into_iter().chain(score.map(|score| (2, score))).collect();
            let answer = account(subnet, &input, &scores);
            let scenario = Scenario::read(subnet, &input).unwrap();
            let reported = Trace::of(Reply::Ok(answer.as_object().unwrap().clone()));
            let timing = trace::TraceJudge::new(subnet, &scenario).may_be_timing(&reported);
            let how = format!("{name}, {how}{}", if timing { ", perhaps by timing" } else { "" });
            let verdict = ruled(subnet.round_op, &input, answer);
            // One may either take such a reply or not, so giving it nothing is no fault.
            let is_open = ["other-uid", "null-envelope", "larger-budget"].contains(&name);
            assert!(!is_open || score > Some(0.0) || verdict.faults.is_empty(), "{how}");
            census.count_verdict(&how, &verdict);
        }
    }
}

fn scenarios(subnet: &'static Subnet, census: &mut Census) {
    let chosen = ["warm-up", "changed-hotkey", "weight-cap", "missed-round", "sparse-uids", "floods"];
    let is_chosen = |id: &str| chosen.iter().any(|name| id == format!("scenario/{}/{name}", subnet.protocol));
    for case in synaptest::internals::suite::scenarios::embedded(catalog())
        .unwrap()
        .into_iter()
        .filter(|case| is_chosen(&case.id))
    {
        let (name, input) = (case.id.rsplit('/').next().unwrap(), &case.input.json);
        let audit = crate::case(subnet.round_op, input).audit();
        for (what, words) in statements(&audit) {
            census.count(what, &words);
        }
        let due = audit.answer().unwrap();
        census.count(format!("{name}: the weights are"), &due["weights"].to_string());
        if name == "floods" {
            continue;
        }
        let mut wrong: Vec<_> =
            spoil(&due).into_iter().map(|it| (it.how, json!(it.reply)["ok"].take())).collect();

        for (how, pointer, value) in [
            ("a stranger", "/rounds/0/scores/0/uid", json!(60_000)),
            ("no UID", "/rounds/0/scores/0/uid", json!(70_000)),
            ("an infinite score", "/rounds/0/scores/0/score", json!("Infinity")),
            ("a score of 2", "/rounds/0/scores/0/score", json!(2.0)),
            ("a weight just below zero", "/weights/0", json!(-1e-12)),
        ] {
            let mut answer = Value::Object(due.clone());
            *answer.pointer_mut(pointer).unwrap() = value;
            wrong.push((how.into(), answer));
        }
        for (how, answer) in wrong {
            census.count_verdict(&how, &ruled(subnet.round_op, input, answer));
        }
    }
}

#[test]
fn validators_are_judged_by_what_they_do_with_each_behaviour() {
    for subnet in catalog().subnets() {
        let mut census = Census::default();
        behaviours(subnet, &mut census);
        insta::assert_snapshot!(subnet.round_op, census.render(), subnet.round_op);
    }
}

#[test]
fn validators_are_judged_by_their_answer_to_a_scenario() {
    for subnet in catalog().subnets() {
        let mut census = Census::default();
        scenarios(subnet, &mut census);
        insta::assert_snapshot!(format!("{}.scenarios", subnet.protocol), census.render(), subnet.round_op);
    }
}

#[test]
fn a_reply_that_changes_nothing_is_a_fault_in_a_task_and_none_in_a_notice() {
    let body =
        json!({"name": "Sync", "known": [], "batch": null, "axon": {"status_code": 200}, "dendrite": {}});
    let response =
        json!({"status": 200, "headers": {"content-type": "application/json"}, "body": body.to_string()});
    let broken = |needs_no_output: bool| {
        let exchange = json!({"transport": "sdk10", "probed": true, "task": {"known": [], "batch": null},
            "outcome": {"response": response}, "needs_no_output": needs_no_output, "afterwards": null});
        let faults = ruled("any.miner", &json!({"probe": "valid"}), json!({"exchange": exchange})).faults;
        Vec::from_iter(faults.iter().map(|fault| fault.rule.id))
    };
    assert_eq!((broken(false), broken(true)), (vec!["wire.miner.valid-reply"], vec![]));
}
