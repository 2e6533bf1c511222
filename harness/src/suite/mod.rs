//! Cases, and the files that hold them.

mod case;
mod digest;
mod input;
pub mod probes;
pub mod scenarios;
mod scope;
mod selection;
pub mod strategies;
pub mod tasks;
pub mod vectors;

pub use case::Case;
pub use digest::digest;
pub use input::LazyInput;
pub use scope::scope;
pub use selection::Selection;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files;
use crate::protocols::Catalog;

/// Where cases come from. With no path, they are the embedded ones.
#[derive(Default)]
pub struct Sources<'a> {
    pub vectors: &'a [PathBuf],
    pub scenarios: &'a [PathBuf],
    /// Operations whose embedded vectors are not needed. Parsing them all takes longer than a short run.
    pub unneeded: &'a [&'static str],
}

impl Sources<'_> {
    pub fn are_built_in(&self) -> bool {
        self.vectors.is_empty() && self.scenarios.is_empty()
    }
}

/// The vectors in the files and folders named, or else every embedded case, the slow ones included.
pub fn load(catalog: &'static Catalog, vector_paths: &[PathBuf]) -> Result<Vec<Case>> {
    load_from(catalog, &Sources { vectors: vector_paths, ..Sources::default() })
}

pub fn load_from(catalog: &'static Catalog, sources: &Sources) -> Result<Vec<Case>> {
    if sources.are_built_in() {
        let mut cases = vectors::embedded(catalog, sources.unneeded)?;
        cases.extend(scenarios::embedded(catalog)?);
        cases.extend(probes::probes(catalog));
        cases.extend(tasks::cases(catalog)?);
        return Ok(cases);
    }
    let (mut cases, mut ids) = (Vec::new(), HashSet::new());
    let mut add = |path: &Path, case: Case| match ids.insert((case.id.clone(), case.input.op)) {
        true => {
            cases.push(case);
            Ok(())
        }
        false => Err(Error::file(path, format_args!("the id `{}` is used twice", case.id))),
    };
    for path in files::expand(sources.vectors, "json")? {
        vectors::parse(catalog, &path, &files::read_text(&path)?)?
            .into_iter()
            .try_for_each(|case| add(&path, case))?;
    }
    for path in files::expand(sources.scenarios, "toml")? {
        let played = scenarios::parse(catalog, &path, &files::read_text(&path)?)?;
        played.into_iter().try_for_each(|case| add(&path, case))?;
    }
    Ok(cases)
}
