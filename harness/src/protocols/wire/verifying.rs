//! `sdk10.verify` and `btauth.verify`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{ADDRESS, FORMATS, MessageFields, Nanoseconds};
use super::generate;
use crate::bittensor::auth::NonceStore;
use crate::bittensor::{Headers, btauth, rules, sdk10};
use crate::model::choices::Choices;
use crate::model::schema::Accepted;
use crate::model::{Audit, Definition, Format, ProfileRole};

pub struct Sdk10Verify;

pub struct BtauthVerify {
    /// For the fuzzer to choose from.
    pub paths: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(from = "Value")]
#[schemars(with = "BTreeMap<String, String>")]
struct HeaderObject(Headers);

impl From<Value> for HeaderObject {
    fn from(object: Value) -> HeaderObject {
        HeaderObject(Headers::from_object(&object))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Sdk10Input {
    #[schemars(description = ADDRESS.description)]
    self_hotkey: String,
    now_ns: Nanoseconds,
    headers: HeaderObject,
    earlier: Vec<HeaderObject>,
}

#[derive(Deserialize, JsonSchema)]
pub struct BtauthInput {
    #[schemars(description = ADDRESS.description)]
    self_hotkey: String,
    now_ns: Nanoseconds,
    require_receiver: bool,
    #[serde(flatten)]
    request: BtauthRequest,
    earlier: Vec<BtauthRequest>,
}

#[derive(Deserialize, JsonSchema)]
struct BtauthRequest {
    #[serde(flatten)]
    message: MessageFields,
    headers: HeaderObject,
}

impl Definition for Sdk10Verify {
    type Input = Sdk10Input;
    type Answer = Accepted;
    const NAME: &str = "sdk10.verify";
    const SUMMARY: &str = "Verify the signature and nonce in SDK 10's headers, after the `earlier` ones. A refusal is a `reject`.";
    const ROLE: ProfileRole = ProfileRole::Extra;
    const WEIGHT: usize = 1;
    const FORMATS: &[Format] = FORMATS;

    fn audit(&self, input: &Sdk10Input) -> Audit {
        after(&input.earlier, &input.headers, |headers, nonces| {
            sdk10::verify(&headers.0, &input.self_hotkey, input.now_ns.0, nonces)
        })
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::sdk10_verify_input(choices)
    }
}

impl Definition for BtauthVerify {
    type Input = BtauthInput;
    type Answer = Accepted;
    const NAME: &str = "btauth.verify";
    const SUMMARY: &str = "Verify a `btauth/1` request, after the `earlier` ones. A refusal is a `reject`.";
    const ROLE: ProfileRole = ProfileRole::Extra;
    const WEIGHT: usize = 1;
    const FORMATS: &[Format] = FORMATS;

    fn audit(&self, input: &BtauthInput) -> Audit {
        let verifier = btauth::Verifier {
            hotkey: &input.self_hotkey,
            requires_receiver: input.require_receiver,
            now: input.now_ns.0,
        };
        after(&input.earlier, &input.request, |request, nonces| {
            verifier.verify(request.message.borrowed(), &request.headers.0, nonces)
        })
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::btauth_verify_input(choices, &self.paths)
    }
}

/// The audit of `request` once the earlier ones have been verified.
fn after<R>(earlier: &[R], request: &R, verify: impl Fn(&R, &mut NonceStore) -> Audit) -> Audit {
    let (mut nonces, mut any_unusual) = (NonceStore::default(), false);
    for request in earlier {
        any_unusual |=
            verify(request, &mut nonces).notes.iter().any(|note| note.rule == rules::UNUSUAL_HEADER);
    }
    let mut audit = verify(request, &mut nonces);
    if any_unusual {
        // Another reader may have found another sender or nonce there, and so now know this one.
        audit.limits_acceptance(
            rules::UNUSUAL_HEADER,
            "$.earlier",
            "an earlier request has an unusual header",
        );
    }
    audit
}
