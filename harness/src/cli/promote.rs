//! `synaptest promote`

use std::path::{Path, PathBuf};

use super::project::ProjectOptions;
use super::{Exit, help, screen};
use crate::error::{Error, Result};
use crate::files;
use crate::protocols::Catalog;
use crate::record::Finding;
use crate::report::store;
use crate::suite::vectors;
use crate::suite::vectors::Vector;
use crate::text::output::{count, shell_line};

#[derive(clap::Args)]
#[command(mut_args(help::hide(&["tasks"])))]
pub struct PromoteArguments {
    /// Files from a report's findings folder, or that folder
    #[arg(value_name = "FILE", required = true)]
    findings: Vec<PathBuf>,
    /// The vector file to add them to, which is made if it is not there
    #[arg(long, value_name = "FILE", default_value = "synaptest-vectors.json")]
    into: PathBuf,
    /// The id of the one new vector [default: promoted/ and the finding's file name]
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    project: ProjectOptions,
}

pub fn run(PromoteArguments { findings, into, id, project }: PromoteArguments) -> Result<Exit> {
    let catalog = project.catalog()?;
    let (about, mut kept) = match into.symlink_metadata().is_ok() {
        true => vectors::read(&into, &files::read_text(&into)?, |vector| {
            vectors::validate(catalog, &vector).map(|_| vector)
        })?,
        false => ("Vectors promoted from findings.".into(), Vec::new()),
    };
    let findings = files::expand(&findings, "json")?;
    for path in &findings {
        let vector = vector_of(catalog, path, id.clone())?;
        match kept.iter().find(|old| old.id == vector.id) {
            Some(old) if (&old.op, &old.input) == (&vector.op, &vector.input) => {}
            Some(old) => {
                let problem =
                    format!("already has another vector `{}`; promote one file with an --id", old.id);
                return Err(Error::file(&into, problem));
            }
            None => kept.push(vector),
        }
    }
    files::write_atomically(&into, &vectors::render(&about, &kept))?;
    let mut words =
        vec![screen::program(), "check".into(), "--vectors".into(), into.to_string_lossy().into()];
    words.extend(catalog.settings.config.iter().flat_map(|file| ["--config".into(), file.clone()]));
    let replay = shell_line(words);
    screen::print(&format!("Kept {}. Replay with:\n  $ {replay}\n", count(findings.len(), "finding")))?;
    Ok(Exit::Passed)
}

fn vector_of(catalog: &Catalog, path: &Path, id: Option<String>) -> Result<Vector> {
    let finding = Finding::read(catalog, &store::locate_finding(path))?;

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
    vectors::validate(catalog, &vector).map_err(|problem| Error::file(path, problem))?;
    Ok(vector)
}
