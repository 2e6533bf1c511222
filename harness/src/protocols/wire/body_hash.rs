//! `synapse.body_hash`: the hash that a request's signature covers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::bittensor::body_hash::of_texts;
use crate::bittensor::{SynapseClass, rules};
use crate::json::value::{Object, encode};
use crate::model::choices::Choices;
use crate::model::schema::{Base64, schema_of};
use crate::model::{Audit, Definition, Level, ProfileRole, Relation};

/// Holds the synapse class of each protocol.
pub struct BodyHash(pub Vec<SynapseClass>);

#[derive(Deserialize, JsonSchema)]
pub struct BodyHashInput {
    synapse: String,
    bytes: Base64,
}

#[derive(Serialize, JsonSchema)]
pub struct BodyHashAnswer {
    body_hash: String,
}

impl BodyHash {
    fn class(&self, input: &BodyHashInput) -> Option<&SynapseClass> {
        self.0.iter().find(|class| class.name == input.synapse)
    }
}

impl Definition for BodyHash {
    type Input = BodyHashInput;
    type Answer = BodyHashAnswer;
    const NAME: &str = "synapse.body_hash";
    const SUMMARY: &str = "Compute the body hash of a request.";
    /// The protocols are filled in by [`super::protocol`].
    const ROLE: ProfileRole = ProfileRole::Core(&[]);
    const WEIGHT: usize = 5;

    fn input_schema(&self) -> Value {
        let mut schema = schema_of::<BodyHashInput>();
        schema["properties"]["synapse"]["enum"] = self.0.iter().map(|class| class.name).collect();
        schema
    }

    fn audit(&self, input: &BodyHashInput) -> Audit {
        let mut audit = Audit::new(rules::BODY_HASH);
        let Some(class) = self.class(input) else { return audit };
        if let Some((texts, rule)) = (class.hashed_texts)(&input.bytes, &mut audit) {
            audit.expect("body_hash", of_texts(&texts), rule);
            audit.exercises.extend(class.tampering.map(|(rule, _)| rule));
        }
        audit
    }

    fn relations(&self, input: &BodyHashInput, audit: &Audit, _: &Object) -> Vec<Relation> {
        let tampering = self.class(input).and_then(|class| class.tampering);
        // With a repeated or misspelt key, the value that we change may not be the one that is read.
        let settled = audit.loosened_by().all(|rule| rule.level > Level::Open);
        let Some((rule, tamper)) = tampering.filter(|_| settled && audit.breach().is_none()) else {
            return Vec::new();
        };
        let relation = |(change, bytes): (String, Value)| Relation {
            rule,
            input: json!({"synapse": input.synapse, "bytes": bytes}),
            change,
            expects_same: false,
        };
        tamper(&input.bytes).into_iter().map(relation).collect()
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        // A class that hashes nothing has little to get wrong.
        let shares = |class: &SynapseClass| vec![*class; if class.tampering.is_some() { 4 } else { 1 }];
        let class = choices.pick("synapse class", &self.0.iter().flat_map(shares).collect::<Vec<_>>());
        json!({"synapse": class.name, "bytes": encode(&(class.generate_request)(choices))})
    }
}
