//! What a target says of itself when greeted.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TargetIdentity {
    pub name: String,
    pub version: String,
    pub ops: Vec<String>,
}
