//! `synaptest promote`

use std::path::PathBuf;

use super::{Exit, screen};
use crate::error::{Error, Result};
use crate::protocol;
use crate::report::Finding;
use crate::report::text::plain;
use crate::suite::file;
use crate::suite::vectors::{self, Vector};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file from a report's findings folder
    #[arg(value_name = "FILE")]
    finding: PathBuf,
    /// The vector file to add it to, which is made if it is not there
    #[arg(long, value_name = "FILE", default_value = "synaptest-vectors.json")]
    into: PathBuf,
    /// The new vector's id [default: promoted/ and the finding's file name]
    #[arg(long)]
    id: Option<String>,
}

pub fn run(Arguments { finding: path, into, id }: Arguments) -> Result<Exit> {
    let finding = Finding::read(&path)?;
    if protocol::operation(&finding.cause.op).is_none() {
        return Err(Error::file(
            &path,
            "is about a live exchange, which a vector cannot hold; keep the file and run `repro` on it",
        ));
    }
    let (about, mut kept) = match into.exists() {
        true => vectors::read_with_about(&into, &file::read_text(&into)?, vectors::validate)?,
        false => ("Vectors promoted from findings.".into(), Vec::new()),
    };
    let vector = Vector {
        id: id.unwrap_or_else(|| finding.file().replace("findings/", "promoted/").replace(".json", "")),
        why: format!("{} once {}", finding.implementation, finding.message),
        source: if finding.pinned { "a recording" } else { "the synaptest reference" }.into(),
        level: None,
        levels: Default::default(),
        pinned: finding.pinned,
        op: finding.cause.op,
        prelude: finding.prelude,
        input: finding.input,
        expect: finding.expected,
    };
    vectors::validate(&vector).map_err(|problem| Error::file(&path, problem))?;
    match kept.iter().find(|old| old.id == vector.id) {
        Some(old) if (&old.op, &old.input) == (&vector.op, &vector.input) => {}
        Some(old) => {
            return Err(Error::file(
                &into,
                format_args!("already has another vector `{}`; choose an --id", old.id),
            ));
        }
        None => kept.push(vector),
    }
    file::write_atomically(&into, &vectors::render(&about, &kept))?;
    let file = plain(&shlex::try_quote(&into.to_string_lossy()).unwrap_or_default());
    screen::print(&format!("Kept. To replay it: synaptest check --vectors {file}\n"))?;
    Ok(Exit::Passed)
}
