//! `[[service]]`: a server that runs beside each program.

use std::num::NonZeroU16;
use std::path::Path;

use serde::Deserialize;

use crate::targets::program::Service;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServiceEntry {
    run: String,
    port: NonZeroU16,
}

impl ServiceEntry {
    pub fn service(&self, folder: &Path, earlier: &[Service]) -> Result<Service, String> {
        let port = self.port.get();
        if self.run.trim().is_empty() {
            Err("the command of a service is empty".into())
        } else if earlier.iter().any(|it| it.port == port) {
            Err(format!("two services have port {port}"))
        } else {
            Ok(Service { command: self.run.clone(), folder: Path::new(".").join(folder), port })
        }
    }
}
