//! The chain on which a program finds its miners.
//!
//! A scenario and its trace call a miner by one UID throughout. The chain may have it at another: after a trim, beside
//! the team's fixed hotkeys, in place of UID 0, which is the owner's, or where the process has played before.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::observer::observer;
use super::{FIRST_EXTRA_MINER, Miners, SubnetSettings, World, lock};
use crate::bittensor::keys::Key;
use crate::mock::chain::ChainServer;
use crate::subnet::chain::{AccountId, Chain, Neuron, RAO_PER_TAO, blake2_256};
use crate::subnet::scenario::{MAX_CHAIN_UID, Round};

/// In TAO. Some validators ask only miners that have stake, and some only those that have no permit.
const MINERS_STAKE: u64 = 2;
const STAKE_FOR_A_PERMIT: u64 = 3;
/// The names from here on are for neurons that an earlier play has left.
const LEFT_OVER: u16 = MAX_CHAIN_UID + 1;
/// And from here on, for the team's fixed hotkeys.
const FIXED: u16 = 2 * FIRST_EXTRA_MINER;

/// The first of the further validators.
const OTHERS: u16 = 3 * FIRST_EXTRA_MINER;

/// For each UID of the chain, the one that the scenario and the trace call it by.
pub(super) type Names = Arc<Mutex<Vec<u16>>>;

pub struct MockMetagraph {
    pub server: ChainServer,
    /// By name: the subnet's owner, the validators and the fixed hotkeys.
    residents: BTreeMap<u16, Neuron>,
    names: Names,
    commit_reveal: Option<bool>,
    owner: u16,
    validators: Vec<AccountId>,
}

fn account(words: &str) -> AccountId {
    (&Key::from_seed(&blake2_256(words.as_bytes()))).into()
}

impl MockMetagraph {
    /// The first of the `validators` is the one under test.
    pub fn new(
        world: &World,
        netuid: u16,
        settings: &SubnetSettings,
        validators: Vec<AccountId>,
    ) -> MockMetagraph {
        let mut unused = world.miners.scenario.unused_uids();
        let [owner, own] = [(); 2].map(|()| unused.next().unwrap_or_default());
        let mut fixed = settings.hotkeys.clone();
        let owners_hotkey = fixed.remove(&0).unwrap_or(account("the owner"));
        let mut residents =
            BTreeMap::from([(owner, Neuron::miner(owners_hotkey)), (own, Neuron::validator(validators[0]))]);
        residents.extend(
            (OTHERS..).zip(&validators[1..]).map(|(name, hotkey)| (name, Neuron::validator(*hotkey))),
        );
        residents.extend(fixed.iter().map(|(uid, hotkey)| (FIXED + uid, Neuron::miner(*hotkey))));
        let up_to_the_last = 0..fixed.keys().last().map_or(0, |uid| uid + 1);
        let names = up_to_the_last.map(|uid| if fixed.contains_key(&uid) { FIXED + uid } else { LEFT_OVER });
        let (names, mut chain) = (Arc::new(Mutex::new(names.collect())), Chain::new(netuid));
        chain.hyperparameters = settings.hyperparameters.clone();
        chain.stake_threshold = STAKE_FOR_A_PERMIT * RAO_PER_TAO;
        let recorder = world.recorder().lasting();
        let server = ChainServer::new(chain, observer(recorder.clone(), Arc::clone(&names)));
        server.outages().record_with(move |event| recorder.record(event));
        MockMetagraph { server, residents, names, commit_reveal: settings.commit_reveal, owner, validators }
    }

    /// Of each validator, once an epoch has weighed what they have set.
    pub fn trust(&self) -> Vec<f64> {
        self.server.with(|chain| {
            chain.advance(2 * u64::from(chain.hyperparameters.tempo));
            let trust = |hotkey| {
                chain.uid_of(hotkey).map_or(0, |uid| chain.neurons()[usize::from(uid)].validator_trust)
            };
            self.validators.iter().map(|hotkey| f64::from(trust(hotkey)) / f64::from(u16::MAX)).collect()
        })
    }

    /// Whether there are miners, and all of them have been registered for longer than the activity cutoff.
    pub fn has_only_inactive_miners(&self) -> bool {
        self.server.with(|chain| {
            let mut miners =
                chain.neurons().iter().filter(|it| it.axon.address().is_some() && it.weights.is_empty());
            miners.next().is_some_and(|first| !first.active) && miners.all(|it| !it.active)
        })
    }

    /// Lists the miners of the round at this position.
    pub(super) fn show(&self, miners: &Miners, at: usize) {
        let round = &miners.scenario.rounds[at];
        miners.names.get_or_init(|| Arc::clone(&self.names));
        let listed = |name| {
            let miner = round.miner(name)?;
            let neuron = Neuron::miner(AccountId::from_address(miners.hotkey(miner))?)
                .serving(miners.announced(at, miner)?);
            let stake =
                if miner.stake == 0 { MINERS_STAKE } else { u64::from(miner.stake).max(STAKE_FOR_A_PERMIT) };
            Some(Neuron { stake: stake * RAO_PER_TAO, ..neuron })
        };
        // A UID cannot be empty, nor can an axon be taken back. A miner leaves by losing its UID to an idle hotkey.
        let idle = |name| Neuron::miner(account(&format!("idle {name} {at} {}", miners.recorder.play())));
        let change = |chain: &mut Chain| {
            let mut names = lock(&self.names);
            chain.trim(&self.rename(
                &mut names,
                round,
                at.checked_sub(1).map(|before| &miners.scenario.rounds[before]),
            ));
            chain.hyperparameters.commit_reveal_weights_enabled =
                self.commit_reveal.unwrap_or(round.commit_reveal);
            for (uid, &name) in (0..).zip(names.iter()) {
                match (chain.neuron_mut(uid), listed(name).or_else(|| self.residents.get(&name).cloned())) {
                    (None, wanted) => drop(chain.register(wanted.unwrap_or_else(|| idle(name)))),
                    (Some(_), _) if self.residents.contains_key(&name) => {}
                    (Some(present), Some(wanted)) if present.hotkey == wanted.hotkey => {
                        present.stake = wanted.stake;
                        chain.move_axon(uid, wanted.axon);
                    }
                    (Some(present), None) if present.axon.address().is_none() => {}
                    (Some(_), wanted) => chain.replace(uid, wanted.unwrap_or_else(|| idle(name))),
                }
            }
        };
        self.server.with(|chain| chain.change(change));
        self.server.outages().arm(round.chain.clone());
    }

    /// Gives a UID to each name that the round adds, and says which UIDs a trim removes.
    fn rename(&self, names: &mut Vec<u16>, round: &Round, before: Option<&Round>) -> Vec<u16> {
        let own = round.miners.iter().map(|miner| miner.uid).chain(self.residents.keys().copied());
        let size = own.filter(|name| *name < LEFT_OVER).max().unwrap_or(0) + 1;
        let mut removed = Vec::new();
        match before {
            // What is left over stays unused, so that a UID which a later round adds is new to the validator.
            None => {
                let (mut own, free) = (0..size, names.iter_mut().filter(|name| **name < FIRST_EXTRA_MINER));
                free.zip(0..).for_each(|(name, at)| *name = own.next().unwrap_or(LEFT_OVER + at));
            }
            Some(before) if round.trim => {
                let has_left = |name| before.miner(name).is_some() && round.miner(name).is_none();
                let goes = |name: u16| (size..FIRST_EXTRA_MINER).contains(&name) || has_left(name);
                removed.extend((0..).zip(names.iter()).filter(|(_, name)| goes(**name)).map(|(uid, _)| uid));
                names.retain(|name| !goes(*name));
            }
            Some(_) => {}
        }
        let next = names.iter().filter(|name| **name < LEFT_OVER).max().map_or(0, |last| last + 1);
        for name in (next..size)
            .chain(round.miners.iter().map(|miner| miner.uid))
            .chain(self.residents.keys().copied())
        {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        // Validators burn to UID 0, so the owner always has that.
        let owners = names.iter().position(|name| *name == self.owner).unwrap_or(0);
        names.swap(0, owners);
        removed
    }
}
