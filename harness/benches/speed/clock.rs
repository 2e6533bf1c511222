//! Whole checks of programs on the virtual clock, beside the same in real time.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::measure::{PYTHON, SYNAPTEST, row, run};

/// Checks the test subnet with the edits of one of its policies, and gives the seconds and the rules that were broken.
fn check(folder: &Path, policy: &str, arguments: &str) -> (f64, BTreeSet<String>) {
    let own = tempfile::tempdir_in(folder).unwrap();
    let copy = "import pathlib, programs, shlex, sys; \
                edits = programs.POLICIES[sys.argv[2]]['edits'] if sys.argv[2] else []; \
                print(shlex.join(programs.neurons(pathlib.Path(sys.argv[1]), edits)))";
    let mut python = Command::new(PYTHON);
    python
        .env("PYTHONPATH", "harness/tests:harness/tests/gate")
        .args(["-c", copy])
        .arg(own.path())
        .arg(policy);
    let (programs, out) =
        (String::from_utf8(python.output().unwrap().stdout).unwrap(), own.path().join("out"));
    let cost = run(&format!(
        "{SYNAPTEST} check --fail-on-skip {} {arguments} --out {}",
        programs.trim(),
        out.display()
    ));
    let report: Value = serde_json::from_slice(&std::fs::read(out.join("report.json")).unwrap()).unwrap();
    (cost.seconds, report["findings"].as_array().unwrap().iter().map(|it| it["rule"].to_string()).collect())
}

pub fn checks(folder: &Path) {
    let [(calm, rules), (real, _)] = ["", "--real-time"].map(|clock| check(folder, "", clock));
    row("`check` of the test subnet, beside `--real-time`", calm, real, "s", "at most 1");

    let [(resting, _), (real, _)] = ["", "--real-time"]
        .map(|clock| check(folder, "has-a-slow-loop", &format!("--only 'validator/pay/*' {clock}")));
    row("its cases on pay if it rests for 5 s, beside `--real-time`", resting, real, "s", "");

    // In real time this would take weeks.
    let (slow, _) = check(folder, "keeps-real-hours", "");
    row(
        "`check` of a validator that keeps real hours, beside the test subnet",
        slow,
        calm,
        "s",
        "at most 300 s",
    );

    let spin = |_| Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap();
    let _spinning = scopeguard::guard([(); 4].map(spin), |all| {
        all.into_iter().for_each(|mut it| _ = (it.kill(), it.wait()))
    });
    let (busy, rules_when_busy) = check(folder, "", "");
    row("`check` of the test subnet with four spinning processes, beside none", busy, calm, "s", "");
    assert_eq!(rules_when_busy, rules, "a busy machine changes the findings");
}
