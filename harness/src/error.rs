//! Why there is no verdict. Every such error ends the command with exit code 2.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{}{}: {cause}", path.display(), place.as_ref().map(|it| format!(":{}:{}", it.line, it.column)).unwrap_or_default())]
    File { path: PathBuf, place: Option<Box<Location>>, cause: String },
    #[error("{target} {problem}{}", if log.is_empty() { String::new() } else { format!("; its last output:\n{log}") })]
    Target { target: String, problem: String, log: String },
    /// `advice` is printed on lines of its own, and `command` below it, ready to copy.
    #[error("{problem}")]
    WithAdvice { problem: String, advice: String, command: Option<String> },
}

/// Where in a file a mistake is.
#[derive(Debug)]
pub struct Location {
    /// Counts from 1, as `column` does.
    pub line: usize,
    pub column: usize,
    /// The nearby text of that line, before the mistake and from it on.
    pub before: String,
    pub after: String,
}

impl Error {
    /// Without a target's output.
    pub fn headline(&self) -> String {
        match self {
            Error::Target { target, problem, .. } => format!("{target} {problem}"),
            other => other.to_string(),
        }
    }

    pub fn file(path: &Path, cause: impl Display) -> Error {
        Error::File { path: path.into(), place: None, cause: cause.to_string() }
    }
}
