//! The catalogue, its examples and the pages made from it.

use std::collections::HashSet;
use std::path::Path;

use crate::catalog;
use synaptest::internals::manual::{example, pages};
use synaptest::internals::model::general;
use synaptest::internals::run::AuditedCase;
use synaptest::internals::suite;
use synaptest::internals::suite::Case;

fn whole_suite() -> Vec<Case> {
    suite::load(catalog(), &[]).unwrap()
}

#[test]
fn the_generated_pages_are_current() {
    for (name, page) in
        [("docs/rules.md", pages::rules(catalog())), ("docs/operations.md", pages::operations(catalog()))]
    {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &page).unwrap();
        }
        let is_current = std::fs::read_to_string(&path).is_ok_and(|text| text == page);
        assert!(is_current, "{name} is stale; rewrite it with `UPDATE_DOCS=1 cargo test manual`");
    }
}

#[test]
fn the_printed_schemas_are_the_shapes_own() {
    let page = pages::operations(catalog());
    let printed = page.split("```json").skip(1).map(|rest| rest.split("```").next().unwrap());
    let printed: Vec<serde_json::Value> = printed.map(|text| serde_json::from_str(text).unwrap()).collect();
    let due: Vec<_> =
        catalog().operations().flat_map(|it| [it.input_schema.clone(), it.answer_schema.clone()]).collect();
    assert_eq!(printed, due);
}

#[test]
fn every_rule_has_a_case() {
    let mut tested = HashSet::new();
    for case in whole_suite() {
        tested.extend(AuditedCase::new(case).rules().map(|rule| rule.id));
    }
    // Only a user's own recording is pinned.
    tested.insert(general::PINNED.id);
    // And only a user names a second validator.
    tested.insert(synaptest::internals::subnet::chain_rules::PROGRAMS_AGREE.id);
    let untested: Vec<_> = catalog().rules().map(|rule| rule.id).filter(|id| !tested.contains(id)).collect();
    assert!(untested.is_empty(), "no case tests {untested:?}");
}

#[test]
fn a_failing_example_breaks_its_rule_and_the_passing_one_none() {
    let mut cases = whole_suite();
    cases.retain(|case| case.input.op == "pelion.bitmap" || case.input.op == "cswon.composite");
    for id in ["pelion.bitmap.bits", "pelion.bitmap.no-wrap", "cswon.composite.reliability", "general.stable"]
    {
        let example = example::find(catalog().rule(id).unwrap(), cases.clone()).unwrap();
        assert!(example.audited.judge(example.audited.expected()).judgement.faults.is_empty(), "{id}");
        assert_eq!(example.contrary.expect(id).judgement.faults[0].rule.id, id);
    }
}
