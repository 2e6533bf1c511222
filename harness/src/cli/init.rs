//! `synaptest init`

use std::path::PathBuf;

use super::{Exit, screen};
use crate::config;
use crate::error::{Error, Result};
use crate::files::{FORMAT, write_atomically};
use crate::text::output::{plain, shell_line};

#[derive(clap::Args)]
pub struct InitArguments {
    /// The language of your implementation
    #[arg(long)]
    language: Language,
    /// The folder to write into [default: this one]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Python,
    Typescript,
    Rust,
}

struct Starter {
    /// Run once, before the first check.
    setup: Option<&'static str>,
    command: &'static str,
    /// The adapter's source comes first.
    files: &'static [(&'static str, &'static str)],
}

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/init/", $name))
    };
}

impl Language {
    fn starter(self) -> Starter {
        match self {
            Language::Python => Starter {
                setup: None,
                command: "python3 synaptest_adapter.py",
                files: &[("synaptest_adapter.py", template!("adapter.py"))],
            },
            Language::Typescript => Starter {
                setup: Some("npm install --prefix synaptest-adapter"),
                command: "synaptest-adapter/node_modules/.bin/tsx synaptest-adapter/adapter.ts",
                files: &[
                    ("synaptest-adapter/adapter.ts", template!("adapter.ts")),
                    ("synaptest-adapter/package.json", template!("package.json")),
                ],
            },
            Language::Rust => Starter {
                setup: Some("cargo build --manifest-path synaptest-adapter/Cargo.toml"),
                command: "cargo run --quiet --manifest-path synaptest-adapter/Cargo.toml",
                files: &[
                    ("synaptest-adapter/src/main.rs", template!("adapter.rs")),
                    ("synaptest-adapter/Cargo.toml", template!("Cargo.toml.in")),
                ],
            },
        }
    }
}

pub fn run(InitArguments { language, folder }: InitArguments) -> Result<Exit> {
    let Starter { setup, command, files } = language.starter();
    let config = format!(
        "format = {FORMAT}\n\n# Fail on a broken SHOULD rule too.\nstrict = false\n\n[[target]]\nadapter = \"{command}\"\n"
    );
    let root = folder.clone().unwrap_or_default();
    let files: Vec<(PathBuf, &str)> = files
        .iter()
        .chain([&(config::FILE_NAME, &*config)])
        .map(|&(name, text)| (root.join(name), text))
        .collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::file(path, "exists already, so nothing was written; name another folder"));
    }
    let mut out = String::new();
    for (path, text) in &files {
        write_atomically(path, text.as_bytes())?;
        out += &format!("Wrote {}\n", plain(&path.to_string_lossy()));
    }
    // A relative path to this program would not survive the `cd`.
    let program = screen::program();
    let program = match std::path::absolute(&program) {
        Ok(absolute) if folder.is_some() && program.contains('/') => absolute.to_string_lossy().into(),
        _ => program,
    };
    let enter = folder.map(|folder| shell_line(["cd", &folder.to_string_lossy()]));
    let steps = [enter, setup.map(String::from), Some(shell_line([&*program, "check"]))];
    out += "\nGet a first verdict:\n";
    out.extend(steps.iter().flatten().map(|step| format!("  $ {}\n", screen::paint().command(step))));
    out += &format!("\nThen make {} call your own code.\n", plain(&files[0].0.to_string_lossy()));
    screen::print(&out).map(|()| Exit::Passed)
}
