//! A real dendrite and our model of one read the same responses from the same server.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use synaptest::internals::mock;
use synaptest::internals::mock::client::{self, Address};
use synaptest::internals::mock::delivery::Answer;
use synaptest::internals::mock::server::{Server, handler};
use synaptest::internals::model::choices::Choices;
use synaptest::internals::subnet::axon::Answerer;
use synaptest::internals::subnet::behaviour::{
    self, Behaviour, Delivery, HONEST, HOTKEY_HEADER, STATUS_HEADER, edit,
};
use synaptest::internals::subnet::delivery::{Closing, HttpFormat, PLAIN};
use synaptest::internals::subnet::encoding::{CONTENT_ENCODING, Coding};
use synaptest::internals::subnet::request::{HttpRequest, HttpResponse, Transport};
use synaptest::internals::subnet::{MinerContext, Subnet, dendrite};

use super::*;

#[derive(Clone, Debug)]
enum Change {
    Status(u16),
    Body(String, String),
    SetHeader(&'static str, String),
    AddHeader(String, String),
    RemoveHeader(&'static str),
    Compress(Coding, &'static str),
    Wrap(&'static [u8], &'static [u8]),
    Cut(usize),
}

struct Case {
    about: String,
    subnet: &'static Subnet,
    behaviour: Behaviour,
    changes: Vec<Change>,
}

impl Case {
    fn new(about: &str, subnet: &'static Subnet, behaviour: &Behaviour, changes: Vec<Change>) -> Case {
        Case { about: about.into(), subnet, behaviour: *behaviour, changes }
    }

    fn answer(&self, request: &HttpRequest) -> Answer {
        let context = MinerContext { task: &Value::Null, uid: 1, variant: 0 };
        let answerer = Answerer { hotkey: "5", behaviour: &self.behaviour, context, process_time: 0.001 };
        let mut body = answerer.body(Some(self.subnet), &request.body);
        for change in &self.changes {
            if let Change::Body(pointer, text) = change {
                edit(&mut body, pointer, text);
            }
        }
        let mut response = answerer.response(Transport::Sdk10, &request.headers, body.compact());
        self.changes.iter().for_each(|change| change.apply(&mut response));
        Answer::to(request, response, self.behaviour.delivery, Duration::from_millis(60))
    }
}

impl Change {
    fn apply(&self, HttpResponse { status, headers, body, .. }: &mut HttpResponse) {
        match self {
            Change::Status(other) => *status = *other,
            Change::Body(..) => {}
            Change::SetHeader(name, value) => headers.set(name, value),
            Change::AddHeader(name, value) => headers.0.push((name.clone(), value.clone())),
            Change::RemoveHeader(name) => headers.remove(name),
            Change::Compress(coding, name) => {
                headers.set(CONTENT_ENCODING, name);
                *body = coding.compress(body);
            }
            Change::Wrap(before, after) => *body = [before, &body[..], after].concat(),
            Change::Cut(bytes) => body.truncate(body.len().saturating_sub(*bytes)),
        }
    }
}

/// Each call names its case in the place of the miner's hotkey.
fn compare(cases: Vec<Case>) -> Vec<Comparison> {
    let cases = Arc::new(cases);
    let served = Arc::clone(&cases);
    let answer = handler(move |request| {
        let number: usize = request.headers.get(HOTKEY_HEADER).unwrap().parse().unwrap();
        std::future::ready(served[number].answer(&request))
    });
    let server =
        mock::run(async { Server::start(([127, 0, 0, 1], 0).into(), Some(answer)) }).unwrap().unwrap();
    let (address, deadline) = (Address::loopback(server.address.port()), Duration::from_secs(60));
    let inputs = |case: &Case| (case.subnet.inputs)(&case.subnet.default_task(), 0);
    let calls = cases.iter().enumerate().map(|(number, case)| {
        // The next call must find the connection closed, and not race with its closing.
        let pause = if case.behaviour.delivery.format().closing == Closing::WhenIdle { 1 } else { 0 };
        json!({"pause": pause, "port": address.port, "hotkey": number.to_string(), "synapse": case.subnet.synapse.name, "inputs": inputs(case)})
    });
    let mut peer = python("sdk10_reader.py", &[]);
    serde_json::to_writer(peer.stdin.take().unwrap(), &calls.collect::<Value>()).unwrap();
    let output = String::from_utf8(peer.wait_with_output().unwrap().stdout).unwrap();
    let readings: Vec<Value> =
        serde_json::from_str(output.lines().last().expect("the dendrite ran")).unwrap();
    let compare = |(number, (case, reading)): (usize, (&Case, Value))| {
        let request =
            caller().call(case.subnet, (&address, &number.to_string()), &inputs(case), deadline).request();
        let ours = match mock::run(client::probe(&address, request, deadline)).unwrap() {
            Ok(response) => dendrite::read(case.subnet.fields, Transport::Sdk10, &response)
                .map(drop)
                .map_err(|it| it.to_string()),
            Err(incomplete) => Err(incomplete.failure.to_string()),
        };
        let theirs = if reading["success"] == true { Ok(()) } else { Err(reading["message"].to_string()) };
        Comparison { about: case.about.clone(), ours, theirs }
    };
    cases.iter().zip(readings).enumerate().map(compare).collect()
}

fn any_change(choices: &mut Choices, subnet: &Subnet) -> Vec<Change> {
    const HEADERS: &[&str] = &[
        STATUS_HEADER,
        "bt_header_axon_process_time",
        "bt_header_axon_port",
        "bt_header_axon_uuid",
        "bt_header_dendrite_nonce",
        "bt_header_dendrite_status_code",
        "timeout",
        "total_size",
        "computed_body_hash",
    ];
    const TYPES: &[&str] = &[
        "APPLICATION/JSON",
        "application/json;",
        "application/json-seq",
        "application/a.b+json",
        "application/+json",
        "text/json",
        "application/json; charset=ascii",
        "application/json; charset=ISO-8859-1",
        "application/json; charset=utf-8-sig",
        "application/json; charset=utf-16",
    ];
    const MORE_VALUES: &[&str] = &["NaN", "-Infinity", "1e999", r#""\ud800""#, r#""é""#, "@deep"];
    const PADDING: &[&[u8]] = &[b"", b"", b" \r\n", b"\x0C", b"\xEF\xBB\xBF", b"\0", b"{}"];
    let text = |text: &str| text.to_owned();
    match choices.uniform(16) {
        // With a status header of 200 a dendrite would call these a success, which is a listed difference.
        0 => vec![Change::Status(any(choices, &[201, 400, 503])), Change::RemoveHeader(STATUS_HEADER)],
        1 => vec![Change::SetHeader(any(choices, HEADERS), text(any(choices, HEADER_VALUES)))],
        2 => vec![Change::AddHeader(any(choices, HEADERS).into(), text(any(choices, HEADER_VALUES)))],
        3 => {
            let name = any(choices, HEADERS);
            vec![
                Change::RemoveHeader(name),
                Change::AddHeader(name.to_uppercase(), text(any(choices, HEADER_VALUES))),
            ]
        }
        4 => vec![
            Change::RemoveHeader(STATUS_HEADER),
            Change::Body(text("/axon/status_code"), text(any(choices, VALUES))),
        ],
        5 => vec![Change::SetHeader("content-type", text(any(choices, TYPES)))],
        6 => {
            let coding =
                any(choices, &[Coding::Gzip, Coding::GzipMembers, Coding::Deflate, Coding::RawDeflate]);
            let name =
                any(choices, &[coding.name(), coding.name(), "gzip", "GZIP", "Deflate", "br", "x-gzip"]);
            vec![Change::Compress(coding, name), Change::Cut(any(choices, &[0, 0, 0, 2, 8, 40]))]
        }
        7 => vec![Change::Wrap(any(choices, PADDING), any(choices, PADDING))],
        8 => vec![Change::AddHeader(text("x-long"), "x".repeat(8189 + choices.uniform(4)))],
        9 => vec![Change::Body(any(choices, &pointers(subnet)), text(any(choices, MORE_VALUES)))],
        10 => {
            let key = any(choices, &["allowedDomains", "maxAgeHours", "minSourceCount", "min_source_count"]);
            vec![Change::Body(format!("/evidence_policy/{key}"), text(any(choices, VALUES)))]
        }
        _ => vec![Change::Body(any(choices, &pointers(subnet)), text(any(choices, VALUES)))],
    }
}

fn generated() -> Vec<Case> {
    let mut choices = choices();
    let case = |_| {
        let subnet = any(&mut choices, &subnets());
        let mut changes = any_change(&mut choices, subnet);
        // After another status, a second change could bring the status header back.
        if !matches!(changes[0], Change::Status(_)) && choices.uniform(4) == 0 {
            changes.splice(
                ..0,
                any_change(&mut choices, subnet).into_iter().filter(|it| !matches!(it, Change::Status(_))),
            );
        }
        let about: String = format!("{} {changes:?}", subnet.protocol).replace("xxxxxxxxxx", "");
        Case::new(&about, subnet, &HONEST, changes)
    };
    (0..cases()).map(case).collect()
}

/// Those that answer at once with HTTP 200.
fn behaviours() -> Vec<Case> {
    let [pelion, cswon] = subnets()[..] else { unreachable!() };
    let is_prompt = |it: &Behaviour| {
        !it.delivery.stalls()
            && ![Delivery::Absent, Delivery::Redirect].contains(&it.delivery)
            && it.status == 200
    };
    let all =
        cswon.all_behaviours().map(|it| (cswon, it)).chain(pelion.behaviours.iter().map(|it| (pelion, it)));
    all.filter(|(_, it)| is_prompt(it))
        .map(|(subnet, it)| Case::new(it.name, subnet, it, Vec::new()))
        .collect()
}

fn differences() -> Vec<Case> {
    const CONTROL_CHARACTER: HttpFormat = HttpFormat { headers: &[("x-note", "a\u{1}b")], ..PLAIN };
    let cswon = subnets()[1];
    let body = |pointer: &str, text: &str| Change::Body(pointer.into(), text.into());
    let nested = format!("{}0{}", r#"{"a":"#.repeat(475), "}".repeat(475));
    let cases = [
        ("An HTTP error with a status header of 200", vec![Change::Status(500)]),
        ("A body of over 16 MiB", vec![body("/reasoning", &format!("\"{}\"", "x".repeat(17 << 20)))]),
        ("Nesting of about 470 levels", vec![body("/workflow_plan", &nested)]),
        ("Digits of other scripts", vec![body("/axon/port", r#""٨٠""#)]),
        (
            "A rare charset",
            vec![
                body("/reasoning", "@bad-bytes"),
                Change::SetHeader("content-type", "application/json; charset=cp437".into()),
            ],
        ),
    ];
    let mut cases = Vec::from(cases.map(|(about, changes)| Case::new(about, cswon, &HONEST, changes)));
    let broken = Behaviour { delivery: Delivery::Tolerated(&CONTROL_CHARACTER), ..HONEST };
    cases.push(Case::new("A control character in a header", cswon, &broken, Vec::new()));
    cases
}

/// One test, because the SDK takes seconds to start.
#[test]
fn a_real_dendrite_reads_every_valid_delivery_and_agrees_with_our_model() {
    let (generated, behaviours) = (generated(), behaviours());
    let (first, second) = (generated.len(), behaviours.len());
    let all = compare(generated.into_iter().chain(behaviours).chain(differences()).collect());
    let (generated, rest) = all.split_at(first);
    let (behaviours, differences) = rest.split_at(second);
    assert_agreement(generated);
    assert_agreement(behaviours);
    assert_differences(differences);
    let is_read = |it: &Behaviour| behaviours.iter().any(|each| each.about == it.name && each.theirs.is_ok());
    let is_misfiled = |it: &&Behaviour| match it.delivery {
        Delivery::Unreadable(_) => is_read(it),
        Delivery::Tolerated(_) => !is_read(it),
        _ => false,
    };
    assert_none(behaviour::valid().filter(|it| !is_read(it)).map(|it| it.name));
    assert_none(behaviour::shared().filter(is_misfiled).map(|it| it.name));
}
