//! The command line: one file for each command, and the only place that prints.

mod adapter;
mod check;
mod fuzz;
mod options;
mod outcome;
mod promote;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Replay vectors and play scenarios against each target
    Check(check::Arguments),
    /// Put generated and mutated inputs to each target, and shrink what fails
    Fuzz(fuzz::Arguments),
    /// Turn a finding into a vector
    Promote(promote::Arguments),
    /// Serve the reference implementation as an adapter
    Adapter,
}

/// The exit code of a command that reached a verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Passed = 0,
    Failed = 1,
}

const NO_VERDICT: u8 = 2;

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(arguments) => check::run(arguments),
        Command::Fuzz(arguments) => fuzz::run(arguments),
        Command::Promote(arguments) => promote::run(arguments),
        Command::Adapter => adapter::run(),
    };
    ExitCode::from(result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            NO_VERDICT
        },
        |exit| exit as u8,
    ))
}
