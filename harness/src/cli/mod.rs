//! The command line: one file for each command, and the only place that prints.

mod adapter;
mod certify;
mod check;
mod exit;
mod explain;
mod fuzz;
mod help;
mod incentives;
mod init;
mod inspect;
mod miners;
mod mock;
mod mock_subnet;
mod options;
mod outcome;
mod programs;
mod progress;
mod project;
mod promote;
mod record;
mod report;
mod repro;
mod rules;
mod score;
mod screen;
mod targets;
mod verify;

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::exit::{Exit, NO_VERDICT};
use crate::error::Result;
use crate::manual::pages;
use crate::process::program::SUPERVISE;
use crate::protocols::Catalog;
use crate::text::output::{block, plain};

#[derive(Parser)]
#[command(version, about = help::ABOUT, after_help = help::EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// `--help` lists them in this order, under the headings in `help.rs`.
#[derive(Subcommand)]
enum Command {
    /// Write a synaptest.toml for your programs, or for a small working adapter
    Init(init::InitArguments),
    /// Test programs, adapters or running miners with vectors and scenarios
    Check(check::CheckArguments),
    /// Put generated and mutated inputs to each target, and shrink what fails
    Fuzz(fuzz::FuzzArguments),
    /// Run one case or finding again, and show both answers
    Repro(repro::ReproArguments),
    /// Play honest miners beside strategies that game a validator, and show what each earns
    Incentives(incentives::IncentivesArguments),
    /// Run a mock miner, validator or subnet on its own
    #[command(subcommand)]
    Mock(mock::MockCommand),
    /// Serve the reference implementation as an adapter
    Adapter(adapter::AdapterArguments),
    /// Say what a document or a captured HTTP exchange is, and which rules it breaks
    Inspect(inspect::InspectArguments),
    /// Explain the scores of logged replies to your own tasks
    Score(score::ScoreArguments),
    /// Merge, compare or print the reports of earlier runs
    #[command(subcommand)]
    Report(report::ReportCommand),
    /// Pin a target's answers of today as a vector file
    Record(record::RecordArguments),
    /// Turn findings into vectors
    Promote(promote::PromoteArguments),
    /// Run whole profiles, and write a certificate and a badge
    Certify(certify::CertifyArguments),
    /// Check that a certificate holds
    Verify(verify::VerifyArguments),
    /// List the rules
    Rules(rules::RulesArguments),
    /// Show one rule, with a passing and a failing example
    Explain(explain::ExplainArguments),
    /// Print each operation with its JSON Schemas, as Markdown
    Operations,
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
    /// Run one program for another synaptest, and end it when standard input ends
    #[command(name = SUPERVISE, hide = true)]
    Supervise(programs::Supervision),
}

pub fn main() -> ExitCode {
    let result = match parse().command {
        Command::Check(arguments) => check::run(arguments),
        Command::Fuzz(arguments) => fuzz::run(arguments),
        Command::Promote(arguments) => promote::run(arguments),
        Command::Repro(arguments) => repro::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Score(arguments) => score::run(arguments),
        Command::Incentives(arguments) => incentives::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Certify(arguments) => certify::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Rules(arguments) => rules::run(arguments),
        Command::Operations => screen::print(&pages::operations(Catalog::published())).map(|()| Exit::Passed),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Report(command) => report::run(command),
        Command::Record(arguments) => record::run(arguments),
        Command::Completions { shell } => completions(shell),
        Command::Mock(command) => mock::run(command),
        Command::Adapter(arguments) => adapter::run(arguments),
        Command::Supervise(supervision) => return programs::supervise(supervision),
    };
    ExitCode::from(result.map_or_else(
        |error| {
            screen::complain(&error);
            NO_VERDICT
        },
        |exit| exit as u8,
    ))
}

/// clap quotes a bad argument as it is, so a message about an unsafe one is made plain first.
fn parse() -> Cli {
    let matches = help::with_groups(Cli::command()).try_get_matches();
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).unwrap_or_else(|mut error| {
        if let Some(tip) = tip(&error) {
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        let is_plain = |word: std::ffi::OsString| plain(&word.to_string_lossy()) == word.to_string_lossy();
        if !error.use_stderr() || std::env::args_os().all(is_plain) {
            error.exit()
        }
        block(&error.render().to_string(), "| ").lines().for_each(screen::note);
        std::process::exit(NO_VERDICT.into())
    })
}

/// What a newcomer most likely needs to hear about a command line that does not parse.
fn tip(error: &clap::Error) -> Option<&'static str> {
    let culprit = error.get(ContextKind::InvalidArg)?.to_string();
    let words: Vec<_> = std::env::args_os().collect();
    let follows = |flag: &str| {
        !culprit.starts_with("--") && words.windows(3).any(|three| three[0] == flag && three[2] == *culprit)
    };
    match error.kind() {
        ErrorKind::UnknownArgument if follows("--adapter") => {
            Some("quote the adapter's whole command, as in --adapter 'python3 adapter.py'")
        }
        ErrorKind::UnknownArgument
            if culprit == "{flags}" || ["--run-validator", "--run-miner"].into_iter().any(follows) =>
        {
            Some("quote the program's whole command, as in --run-miner 'python miner.py {flags}'")
        }
        ErrorKind::InvalidValue if culprit.starts_with("--language") => {
            Some("an adapter can be in any language: the Python one is the shortest to translate")
        }
        _ => None,
    }
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "synaptest", &mut script);
    screen::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
}
