//! `synaptest init`

use std::path::PathBuf;

use clap::ArgGroup;

use super::{Exit, screen};
use crate::config;
use crate::error::{Error, Result};
use crate::files::{FORMAT, write_atomically};
use crate::text::output::{plain, shell_line};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("target").args(["run_validator", "run_miner", "language"]).required(true).multiple(true)))]
pub struct InitArguments {
    /// The shell command line that starts your validator; {flags} in it becomes the usual neuron flags
    #[arg(long, value_name = "COMMAND")]
    run_validator: Option<String>,
    /// The one that starts your miner
    #[arg(long, value_name = "COMMAND")]
    run_miner: Option<String>,
    /// Write a small working adapter in this language instead, for Pelion or C-SWON
    #[arg(long, conflicts_with_all = ["run_validator", "run_miner"])]
    language: Option<Language>,
    /// The folder to write into, where the commands will run [default: this one]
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

/// What to write, and what to tell the user.
struct Project {
    /// `synaptest.toml`, after its `format`.
    config: String,
    files: &'static [(&'static str, &'static str)],
    setup: Option<&'static str>,
    advice: String,
}

impl InitArguments {
    fn root(&self) -> PathBuf {
        self.folder.clone().unwrap_or_default()
    }

    fn for_adapter(&self, Starter { setup, command, files }: Starter) -> Project {
        let config = format!(
            "# Fail on a broken SHOULD rule too.\nstrict = false\n\n[[target]]\nadapter = \"{command}\"\n"
        );
        let source = self.root().join(files[0].0);
        let advice = format!("Then make {} call your own code.", source.display());
        Project { config, files, setup, advice }
    }

    fn for_programs(&self) -> Result<Project> {
        // The second word of a command that was not quoted ends up here.
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::file(
                folder,
                "is no folder; if it is part of a command, quote the whole command",
            ));
        }
        let mut config = String::from(
            "# Settings go here, above the tables. This one is for code that names its subnet:\n\
             # netuid = 1\n\n\
             # The shell runs these in this folder. {flags} becomes --netuid, --wallet.name and the other usual flags.\n\
             [[target]]\n",
        );
        for (key, command) in [("run-validator", &self.run_validator), ("run-miner", &self.run_miner)] {
            let Some(command) = command else { continue };
            if command.trim().is_empty() {
                return Err(Error::Usage(format!("the command of --{key} is empty")));
            }
            config += &format!("{key} = {}\n", toml::Value::from(command.as_str()));
        }
        let advice = match (&self.run_validator, &self.run_miner) {
            (None, _) => {
                config += "protocol = \"any\"    # or pelion or cswon, which need no example\nexample = \"request.txt\"\n";
                "Before that, save one request of your validator's as request.txt, or set `protocol` to pelion or cswon."
            }
            (_, None) => {
                "Unless your subnet is Pelion or C-SWON, add `run-miner` first: its replies are the honest ones."
            }
            _ => {
                "If your programs need more miners, an outside service or a database, see the hints in that file."
            }
        };
        Ok(Project {
            config: config + template!("hints.toml"),
            files: &[],
            setup: None,
            advice: advice.into(),
        })
    }
}

pub fn run(arguments: InitArguments) -> Result<Exit> {
    let Project { config, files, setup, advice } = match arguments.language {
        Some(language) => arguments.for_adapter(language.starter()),
        None => arguments.for_programs()?,
    };
    let (config, root, folder) =
        (format!("format = {FORMAT}\n\n{config}"), arguments.root(), arguments.folder);
    let files: Vec<(PathBuf, &str)> = files
        .iter()
        .chain([&(config::FILE_NAME, &*config)])
        .map(|&(name, text)| (root.join(name), text))
        .collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::file(path, "exists already, so nothing was written; edit it, or move it away"));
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
    out += &format!("\n{}\n", plain(&advice));
    screen::print(&out).map(|()| Exit::Passed)
}
