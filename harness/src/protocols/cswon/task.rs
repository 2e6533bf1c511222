//! A task, and the parts of one that operations take.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::json::value::Object;
use crate::model::schema::{Nullable, WithJson};

// A task as a scenario holds it: what miners are sent, and what stays with the validator.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Task {
    pub task_id: String,
    pub task_type: String,
    #[serde(rename = "description")]
    _description: String,
    #[serde(rename = "quality_criteria")]
    _quality_criteria: Object,
    pub constraints: Constraints,
    pub available_tools: Object,
    pub reference: Reference,
    #[serde(rename = "node_results")]
    _node_results: NodeResults,
}

pub type Constraints = WithJson<Limits>;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Limits {
    pub max_budget_tao: Option<f64>,
    pub max_latency_seconds: Option<f64>,
    pub allowed_subnets: Option<Vec<String>>,
}

/// By node id.
pub type NodeResults = BTreeMap<String, Script>;

/// What a node's attempts give, in order. The last one repeats.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Script(#[schemars(length(min = 1))] pub Vec<ScriptedAttempt>);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ScriptedAttempt {
    pub status: AttemptStatus,
    pub cost: f64,
    pub latency_seconds: f64,
    pub output: Option<NodeOutput>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AttemptStatus {
    Success,
    Failed,
}

pub type NodeOutput = WithJson<OutputFields>;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct OutputFields {
    pub text: Option<String>,
    #[serde(default)]
    #[schemars(with = "Nullable<Artifacts>")]
    artifacts: Option<Artifacts>,
}

#[derive(Clone, Deserialize, JsonSchema)]
struct Artifacts {
    code: Option<String>,
    #[serde(rename = "metadata")]
    _metadata: Option<Object>,
}

impl NodeOutput {
    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn code(&self) -> &str {
        self.artifacts.as_ref().and_then(|artifacts| artifacts.code.as_deref()).unwrap_or_default()
    }

    pub fn has_null_artifacts(&self) -> bool {
        self.json.get("artifacts").is_some_and(Value::is_null)
    }
}

/// What an output is judged against. Miners never see it.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct Reference {
    pub reference_answer: Option<String>,
    pub expected_patterns: Option<Vec<String>>,
    #[serde(default)]
    pub goal_checklist: Vec<Criterion>,
    #[serde(default)]
    pub expected_output: Value,
    pub optimal_workflow: Option<Workflow>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Criterion {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub text: Option<String>,
    #[serde(default)]
    pub value: String,
    #[serde(default)]
    pub pattern: String,
}

impl Criterion {
    pub fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or("keyword")
    }

    /// Its text, or failing that its value.
    pub fn word(&self) -> &str {
        self.text.as_deref().filter(|text| !text.is_empty()).unwrap_or(&self.value)
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Workflow {
    #[serde(default)]
    pub nodes: Vec<WorkflowNode>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct WorkflowNode {
    pub subnet: String,
}
