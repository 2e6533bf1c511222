//! Turns an honest reply into a hostile miner's.

use serde_json::Value;

use super::corruption::{COPIED, OLD_REPLY, nudged};
use super::outputs::{Route, Sample, fields};
use super::scenario::MinerSpec;
use crate::json::Tree;
use crate::json::value::same;
use crate::subnet::behaviour::edit;

/// Why a reply is left as it was.
#[derive(Debug, PartialEq)]
pub enum NotCorrupted {
    /// It has no such output.
    NoPlace,
    /// The miner is to replay, and no earlier request had another answer.
    NothingToReplay,
}

/// `route` holds what is known of this synapse, with the honest `body` of the reply to `request` included.
pub fn spoil(miner: &MinerSpec, route: &Route, request: &[u8], body: &mut Tree) -> Result<(), NotCorrupted> {
    let honest = fields(&body.compact()).ok_or(NotCorrupted::NoPlace)?;
    let mut pointers: Vec<&str> = match &miner.output {
        Some(pointer) => vec![pointer],
        None => route.outputs.iter().map(|output| &*output.pointer).collect(),
    };
    pointers.retain(|pointer| honest.pointer(pointer).is_some());
    if pointers.is_empty() {
        return Err(NotCorrupted::NoPlace);
    }
    let corruption = miner.corruption();
    let source = match corruption.filter(|corruption| corruption.copies()) {
        None => &honest,
        Some(replay) => {
            let Some(old) = most_unlike(route, &pointers, fields(request).as_ref(), &honest) else {
                return Err(NotCorrupted::NothingToReplay);
            };
            if replay.name == OLD_REPLY {
                old.reply
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| body.set(key.clone(), value));
            }
            &old.reply
        }
    };
    let asked = corruption.filter(|it| it.name == COPIED).and_then(|_| fields(request));
    for pointer in pointers {
        let value = source.pointer(pointer).unwrap_or(&Value::Null);
        let copied = || Some(asked.as_ref()?.pointer(&route.input_like(pointer)?)?.to_string());
        let text = miner
            .value
            .clone()
            .or_else(|| nudged(value, miner.nudge?))
            .or_else(copied)
            .or_else(|| Some(corruption?.text(value)));
        text.and_then(|text| edit(body, pointer, &text));
    }
    Ok(())
}

/// The earlier exchange, for another request, whose reply differs from `reply` in the most outputs.
fn most_unlike<'r>(
    route: &'r Route,
    pointers: &[&str],
    request: Option<&Value>,
    reply: &Value,
) -> Option<&'r Sample> {
    let differences = |old: &Sample| {
        let is_same = |pointer: &str| {
            old.reply.pointer(pointer).zip(reply.pointer(pointer)).is_some_and(|(a, b)| same(a, b))
        };
        pointers.iter().filter(|pointer| !is_same(pointer)).count()
    };
    let others = route.recent.iter().map(|old| &**old).filter(|old| Some(&old.request) != request);
    others.filter(|old| differences(old) > 0).max_by_key(|old| differences(old))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::corruption::OLD_ANSWER;
    use super::*;

    /// A subnet that says whether a number is odd. Its output defaults to false.
    fn spoilt(miner: &MinerSpec, numbers: &[u32]) -> Result<Vec<u8>, NotCorrupted> {
        let exchange = |n: u32| (json!({"n": n, "odd": false}), json!({"n": n, "odd": n % 2 == 1}));
        let mut route = Route::default();
        for (request, reply) in numbers.iter().copied().map(exchange) {
            route.learn(request, reply);
        }
        let (request, reply) = exchange(numbers[numbers.len() - 1]);
        let mut body = Tree::from(&reply);
        spoil(miner, &route, request.to_string().as_bytes(), &mut body).map(|()| body.compact())
    }

    fn done(body: &str) -> Result<Vec<u8>, NotCorrupted> {
        Ok(body.into())
    }

    #[test]
    fn an_output_is_spoilt_even_where_the_honest_reply_left_it_alone() {
        assert_eq!(spoilt(&MinerSpec::corrupting(2, "garbage"), &[1, 2]), done(r#"{"n":2,"odd":true}"#));
        assert_eq!(spoilt(&MinerSpec::corrupting(2, "missing"), &[1, 2]), done(r#"{"n":2}"#));
        assert_eq!(spoilt(&MinerSpec::corrupting(2, "garbage"), &[2]), Err(NotCorrupted::NoPlace));
    }

    #[test]
    fn a_replayed_answer_is_never_right_by_luck() {
        assert_eq!(spoilt(&MinerSpec::corrupting(2, OLD_ANSWER), &[2, 3, 5]), done(r#"{"n":5,"odd":false}"#));
        assert_eq!(spoilt(&MinerSpec::corrupting(2, OLD_REPLY), &[2, 3, 5]), done(r#"{"n":2,"odd":false}"#));
        assert_eq!(
            spoilt(&MinerSpec::corrupting(2, OLD_ANSWER), &[1, 3, 5]),
            Err(NotCorrupted::NothingToReplay)
        );
    }
}
