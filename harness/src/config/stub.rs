//! `[[stub]]`: a canned reply of an outside service that a program calls.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::files;
use crate::mock::web::{SiteError, Stub, StubCommand};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct StubEntry {
    url: String,
    method: Option<String>,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<String>,
    body_file: Option<PathBuf>,
    run: Option<String>,
}

impl StubEntry {
    /// `at_entry` makes an error that points at this entry.
    pub fn stub(&self, folder: &Path, at_entry: impl Fn(String) -> Error) -> Result<Stub> {
        let given = [self.body.is_some(), self.body_file.is_some(), self.run.is_some()];
        if given.iter().filter(|is_given| **is_given).count() > 1 {
            return Err(at_entry("a stub has only one of `body`, `body-file` and `run`".into()));
        }
        let body = match (&self.body, &self.body_file) {
            (_, Some(file)) => files::read_bytes(&folder.join(file))?,
            (body, None) => body.clone().unwrap_or_default().into(),
        };
        let mut stub = self.with_body(body).map_err(|error| at_entry(format!("in this stub, {error}")))?;
        stub.command = self.run.clone().map(|line| StubCommand { line, folder: Path::new(".").join(folder) });
        Ok(stub)
    }

    fn with_body(&self, body: Vec<u8>) -> std::result::Result<Stub, SiteError> {
        let mut stub = Stub::new(&self.url, body)?;
        if let Some(method) = &self.method {
            stub.set_method(method)?;
        }
        if let Some(status) = self.status {
            stub.set_status(status)?;
        }
        stub.add_headers(&self.headers)?;
        Ok(stub)
    }
}
