//! What can go wrong around a validator that runs as a program: the chain fails, or its process is killed.

use serde::{Deserialize, Serialize};

use super::miner::{is_default, is_one, one};
use crate::subnet::chain::CallKind;

/// In place of a call's name. The round is played once for each call that the validator makes when all is calm.
pub const EACH_CALL: &str = "each";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChainFault {
    pub fault: FailureMode,
    /// A call's name, or `read`, `metagraph` or `extrinsic`. Without it, the first call that can fail so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: Option<String>,
    /// The call before it, which tells one place in the validator's code from another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Option<String>,
    /// How many such calls fail.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub times: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureMode {
    Drop,
    /// It drops every connection, and takes no new one for a while.
    TurnAway,
    Error,
    /// The connection stays open, and its next requests are never answered.
    Mute,
    /// The pool does not take the extrinsic.
    Refuse,
    /// The pool takes it, and it enters no block.
    Lose,
}

/// The moment at which a validator gets SIGKILL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kill {
    WaitingForMiner,
    /// It has sent an extrinsic.
    WaitingForChain,
    /// A file is half written.
    Writing,
}

/// A call that a validator makes again and again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChainCall {
    pub name: String,
    pub kind: CallKind,
    pub after: String,
}

impl ChainFault {
    pub fn at(fault: FailureMode, call: Option<&str>) -> ChainFault {
        ChainFault { fault, call: call.map(Into::into), after: None, times: 1 }
    }

    pub fn is_for_each_call(&self) -> bool {
        self.call.as_deref() == Some(EACH_CALL)
    }

    pub fn is_for(&self, call: &ChainCall) -> bool {
        let is_named = |wanted: &String| [&*call.name, call.kind.name(), EACH_CALL].contains(&&**wanted);
        self.fault.can_befall(call.kind) && self.call.as_ref().is_none_or(is_named)
    }
}

impl FailureMode {
    pub const ALL: [FailureMode; 6] =
        [Self::Drop, Self::TurnAway, Self::Error, Self::Mute, Self::Refuse, Self::Lose];

    fn can_befall(self, kind: CallKind) -> bool {
        kind == CallKind::Extrinsic || !matches!(self, Self::Refuse | Self::Lose)
    }

    /// As in "the chain lost `set_weights`".
    pub fn in_words(self, call: Option<&str>) -> String {
        let Some(call) = call else {
            return format!(
                "the chain {} for a while",
                if self == Self::Mute { "stayed mute" } else { "turned its connections away" }
            );
        };
        match self {
            Self::Drop => format!("the chain dropped the connection at `{call}`"),
            Self::TurnAway => {
                format!("the chain dropped the connection at `{call}` and turned new ones away for a while")
            }
            Self::Error => format!("the chain answered `{call}` with an error"),
            Self::Mute => format!("the chain went mute at `{call}` and left the connection open"),
            Self::Refuse => format!("the chain's pool refused `{call}`"),
            Self::Lose => format!("the chain took `{call}` and lost it"),
        }
    }
}
