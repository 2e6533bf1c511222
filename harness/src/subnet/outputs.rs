//! The outputs of a synapse that we know nothing about: whatever a miner's reply changed.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::claims;
use super::stream::Content;
use crate::bittensor::{envelope, ss58};
use crate::json::Document;
use crate::json::value::same;

const MAX_DEPTH: usize = 64;
const MAX_OUTPUTS: usize = 64;
/// How many values of a reply are searched for what the miner says of itself.
const MOST_VALUES: usize = 64;
const EXCHANGES_KEPT: usize = 16;
/// A number within this part of an answer may be as good as the answer.
pub const NEAR: f64 = 0.05;

/// A value in a reply, and its JSON pointer.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub pointer: String,
    pub value: Value,
}

/// The fields of a request and of its honest reply.
#[derive(Clone, Debug)]
pub struct Sample {
    pub request: Value,
    pub reply: Value,
}

/// What has been learnt of one synapse.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// Every output that any reply has had, with its first value.
    pub outputs: Vec<Output>,
    /// The values among them that may tell who the miner is, or how long it took.
    pub about_the_miner: Vec<Output>,
    pub recent: VecDeque<Arc<Sample>>,
    /// What its replies hold, if they are streamed.
    pub stream: Option<Content>,
}

impl Route {
    /// Takes the [`fields`] of a request and of its honest reply.
    pub fn learn(&mut self, request: Value, reply: Value) {
        let known = self.outputs.len();
        for output in outputs(&request, &reply) {
            if self.outputs.len() < MAX_OUTPUTS
                && self.outputs.iter().all(|known| known.pointer != output.pointer)
            {
                self.outputs.push(output);
            }
        }
        if self.outputs.len() > known {
            self.about_the_miner = with_inner_values(&self.outputs, MOST_VALUES);
            self.about_the_miner.retain(|it| {
                claims::units_of_time(it).is_some()
                    || claims::is_a_uid(&it.pointer, &it.value)
                    || it.value.as_str().is_some_and(ss58::is_bittensor_address)
            });
        }
        if self.recent.front().is_none_or(|latest| latest.request != request) {
            self.recent.truncate(EXCHANGES_KEPT);
            self.recent.push_front(Arc::new(Sample { request, reply }));
        }
    }

    /// The pointer of the value in the request that has always been this output, or within a twentieth of it.
    pub fn input_like(&self, output: &str) -> Option<String> {
        const MOST_INPUTS: usize = 256;
        let gap = |input: &str, sample: &Sample| {
            let (input, output) = (sample.request.pointer(input)?, sample.reply.pointer(output)?);
            let numbers = input.as_f64().zip(output.as_f64()).filter(|_| output.is_f64() || !input.is_f64());
            same(input, output)
                .then_some(0.0)
                .or(numbers.map(|(a, b)| (a / b - 1.0).abs()))
                .filter(|gap| *gap < NEAR)
        };
        let inputs = with_inner_values(
            &outputs(&Value::Object(Default::default()), &self.recent.front()?.request),
            MOST_INPUTS,
        );
        let near = inputs.into_iter().filter_map(|it| {
            Some((
                self.recent.iter().map(|sample| gap(&it.pointer, sample)).sum::<Option<f64>>()?,
                it.pointer,
            ))
        });
        near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pointer)| pointer)
    }
}

/// The routes on which a validator asks for work: those whose outputs follow from the request, and the one with the
/// longest reply, since a task may be the same each time.
pub fn task_routes(routes: &BTreeMap<String, Route>) -> Vec<String> {
    let answers = |route: &Route| -> Vec<Vec<Output>> {
        route.recent.iter().map(|it| outputs(&it.request, &it.reply)).collect()
    };
    let length = |route: &Route| route.outputs.iter().map(|it| it.value.to_string().len()).sum::<usize>();
    let longest = routes.values().map(length).max();
    let is_task = |route: &Route| {
        Some(length(route)) == longest || answers(route).windows(2).any(|pair| pair[0] != pair[1])
    };
    routes.iter().filter(|(_, route)| is_task(route)).map(|(name, _)| name.clone()).collect()
}

/// A body's own fields, without the SDK's envelope. `None` if it is no JSON object.
pub fn fields(body: &[u8]) -> Option<Value> {
    let mut fields = Document::parse(body).ok()?.root().to_value(MAX_DEPTH)?;
    fields
        .as_object_mut()?
        .retain(|key, _| !envelope::KEYS.contains(&key.as_str()) && key != "required_hash_fields");
    Some(fields)
}

/// Takes the [`fields`] of a request and of its reply. A miner may also fill in a part of an input.
pub fn outputs(request: &Value, reply: &Value) -> Vec<Output> {
    let mut found = Vec::new();
    add_changes("", request, reply, &mut found);
    found
}

fn add_changes(pointer: &str, sent: &Value, received: &Value, found: &mut Vec<Output>) {
    let is_filled_in = match (sent, received) {
        (Value::Object(sent), Value::Object(_)) => pointer.is_empty() || !sent.is_empty(),
        _ => false,
    };
    if is_filled_in {
        for (key, value) in members(received) {
            add_changes(&format!("{pointer}/{key}"), &sent[key], value, found);
        }
    } else if !same(sent, received) {
        found.push(Output { pointer: pointer.into(), value: received.clone() });
    }
}

/// Those whose keys can stand in a pointer as they are.
fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(key, _)| !key.contains(['/', '~']))
}

/// The outputs, then the values inside them, shallowest first. One item stands for a whole list.
pub fn with_inner_values(outputs: &[Output], most: usize) -> Vec<Output> {
    const MEMBERS_OF_AN_OBJECT: usize = 8;
    let mut all = outputs.to_vec();
    let mut next = 0;
    while next < all.len() && all.len() < most {
        let Output { pointer, value } = all[next].clone();
        let inner =
            |key: &str, value: &Value| Output { pointer: format!("{pointer}/{key}"), value: value.clone() };
        all.extend(value.get(0).map(|first| inner("0", first)));
        all.extend(members(&value).take(MEMBERS_OF_AN_OBJECT).map(|(key, value)| inner(key, value)));
        next += 1;
    }
    all.truncate(most.max(outputs.len()));
    all
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pointers(outputs: &[Output]) -> Vec<&str> {
        outputs.iter().map(|output| &*output.pointer).collect()
    }

    #[test]
    fn outputs_are_what_the_reply_changed() {
        let request = br#"{"axon":{}, "n":5, "hint":null, "answer":null, "notes":{}, "events":{"a":{"id":1,"p":null}}}"#;
        let reply = br#"{"axon":{"status_code":200}, "n":5.0, "hint":null, "answer":[3], "notes":{"x":1},
            "events":{"a":{"id":1,"p":0.5}}}"#;
        let found = outputs(&fields(request).unwrap(), &fields(reply).unwrap());
        assert_eq!(pointers(&found), ["/answer", "/notes", "/events/a/p"]);
    }

    #[test]
    fn inner_values_come_shallowest_first() {
        let found = outputs(&json!({}), &json!({"plan": {"steps": [{"id": 1}, {"id": 2}]}, "cost": 1}));
        assert_eq!(
            pointers(&with_inner_values(&found, 9)),
            ["/plan", "/cost", "/plan/steps", "/plan/steps/0", "/plan/steps/0/id"]
        );
        assert_eq!(pointers(&with_inner_values(&found, 1)), ["/plan", "/cost"]);
    }
}
