//! What `--help` says, and which flags it leaves out. A hidden flag still parses.

use clap::{Arg, Command};

pub const ABOUT: &str = "\
A conformance harness and fuzzer for Bittensor subnets.

Begin in your subnet's folder. This tests your validator and miner as they are, on a mock chain:
  synaptest init --run-validator 'python neurons/validator.py {flags}' \\
                 --run-miner 'python neurons/miner.py {flags}'
  synaptest check

To test your parsing and scoring of Pelion or C-SWON in detail, through a small adapter:
  synaptest init --language python
  synaptest check";

pub const EXIT_CODES: &str = "Exit codes: 0 passed, 1 a rule was broken or targets differ, 2 no verdict.";

/// Headings of flags.
pub const TARGETS: &str = "Targets";
pub const PROGRAMS: &str = "Programs";
pub const MINERS: &str = "Running miners";

/// The first command of each group, and the group's heading.
const GROUPS: [(&str, &str); 6] = [
    ("init", "Begin"),
    ("fuzz", "Test further"),
    ("mock", "Develop"),
    ("report", "Keep results"),
    ("rules", "Look up"),
    ("completions", "Shell"),
];

/// clap has only one heading for all commands, so we write their list.
pub fn with_groups(program: Command) -> Command {
    let (header, literal) = (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let shown = || program.get_subcommands().filter(|command| !command.is_hide_set());
    let width = shown().map(|command| command.get_name().len()).max().unwrap_or_default();
    let mut list = String::new();
    for command in shown() {
        let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
        if let Some((_, heading)) = GROUPS.iter().find(|(first, _)| *first == name) {
            list += &format!("\n{header}{heading}:{header:#}\n");
        }
        list += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
    }
    program.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{list}\n{header}Options:{header:#}\n{{options}}{{after-help}}"
    ))
}

/// Hides the flags whose fields have these names.
pub fn hide(fields: &[&str]) -> impl Fn(Arg) -> Arg {
    move |flag| if fields.contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }
}

/// For a command that tests only validators.
pub fn hide_miners(flag: Arg) -> Arg {
    if flag.get_help_heading() == Some(MINERS) { flag.hide(true) } else { hide(&["example"])(flag) }
}

/// For a command that only makes calls, which no program or running miner answers.
pub fn hide_programs_and_miners(flag: Arg) -> Arg {
    let is_for_programs = flag.get_help_heading() == Some(PROGRAMS) || flag.get_id() == "protocol";
    if is_for_programs { flag.hide(true) } else { hide_miners(flag) }
}
