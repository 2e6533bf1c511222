//! A real axon and our model of one get the same requests.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::Duration;

use serde_json::Value;
use synaptest::internals::bittensor::auth::NonceStore;
use synaptest::internals::bittensor::{rules, sdk10};
use synaptest::internals::json::{Document, Tree};
use synaptest::internals::mock::client::Address;
use synaptest::internals::mock::{self, client};
use synaptest::internals::subnet::axon::{AxonVerifier, check_stock_form};
use synaptest::internals::subnet::behaviour::edit;
use synaptest::internals::subnet::probe::PROBES;
use synaptest::internals::subnet::request::{HttpRequest, RequestParts};

use super::*;

const DEADLINE: Duration = Duration::from_secs(60);

struct Axons {
    /// It ends when its input is closed.
    real: Child,
    address: Address,
    nonces: NonceStore,
}

impl Axons {
    fn start() -> Axons {
        let (mut real, mut line) = (python("sdk10_miners.py", &["stock"]), String::new());
        BufReader::new(real.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let urls: Value = serde_json::from_str(&line).expect("the axon started");
        Axons {
            real,
            address: Address::parse(urls["stock"].as_str().unwrap()).unwrap(),
            nonces: NonceStore::default(),
        }
    }

    /// Sends both the requests that `make` builds, and compares what they make of the last.
    fn compare(
        &mut self,
        subnet: &'static Subnet,
        make: impl FnOnce(RequestParts) -> (String, Vec<HttpRequest>),
    ) -> Comparison {
        let (hotkey, inputs) = (Key::bob().address, (subnet.inputs)(&subnet.default_task(), 0));
        let (about, requests) = make(caller().call(subnet, (&self.address, &hotkey), &inputs, DEADLINE));
        let compare = |request: HttpRequest| {
            let verifier =
                AxonVerifier { hotkey: &hotkey, transport: Transport::Sdk10, now: mock::clock::unix_nanos() };
            let admitted = verifier.admit(Some(subnet), &request, &mut self.nonces).map_err(|it| it.message);
            let ours =
                admitted.and_then(|()| check_stock_form(subnet, &request).map_err(|it| it.to_string()));
            let theirs = match mock::run(client::post(&self.address, request, DEADLINE)).unwrap() {
                Ok(response) if response.status == 200 => Ok(()),
                Ok(response) => Err(format!("HTTP {}", response.status)),
                Err(failure) => Err(failure.to_string()),
            };
            Comparison { about: about.clone(), ours, theirs }
        };
        requests.into_iter().map(compare).reduce(|_, last| last).unwrap()
    }
}

impl Drop for Axons {
    fn drop(&mut self) {
        let _ = self.real.wait();
    }
}

/// A well-signed request with one value of its body changed.
fn edited(call: &RequestParts, pointer: &str, text: &str) -> HttpRequest {
    let mut body = Tree::verbatim(Document::parse(&call.request().body).unwrap().root());
    edit(&mut body, pointer, text);
    call.with_body(body.compact())
}

fn any_request(choices: &mut Choices, call: RequestParts) -> (String, Vec<HttpRequest>) {
    const HEADERS: &[&str] = &[
        "name",
        "total_size",
        "header_size",
        "bt_header_axon_port",
        "bt_header_axon_hotkey",
        "bt_header_axon_process_time",
        "bt_header_dendrite_ip",
        "bt_header_dendrite_port",
        "bt_header_input_obj_text",
        "bt_header_input_obj_deadline",
        "bt_header_input_obj_description",
        "bt_header_input_obj_send_block",
        "content-type",
        sdk10::BODY_HASH,
        sdk10::HOTKEY,
        sdk10::NONCE,
        sdk10::SIGNATURE,
        sdk10::UUID,
        sdk10::VERSION,
    ];
    // In base64: "", 0, {}, null and "5".
    const PLACEHOLDERS: &[&str] = &["IiI=", "MA==", "e30=", "bnVsbA==", "IjUi", "?"];
    const TYPES: &[&str] =
        &["Application/JSON; charset=utf-8", "application/a+json", "application/json-seq", "text/plain"];
    let mut request = call.request();
    let change = match choices.uniform(8) {
        0 => {
            let name = any(choices, HEADERS);
            request.headers.remove(name);
            format!("without {name}")
        }
        1 | 2 => {
            let name = any(choices, HEADERS);
            let value = match name {
                "content-type" => any(choices, TYPES),
                _ if name.starts_with(sdk10::PLACEHOLDER) => any(choices, PLACEHOLDERS),
                _ => any(choices, HEADER_VALUES),
            };
            request.headers.set(name, value);
            format!("{name}: {value}")
        }
        3 => {
            request.method = any(choices, &["POST", "GET", "PUT"]).into();
            request.path += any(choices, &["", "?a=1", "/", "/more", "s"]);
            format!("{} {}", request.method, request.path)
        }
        _ => {
            let (pointer, text) = (any(choices, &pointers(call.subnet)), any(choices, VALUES));
            request = edited(&call, &pointer, text);
            format!("{pointer} = {text}")
        }
    };
    (format!("{} {change}", call.subnet.protocol), vec![request])
}

#[test]
fn our_axon_and_the_real_one_agree_on_generated_requests_and_on_the_probes() {
    let (mut axons, mut choices) = (Axons::start(), choices());
    let mut comparisons = Vec::new();
    for _ in 0..cases() {
        let subnet = any(&mut choices, &subnets());
        comparisons.push(axons.compare(subnet, |call| any_request(&mut choices, call)));
    }
    // One is a listed difference, and the other would be a race on a busy machine.
    for probe in
        PROBES.iter().filter(|probe| ![rules::MINER_CLOCK, rules::FRESH_WINDOW].contains(&probe.rules[0]))
    {
        comparisons.push(axons.compare(subnets()[0], |call| (probe.name.into(), (probe.requests)(call))));
    }
    assert_agreement(&comparisons);
    assert_differences(&differences(&mut axons));
}

fn differences(axons: &mut Axons) -> [Comparison; 4] {
    type Make = fn(RequestParts) -> HttpRequest;
    let [pelion, cswon] = subnets()[..] else { unreachable!() };
    let cases: [(&str, _, Make); 4] = [
        ("A nonce half an hour or more from the clock", cswon, |call| {
            RequestParts { nonce: call.nonce + 3_600_000_000_000, ..call }.request()
        }),
        ("An empty placeholder for Pelion's policy", pelion, |call| {
            let mut request = call.request();
            request.headers.set("bt_header_input_obj_evidence_policy", "e30=");
            request
        }),
        ("A question that breaks Pelion's own rules", pelion, |call| HttpRequest {
            body: edited(&call, "/evidence", r#"{"a":1}"#).body,
            ..call.request()
        }),
        ("`NaN` or half a surrogate pair in an input", cswon, |call| {
            edited(&call, "/description", r#""\ud800""#)
        }),
    ];
    let compare = |(about, subnet, make): (&str, _, Make)| {
        axons.compare(subnet, |call| (about.into(), vec![make(call)]))
    };
    cases.map(compare)
}
