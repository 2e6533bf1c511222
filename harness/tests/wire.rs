//! The mock miner against exchanges recorded from the SDK, scenario files, and generated live cases.

use std::path::Path;
use std::time::Duration;

use crate::catalog;
use serde_json::Value;
use synaptest::internals::bittensor::Headers;
use synaptest::internals::fuzz::{live, shrink_live};
use synaptest::internals::json::value::decode;
use synaptest::internals::judge::probe;
use synaptest::internals::mock::miner::MockMiner;
use synaptest::internals::model::choices::Choices;
use synaptest::internals::run::{AuditedCase, examine};
use synaptest::internals::subnet::request::{HttpRequest, HttpResponse, Transport};
use synaptest::internals::subnet::scenario::Recording;
use synaptest::internals::suite::Case;
use synaptest::internals::targets::{Spec, Target};

fn exchanges() -> Vec<Value> {
    include_str!("data/exchanges.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn parts(message: &Value) -> (Headers, Vec<u8>) {
    let body = decode(&message["body_base64"]).unwrap_or_else(|| message["body"].as_str().unwrap().into());
    (serde_json::from_value(message["headers"].clone()).unwrap(), body)
}

fn replay(miner: &MockMiner, exchange: &Value) -> HttpResponse {
    let line: Vec<_> = exchange["request"]["line"].as_str().unwrap().split(' ').collect();
    let (headers, body) = parts(&exchange["request"]);
    let request = HttpRequest { method: line[0].into(), path: line[1].into(), headers, body };
    miner.answer(&request, exchange["sent_at_ns"].as_str().unwrap().parse().unwrap()).response
}

/// Where the mock means to differ from the recorded axon.
fn status_due(exchange: &Value) -> u16 {
    match (exchange["id"].as_str().unwrap(), exchange["status"].as_i64().unwrap()) {
        // That axon's own hooks and handlers.
        ("sdk-cswon-blacklisted" | "sdk-cswon-priority-timeout", _) => 200,
        ("sdk-cswon-handler-raises" | "sdk-cswon-handler-sets-status", _) => 200,
        // A miner should ignore placeholders.
        ("sdk-pelion-as-documented" | "sdk-pelion-documented-client" | "sdk-pelion-documented-miner", _) => {
            200
        }
        ("hand-pelion-no-placeholder", _) => 200,
        // It should refuse a far nonce, and call a bad request the sender's fault.
        ("hand-stale-nonce-long-timeout" | "hand-stale-nonce-no-version" | "hand-future-nonce", _) => 401,
        ("hand-nonce-not-a-number", _) => 401,
        ("hand-wrong-content-type", _) => 415,
        (_, 422 | 500) => 400,
        (_, status) => status as u16,
    }
}

#[test]
fn the_mock_miner_answers_the_recorded_requests_as_the_axon_did() {
    let exchanges = exchanges();
    assert_eq!(exchanges.len(), 40);
    for exchange in &exchanges {
        let (id, miner) = (exchange["id"].as_str().unwrap(), MockMiner::new(catalog(), "honest").unwrap());
        exchanges
            .iter()
            .filter(|earlier| earlier["id"] == exchange["after"])
            .for_each(|it| drop(replay(&miner, it)));
        let response = replay(&miner, exchange);
        let body: Value = serde_json::from_slice(&response.body).unwrap();
        assert_eq!(response.status, status_due(exchange), "{id}: {body}");
        let (headers, recorded) = parts(&exchange["response"]);
        if id.starts_with("sdk-") && (response.status, exchange["status"].as_i64().unwrap()) == (200, 200) {
            let recorded: Value = serde_json::from_slice(&recorded).unwrap();
            let keys = |body: &Value| body.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
            assert_eq!(keys(&body), keys(&recorded), "{id}");
            for key in ["dendrite", "evidence_policy", "text", "constraints"] {
                assert_eq!(body[key], recorded[key], "{id}: {key}");
            }
            for (name, _) in headers
                .0
                .iter()
                .filter(|header| header.0.starts_with("bt_header_") && !header.0.contains("input_obj"))
            {
                assert!(response.headers.get(name).is_some(), "{id}: {name}");
            }
        } else if ["signature", "replay", "receiver", "missing"].iter().any(|word| id.contains(word))
            && id != "hand-short-signature"
        {
            assert_eq!(body["message"], exchange["message"], "{id}");
        }
    }
}

#[test]
fn our_validator_takes_the_recorded_successes_and_no_others() {
    for exchange in exchanges() {
        let (headers, body) = parts(&exchange["response"]);
        let response = HttpResponse::new(exchange["status"].as_i64().unwrap() as u16, headers, body);
        let subnet = catalog().subnets().find(|it| exchange["synapse"] == it.synapse.name);
        let Some(subnet) = subnet else { continue };
        let refusal =
            probe::refusal(subnet, Transport::Sdk10, &probe::Outcome::Response(Recording::of(&response)));
        assert_eq!(refusal.is_none(), exchange["status"] == 200, "{}: {refusal:?}", exchange["id"]);
    }
}

#[test]
fn every_behaviour_is_in_a_scenario() {
    let scenarios = synaptest::internals::suite::scenarios::embedded(catalog()).unwrap();
    assert!(scenarios.len() >= 40);
    let played: String = scenarios.iter().map(|case| case.input.json.to_string()).collect();
    for behaviour in catalog().subnets().flat_map(|subnet| subnet.all_behaviours()) {
        assert!(played.contains(&format!("\"behaviour\":\"{}\"", behaviour.name)), "{}", behaviour.name);
    }
    scenarios.iter().for_each(|case| assert!(!case.why.is_empty(), "{}", case.id));
}

#[test]
fn a_mistake_in_a_scenario_is_shown_at_its_line() {
    let good = "format = 1\nprotocol = \"cswon\"\ntask = \"rag\"\n[[rounds]]\nminers = [\n{ uid = 1 },\n{ uid = 2 },\n]\n";
    assert!(synaptest::internals::suite::scenarios::parse(catalog(), Path::new("a.toml"), good).is_ok());
    for (old, new, place, words) in [
        ("cswon", "swan", "a.toml:2:", "no protocol `swan`"),
        ("\"rag\"", "\"rug\"", "a.toml:3:", "no sample task `rug`"),
        ("\"rag\"", "{ like = \"rag\", constrains = {} }", "a.toml:3:", "did you mean `constraints`"),
        ("task = \"rag\"", "timeout_seconds = 0.0", "a.toml:3:", "`timeout_seconds` is from"),
        ("uid = 2", "uid = 1", "a.toml:7:", "UID 1 is in this round twice"),
        ("uid = 2", "uid = 70000", "a.toml:7:", "70000"),
        ("uid = 2", "uid = 2, behaviour = \"silense\"", "a.toml:7:", "did you mean `silence`"),
        ("uid = 2", "uid = 2, behavior = \"late\"", "a.toml:7:", "did you mean `behaviour`"),
        ("uid = 2", "uid = 2, set = { \"/plan/x\" = \"1\" }", "a.toml:7:", "leads nowhere"),
        ("uid = 2", "uid = 2, count = 60000", "a.toml:", "at most 8192 miners"),
        ("format = 1", "format = 2", "a.toml:", "use a newer one"),
    ] {
        let message = synaptest::internals::suite::scenarios::parse(
            catalog(),
            Path::new("a.toml"),
            &good.replace(old, new),
        )
        .unwrap_err()
        .to_string();
        assert!(message.starts_with(place) && message.contains(words), "{new}: {message}");
    }
}

#[test]
fn the_reference_passes_generated_live_cases() {
    let mut reference = Target::start(catalog(), &Spec::Reference, Duration::from_secs(30)).unwrap();
    for operation in catalog().all_operations().filter(|it| !it.is_call() && !it.needs_program()) {
        let mut choices = Choices::seeded(1, 0);
        for _ in 0..12 {
            let (input, _) = live::generate(&mut choices, operation, &Default::default(), &[]);
            assert!(shrink_live::smaller(&input).step_by(7).take(8).all(|smaller| smaller != input));
            let result = examine(&AuditedCase::new(Case::unnamed(input.clone())), &mut reference);
            assert!(
                result.reply.is_decision() && result.judgement.faults.is_empty(),
                "{result:?} on {input:?}"
            );
        }
    }
}

#[test]
fn what_the_benchmarks_time_succeeds() {
    for subnet in catalog().subnets() {
        synaptest::internals::benchmark::round_trips(subnet.protocol, 20).unwrap();
        synaptest::internals::benchmark::round(subnet.protocol, 12).unwrap();
    }
}

#[test]
fn a_scenario_may_have_as_many_miners_as_is_stated_on_any_sample_task() {
    for subnet in catalog().subnets() {
        for (task, _) in (subnet.sample_tasks)() {
            let parse = |rounds: &str| {
                let text = format!(
                    "format = 1\nprotocol = {:?}\ntask = {task:?}\nrounds = [{rounds}]",
                    subnet.protocol
                );
                synaptest::internals::suite::scenarios::parse(catalog(), Path::new("a.toml"), &text).is_ok()
            };
            let round =
                |count, repeat| format!("{{ repeat = {repeat}, miners = [{{ uid = 0, count = {count} }}] }}");
            for (count, repeat, fits) in [
                (8192, 1, true),
                (8193, 1, false),
                (100, 1000, true),
                (101, 1000, false),
                (1, 1001, false),
                (1, 0, false),
            ] {
                assert_eq!(parse(&round(count, repeat)), fits, "{task}: {count} miners {repeat} times");
            }
            let huge =
                |count| format!("{{ miners = [{{ uid = 0, count = {count}, behaviour = 'oversized' }}] }}");
            assert_eq!([&huge(12), &huge(13), ""].map(parse), [true, false, false]);
        }
    }
}
