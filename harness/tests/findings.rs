//! What a finding tells a team: the program, its own line, and what mends a weakness of the SDK.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use synaptest::internals::process::traceback::Traceback;
use synaptest::internals::record::changes::Changes;
use synaptest::internals::record::{Finding, FindingStatus, Location, Report, known};
use synaptest::internals::report::repeat::Repeat;
use synaptest::internals::report::terminal::Terminal;
use synaptest::internals::report::{github, html, junit};
use synaptest::internals::text::output::Paint;

use crate::catalog;

const SDK: &str = "/team/.venv/lib/python3.11/site-packages/bittensor/core";
const BOTH: &str = "cswon validator and miner";

fn data(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/tests/data").join(name)).unwrap()
}

fn traceback(frames: &[(&str, u32, &str)], error: &str) -> String {
    let frame = |(file, line, name): &(&str, u32, &str)| {
        format!("  File \"{file}\", line {line}, in {name}\n    f()\n")
    };
    format!("Traceback (most recent call last):\n{}{error}\n", String::from_iter(frames.iter().map(frame)))
}

fn null_timeout() -> String {
    let frames = [
        ("/team/validator.py", 7, "run"),
        ("/team/query.py", 49, "ask"),
        (&format!("{SDK}/dendrite.py"), 533, "forward"),
        (&format!("{SDK}/dendrite.py"), 599, "call"),
        (&format!("{SDK}/synapse.py"), 851, "from_headers"),
        ("/team/.venv/lib/python3.11/site-packages/pydantic/main.py", 280, "__init__"),
    ];
    traceback(&frames, "ValidationError: 1 validation error")
}

/// A stored finding, which lacks the keys of `Location`, with some keys replaced.
fn released(changes: Value) -> Finding {
    let mut finding: Value = serde_json::from_str(&data("traces/lets-the-dendrite-raise.json")).unwrap();
    finding["implementation"] = BOTH.into();
    finding.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(finding).unwrap()
}

fn crash(log: &str) -> Finding {
    let traceback = Traceback::last_in(log).unwrap();
    let finding = released(json!({"site": traceback.site, "log": traceback.text}));
    Finding { location: Location::of(&finding.cause, &finding.log), ..finding }
}

fn of_the_miner(rule: &str, level: &str, probe: &str, cases: u64, version: &str) -> Finding {
    let response =
        json!({"headers": {"bt_header_axon_version": version, "bt_header_axon_process_time": "0.1"}});
    released(json!({
        "op": "cswon.miner", "kind": "mismatch", "rule": rule, "level": level, "site": null, "trace": null,
        "case": format!("miner/cswon/{probe}"), "cases": cases,
        "actual": {"ok": {"exchange": {"outcome": {"response": response}}}},
    }))
}

fn report(findings: Vec<Finding>) -> Report {
    let mut report: Report = serde_json::from_str(&data("format-1/report/report.json")).unwrap();
    (report.implementations[0].name, report.implementations[0].version) = (BOTH.into(), "sdk10".into());
    Report { findings, known_failures: Vec::new(), ..report }
}

fn terminal(report: &Report) -> String {
    let repeat = Repeat::portable(Path::new("out"));
    Terminal { report, repeat, paint: Paint { colour: false }, verbose: false }.findings()
}

fn status_under(entry: &str, finding: &Finding) -> FindingStatus {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("format = 1\n[[failure]]\nrule = '*'\nreason = 'seen'\n{entry}")).unwrap();
    Report { known_failures: known::read(catalog(), file.path()).unwrap(), ..report(Vec::new()) }
        .status(finding)
}

/// Python 3.11, loguru and rich printed these for one script, whose `reward.py` fails at line 3.
#[test]
fn the_teams_line_is_found_however_the_traceback_is_printed() {
    for (name, site, own_line, error) in [
        ("loguru", "reward.py:3", "reward.py:3", "JSONDecodeError"),
        ("rich", "reward.py:3", "reward.py:3", "JSONDecodeError"),
        ("group", "reward.py:3", "reward.py:3", "JSONDecodeError"),
        ("foreign", "decoder.py:353", "validator.py:8", "JSONDecodeError"),
        ("caused", "reward.py:3", "reward.py:3", "RuntimeError"),
        ("raised-again", "reward.py:3", "reward.py:3", "RuntimeError"),
        ("bad-handler", "validator.py:22", "validator.py:22", "AttributeError"),
    ] {
        let finding = crash(&data(&format!("tracebacks/{name}.txt")));
        let found = (finding.cause.site.as_deref(), finding.location.own_line.as_deref());
        assert_eq!(found, (Some(site), Some(own_line)), "{name}");
        assert!(finding.log.lines().last().unwrap().contains(error), "{name}");
    }
}

#[test]
fn the_teams_frame_is_kept_in_the_middle_of_a_long_traceback() {
    let mut frames = vec![("/usr/lib/python3.11/copy.py", 146, "deepcopy"); 200];
    frames[100] = ("/home/bittensor/team/forward.py", 12, "forward");
    let shown = terminal(&report(vec![crash(&traceback(&frames, "RecursionError: too deep"))]));
    assert!(shown.contains("at forward.py:12 (ending in a stack overflow)"), "{shown}");
    assert!(shown.contains("forward.py\", line 12"), "{shown}");
}

#[test]
fn an_installed_package_is_the_teams_if_it_is_built_on_the_sdk() {
    let folder = tempfile::tempdir().unwrap();
    let packages = folder.path().join("lib/python3.11/site-packages");
    for (name, needs) in [("acme", "bittensor>=10"), ("other", "bittensor-wallet")] {
        let about = packages.join(format!("{name}-1.dist-info"));
        fs::create_dir_all(&about).unwrap();
        fs::write(about.join("METADATA"), format!("Name: {name}\nRequires-Dist: {needs}\n")).unwrap();
        fs::write(about.join("RECORD"), format!("{name}/a.py,,\n")).unwrap();
    }
    let [own, other] = ["acme", "other"].map(|name| format!("{}/{name}/a.py", packages.display()));
    let at =
        |line| crash(&traceback(&[("run.py", 1, "f"), (&own, line, "f"), (&other, 9, "f")], "KeyError: 1"));
    assert_eq!(at(5).location.own_line.as_deref(), Some("acme/a.py:5"));
    assert_ne!(at(5).cause, at(6).cause);
    assert_eq!(status_under("site = 'run.py:1'", &at(5)), FindingStatus::Known);
}

#[test]
fn a_cause_is_where_it_was_raised_whichever_line_led_there() {
    let cause = |log: String| crash(&log).cause;
    assert_eq!(cause(null_timeout()), cause(null_timeout().replace("line 49", "line 80")));
    assert_ne!(cause(null_timeout()), cause(null_timeout().replace("line 851", "line 700")));
}

#[test]
fn every_view_names_the_program_the_line_and_the_guard() {
    let (report, repeat) = (report(vec![crash(&null_timeout())]), Repeat::portable(Path::new("out")));
    for (view, program) in [
        (terminal(&report), "by cswon validator\n"),
        (html::render(&report, repeat), "cswon validator ·"),
        (junit::render(&report, repeat), "classname=\"cswon validator\""),
        (github::annotations(&report, repeat), "cswon validator breaks"),
        (github::markdown(&report, repeat), "by ` cswon validator `"),
    ] {
        for part in [program, "query.py:49 (ending in synapse.py:851)", "count an exception as no answer"] {
            assert!(view.contains(part), "{part} in {view}");
        }
    }
    let stored = json!(report.findings[0]);
    assert_eq!(
        [&stored["program"], &stored["own_line"], &stored["site"]],
        ["validator", "query.py:49", "synapse.py:851"]
    );
}

#[test]
fn known_failures_match_by_the_released_names_and_by_the_new() {
    let finding = crash(&null_timeout());
    for entry in [
        "site = 'synapse.py:851'",
        "site = 'query.py:49'",
        "implementation = 'cswon validator and miner'",
        "implementation = 'cswon validator'",
    ] {
        assert_eq!(status_under(entry, &finding), FindingStatus::Known, "{entry}");
    }
    for entry in ["site = 'validator.py:7'", "implementation = 'cswon miner'"] {
        assert_eq!(status_under(entry, &finding), FindingStatus::Fail, "{entry}");
    }
    let of_any_subnet = Finding { implementation: "validator and miner".into(), ..finding };
    assert_eq!(status_under("implementation = 'validator and miner'", &of_any_subnet), FindingStatus::Known);
}

#[test]
fn a_released_report_has_the_same_causes() {
    let old = report(vec![released(json!({})), released(json!({"site": "validator.py:19"}))]);
    let new = report(vec![crash(&null_timeout()), crash(&data("tracebacks/caused.txt"))]);
    let changes = Changes::between(&old, &new);
    assert_eq!((changes.broke.len(), changes.unchanged), (0, 2));
    assert_eq!(old.findings[0].file(), new.findings[0].file());
}

#[test]
fn the_sdk_is_blamed_only_for_what_it_does() {
    let remedy = |finding: Finding| report(vec![finding.clone()]).sdk_remedy(&finding);
    let unsigned =
        |cases, version| of_the_miner("wire.miner.signature", "must", "empty-signature", cases, version);
    let said = remedy(unsigned(2, "10002000")).unwrap();
    assert!(said.contains("SDK, 10.2.0,") && said.contains("Upgrade to SDK 10.5"), "{said}");
    assert_eq!(remedy(unsigned(2, "10005000")), None);
    assert!(remedy(unsigned(2, "")).unwrap().starts_with("Any SDK before 10.5"));
    assert_eq!(remedy(unsigned(9, "10002000")), None, "it checks no signature at all");
    let in_its_own_synapse = null_timeout().replace(&format!("{SDK}/synapse.py"), "/team/protocol.py");
    assert_eq!(remedy(crash(&in_its_own_synapse)), None);
}

#[test]
fn the_sdks_warnings_come_together_after_the_teams_own() {
    let of_the_validator =
        |rule| released(json!({"kind": "mismatch", "rule": rule, "level": "should", "site": null}));
    let shown = terminal(&report(vec![
        of_the_miner("wire.miner.clock", "should", "future-nonce", 3, "10005000"),
        of_the_validator("chain.validator.keeps-scores"),
        of_the_validator("wire.validator.size-cap"),
    ]));
    let (own, of_the_sdk) = shown.split_once("Warnings that come from the SDK itself").unwrap();
    assert_eq!((own.matches("WARN").count(), of_the_sdk.matches("WARN").count()), (1, 2));
    assert!(
        own.contains("keeps-scores") && of_the_sdk.contains("clock (SHOULD) by cswon miner\n"),
        "{shown}"
    );
}
