//! Finds a case that tests a rule, and a wrong reply to it that the real judge charges to that rule.

use serde_json::Value;

use crate::json::Document;
use crate::json::difference_kind::DifferenceKind;
use crate::json::value::{Object, decode, encode};
use crate::model::{Level, Reply, Rule};
use crate::run::{AuditedCase, CaseResult};
use crate::suite::Case;

/// Of the cases that test a rule. One that can show it broken is nearly always among the smallest.
const MAX_TRIED: usize = 1500;

pub struct RuleExample {
    pub audited: AuditedCase,
    /// Another reply than the reference's: one that breaks the rule or, on an OPEN point, passes as well.
    pub contrary: Option<CaseResult>,
    /// How many cases test the rule.
    pub cases: usize,
}

pub fn find(rule: &'static Rule, cases: Vec<Case>) -> Option<RuleExample> {
    let mut testing: Vec<AuditedCase> = cases
        .into_iter()
        .map(AuditedCase::new)
        .filter(|it| it.rules().any(|tested| tested == rule))
        .collect();
    testing.sort_by_cached_key(|it| {
        let is_about_it = it.audit.notes.iter().any(|note| note.rule == rule);
        (!is_about_it, it.audit.notes.len(), it.case.input.size())
    });
    let cases = Some(testing.len()).filter(|&cases| cases > 0)?;
    let shown =
        testing.iter().take(MAX_TRIED).enumerate().find_map(|(at, it)| Some((at, contrary(rule, it)?)));
    let (at, contrary) = shown.map_or((0, None), |(at, result)| (at, Some(result)));
    Some(RuleExample { audited: testing.swap_remove(at), contrary, cases })
}

fn contrary(rule: &'static Rule, audited: &AuditedCase) -> Option<CaseResult> {
    let due: Object = audited.audit.terms.iter().map(|term| (term.key.into(), term.value.clone())).collect();
    let altered = due.iter().flat_map(|(key, value)| {
        alterations(key, value).into_iter().map(|value| {
            let mut answer = due.clone();
            answer.insert(key.clone(), value);
            Reply::Ok(answer)
        })
    });
    let decisions =
        [Reply::Reject("invalid input".into()), Reply::Ok(due.clone())].into_iter().chain(altered);
    let failures = [
        Reply::Crash { message: "TypeError".into(), site: None },
        Reply::Hang(5.0),
        Reply::Malformed("the reply has both `ok` and `reject`".into()),
    ];
    let expected = audited.expected();
    let is_new = |reply: &Reply| {
        !matches!((reply, &expected), (Reply::Reject(_), Reply::Reject(_))) && *reply != expected
    };
    decisions.chain(failures).filter(is_new).find_map(|reply| {
        let mut result = audited.judge(reply);
        let faults = &mut result.judgement.faults;
        if rule.level == Level::Open {
            return faults.is_empty().then_some(result);
        }
        faults.extend(audited.instability(&expected, &result.reply));
        faults.retain(|fault| fault.rule == rule);
        (!faults.is_empty()).then_some(result)
    })
}

/// The value as a mistake might leave it.
fn alterations(key: &str, value: &Value) -> Vec<Value> {
    match value {
        Value::String(_) if key == "bytes" => {
            let bytes = decode(value).unwrap_or_default();
            let Ok(document) = Document::parse(&bytes) else { return Vec::new() };
            DifferenceKind::REPRODUCIBLE
                .into_iter()
                .map(|kind| encode(&kind.apply(document.root())))
                .collect()
        }
        Value::String(text) => {
            let last = if text.ends_with('0') { '1' } else { '0' };
            let stem = text.char_indices().last().map_or("", |(at, _)| &text[..at]);
            vec![format!("{stem}{last}").into()]
        }
        Value::Bool(flag) => vec![(!flag).into()],
        Value::Number(number) => match (number.as_i64(), number.as_f64().unwrap_or_default()) {
            (Some(whole), _) => vec![whole.saturating_add(1).into()],
            (None, float) => {
                [float / 2.0 + 0.25, float.next_up(), float.next_down(), 1.5].map(Value::from).into()
            }
        },
        Value::Array(items) if !items.is_empty() => {
            let with_first = |first| Value::from_iter([first].into_iter().chain(items[1..].iter().cloned()));
            alterations("", &items[0]).into_iter().map(with_first).chain([items[1..].into()]).collect()
        }
        Value::Object(map) => {
            let changed = |(key, value): (&String, &Value)| {
                let mut map = map.clone();
                map.insert(key.clone(), alterations("", value).into_iter().next()?);
                Some(map.into())
            };
            map.iter().filter_map(changed).take(4).collect()
        }
        _ => Vec::new(),
    }
}
