//! A mock Subtensor chain with one live subnet, as a state machine with no sockets and no clock.
//!
//! Start at [`Chain`], which holds each block's state, and [`Session`], which answers one client's JSON-RPC.
//! Clients learn every type and index from the metadata that we give them, so only names have to match the
//! real runtime's. Names and rules follow subtensor at spec version 425.

mod api;
mod blocks;
mod call;
mod commitment;
mod dispatch;
mod epoch;
mod extrinsic;
mod hyperparameters;
mod info;
mod items;
mod metadata;
mod metagraph;
mod neuron;
mod receipt;
mod refusal;
mod reveal;
mod rpc;
mod state;
mod storage;
mod subnets;
pub mod timelock;
pub mod yuma;

pub use blocks::{Chain, blake2_256};
pub use call::Call;
pub use hyperparameters::Hyperparameters;
pub use neuron::{AccountId, AxonInfo, Neuron, RAO_PER_TAO};
pub use refusal::{Refusal, SubtensorError};
pub use rpc::{CallKind, Failure, Session};
pub use state::BLOCK_TIME_MS;
#[cfg(feature = "internals")]
pub use {blocks::block_hash, call::OnFailure, extrinsic::Extrinsic, refusal::CommitmentsError};

/// What a client did. Each JSON-RPC request is one event.
#[derive(Clone, Debug, PartialEq)]
pub enum ChainEvent {
    /// `item` is a storage item, a runtime API or a JSON-RPC method.
    Read {
        item: String,
    },
    /// A read that lists our subnet's neurons with their axons.
    Metagraph {
        item: String,
    },
    Submitted(Submission),
    /// A method, runtime API or storage key that the mock lacks.
    Unsupported {
        method: String,
    },
}

/// An extrinsic, and what the chain made of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    /// The block that will hold it, or the head if it enters none.
    pub block: u64,
    /// Who it claims to be from. `None`, like the call, if it could not be decoded.
    pub signer: Option<AccountId>,
    pub call: Option<Call>,
    pub result: Result<(), Refusal>,
    /// The weights that it sets or commits to, if they can be read. A batch gives its last ones for our subnet.
    pub weights: Option<ProposedWeights>,
    /// It commits to weights that are not encrypted to the round that it names, under the mock beacon's key.
    pub has_unreadable_commit: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProposedWeights {
    pub mechanism: u8,
    pub uids: Vec<u16>,
    pub weights: Vec<u16>,
    pub is_commit: bool,
    /// Whether they get stored. For a commit that is taken, it is what the reveal would say if it came now.
    pub outcome: Result<(), Refusal>,
}
