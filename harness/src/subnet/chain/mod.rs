//! A mock Subtensor chain with one subnet, as a state machine with no sockets and no clock.
//!
//! Start at [`Chain`], which holds the state, and [`Session`], which answers one client's JSON-RPC.
//! Clients learn every type and index from the metadata that we give them, so only names have to match the
//! real runtime's. Names and rules follow subtensor at spec version 425.

mod api;
mod call;
mod commitment;
mod dispatch;
mod extrinsic;
mod hyperparameters;
mod info;
mod items;
mod metadata;
mod metagraph;
mod neuron;
mod receipt;
mod refusal;
mod rpc;
mod state;
mod storage;
pub mod timelock;
pub mod yuma;

pub use call::Call;
pub use neuron::{AccountId, AxonInfo, Neuron};
pub use refusal::{Refusal, SubtensorError};
pub use rpc::Session;
pub use state::{BLOCK_TIME_MS, Chain, blake2_256};
#[cfg(feature = "internals")]
pub use {extrinsic::Extrinsic, refusal::CommitmentsError, state::block_hash};

/// What a client did. Each JSON-RPC request is one event.
#[derive(Clone, Debug, PartialEq)]
pub enum ChainEvent {
    /// `item` is a storage item, a runtime API or a JSON-RPC method.
    Read {
        item: String,
    },
    /// A read that lists the neurons with their axons.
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
    /// The block that holds it, or the head if it entered none.
    pub block: u64,
    /// Who it claims to be from. `None`, like the call, if it could not be decoded.
    pub signer: Option<AccountId>,
    pub call: Option<Call>,
    pub result: Result<(), Refusal>,
}
