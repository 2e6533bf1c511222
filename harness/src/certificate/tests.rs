//! What a new run makes of a profile's claims.

use super::*;

fn validator() -> ProfileResult {
    ProfileResult {
        name: "cswon/validator".into(),
        grade: Some(Grade::Conformant),
        transports: [("sdk10".into(), Some(Grade::Conformant))].into(),
        cases: Counts { passed: 90, warned: 10, skipped: 20, ..Counts::default() },
        rules: [("kept".into(), RuleVerdict::Passed), ("bent".into(), RuleVerdict::Warned)].into(),
        open_points: [("open".into(), "Either will do.".into())].into(),
        ..ProfileResult::default()
    }
}

#[test]
fn a_target_that_does_as_well_or_better_bears_its_certificate_out() {
    let best = Some(Grade::Interoperable);
    let mut better = ProfileResult {
        grade: best,
        transports: [("sdk10".into(), best), ("btauth".into(), best)].into(),
        cases: Counts { passed: 120, ..Counts::default() },
        ..validator()
    };
    better.rules.extend(["bent", "of btauth"].map(|rule| (rule.into(), RuleVerdict::Passed)));
    for now in [validator(), better] {
        assert_eq!(validator().overstatements(&now), [""; 0]);
    }
}

#[test]
fn every_claim_is_compared() {
    type Edit = fn(&mut ProfileResult);
    let edits: [(Edit, &str); 10] = [
        (|it| it.grade = Some(Grade::Interoperable), "says interoperable"),
        (|it| _ = it.rules.insert("bent".into(), RuleVerdict::Passed), "it breaks bent"),
        (|it| _ = it.rules.remove("bent"), "it breaks bent"),
        (|it| _ = it.rules.insert("other".into(), RuleVerdict::Passed), "no case tests other"),
        (|it| _ = it.transports.insert("btauth".into(), it.grade), "does not speak btauth"),
        (|it| it.transports.clear(), "names no transport"),
        (|it| it.assumptions.push("Another.".into()), "describes the profile otherwise"),
        (|it| it.open_points.clear(), "other OPEN points"),
        (|it| it.cases.passed += 1, "its cases come to"),
        (|it| (it.cases.passed, it.cases.warned) = (99, 1), "its cases come to"),
    ];
    for (edit, words) in edits {
        let mut claimed = validator();
        edit(&mut claimed);
        let found = claimed.overstatements(&validator()).join("; ");
        assert!(found.contains(words), "{words}: {found}");
    }
}

#[test]
fn a_program_is_held_to_every_rule_and_count() {
    let program = || ProfileResult { operations: vec!["validator.chain".into()], ..validator() };
    let mut now = program();
    now.rules.insert("wire.validator.size-cap".into(), RuleVerdict::Warned);
    (now.cases.passed, now.cases.warned) = (89, 11);
    let found = program().overstatements(&now);
    assert_eq!(found[0], "it breaks wire.validator.size-cap");
    assert!(found[1].starts_with("its cases come to"));
}
