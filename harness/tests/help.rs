//! What `--help` shows and hides.

use assert_cmd::Command;

fn synaptest(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_synaptest"));
    let run = command.args(arguments).env("NO_COLOR", "1").env("COLUMNS", "100").assert().success();
    String::from_utf8(run.get_output().stdout.clone()).unwrap()
}

#[test]
fn commands_are_listed_in_groups() {
    insta::assert_snapshot!(synaptest(&["--help"]));
}

#[test]
fn a_flag_is_hidden_where_it_does_nothing_and_still_parses() {
    let for_peers =
        ["--run-validator=true", "--copies=2", "--no-isolation", "--protocol=cswon", "--allow-remote"];
    let hidden: [(&str, &[&str]); 7] = [
        ("score", &for_peers),
        ("record", &for_peers),
        ("inspect", &for_peers),
        ("inspect", &["--equivalent"]),
        ("incentives", &["--miner=http://127.0.0.1:1", "--example=request.json"]),
        ("certify", &["--tasks=tasks.json"]),
        ("verify", &["--tasks=tasks.json"]),
    ];
    let of_check = synaptest(&["check", "--help"]);
    for (command, flags) in hidden {
        // clap refuses an unknown flag before it comes to `--help`.
        let help = synaptest(&[&[command], flags, &["--help"]].concat());
        assert!(help.contains("  --adapter"), "{help}");
        for flag in flags {
            let listed = format!("      {}", flag.split('=').next().unwrap());
            assert!(of_check.contains(&listed) && !help.contains(&listed), "{command} {flag}");
        }
    }
}
