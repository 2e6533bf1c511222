//! The latest requests that a process has answered, kept in case a fault turns out to need them.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

use crate::judge::CaseInput;
use crate::model::Operation;

const MAX_BYTES: usize = 8 << 20;
/// serde_json reads no deeper.
const MAX_DEPTH: usize = 128;

/// A request as it is remembered, with the length of its line.
#[derive(Clone)]
pub enum Sent {
    /// Thousands of parsed inputs would crowd the fuzzer's own work out of the processor's caches.
    Line(&'static Operation, Arc<[u8]>),
    Whole(Arc<CaseInput>, usize),
}

impl Sent {
    pub fn of(input: &Arc<CaseInput>, line: &[u8]) -> Sent {
        let may_be_too_deep = memchr::memchr2_iter(b'[', b'{', line).count() >= MAX_DEPTH
            && nests_deeper(&input.json, MAX_DEPTH - 2);
        match input.as_call() {
            Some(operation) if !may_be_too_deep => Sent::Line(operation, line.into()),
            _ => Sent::Whole(Arc::clone(input), line.len()),
        }
    }

    fn length(&self) -> usize {
        match self {
            Sent::Line(_, line) => line.len(),
            Sent::Whole(_, length) => *length,
        }
    }

    fn input(&self) -> Option<Arc<CaseInput>> {
        Some(match self {
            Sent::Line(operation, line) => {
                CaseInput::call(operation, serde_json::from_slice::<Value>(line).ok()?["input"].take())
            }
            Sent::Whole(input, _) => Arc::clone(input),
        })
    }
}

fn nests_deeper(value: &Value, levels: usize) -> bool {
    let inner = |it| nests_deeper(it, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(inner),
        Value::Object(members) => levels == 0 || members.values().any(inner),
        _ => false,
    }
}

#[derive(Clone, Default)]
pub struct History {
    requests: VecDeque<Sent>,
    bytes: usize,
}

impl History {
    pub fn push(&mut self, request: Sent) {
        self.bytes += request.length();
        self.requests.push_back(request);
        while self.bytes > MAX_BYTES && self.requests.len() > 1 {
            self.bytes -= self.requests.pop_front().map_or(0, |oldest| oldest.length());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn before_the_last(&self) -> History {
        let mut earlier = self.clone();
        earlier.bytes -= earlier.requests.pop_back().map_or(0, |last| last.length());
        earlier
    }

    pub fn inputs(&self) -> Vec<Arc<CaseInput>> {
        self.requests.iter().filter_map(Sent::input).collect()
    }
}

impl From<Vec<Arc<CaseInput>>> for History {
    fn from(inputs: Vec<Arc<CaseInput>>) -> History {
        History { requests: inputs.into_iter().map(|input| Sent::Whole(input, 0)).collect(), bytes: 0 }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::protocols::{AnyOperation, Catalog};

    #[test]
    fn each_input_comes_back_as_it_was_sent_at_any_depth() {
        let mut all = Catalog::published().all_operations();
        let Some(AnyOperation::Call(operation)) = all.find(|it| it.is_call()) else { panic!("no call") };
        let leaf = json!({"b": 0.1 + 0.2, "a": [u64::MAX, -0.0, 1.0, "é😀\n"]});
        let inputs = Vec::from_iter(std::iter::successors(Some(leaf), |it| Some(json!([it]))).take(140));
        let mut history = History::default();
        for json in inputs.iter().chain([&Value::Null]) {
            let (input, mut line) = (CaseInput::call(operation, json.clone()), Vec::new());
            input.write_line(1, &mut line);
            history.push(Sent::of(&input, &line));
        }
        let kept = history.before_the_last().inputs().into_iter().map(|it| it.json.to_string());
        assert_eq!(Vec::from_iter(kept), Vec::from_iter(inputs.iter().map(Value::to_string)));
    }
}
