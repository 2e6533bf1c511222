//! Why the chain refuses an extrinsic, in the chain's own names.

use parity_scale_codec::Encode;
use scale_info::TypeInfo;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("Could not decode the extrinsic")]
    Undecodable,
    #[error("Transaction has a bad signature")]
    BadSignature,
    /// Its nonce has been used.
    #[error("Transaction is outdated")]
    Outdated,
    /// The weights in a commit name another hotkey than its signer, so the reveal drops them.
    #[error("The commit is for another hotkey")]
    CommitOfAnotherHotkey,
    /// The beacon reaches its round only after the epoch that would reveal it, so the weights are lost.
    #[error("The commit's drand round has not come")]
    RoundTooLate,
    /// It enters no block, and the client is told only a number.
    #[error("{0:?}")]
    Pool(SubtensorError),
    /// It fails in its block. A client that does not wait for the block never hears of it.
    #[error("{0:?}")]
    Dispatch(SubtensorError),
    /// It fails in its block, in the pallet for commitments.
    #[error("{0:?}")]
    Commitments(CommitmentsError),
}

impl Refusal {
    pub fn enters_block(self) -> bool {
        matches!(self, Refusal::Dispatch(_) | Refusal::Commitments(_))
    }
}

// The doc comments of both enums go into the metadata, and the SDK prints them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, TypeInfo)]
#[scale_info(capture_docs = "always")]
pub enum SubtensorError {
    /// The subnet takes weights only by commit and reveal.
    CommitRevealEnabled,
    /// The subnet does not take weights by commit and reveal.
    CommitRevealDisabled,
    /// The last commit is more recent than the rate limit allows.
    CommittingWeightsTooFast,
    /// The root network takes no weights.
    CanNotSetRootNetworkWeights,
    /// The lists of UIDs and of weights differ in length.
    WeightVecNotEqualSize,
    /// There is no such subnet or mechanism.
    MechanismDoesNotExist,
    /// There are more weights than the subnet has UIDs.
    UidsLengthExceedUidsInSubNet,
    /// The hotkey that sets weights is not registered in the subnet.
    HotKeyNotRegisteredInSubNet,
    /// The version key is below the subnet's.
    IncorrectWeightVersionKey,
    /// The last weights are more recent than the rate limit allows.
    SettingWeightsTooFast,
    /// The hotkey has no validator permit.
    NeuronNoValidatorPermit,
    /// A UID is listed twice.
    DuplicateUids,
    /// A UID is not in the subnet.
    UidVecContainInvalidOne,
    /// There are fewer weights than the subnet's minimum.
    WeightVecLengthIsLow,
    /// The hotkey that serves an axon is not registered in the subnet.
    HotKeyNotRegisteredInNetwork,
    /// The IP version is neither 4 nor 6.
    InvalidIpType,
    /// The address is localhost, or out of range.
    InvalidIpAddress,
    /// The axon was served more recently than the rate limit allows.
    ServingRateLimitExceeded,
    /// The port is 0.
    InvalidPort,
    /// The hotkey's stake is below the threshold for setting weights.
    NotEnoughStakeToSetWeights,
    /// The commit is not of version 4.
    IncorrectCommitRevealVersion,
    /// The hotkey has made ten commits in this epoch.
    TooManyUnrevealedCommits,
    /// The commit is for a round of drand that is past.
    InvalidRevealRound,
}

impl SubtensorError {
    /// The number in the pool's "Custom error: N".
    pub fn pool_code(self) -> u8 {
        match self {
            SubtensorError::NotEnoughStakeToSetWeights => 1,
            SubtensorError::SettingWeightsTooFast => 6,
            SubtensorError::HotKeyNotRegisteredInNetwork => 10,
            SubtensorError::InvalidIpAddress => 11,
            SubtensorError::ServingRateLimitExceeded => 12,
            SubtensorError::InvalidPort => 13,
            SubtensorError::InvalidRevealRound => 15,
            _ => 255,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, TypeInfo)]
#[scale_info(capture_docs = "always")]
pub enum CommitmentsError {
    /// The commitment has more than three fields.
    TooManyFieldsInCommitmentInfo,
    /// The hotkey is not registered in the subnet.
    AccountNotAllowedCommit,
    /// The hotkey has used up its space for this epoch.
    SpaceLimitExceeded,
}
