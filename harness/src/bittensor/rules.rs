//! The wire's rules.

use crate::model::rules;

const SDK: &str = "Observed with the Bittensor SDK 10.5";
const SCORES_THE_REPLY: &str =
    "C-SWON's documents 3.2 § Composite Score; for Pelion, a score is that of the operation `pelion.score`";
const OWN_WINDOW: &str = "C-SWON's documents 3.2 § Score Aggregation";
const SAFER: &str = "Our reading; a stock SDK 10.5 peer does not do it";
const SPLIT: &str = "One peer serves a request that another refuses.";
const FORGED: &str = "Anyone can speak as any validator.";
const REPLAYED: &str = "Whoever sees a request can send it again.";
const SHUT_OUT: &str = "Honest validators get no answer.";

rules! {
    BODY_HASH: Must "wire.body-hash",
        "A request's body hash is the SHA3-256 of the joined SHA3-256 hex digests of its hashed fields. WorkflowSynapse has none, so its hash is that of the empty text.",
        "A stock axon refuses: `spec/test_stock_peers.py::test_a_stock_axon_refuses[another-body-hash]`", "Stock SDK peers refuse every request.";
    NEW_CHARACTER: Open "wire.body-hash.new-character",
        "The hash of a listed string with a character assigned after Unicode 13 may follow any version of Python.",
        SDK, "Peers on different versions of Python refuse each other's requests.";
    UNUSUAL_BODY: Open "wire.body.unusual",
        "A body with `NaN`, or with a value of a type that the SDK would not send, may be taken or refused.",
        SDK, SPLIT;

    ADDRESS: Must "wire.address",
        "A seed's hotkey is the SS58 address, with prefix 42, of its sr25519 key expanded in Ed25519 mode.",
        "A stock axon refuses: `spec/test_stock_peers.py::test_a_stock_axon_refuses[another-address]`", "The signer is not the hotkey that is registered.";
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
        "A stock axon refuses: `spec/test_stock_peers.py::test_a_stock_axon_refuses[another-signed-text]`", "Stock axons refuse every request.";
    SDK10_ACCEPT: Must "wire.sdk10.accept",
        "Well-signed headers with a fresh, unused nonce are accepted.", "A stock axon serves them: `spec/test_stock_peers.py::test_a_stock_axon_serves_fresh_rising_nonces`", SHUT_OUT;
    SDK10_SIGNATURE: Must "wire.sdk10.signature",
        "Headers whose signature is absent, empty, altered, another's or made for another receiver are refused.", "A stock axon refuses: `spec/test_stock_peers.py::test_a_stock_axon_refuses[no-signature]`", FORGED;
    SDK10_REPLAY: Must "wire.sdk10.replay",
        "A nonce that was accepted from a hotkey and uuid is refused from then on.", "A stock axon refuses: `spec/test_stock_peers.py::test_a_stock_axon_refuses[a-replay]`", REPLAYED;
    SDK10_STALE: Must "wire.sdk10.stale",
        "The first nonce of a hotkey and uuid is refused once it is 4 s plus the `timeout` header old, if the version header is 7002000 or more.",
        "A stock axon refuses: `spec/test_stock_peers.py::test_a_stock_axon_refuses[a-stale-nonce]`", "A request can be sent again after the miner restarts.";
    SDK10_CLOCK: Should "wire.sdk10.clock",
        "A nonce half an hour or more from the clock, either way, is refused whatever the unsigned headers say.",
        SAFER, "An old request is replayed with a longer `timeout`, or a future nonce locks its sender out.";
    CLOCK_MARGIN: Open "wire.sdk10.clock-margin",
        "A nonce in the future, or a stale one that a stock axon would take, may be taken or refused within half an hour of the clock.",
        "No limit is published", SPLIT;

    BTAUTH_SIGN: Must "wire.btauth.sign",
        "The signature covers eight lines: `btauth/1`, the scheme, the method in capitals, the path, the body's SHA-256, the nonce, the sender and the receiver.",
        "SDK 11 refuses: `spec/test_stock_peers.py::test_sdk_11_refuses[another-signed-text]`", "SDK 11 refuses every request.";
    BTAUTH_ACCEPT: Must "wire.btauth.accept",
        "A well-signed request with a fresh, unused nonce is accepted, in sr25519 or ed25519 and in any order of nonces.",
        "SDK 11 accepts them: `spec/test_stock_peers.py::test_sdk_11_accepts_either_scheme_and_any_order`", SHUT_OUT;
    BTAUTH_HEADERS: Must "wire.btauth.headers",
        "A request without version 1, a hotkey, a decimal nonce, a signature and a known scheme is refused.", "SDK 11 refuses: `spec/test_stock_peers.py::test_sdk_11_refuses[no-version]`", FORGED;
    BTAUTH_RECEIVER: Must "wire.btauth.receiver",
        "A request for another receiver is refused, and so is one for none where a receiver is required.",
        "SDK 11 refuses: `spec/test_stock_peers.py::test_sdk_11_refuses[another-receiver]`", "A miner passes a validator's request on to other miners as its own.";
    BTAUTH_FRESH: Must "wire.btauth.fresh",
        "A nonce over 10 s old or over 2 s ahead is refused.", "SDK 11 refuses: `spec/test_stock_peers.py::test_sdk_11_refuses[a-stale-nonce]`", REPLAYED;
    BTAUTH_SIGNATURE: Must "wire.btauth.signature",
        "A request whose signature does not cover its method, path and whole body under the scheme named is refused.", "SDK 11 refuses: `spec/test_stock_peers.py::test_sdk_11_refuses[another-body]`", FORGED;
    BTAUTH_REPLAY: Must "wire.btauth.replay",
        "A nonce that was accepted from a hotkey is refused from then on.", "SDK 11 refuses: `spec/test_stock_peers.py::test_sdk_11_refuses[a-replay]`", REPLAYED;

    SERVES: Must "wire.miner.serves",
        "A miner answers a well-signed valid request in time, with a reply that a stock dendrite reads as a success. A C-SWON miner sets every output.",
        "A stock dendrite gets no answer otherwise: `test_stock_dendrite.py::test_a_stock_dendrite_gets_no_answer`",
        "The miner earns nothing.";
    ECHOES: Must "wire.miner.echoes-inputs",
        "A reply gives no input another value. It may leave out an input that has a default.",
        "A stock dendrite hands its validator the changed task: `test_stock_dendrite.py::test_a_stock_dendrite_loses_its_task`",
        "The validator scores the answer against a task that it never set.";
    FRESH_WINDOW: Must "wire.miner.fresh-window",
        "A miner serves a nonce that is less than 4 s plus the request's `timeout` old; under `btauth/1`, less than 10 s.",
        "A stock dendrite with a slow clock gets no answer otherwise: `test_stock_dendrite.py::test_a_stock_dendrite_gets_no_answer`",
        "A validator whose clock or network is a little slow gets no answer.";
    SMALL_HEADERS: Must "wire.miner.small-headers",
        "No header of a reply is over 8,190 bytes long, however large the task.",
        "A stock dendrite cannot read a longer one: `test_stock_dendrite.py::test_a_stock_dendrite_gets_no_answer`",
        "The miner earns nothing on large tasks.";
    OUTPUTS: Should "wire.miner.valid-reply",
        "A reply is one that a careful validator admits: it sets some output, keeps the protocol's rules, is at most 4 MiB long and needs no redirect.",
        "Our reading", "Careful validators discard it.";
    MINER_SIGNATURE: Must "wire.miner.signature",
        "A miner refuses a request whose signature is absent, empty, altered or another's.",
        "Stock peers refuse it: `spec/test_stock_peers.py::test_a_stock_axon_refuses[no-signature]`; `spec/test_stock_peers.py::test_sdk_11_refuses[another-signed-text]`", FORGED;
    MINER_RECEIVER: Must "wire.miner.receiver",
        "A miner refuses a request that was signed for another miner.",
        "Stock peers refuse it: `spec/test_stock_peers.py::test_a_stock_axon_refuses[another-receiver]`; `spec/test_stock_peers.py::test_sdk_11_refuses[another-receiver]`", "One miner has others do its work.";
    MINER_REPLAY: Must "wire.miner.replay", "A miner refuses a nonce that it has accepted before.",
        "Stock peers refuse it: `spec/test_stock_peers.py::test_a_stock_axon_refuses[a-replay]`; `spec/test_stock_peers.py::test_sdk_11_refuses[a-replay]`", REPLAYED;
    MINER_STALE: Must "wire.miner.stale",
        "A miner refuses a new sender's stale nonce under honest headers, and under `btauth/1` any nonce outside its window.",
        "Stock peers refuse it: `spec/test_stock_peers.py::test_a_stock_axon_refuses[a-stale-nonce]`; `spec/test_stock_peers.py::test_sdk_11_refuses[a-stale-nonce]`", "A request can be sent again after the miner restarts.";
    MINER_BODY: Must "wire.miner.altered-body",
        "A miner refuses a body whose hashed fields were changed after signing, whatever that body says of its own hash; under `btauth/1`, any change.",
        "Stock peers refuse it: `spec/test_stock_peers.py::test_a_stock_axon_refuses[another-body-hash]`; `spec/test_stock_peers.py::test_sdk_11_refuses[another-body]`", "Whoever relays a request can change the task.";
    STILL_SERVES: Must "wire.miner.still-serves",
        "After any request, and after a change or a failure of the chain, a miner that lives on serves a valid request.",
        "A stock dendrite gets no answer otherwise: `test_stock_dendrite.py::test_a_stock_dendrite_is_shut_out_by_a_forgery`",
        "One request takes a miner off the subnet.";
    MINER_CLOCK: Should "wire.miner.clock",
        "A miner refuses a nonce an hour ahead, and one an hour old whatever the unsigned headers say.", SAFER, REPLAYED;
    MINER_STATUS: Should "wire.miner.client-errors",
        "A miner refuses a bad request, and with a status from 400 to 499 rather than 500.", SAFER,
        "A sender's mistake looks like the miner's own failure.";
    MINER_AXON: Must "wire.miner.axon",
        "A miner serves its axon on the chain, with an address that the chain takes and the port on which it listens.",
        "A stock metagraph has no other way to it: `test_chain.py::test_the_metagraph_lists_an_axon_only_once_it_is_served`",
        "No validator finds the miner.";
    MINER_UNREGISTERED: Should "wire.miner.unregistered",
        "A miner refuses a key that is not registered in its subnet, with a status from 400 to 499.", SAFER,
        "Anyone can use the miner for free, or fill its log with errors.";
    MINER_PERMIT: Should "wire.miner.no-permit",
        "A miner refuses a registered key that has no validator permit, with a status from 400 to 499.", SAFER,
        "Another miner can pass its tasks on, and send the answers as its own.";
    MINER_STAKE: Should "wire.miner.no-stake",
        "A miner refuses a key that has a validator permit and next to no stake, with a status from 400 to 499.", SAFER,
        "In a subnet with fewer than 64 validators, any miner can get a permit for next to nothing.";
    MINER_FOLLOWS: Should "wire.miner.follows-metagraph",
        "A miner comes to serve a new validator and to refuse one that has left, and lives through a change of its UID.", SAFER,
        "New validators score it as silent, and former ones use it for free.";
    MINER_OUTLASTS: Should "wire.miner.chain-failures",
        "A miner lives through a failure of the chain, and goes on following the metagraph.", SAFER,
        "It earns nothing until someone starts it again.";
    MINER_CHOICES: Open "wire.miner.choices",
        "The text of a refusal is free, and so is serving a generated body, one with no envelope, or one changed only where no hash covers it.", SDK, SPLIT;

    REQUEST_SIGNED: Must "wire.validator.signs",
        "A validator's requests verify: signed for the miner asked, with a fresh, rising nonce.",
        "A stock axon refuses any other: `spec/test_stock_peers.py::test_a_stock_axon_refuses`", "Stock miners refuse it.";
    DISTINCT_NONCES: Should "wire.validator.distinct-nonces",
        "Under SDK 10, requests to several UIDs on one server differ in nonce or uuid. Under btauth/1, the same nonce twice breaks `wire.validator.signs`.",
        "Our reading; SDK 11 keeps one record of nonces for a whole process",
        "A server with several hotkeys takes all but one of the requests for replays.";
    REQUEST_FORM: Must "wire.validator.request",
        "A validator sends the round's inputs as JSON to `/<ClassName>`, under SDK 10 with a placeholder header for each required field.",
        "C-SWON's documents 5.3 § Async Query Loop; a stock axon refuses another body: `spec/test_stock_peers.py::test_a_stock_axon_refuses[another-body-hash]`",
        "Stock miners refuse it, or answer another task.";
    KEEPS_SECRET: Should "wire.validator.keeps-secret",
        "A request holds no part of the task's `reference`.",
        "Our reading; C-SWON's synapse has no field for it", "A miner earns full marks by copying the answer.";
    HEADER_SIZE: Should "wire.validator.header-size",
        "No header line of a request is over 8,190 bytes, whatever the task.",
        "Our reading; it is the limit of the SDK's HTTP client and of common proxies", "A large task reaches no miner behind a proxy.";
    KEEPS_ANSWERS: Must "wire.validator.keeps-answers",
        "A validator finishes every round and scores each valid, timely reply, whatever the other miners do.",
        "C-SWON's documents 5.2 § Stage 2: Miner Workflow Collection; for any program, harm that the trace shows: one miner takes another's pay",
        "One miner costs the others their rewards.";
    ON_TIME: Must "wire.validator.on-time",
        "A round ends at its deadline, however many miners stall.", "C-SWON's documents 5.3 § Async Query Loop",
        "One miner holds up the validator, which then sets no weights.";
    OWN_SCORE: Must "wire.validator.own-score",
        "A score lands on the UID whose reply to this round's task earned it, and a miner that gave no whole reply earns nothing.",
        SCORES_THE_REPLY, "Rewards go to the wrong miners.";
    INDEPENDENT: Must "wire.validator.independent-scores",
        "A reply's score is the same with and without the other miners, and in any order. It may depend on how long the miner took, and a copy may earn less.",
        SCORES_THE_REPLY, "A miner can lower another's score.";
    OWN_TIME: Must "wire.validator.own-time",
        "Where time counts towards a score, it is the miner's own, and not the validator's work or its wait for others.",
        SCORES_THE_REPLY, "A slow miner, or a place late in the list, costs a fast miner its score.";
    WEIGHTS: Must "wire.validator.weights",
        "Scores are finite, and each miner of the last round has one finite weight that is not negative.",
        "The SDK raises on any other: `spec/test_stock_peers.py::test_the_sdk_raises_on_a_negative_weight`", "The chain refuses the weights.";
    KEEPS_HISTORY: Must "wire.validator.keeps-history",
        "A miner's scores count for as long as it keeps its UID and hotkey, wherever it moves and whoever joins or leaves. Under a formula of one's own this is a SHOULD.",
        OWN_WINDOW, "A miner loses its record through no fault of its own, or sheds a bad one at will.";
    OWN_HISTORY: Must "wire.validator.own-history",
        "A miner's weight comes from its own scores, wherever it stands in the list of miners.", OWN_WINDOW,
        "One miner is paid for another's work.";
    FRESH_START: Must "wire.validator.fresh-start",
        "A new hotkey inherits no scores from the one that had its UID before. Under a formula of one's own this is a SHOULD.",
        OWN_WINDOW, "A newcomer is paid, or punished, for another's work.";
    WEIGHTS_FOLLOW_SCORES: Should "wire.validator.weights-follow-scores",
        "Under a formula of one's own, a miner that never scored more than another, over the same rounds, gets no more weight. UID 0 may, since weight is burnt there.",
        "Our reading", "A miner gains by doing worse.";
    DESCRIPTORS: Should "wire.validator.descriptors",
        "The number of files and sockets that a validator holds does not grow with the rounds, whatever the replies.", "Our reading",
        "After some hours the validator can open no connection, and scores nobody.";
    MEMORY: Should "wire.validator.memory",
        "A validator's memory does not grow with the rounds, whatever the replies.", "Our reading",
        "After some hours the validator is killed for its size.";
    OWN_TASK: Should "wire.validator.own-task",
        "A reply is scored against the validator's own copy of the task, so rewriting it gains nothing.", SAFER,
        "A miner gives itself a larger budget or a looser policy.";
    NO_REDIRECTS: Should "wire.validator.no-redirects",
        "A validator follows no redirect.", SAFER, "A miner has the validator call any address, or passes off another's answer.";
    SIZE_CAP: Should "wire.validator.size-cap",
        "A validator stops reading a reply well before 64 MiB.", SAFER, "One miner fills the validator's memory.";
    DEADLINE: Should "wire.validator.deadline",
        "A reply that ends after the deadline is discarded.", "C-SWON's documents, which give more than one figure for the wait",
        "Validators disagree on who answered.";
    OWN_HOTKEY: Should "wire.validator.hotkey",
        "A reply that names a hotkey other than that of the miner asked is discarded.", "Our reading of C-SWON's documents",
        "A miner passes off another's answer.";
    SUCCESS_ONLY: Should "wire.validator.success-only",
        "A reply counts only with HTTP 200, a JSON content type and, under SDK 10, status 200 where a dendrite looks for it.",
        SDK, "Validators disagree on who answered.";
    ROUND_CHOICES: Open "wire.validator.choices",
        "A reply with a changed input, a null envelope, another's UID, a huge header or over 4 MiB may be scored, discarded or given zero.",
        "Nothing is published", "Validators disagree on who answered.";
}
