//! Cases, and the files that hold them.

mod case;
mod digest;
pub mod file;
mod selection;
mod shard;
pub mod vectors;

pub use case::{Case, check_request};
pub use digest::digest;
pub use selection::Selection;
pub use shard::Shard;

use std::collections::HashSet;
use std::path::PathBuf;

use crate::error::{Error, Result};

/// The cases in the files and folders named, or the embedded ones if none is.
pub fn load(vector_paths: &[PathBuf]) -> Result<Vec<Case>> {
    if vector_paths.is_empty() {
        return vectors::embedded();
    }
    let (mut cases, mut ids) = (Vec::new(), HashSet::new());
    for path in file::expand(vector_paths, "json")? {
        for case in vectors::parse(&path, &file::read_text(&path)?)? {
            if !ids.insert(case.id.clone()) {
                return Err(Error::file(&path, format_args!("the id `{}` is used twice", case.id)));
            }
            cases.push(case);
        }
    }
    Ok(cases)
}
