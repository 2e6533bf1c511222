//! The chain on which a program finds its miners, and what its calls leave in the trace.

use std::sync::{Arc, Mutex};

use super::{Miners, Recorder, World, lock};
use crate::bittensor::keys::Key;
use crate::mock::chain::ChainServer;
use crate::subnet::chain::{self, AccountId, Call, Chain, Neuron, Refusal, SubtensorError, blake2_256};
use crate::subnet::scenario::MAX_CHAIN_UID;
use crate::subnet::trace::{Event, Weights};
use crate::text::excerpt;

/// Scenarios have no UID from here on, so these stand for the neurons that an earlier play has left.
const LEFT_OVER: u16 = MAX_CHAIN_UID + 1;

/// For each UID of the chain, the one that the scenario and the trace call it by.
type Names = Arc<Mutex<Vec<u16>>>;

pub struct MockMetagraph {
    pub server: ChainServer,
    /// The subnet's owner and the validator, each with its UID.
    residents: [(u16, Neuron); 2],
    names: Names,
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
        let names = Names::default();
        let observer = observer(world.recorder().lasting(), Arc::clone(&names));
        MockMetagraph { server: ChainServer::new(chain, observer), residents, names }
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
        let idle = |uid| Neuron::miner(account(&format!("idle {uid} {at} {}", miners.recorder.play())));
        self.server.with(|chain| {
            let mut names = lock(&self.names);
            if at == 0 {
                // So a UID that a later round adds is new to the validator, as it would be to a fresh one.
                names
                    .iter_mut()
                    .zip(0..)
                    .for_each(|(name, uid)| *name = uid + if uid < size { 0 } else { LEFT_OVER });
            } else if round.trim {
                let kept = names.iter().rposition(|name| *name < size).map_or(0, |last| last + 1);
                names.truncate(kept);
                chain.truncate(kept as u16);
            }
            let new: Vec<u16> = (0..size).filter(|name| !names.contains(name)).collect();
            names.extend(new);
            for (uid, &name) in (0..).zip(names.iter()) {
                match (chain.neuron_mut(uid), listed(name)) {
                    (None, wanted) => drop(chain.register(wanted.unwrap_or_else(|| idle(name)))),
                    (Some(_), _) if self.residents.iter().any(|it| it.0 == name) => {}
                    (Some(present), Some(wanted)) if present.hotkey == wanted.hotkey => {
                        present.axon = wanted.axon
                    }
                    (Some(present), None) if present.axon.address().is_none() => {}
                    (Some(_), wanted) => chain.replace(uid, wanted.unwrap_or_else(|| idle(name))),
                }
            }
        });
    }
}

fn observer(recorder: Recorder, names: Names) -> impl Fn(&str, chain::ChainEvent) + Send + Sync + 'static {
    let last_read = Mutex::new(None);
    move |_, event| {
        let event = match event {
            chain::ChainEvent::Submitted(submission) => {
                weights(submission, &lock(&names)).map_or(Event::ReadChain, Event::Submitted)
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
fn weights(chain::Submission { call, result, .. }: chain::Submission, names: &[u16]) -> Option<Weights> {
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
    let uids = uids.into_iter().map(|uid| names.get(usize::from(uid)).copied().unwrap_or(uid)).collect();
    Some(Weights { uids, weights, refusal: result.err().map(|refusal| refusal.to_string()) })
}
