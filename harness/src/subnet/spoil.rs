//! Turns an honest reply into a hostile miner's.

use serde_json::Value;

use super::corruption::{COPIED, OLD_REPLY, nudged};
use super::outputs::{NEAR, Route, Sample, fields};
use super::scenario::MinerSpec;
use crate::json::Tree;
use crate::json::value::same;
use crate::subnet::behaviour::edit;

/// Why a reply is left as it was.
#[derive(Debug, PartialEq)]
pub enum NotCorrupted {
    /// It has no such output, or no earlier answer is clearly another.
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
            let is_given_away = |pointer: &&str| replay.name == COPIED && route.input_like(pointer).is_some();
            if clear_differences(route, &pointers, old, &honest) == 0 && !pointers.iter().any(is_given_away) {
                return Err(NotCorrupted::NoPlace);
            }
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
    others
        .filter(|old| differences(old) > 0)
        .max_by_key(|old| (clear_differences(route, pointers, old, reply), differences(old)))
}

/// An answer that hardly moves, as a forecast of a price does, may be as good an hour later.
fn clear_differences(route: &Route, pointers: &[&str], old: &Sample, reply: &Value) -> usize {
    let is_an_answer = |pointer: &&&str| route.about_the_miner.iter().all(|it| it.pointer != **pointer);
    let differs = |pointer: &&&str| {
        !old.reply.pointer(pointer).zip(reply.pointer(pointer)).is_some_and(|(a, b)| is_near(a, b))
    };
    pointers.iter().filter(is_an_answer).filter(differs).count()
}

fn is_near(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_near(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_near(a, b)))
        }
        _ if a.is_f64() && b.is_f64() => {
            a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= NEAR * b.abs())
        }
        _ => same(a, b),
    }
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
    fn a_forecast_is_replayed_only_if_it_has_clearly_moved() {
        let replayed = |prices: &[f64]| {
            let mut route = Route::default();
            let forecast = |at: usize| json!({"at": at, "price": {"btc": prices[at]}});
            (0..prices.len()).for_each(|at| route.learn(json!({"at": at, "price": null}), forecast(at)));
            let mut body = Tree::from(&forecast(prices.len() - 1));
            spoil(&MinerSpec::corrupting(2, OLD_ANSWER), &route, b"{}", &mut body).map(|()| body.compact())
        };
        assert_eq!(replayed(&[101.5, 99.5, 100.5]), Err(NotCorrupted::NoPlace));
        assert_eq!(replayed(&[101.5, 80.5, 100.5]), done(r#"{"at":2,"price":{"btc":80.5}}"#));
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
