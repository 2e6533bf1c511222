//! The wire's rules.

use crate::protocol::rules;

const SDK: &str = "Observed with the Bittensor SDK 10.5";

rules! {
    BODY_HASH: Must "wire.body-hash",
        "A request's body hash is the SHA3-256 of the joined SHA3-256 hex digests of its hashed fields. WorkflowSynapse has none, so its hash is that of the empty text.",
        SDK, "Stock SDK peers refuse every request.";
    NEW_CHARACTER: Open "wire.body-hash.new-character",
        "The hash of a listed string with a character assigned after Unicode 13 may follow any version of Python.",
        SDK, "Peers on different versions of Python refuse each other's requests.";
    UNUSUAL_BODY: Open "wire.body.unusual",
        "A body with `NaN`, or with a value of a type that the SDK would not send, may be taken or refused.",
        SDK, "One peer serves a request that another refuses.";
}
