//! How every run ends: the report is written and shown, and decides the exit code.

use super::Exit;
use super::options::OutputOptions;
use crate::error::{Error, Result};
use crate::report::{Report, store, terminal};

pub fn conclude(report: Report, output: &OutputOptions) -> Result<Exit> {
    print!("{}", terminal::summary(&report));
    if let Some(folder) = &output.out {
        store::write(&report, folder)?;
    }
    if report.fails() {
        return Ok(Exit::Failed);
    }
    match report.implementations.iter().find(|implementation| implementation.counts.judged() == 0) {
        _ if !report.complete => Err(Error::Usage("interrupted, so there is no verdict".into())),
        Some(idle) => Err(Error::Usage(format!(
            "no case ran on {}: it offers none of the selected operations, or skips them all",
            idle.name
        ))),
        None => Ok(Exit::Passed),
    }
}
