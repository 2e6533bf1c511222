use crate::catalog;
use serde_json::{Value, json};
use synaptest::internals::bittensor::auth::{NonceStore, SECOND};
use synaptest::internals::bittensor::keys::Key;
use synaptest::internals::bittensor::{Headers, btauth, envelope, rules, sdk10};
use synaptest::internals::json::Document;
use synaptest::internals::json::value::encode;
use synaptest::internals::model::{Audit, Expectation, Level, Side};
use synaptest::internals::subnet::axon::AxonVerifier;
use synaptest::internals::subnet::request::{HttpRequest, RequestParts, Transport, is_json};

use super::{audit, with};

/// A multiple of 256, which the SDK's doubles hold exactly.
const NOW: i128 = 1_800_000_000 * SECOND;

fn signed(age: i128) -> Value {
    let claim = sdk10::Claim { nonce: NOW - age, receiver: &Key::bob().address, uuid: "u", body_hash: "h" };
    claim.sign(&Key::alice(), 12.0).to_object()
}

/// What a verifier has to do, and how firmly.
fn expectation(audit: &Audit) -> String {
    match audit.expectation() {
        Expectation::Refuse(note) => format!("{} refuse", note.level),
        Expectation::Either(_) if audit.breach().is_some() => "may refuse, as we do".into(),
        Expectation::Either(_) => "may accept, as we do".into(),
        Expectation::Accept(note) => format!("{} accept", note.map_or(Level::Must, |note| note.level)),
    }
}

fn verified(headers: Value, earlier: &[Value], now: i128) -> String {
    let input = json!({"self_hotkey": Key::bob().address, "now_ns": now.to_string(), "headers": headers, "earlier": earlier});
    expectation(&audit("sdk10.verify", &input))
}

#[test]
fn headers_that_libraries_read_in_several_ways_leave_the_outcome_open() {
    let signature = signed(0)[sdk10::SIGNATURE].as_str().unwrap().to_owned();
    let (firm, accepted, refused) = ("MUST accept", "may accept, as we do", "may refuse, as we do");
    for (name, value, due) in [
        ("x-note", "a".repeat(4095), firm),
        ("x-note", "a".repeat(4096), accepted),
        ("x-note", "é".into(), accepted),
        ("x-note", " a".into(), accepted),
        ("x note", "a".into(), accepted),
        ("", "a".into(), accepted),
        ("x-bt_header", "a".into(), accepted),
        ("Timeout", "12.0".into(), accepted),
        ("timeout", ".5".into(), accepted),
        ("timeout", format!("12.{}", "0".repeat(16)), firm),
        ("timeout", format!("12.{}", "0".repeat(17)), accepted),
        (sdk10::NONCE, "9".repeat(45), refused),
        (sdk10::NONCE, "soon".repeat(10), "MUST refuse"),
        (sdk10::SIGNATURE, signature.replace("0x", "0x "), refused),
    ] {
        assert_eq!(
            verified(with(&signed(0), &format!("/{name}"), &*value), &[], NOW),
            due,
            "{name}: {value:.40}"
        );
    }
}

#[test]
fn a_nonce_binds_only_where_every_verifier_would_agree() {
    let window = 16 * SECOND;
    assert_eq!(verified(signed(window), &[], NOW), "MUST refuse");
    assert_eq!(verified(signed(window - 500), &[], NOW), "MUST accept");
    // A clock between two doubles blurs the last microsecond.
    assert_eq!(verified(signed(window), &[], NOW + 1), "may refuse, as we do");
    assert_eq!(verified(signed(window - 500), &[], NOW + 1), "may accept, as we do");
    assert_eq!(verified(signed(window + 999), &[], NOW + 1), "MUST refuse");

    let odd = |headers: &Value, name: &str, value: &str| with(headers, &format!("/{name}"), value);
    let (ours, theirs) = (odd(&signed(0), "x-note", " a"), odd(&signed(0), "timeout", "soon"));
    assert_eq!(verified(signed(0), &[signed(0)], NOW), "MUST refuse");
    assert_eq!(verified(signed(0), &[ours], NOW), "may refuse, as we do");
    assert_eq!(verified(signed(0), &[theirs], NOW), "may accept, as we do");
    let unusual = odd(&signed(9), "x-note", " a");
    assert_eq!(verified(signed(0), &[unusual], NOW), "may accept, as we do");
    // The SDK checks no age for a sender that it knows.
    let long_ago = signed(100 * SECOND);
    let known = [odd(&long_ago, "timeout", "200.0"), odd(&long_ago, "timeout", "soon")];
    let after = |earlier: &Value| verified(signed(50 * SECOND), std::slice::from_ref(earlier), NOW);
    assert_eq!(known.each_ref().map(after), ["may accept, as we do", "may refuse, as we do"]);
}

#[test]
fn a_ledger_that_forgets_still_refuses_every_replay() {
    let (mut nonces, accepted) = (NonceStore::default(), Audit::new(rules::SDK10_ACCEPT));
    (0..100_000).for_each(|nonce| nonces.enter(if nonce < 10 { "early" } else { "a" }, 2 * nonce, &accepted));
    let is_refused = |nonces: &NonceStore, nonce| {
        let mut audit = accepted.clone();
        nonces.audit_replay("a", nonce, rules::SDK10_REPLAY, &mut audit);
        audit.breach().is_some()
    };
    assert!(nonces.knows("early").is_some() && !is_refused(&nonces, 99_999));
    nonces.enter("a", 200_000, &accepted);
    assert_eq!(
        [20, 99_999, 100_000, 100_001, 100_002].map(|it| is_refused(&nonces, it)),
        [true, true, true, false, true]
    );
    assert!(nonces.knows("early").is_none());
}

#[test]
fn btauth_names_its_scheme_where_it_is_not_the_default() {
    let message = btauth::Message { method: "POST", path: "/a", body: b"" };
    let input = |headers: Value| {
        json!({
            "self_hotkey": Key::bob().address, "now_ns": NOW.to_string(), "require_receiver": false, "method": "POST",
            "path": "/a", "bytes": encode(b""), "headers": headers, "earlier": [],
        })
    };
    let verified = |headers: Value| expectation(&audit("btauth.verify", &input(headers)));
    assert_eq!(verified(message.sign(&Key::edwards(&[7; 32]), NOW, None).to_object()), "MUST accept");
    let headers = message.sign(&Key::alice(), NOW, None).to_object();
    for (scheme, due) in
        [("sr", "may refuse, as we do"), ("1.0", "may refuse, as we do"), ("2", "MUST refuse")]
    {
        assert_eq!(verified(with(&headers, &format!("/{}", btauth::CRYPTO), scheme)), due, "{scheme}");
    }
    let shape = &catalog().operation("btauth.verify").unwrap().input;
    for (pointer, value) in [("/method", ""), ("/method", "P T"), ("/path", "a"), ("/path", "/a b")] {
        assert!(shape.check(&with(&input(headers.clone()), pointer, value), Side::Input).is_err(), "{value}");
    }
}

#[test]
fn an_envelope_is_ordinary_only_as_the_sdk_writes_it() {
    for (key, ordinary, odd) in [
        ("name", "\"a\"", "1"),
        ("timeout", "1.5", "\"1\""),
        ("total_size", "1", "1.5"),
        ("axon", "{\"port\":1,\"ip\":null}", "{\"port\":\"1\"}"),
        ("dendrite", "{}", "[]"),
        ("other", "[0]", "[-0]"),
        ("other", "[\"a\"]", "[\"\\ud800\"]"),
    ] {
        let sides = [ordinary, odd]
            .map(|text| envelope::is_ordinary(key, Document::parse(text.as_bytes()).unwrap().root()));
        assert_eq!(sides, [true, false], "{key}: {odd}");
    }
    let kinds = ["application/problem+json", "text/x+json", "application/xml"];
    assert_eq!(
        kinds.map(|kind| is_json(&Headers::from([("content-type", kind.into())]))),
        [true, false, false]
    );
}

#[test]
fn a_key_shows_its_address_and_no_secret() {
    assert_eq!(format!("{:?}", Key::alice()), "5GrwvaEF5zXb26Fz9rcQpDWS57CtERHpNehXCPcNoHGKutQY");
    assert!(Key::alice() == Key::alice() && Key::alice() != Key::bob());
}

#[test]
fn a_mock_miner_blames_the_rule_that_the_sender_broke() {
    let (subnet, bob) = (catalog().subnet("pelion").unwrap(), Key::bob().address);
    let inputs = (subnet.inputs)(&subnet.default_task(), 0);
    let (transport, key) = (Transport::named("sdk10").unwrap(), &Key::alice());
    let call = |nonce| RequestParts {
        subnet,
        transport,
        key,
        receiver: &bob,
        host: "127.0.0.1",
        port: 1,
        nonce,
        uuid: "u".into(),
        timeout_seconds: 1.0,
        inputs: &inputs,
    };
    let (gate, mut nonces) = (AxonVerifier { hotkey: &bob, transport, now: NOW }, NonceStore::default());
    let mut blame =
        |request: &HttpRequest| gate.admit(Some(subnet), request, &mut nonces).err().map(|it| it.rule.id);
    assert_eq!(blame(&call(NOW - 5).request()), None);
    assert_eq!(blame(&call(NOW - 5).request()), Some(rules::REQUEST_SIGNED.id));
    assert_eq!(blame(&call(NOW - 6).request()), Some(rules::REQUEST_SIGNED.id));
    assert_eq!(blame(&call(NOW + 3600 * SECOND).request()), Some(rules::SDK10_CLOCK.id));
    let mut altered = call(NOW + 3601 * SECOND).request();
    let body = String::from_utf8(altered.body).unwrap().replace("\"text\": \"", "\"text\": \"x");
    altered.body = body.into();
    let later = AxonVerifier { now: NOW + 3601 * SECOND, ..gate };
    let refusal = later.admit(Some(subnet), &altered, &mut NonceStore::default()).unwrap_err();
    assert_eq!(refusal.rule.id, "pelion.synapse.hash-recipe");
    assert!(Transport::named("sdk12").is_err());
}
