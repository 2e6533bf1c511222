//! The wire's rules.

use crate::protocol::rules;

const SDK: &str = "Observed with the Bittensor SDK 10.5";
const SDK_11: &str = "Observed with the Bittensor SDK 11.3";
const SAFER: &str = "Our reading; a stock SDK 10.5 peer does not do it";
const SPLIT: &str = "One peer serves a request that another refuses.";
const FORGED: &str = "Anyone can speak as any validator.";
const REPLAYED: &str = "Whoever sees a request can send it again.";
const SHUT_OUT: &str = "Honest validators get no answer.";

rules! {
    BODY_HASH: Must "wire.body-hash",
        "A request's body hash is the SHA3-256 of the joined SHA3-256 hex digests of its hashed fields. WorkflowSynapse has none, so its hash is that of the empty text.",
        SDK, "Stock SDK peers refuse every request.";
    NEW_CHARACTER: Open "wire.body-hash.new-character",
        "The hash of a listed string with a character assigned after Unicode 13 may follow any version of Python.",
        SDK, "Peers on different versions of Python refuse each other's requests.";
    UNUSUAL_BODY: Open "wire.body.unusual",
        "A body with `NaN`, or with a value of a type that the SDK would not send, may be taken or refused.",
        SDK, SPLIT;

    ADDRESS: Must "wire.address",
        "A seed's hotkey is the SS58 address, with prefix 42, of its sr25519 key expanded in Ed25519 mode.",
        SDK, "The signer is not the hotkey that is registered.";
    RANDOMISED: Open "wire.signature.randomised",
        "A text has many valid signatures, so they are verified and never compared.", SDK, "None.";
    WRAPPED: Open "wire.signature.wrapped",
        "A signature over the text between `<Bytes>` tags may be taken or refused.", SDK, SPLIT;
    UNUSUAL_HEADER: Open "wire.header.unusual",
        "A header that no SDK would send, such as a nonce with a leading zero, may be taken or refused.", SDK, SPLIT;
    NONCE_ORDER: Open "wire.nonce.order",
        "A nonce below the last one that was never used, or the nonce of a request that could be refused, may be taken or refused.",
        SDK, SPLIT;

    SDK10_SIGN: Must "wire.sdk10.sign",
        "The signature is `0x` and the hex of an sr25519 signature, in the context `substrate`, over `nonce.sender.receiver.uuid.hash`.",
        SDK, "Stock axons refuse every request.";
    SDK10_ACCEPT: Must "wire.sdk10.accept",
        "Well-signed headers with a fresh, unused nonce are accepted.", SDK, SHUT_OUT;
    SDK10_SIGNATURE: Must "wire.sdk10.signature",
        "Headers whose signature is absent, empty, altered, another's or made for another receiver are refused.", SDK, FORGED;
    SDK10_REPLAY: Must "wire.sdk10.replay",
        "A nonce that was accepted from a hotkey and uuid is refused from then on.", SDK, REPLAYED;
    SDK10_STALE: Must "wire.sdk10.stale",
        "The first nonce of a hotkey and uuid is refused once it is 4 s plus the `timeout` header old, if the version header is 7002000 or more.",
        SDK, "A request can be sent again after the miner restarts.";
    SDK10_CLOCK: Should "wire.sdk10.clock",
        "A nonce half an hour or more from the clock, either way, is refused whatever the unsigned headers say.",
        SAFER, "An old request is replayed with a longer `timeout`, or a future nonce locks its sender out.";
    CLOCK_MARGIN: Open "wire.sdk10.clock-margin",
        "A nonce in the future, or a stale one that a stock axon would take, may be taken or refused within half an hour of the clock.",
        "No limit is published", SPLIT;

    BTAUTH_SIGN: Must "wire.btauth.sign",
        "The signature covers eight lines: `btauth/1`, the scheme, the method in capitals, the path, the body's SHA-256, the nonce, the sender and the receiver.",
        SDK_11, "SDK 11 refuses every request.";
    BTAUTH_ACCEPT: Must "wire.btauth.accept",
        "A well-signed request with a fresh, unused nonce is accepted, in sr25519 or ed25519 and in any order of nonces.",
        SDK_11, SHUT_OUT;
    BTAUTH_HEADERS: Must "wire.btauth.headers",
        "A request without version 1, a hotkey, a decimal nonce, a signature and a known scheme is refused.", SDK_11, FORGED;
    BTAUTH_RECEIVER: Must "wire.btauth.receiver",
        "A request for another receiver is refused, and so is one for none where a receiver is required.",
        SDK_11, "A miner passes a validator's request on to other miners as its own.";
    BTAUTH_FRESH: Must "wire.btauth.fresh",
        "A nonce over 10 s old or over 2 s ahead is refused.", SDK_11, REPLAYED;
    BTAUTH_SIGNATURE: Must "wire.btauth.signature",
        "A request whose signature does not cover its method, path and whole body under the scheme named is refused.", SDK_11, FORGED;
    BTAUTH_REPLAY: Must "wire.btauth.replay",
        "A nonce that was accepted from a hotkey is refused from then on.", SDK_11, REPLAYED;
}
