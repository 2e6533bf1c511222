//! Snapshots of what users read.

use std::time::Duration;

use assert_cmd::Command;
use tempfile::TempDir;

const CASES: &str = "pelion/bitmap/netuid-{0,7,9,64,200}";

/// A folder in which `sh acme FLAW...` is an adapter.
fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let adapter = concat!(env!("CARGO_MANIFEST_DIR"), "/harness/tests/flawed_adapter.py");
    let script = format!("exec python3 '{adapter}' '{}' \"$@\"", env!("CARGO_BIN_EXE_synaptest"));
    std::fs::write(folder.path().join("acme"), script).unwrap();
    folder
}

fn screen(folder: &TempDir, arguments: &[&str]) -> String {
    let program = env!("CARGO_BIN_EXE_synaptest");
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments).env("NO_COLOR", "1").timeout(Duration::from_secs(600));
    let output = command.output().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap().replace(program, "synaptest");
    format!("{shown}[exit {}]", output.status.code().unwrap())
}

#[test]
fn a_failing_run_in_each_view() {
    let folder = project();
    let targets = ["--adapter", "sh acme", "--adapter", "sh acme narrow dies skips"];
    let check = [&["check", "--only", CASES, "--out", "out"], &targets[..]].concat();
    insta::assert_snapshot!("check", screen(&folder, &check));
    insta::assert_snapshot!("markdown", screen(&folder, &["report", "show", "out", "--markdown"]));
    insta::assert_snapshot!("annotations", screen(&folder, &["report", "show", "out", "--annotations"]));
    insta::assert_snapshot!("known_failures", screen(&folder, &["report", "known-failures", "out"]));
}

#[test]
fn repro() {
    let arguments = ["repro", "pelion/bitmap/netuid-64", "--adapter", "sh acme narrow"];
    insta::assert_snapshot!(screen(&project(), &arguments));
}

#[test]
fn inspect() {
    let folder = project();
    std::fs::write(folder.path().join("found.json"), "{\n  \"sources\": [],\n  \"sources\": 5\n}\n").unwrap();
    insta::assert_snapshot!(screen(&folder, &["inspect", "found.json"]));
}
