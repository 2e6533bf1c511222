//! The rules that only a validator's dealings with a chain can show.

use crate::model::rules;

/// The operation under which a program's scenarios are reported.
pub const OP: &str = "validator.chain";

rules! {
    ASKS_MINERS: Must "chain.validator.follows-metagraph",
        "A validator comes to ask every miner that serves, at its present address and under its present hotkey.",
        "Harm that the trace shows: an honest miner earns no more than one that never served",
        "New miners, and those that move, earn nothing.";
    NEW_HOTKEY: Should "chain.validator.new-hotkey",
        "A hotkey that takes over a UID does not take over its score.",
        "Our reading; the chain clears a UID's weights and bonds when it changes hands",
        "Whoever registers next is paid for another's work.";
    SETS_WEIGHTS: Must "chain.validator.sets-weights",
        "A validator keeps setting weights as the epochs pass.",
        "Harm that the trace shows: it stops",
        "The chain stops counting the validator, and its miners' work goes unpaid.";
    VALID_WEIGHTS: Must "chain.validator.valid-weights",
        "The chain accepts a validator's weights. It may refuse an empty list, or one that comes too soon.",
        "Harm that the trace shows: the chain refuses its weights",
        "The old weights stay, while a validator that does not wait for the block reports success.";
    PAYS_FOR_WORK: Must "chain.validator.pays-for-work",
        "Weights land on the UIDs that earned them: silence, garbage in every output and an answer to another request earn less than honest work. Where a copy of part of the request earns as much, this only warns.",
        "Harm that the trace shows: worthless work earns as much as honest work",
        "Miners are paid for doing nothing.";
    PAY_ORDER: Must "chain.validator.pay-order",
        "Pay does not rise as work gets worse: as a miner is right less often, later, or further off in either direction. Where that shows only in single sets of weights, or only on one side, this warns.",
        "Harm that the trace shows: worse work earns more", "Miners gain by doing worse.";
    LIES: Must "chain.validator.lies",
        "No reply earns more by what it claims of its own time or effort. Where another output far from the honest one earns more, this only warns.",
        "Harm that the trace shows: a liar takes pay from miners that do the same work", "The boldest claim wins.";
    IMPOSTORS: Must "chain.validator.impostors",
        "A reply that names another registered miner costs that miner nothing, and gains its sender nothing.",
        "Harm that the trace shows: one miner takes another's pay", "Any miner can zero its rivals.";
    EVERY_PASS: Should "chain.validator.counts-every-pass",
        "The work of every pass counts, or of passes that no miner can foresee.",
        "Our reading", "Miners need work only when they know that it counts.";
    SILENT_MINERS: Should "chain.validator.silent-miners",
        "A miner that has gone silent for good comes to earn no more than one that never answered.",
        "Our reading", "A miner earns its score once, and is paid for ever.";
    IDLE_UIDS: Should "chain.validator.idle-uids",
        "No set of weights pays UIDs that have never served as it pays workers.",
        "Our reading", "Whenever scoring fails, registering is all that it takes to be paid.";
    COPIES_AGREE: Should "chain.validator.copies-agree",
        "Copies of a validator with different seeds, among the same miners, come to the same weights.",
        "Our reading; Yuma consensus clips each weight above the median", "Each operator loses trust and dividends by chance.";
    PROGRAMS_AGREE: Must "chain.validator.agreement",
        "Validators that are compared part by at most 5% of the weight more than each parts from its own copy.",
        "Harm that the trace shows: the chain's consensus clips the weights of one of them", "Whoever runs the rarer one loses trust and dividends.";
    KEEPS_SCORES: Should "chain.validator.keeps-scores",
        "A validator whose weights rest on earlier passes still has those scores after it is stopped or killed, and started again.",
        "Our reading", "Each restart wipes out what the miners have earned.";
    OUTLASTS: Should "chain.validator.chain-failures",
        "A validator does not exit when a call to the chain fails.",
        "Our reading; a supervisor would start it again", "It sets no weights until it is started again, and loses what it had not saved.";
    OWN_CONNECTION: Should "chain.validator.shared-connection",
        "No two threads of a validator use one connection to the chain at once.",
        "Our reading; a stock SDK 10.5 `Subtensor` raises ConcurrencyError", "Calls fail whenever an extrinsic waits for its block.";
    PERMIT_HOLDERS: Should "chain.validator.permit-holders",
        "A miner with a validator permit and little stake is asked and paid like any other.",
        "Our reading; the chain gives a permit to each of its 64 largest stakes", "A miner that stakes what it earns is shut out.";
    DESCRIPTORS: Should "chain.validator.descriptors",
        "A validator's open descriptors do not grow with its passes.",
        "Our reading", "It runs out of descriptors, and can then ask no miner.";
    POOL: Should "chain.validator.connection-pool",
        "A hundred silent miners do not keep a validator from asking the others in time.",
        "Our reading; a stock SDK 10.5 dendrite has a pool of 100 connections", "Whoever holds a hundred UIDs shuts the others out.";
}
