//! The calls that a neuron can make: as they are encoded, and as they are judged.

use parity_scale_codec::{Compact, Decode, Error};
use scale_info::TypeInfo;

use super::commitment::CommitmentInfo;
use super::neuron::AxonInfo;

const MAX_COMMIT_BYTES: usize = 5000;

/// What an extrinsic asks for, whichever of the runtime's calls it uses.
#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    SetWeights {
        netuid: u16,
        mechanism: u8,
        uids: Vec<u16>,
        weights: Vec<u16>,
        version_key: u64,
    },
    /// Weights that are encrypted to a round of the drand beacon.
    CommitWeights {
        netuid: u16,
        mechanism: u8,
        commit: Vec<u8>,
        reveal_round: u64,
        version: u16,
    },
    ServeAxon {
        netuid: u16,
        axon: AxonInfo,
        certificate: Option<Vec<u8>>,
    },
    SetCommitment {
        netuid: u16,
        info: CommitmentInfo,
    },
    Batch {
        calls: Vec<Call>,
        on_failure: OnFailure,
    },
}

/// What a batch does when one of its calls fails. Only undoing makes the extrinsic fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnFailure {
    Undo,
    Stop,
    GoOn,
}

// Clients need the type of the timestamp's call to read a block, though we never read it.
#[allow(dead_code)]
#[derive(Decode, TypeInfo)]
pub enum RuntimeCall {
    #[codec(index = 2)]
    Timestamp(TimestampCall),
    #[codec(index = 7)]
    SubtensorModule(SubtensorCall),
    #[codec(index = 11)]
    Utility(UtilityCall),
    #[codec(index = 18)]
    Commitments(CommitmentsCall),
}

// Clients look calls up by these names, and must be told of every argument, even those that we ignore.
#[allow(non_camel_case_types, dead_code)]
#[derive(Decode, TypeInfo)]
pub enum SubtensorCall {
    #[codec(index = 0)]
    set_weights { netuid: u16, dests: Vec<u16>, weights: Vec<u16>, version_key: u64 },
    #[codec(index = 119)]
    set_mechanism_weights { netuid: u16, mecid: u8, dests: Vec<u16>, weights: Vec<u16>, version_key: u64 },
    #[codec(index = 80)]
    batch_set_weights {
        netuids: Vec<Compact<u16>>,
        weights: Vec<CompactWeights>,
        version_keys: Vec<Compact<u64>>,
    },
    #[codec(index = 113)]
    commit_timelocked_weights { netuid: u16, commit: Vec<u8>, reveal_round: u64, commit_reveal_version: u16 },
    #[codec(index = 118)]
    commit_timelocked_mechanism_weights {
        netuid: u16,
        mecid: u8,
        commit: Vec<u8>,
        reveal_round: u64,
        commit_reveal_version: u16,
    },
    #[codec(index = 4)]
    serve_axon {
        netuid: u16,
        version: u32,
        ip: u128,
        port: u16,
        ip_type: u8,
        protocol: u8,
        placeholder1: u8,
        placeholder2: u8,
    },
    #[codec(index = 40)]
    serve_axon_tls {
        netuid: u16,
        version: u32,
        ip: u128,
        port: u16,
        ip_type: u8,
        protocol: u8,
        placeholder1: u8,
        placeholder2: u8,
        certificate: Vec<u8>,
    },
}

#[allow(non_camel_case_types)]
#[derive(Decode, TypeInfo)]
pub enum CommitmentsCall {
    set_commitment { netuid: u16, info: CommitmentInfo },
}

type CompactWeights = Vec<(Compact<u16>, Compact<u16>)>;

#[allow(non_camel_case_types, dead_code)]
#[derive(Decode, TypeInfo)]
pub enum TimestampCall {
    set {
        #[codec(compact)]
        now: u64,
    },
}

#[allow(non_camel_case_types)]
#[derive(Decode, TypeInfo)]
pub enum UtilityCall {
    #[codec(index = 0)]
    batch { calls: Vec<RuntimeCall> },
    #[codec(index = 2)]
    batch_all { calls: Vec<RuntimeCall> },
    #[codec(index = 4)]
    force_batch { calls: Vec<RuntimeCall> },
}

impl TryFrom<RuntimeCall> for Call {
    type Error = Error;

    fn try_from(call: RuntimeCall) -> Result<Call, Error> {
        let batch = |calls: Vec<RuntimeCall>, on_failure| -> Result<Call, Error> {
            let calls = calls.into_iter().map(Call::try_from).collect::<Result<_, _>>()?;
            Ok(Call::Batch { calls, on_failure })
        };
        match call {
            RuntimeCall::Timestamp(_) => Err("only a block's author sets the time".into()),
            RuntimeCall::SubtensorModule(call) => call.try_into(),
            RuntimeCall::Utility(UtilityCall::batch { calls }) => batch(calls, OnFailure::Stop),
            RuntimeCall::Utility(UtilityCall::batch_all { calls }) => batch(calls, OnFailure::Undo),
            RuntimeCall::Utility(UtilityCall::force_batch { calls }) => batch(calls, OnFailure::GoOn),
            RuntimeCall::Commitments(CommitmentsCall::set_commitment { netuid, info }) => {
                Ok(Call::SetCommitment { netuid, info })
            }
        }
    }
}

fn commit_call(
    netuid: u16,
    mechanism: u8,
    commit: Vec<u8>,
    reveal_round: u64,
    version: u16,
) -> Result<Call, Error> {
    if commit.len() > MAX_COMMIT_BYTES {
        return Err("the commit is too long".into());
    }
    Ok(Call::CommitWeights { netuid, mechanism, commit, reveal_round, version })
}

impl TryFrom<SubtensorCall> for Call {
    type Error = Error;

    fn try_from(call: SubtensorCall) -> Result<Call, Error> {
        use SubtensorCall::*;
        let certificate = match &call {
            serve_axon_tls { certificate, .. } => Some(certificate.clone()),
            _ => None,
        };
        Ok(match call {
            set_weights { netuid, dests, weights, version_key } => {
                Call::SetWeights { netuid, mechanism: 0, uids: dests, weights, version_key }
            }
            set_mechanism_weights { netuid, mecid, dests, weights, version_key } => {
                Call::SetWeights { netuid, mechanism: mecid, uids: dests, weights, version_key }
            }
            batch_set_weights { netuids, weights, version_keys } => {
                if netuids.len() != weights.len() || netuids.len() != version_keys.len() {
                    return Err("the lists differ in length".into());
                }
                let calls = netuids.iter().zip(weights).zip(version_keys).map(|((netuid, row), key)| {
                    let (uids, weights) = row.iter().map(|(uid, weight)| (uid.0, weight.0)).unzip();
                    Call::SetWeights { netuid: netuid.0, mechanism: 0, uids, weights, version_key: key.0 }
                });
                Call::Batch { calls: calls.collect(), on_failure: OnFailure::GoOn }
            }
            commit_timelocked_weights { netuid, commit, reveal_round, commit_reveal_version } => {
                commit_call(netuid, 0, commit, reveal_round, commit_reveal_version)?
            }
            commit_timelocked_mechanism_weights {
                netuid,
                mecid,
                commit,
                reveal_round,
                commit_reveal_version,
            } => commit_call(netuid, mecid, commit, reveal_round, commit_reveal_version)?,
            serve_axon { netuid, version, ip, port, ip_type, protocol, placeholder1, placeholder2 }
            | serve_axon_tls {
                netuid,
                version,
                ip,
                port,
                ip_type,
                protocol,
                placeholder1,
                placeholder2,
                ..
            } => {
                let axon =
                    AxonInfo { block: 0, version, ip, port, ip_type, protocol, placeholder1, placeholder2 };
                Call::ServeAxon { netuid, axon, certificate }
            }
        })
    }
}
