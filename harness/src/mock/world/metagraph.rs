//! The chain on which a program finds its miners, and what its calls leave in the trace.

use std::sync::Mutex;

use super::{Miners, Recorder, World, lock};
use crate::bittensor::keys::Key;
use crate::mock::chain::ChainServer;
use crate::subnet::chain::{self, AccountId, Call, Chain, Neuron, Refusal, SubtensorError, blake2_256};
use crate::subnet::trace::{Event, Weights};
use crate::text::excerpt;

pub struct MockMetagraph {
    pub server: ChainServer,
    /// The subnet's owner and the validator, each with its UID.
    residents: [(u16, Neuron); 2],
}

fn account(words: &str) -> AccountId {
    (&Key::from_seed(&blake2_256(words.as_bytes()))).into()
}

impl MockMetagraph {
    pub fn new(world: &World, netuid: u16, validator: &Key) -> MockMetagraph {
        let mut unused = world.miners.scenario.unused_uids();
        let residents = [Neuron::miner(account("the owner")), Neuron::validator(validator.into())];
        let residents = residents.map(|neuron| (unused.next().unwrap_or_default(), neuron));
        let mut chain = Chain::new(netuid);
        chain.owner_uid = residents[0].0;
        MockMetagraph { server: ChainServer::new(chain, observer(world.recorder().clone())), residents }
    }

    /// Lists the miners of the round at this position.
    pub(super) fn show(&self, miners: &Miners, at: usize) {
        let round = &miners.scenario.rounds[at];
        let uids = round.miners.iter().map(|miner| miner.uid).chain(self.residents.iter().map(|it| it.0));
        let size = uids.max().unwrap_or(0) + 1;
        let listed = |uid| {
            let resident = self.residents.iter().find(|it| it.0 == uid).map(|it| it.1.clone());
            resident.or_else(|| {
                let miner = round.miner(uid)?;
                Some(
                    Neuron::miner(AccountId::from_address(miners.hotkey(miner))?)
                        .serving(miners.announced(at, miner)?),
                )
            })
        };
        // A UID cannot be empty, nor can an axon be taken back. A miner leaves by losing its UID to an idle hotkey.
        let idle = |uid| Neuron::miner(account(&format!("idle {uid} {at}")));
        self.server.with(|chain| {
            chain.change(|chain| {
                if round.trim {
                    let removed = Vec::from_iter(size..chain.neurons().len() as u16);
                    chain.trim(&removed);
                }
                for uid in 0..size.max(chain.neurons().len() as u16) {
                    match (chain.neuron_mut(uid), listed(uid)) {
                        (None, wanted) => drop(chain.register(wanted.unwrap_or_else(|| idle(uid)))),
                        (Some(_), _)
                            if round.miner(uid).is_none() && self.residents.iter().any(|it| it.0 == uid) => {}
                        (Some(present), Some(wanted)) if present.hotkey == wanted.hotkey => {
                            present.axon = wanted.axon
                        }
                        (Some(present), None) if present.axon.address().is_none() => {}
                        (Some(_), wanted) => chain.replace(uid, wanted.unwrap_or_else(|| idle(uid))),
                    }
                }
            })
        });
    }
}

fn observer(recorder: Recorder) -> impl Fn(&str, chain::ChainEvent) + Send + Sync + 'static {
    let last_read = Mutex::new(None);
    move |_, event| {
        let event = match event {
            chain::ChainEvent::Submitted(submission) => {
                weights(submission).map_or(Event::ReadChain, Event::Submitted)
            }
            chain::ChainEvent::Metagraph { .. } => Event::ReadMetagraph,
            chain::ChainEvent::Unsupported { method } => Event::Unsupported { item: excerpt(&method, 100) },
            chain::ChainEvent::Read { .. } => Event::ReadChain,
        };
        // One read in a minute is enough to show that it still runs.
        let minute = Some(recorder.elapsed().as_secs() / 60);
        if event != Event::ReadChain || std::mem::replace(&mut *lock(&last_read), minute) != minute {
            recorder.record(event);
        }
    }
}

/// `None` for any other call. Trying too soon does no harm, and the mock has only one mechanism.
fn weights(chain::Submission { call, result, .. }: chain::Submission) -> Option<Weights> {
    use SubtensorError::SettingWeightsTooFast as TooFast;
    let (uids, weights) = match call? {
        _ if matches!(
            result,
            Err(Refusal::Outdated | Refusal::Pool(TooFast) | Refusal::Dispatch(TooFast))
        ) =>
        {
            return None;
        }
        Call::SetWeights { uids, weights, mechanism: 0, .. } => (uids, weights),
        Call::CommitWeights { .. } => Default::default(),
        _ => return None,
    };
    Some(Weights { uids, weights, refusal: result.err().map(|refusal| refusal.to_string()) })
}
