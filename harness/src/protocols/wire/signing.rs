//! `sdk10.sign` and `btauth.sign`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::{ADDRESS, FORMATS, HEX_32, MessageFields, Nanoseconds};
use super::generate;
use crate::bittensor::keys::{Key, Scheme, Signed};
use crate::bittensor::{keys, rules, sdk10, ss58};
use crate::json::value::Object;
use crate::model::choices::Choices;
use crate::model::compare::compare_terms;
use crate::model::{Audit, Definition, Deviation, Format, ProfileRole, Rule};

pub struct Sdk10Sign;

pub struct BtauthSign {
    /// For the fuzzer to choose from.
    pub paths: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SigningInput<C> {
    #[schemars(description = HEX_32.description)]
    seed: String,
    #[schemars(description = ADDRESS.description)]
    receiver: String,
    nonce: Nanoseconds,
    #[serde(flatten)]
    content: C,
}

#[derive(Deserialize, JsonSchema)]
pub struct Sdk10Content {
    uuid: String,
    #[schemars(description = HEX_32.description)]
    body_hash: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SigningAnswer {
    hotkey: String,
    signature: String,
}

impl Definition for Sdk10Sign {
    type Input = SigningInput<Sdk10Content>;
    type Answer = SigningAnswer;
    const NAME: &str = "sdk10.sign";
    const SUMMARY: &str = "Sign a request as SDK 10's dendrite does.";
    const ROLE: ProfileRole = ProfileRole::Extra;
    const WEIGHT: usize = 1;
    const FORMATS: &[Format] = FORMATS;

    fn audit(&self, input: &Self::Input) -> Audit {
        audit(rules::SDK10_SIGN, &input.seed, |sender| input.text(sender))
    }

    fn review(&self, input: &Self::Input, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        review(audit, answer, "0x", |sender| input.text(sender))
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::sdk10_sign_input(choices)
    }
}

impl Definition for BtauthSign {
    type Input = SigningInput<MessageFields>;
    type Answer = SigningAnswer;
    const NAME: &str = "btauth.sign";
    const SUMMARY: &str = "Sign a request with `btauth/1`.";
    const ROLE: ProfileRole = ProfileRole::Extra;
    const WEIGHT: usize = 1;
    const FORMATS: &[Format] = FORMATS;

    fn audit(&self, input: &Self::Input) -> Audit {
        audit(rules::BTAUTH_SIGN, &input.seed, |sender| input.text(sender))
    }

    fn review(&self, input: &Self::Input, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        review(audit, answer, "", |sender| input.text(sender))
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::btauth_sign_input(choices, &self.paths)
    }
}

impl SigningInput<Sdk10Content> {
    fn text(&self, sender: &str) -> String {
        let Sdk10Content { uuid, body_hash } = &self.content;
        sdk10::Claim { nonce: self.nonce.0, receiver: &self.receiver, uuid, body_hash }.text(sender)
    }
}

impl SigningInput<MessageFields> {
    fn text(&self, sender: &str) -> String {
        self.content.borrowed().text((Scheme::Sr25519, sender), self.nonce.0, Some(&self.receiver))
    }
}

/// `text` gives what is to be signed, for the sender's address.
fn audit(rule: &'static Rule, seed: &str, text: impl Fn(&str) -> String) -> Audit {
    let mut audit = Audit::new(rule);
    if let Some(key) = Key::from_hex(seed) {
        audit.expect("hotkey", &*key.address, rules::ADDRESS);
        audit.expect("signature", key.sign(&text(&key.address)), rules::RANDOMISED).varies = true;
    }
    audit
}

/// A signature is randomised, so it is verified and not compared.
fn review(audit: &Audit, answer: &Object, prefix: &str, text: impl Fn(&str) -> String) -> Vec<Deviation> {
    let mut deviations = compare_terms(audit, answer, None);
    deviations.retain(|deviation| deviation.key == "hotkey");
    let sender = audit.term("hotkey").and_then(|term| term.value.as_str()).unwrap_or_default();
    let text = text(sender);
    let signature = answer["signature"].as_str().filter(|signature| signature.starts_with(prefix));
    let problem = match signature.and_then(keys::signature_bytes).zip(ss58::decode(sender)) {
        None => format!("is not {}128 hex digits", prefix.replace("0x", "0x and ")),
        Some((signature, key)) if keys::verify(Scheme::Sr25519, &key, &text, &signature) == Signed::Not => {
            format!("does not verify over {text:?}")
        }
        Some(_) => return deviations,
    };
    deviations.push(Deviation::new("signature", audit.accept_rule, format!("$.signature {problem}")));
    deviations
}
