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
fn the_help_and_the_readme_begin_with_the_same_commands() {
    let commands = |text: &str| -> Vec<String> {
        let joined = text.replace("\\\n", "");
        let lines = joined.lines().filter(|line| line.trim_start().starts_with("synaptest "));
        let words =
            |line: &str| Vec::from_iter(line.split_whitespace().take_while(|word| *word != "#")).join(" ");
        lines.take(4).map(words).collect()
    };
    let of_help = commands(&synaptest(&["--help"]));
    assert!(of_help[0].starts_with("synaptest init --run-validator"), "{of_help:?}");
    let readme = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/README.md")).unwrap();
    assert_eq!(of_help, commands(&readme));
}

#[test]
fn a_flag_is_hidden_where_it_does_nothing_and_still_parses() {
    let for_peers =
        ["--run-validator=true", "--copies=2", "--no-isolation", "--protocol=cswon", "--allow-remote"];
    let hidden: [(&str, &[&str]); 11] = [
        ("score", &for_peers),
        ("record", &for_peers),
        ("inspect", &for_peers),
        ("inspect", &["--equivalent", "--tasks=tasks.json"]),
        ("record", &["--tasks=tasks.json"]),
        ("promote", &["--tasks=tasks.json"]),
        ("mock miner", &["--tasks=tasks.json"]),
        ("mock subnet", &["--tasks=tasks.json"]),
        ("incentives", &["--miner=http://127.0.0.1:1", "--example=request.json"]),
        ("certify", &["--tasks=tasks.json"]),
        ("verify", &["--tasks=tasks.json"]),
    ];
    let of_check = synaptest(&["check", "--help"]);
    for (command, flags) in hidden {
        // clap refuses an unknown flag before it comes to `--help`.
        let help = synaptest(&[&Vec::from_iter(command.split(' ')), flags, &["--help"]].concat());
        assert!(help.contains("  --config"), "{help}");
        for flag in flags {
            let listed = format!("      {}", flag.split('=').next().unwrap());
            assert!(of_check.contains(&listed) && !help.contains(&listed), "{command} {flag}");
        }
    }
}
