//! The folder that `--out` names.

use std::path::Path;

use serde_json::{Value, json};

use super::Report;
use crate::error::Result;
use crate::suite::file::write_atomically;

pub fn write(report: &Report, folder: &Path) -> Result<()> {
    for finding in &report.findings {
        write_atomically(&folder.join(finding.file()), format!("{:#}\n", json!(finding)).as_bytes())?;
    }
    // Last, so that a report never names a file that is not there.
    write_atomically(&folder.join("report.json"), format!("{:#}\n", to_json(report)).as_bytes())
}

pub fn to_json(report: &Report) -> Value {
    let summary = |finding: &super::Finding| {
        let mut summary = json!(finding);
        if let Some(keys) = summary.as_object_mut() {
            keys.retain(|key, _| {
                !["format", "input", "prelude", "pinned", "expected", "actual", "other", "log"]
                    .contains(&&**key)
            });
        }
        summary["file"] = finding.file().into();
        summary
    };
    let mut record = json!(report);
    record["findings"] = report.findings.iter().map(summary).collect();
    record
}
