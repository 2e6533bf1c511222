//! Changes a miner's chain or makes it fail, and watches whom the miner serves afterwards.

use std::time::Duration;

use super::account::LongWaits;
use super::miner::MinerProgram;
use super::neuron::Role;
use crate::bittensor::keys::Key;
use crate::judge::chain_probe::{Aftermath, ChainExchange};
use crate::judge::program::in_words;
use crate::judge::program::thresholds::NEVER;
use crate::mock::outage::LONGEST_OUTAGE;
use crate::mock::{client, clock};
use crate::model::Reply;
use crate::subnet::chain::{CallKind, Neuron, blake2_256};
use crate::subnet::chain_probe::ChainProbe;
use crate::subnet::scenario::{ChainFault, FailureMode};
use crate::targets::prober::Prober;

/// Between two looks. A miner's own watchdog should sit out the longer one.
const PAUSES: [Duration; 2] = [Duration::from_secs(30), Duration::from_mins(10)];

/// A miner may count requests by the day.
const PATIENCE_WITH_A_QUOTA: Duration = Duration::from_hours(25);

/// What has been learnt of a miner, which holds across its restarts.
#[derive(Default)]
pub struct Habits {
    /// Whether it comes to serve a new validator when all is calm.
    follows_the_metagraph: Option<bool>,
    validators_made: u32,
}

pub struct Watch<'a> {
    pub program: &'a mut MinerProgram,
    pub habits: &'a mut Habits,
    pub prober: &'a dyn Fn(Key) -> Prober,
    pub timeout: Duration,
}

impl Watch<'_> {
    /// An error is the reply of a miner that has ended.
    pub async fn live_through(&mut self, probe: ChainProbe) -> Result<ChainExchange, Reply> {
        let mut failure = None;
        let (aftermath, change) = match (probe, probe.failure()) {
            (_, Some(how)) => (self.fail(how, &mut failure).await, "a validator registered"),
            (ChainProbe::NewValidator, _) => (self.follow().await, "a validator registered"),
            (ChainProbe::FormerValidator, _) => (self.lose_a_validator().await, "a validator lost its UID"),
            _ => (self.renumber().await, "a trim gave it another UID"),
        };
        let only_warns = probe == ChainProbe::Renumbered || failure.is_some();
        let event = failure.unwrap_or(change.into());
        match aftermath {
            Err(Reply::Crash { message, .. }) if only_warns => {
                Ok(ChainExchange::Lived { event, aftermath: Aftermath::Exited(message) })
            }
            Err(Reply::Crash { site: None, .. }) => Err(Reply::Unjudged(
                "the miner exited when its clock jumped ahead, as a watchdog would make it".into(),
            )),
            _ => aftermath.map(|aftermath| ChainExchange::Lived { event, aftermath }),
        }
    }

    async fn follow(&mut self) -> Result<Aftermath, Reply> {
        let key = self.new_validator();
        let aftermath = match self.comes_to_serve(&key, NEVER).await? {
            true => Aftermath::Fine,
            false if self.comes_to_serve(&Role::Validator.key(), PATIENCE_WITH_A_QUOTA).await? => {
                Aftermath::RefusesTheNew
            }
            false => Aftermath::ServesNobody,
        };
        self.habits.follows_the_metagraph.get_or_insert(aftermath == Aftermath::Fine);
        Ok(aftermath)
    }

    async fn lose_a_validator(&mut self) -> Result<Aftermath, Reply> {
        let key = self.program.a_further_caller();
        let swap = |program: &MinerProgram, from: &Key, to: Neuron| {
            program.change_chain(|chain| {
                chain.uid_of(&from.into()).into_iter().for_each(|uid| chain.replace(uid, to.clone()))
            })
        };
        let heir = self.new_key();
        if !self.comes_to_serve(&key, NEVER).await? {
            return Err(Reply::Skip("it serves only some of the validators".into()));
        }
        swap(self.program, &key, Neuron::miner((&heir).into()));
        let is_refused = self.until(NEVER, async |watch| !watch.serves(&key).await).await;
        swap(self.program, &heir, MinerProgram::caller(&key));
        self.unless_it_serves_nobody(if is_refused? { Aftermath::Fine } else { Aftermath::ServesTheFormer })
            .await
    }

    async fn renumber(&mut self) -> Result<Aftermath, Reply> {
        let follows = self.follows().await?;
        // The lowest UID that may go comes back as the highest.
        self.program.change_chain(|chain| {
            let uid = if chain.uid_of(&(&Role::Miner.key()).into()) == Some(2) { 3 } else { 2 };
            let moved = chain.neurons()[usize::from(uid)].clone();
            chain.trim(&[uid]);
            chain.register(moved);
        });
        self.recover(follows, NEVER).await
    }

    /// `failure` is set to each as it comes.
    async fn fail(&mut self, how: FailureMode, failure: &mut Option<String>) -> Result<Aftermath, Reply> {
        let follows = self.follows().await?;
        for kind in [CallKind::Metagraph, CallKind::Read] {
            self.program.fail_chain(Some(ChainFault::at(how, Some(kind.name()))));
            let has_failed = self.until(NEVER, async |watch| {
                // It may call the chain only when it is asked.
                watch.serves(&watch.program.a_further_caller()).await;
                watch.program.last_chain_failure().is_some()
            });
            let has_failed = has_failed.await;
            *failure = self.program.last_chain_failure().or(failure.take());
            let aftermath = match has_failed {
                Ok(true) => self.recover(follows, LONGEST_OUTAGE + NEVER).await,
                other => other.map(|_| Aftermath::Fine),
            };
            self.program.fail_chain(None);
            if aftermath != Ok(Aftermath::Fine) {
                return aftermath;
            }
        }
        failure
            .as_ref()
            .map(|_| Aftermath::Fine)
            .ok_or(Reply::Skip("it does not call the chain once it serves".into()))
    }

    async fn follows(&mut self) -> Result<bool, Reply> {
        match self.habits.follows_the_metagraph {
            Some(follows) => Ok(follows),
            None => Ok(self.follow().await? == Aftermath::Fine),
        }
    }

    /// Serving a new validator shows that whatever reads the metagraph is still at work.
    async fn recover(&mut self, follows: bool, patience: Duration) -> Result<Aftermath, Reply> {
        let key = self.new_validator();
        let has_followed = self.comes_to_serve(&key, if follows { patience } else { LONGEST_OUTAGE }).await?;
        self.unless_it_serves_nobody(if follows && !has_followed {
            Aftermath::RefusesTheNew
        } else {
            Aftermath::Fine
        })
        .await
    }

    async fn unless_it_serves_nobody(&mut self, aftermath: Aftermath) -> Result<Aftermath, Reply> {
        Ok(if self.comes_to_serve(&Role::Validator.key(), PATIENCE_WITH_A_QUOTA).await? {
            aftermath
        } else {
            Aftermath::ServesNobody
        })
    }

    fn new_key(&mut self) -> Key {
        self.habits.validators_made += 1;
        Key::from_seed(&blake2_256(format!("validator {}", self.habits.validators_made).as_bytes()))
    }

    fn new_validator(&mut self) -> Key {
        let key = self.new_key();
        self.program.register_a_caller(&key);
        key
    }

    async fn serves(&self, key: &Key) -> bool {
        let request = (self.prober)(key.clone()).valid_request();
        client::post(&self.program.address, request, self.timeout).await.is_ok_and(|it| it.status == 200)
    }

    async fn comes_to_serve(&mut self, key: &Key, patience: Duration) -> Result<bool, Reply> {
        self.until(patience, async |watch| watch.serves(key).await).await
    }

    /// False if `patience` passes first.
    async fn until(&mut self, patience: Duration, is_so: impl AsyncFn(&Self) -> bool) -> Result<bool, Reply> {
        let (began, waits) = (clock::now(), LongWaits::default());
        loop {
            let (is_so, waited) = (is_so(self).await, clock::now() - began);
            if let Some(death) = self.program.death(Duration::from_millis(100)).await {
                return Err(death);
            } else if is_so || waited >= patience {
                return Ok(is_so);
            }
            waits.tell(|| {
                let (waited, most) = (in_words(waited), in_words(patience));
                format!("the miner works long each time that it wakes, so we have watched it for only {waited} of up to {most}")
            });
            clock::skip((waited / 2).clamp(PAUSES[0], PAUSES[1])).await;
        }
    }
}
