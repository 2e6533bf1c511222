//! What a log comes to for each miner. Memory grows with the number of miners, and not with the log.

use std::collections::BTreeMap;

use super::scoring::{Scored, Sender};
use crate::subnet::Subnet;
use crate::subnet::history::History;

/// Far more than a subnet has. Replies from any further miner count as unnamed.
const MAX_MINERS: usize = 4096;

#[derive(Default)]
pub struct Standings {
    pub miners: BTreeMap<Sender, Standing>,
    /// Whose formula makes the weights, once a reply has been scored by one.
    subnet: Option<&'static Subnet>,
}

#[derive(Default)]
pub struct Standing {
    pub replies: u64,
    pub discarded: u64,
    scored: u64,
    total: f64,
    /// Only as many scores as can still bear on its weight.
    recent: History,
}

impl Standing {
    /// Of all its scores in the log.
    pub fn mean(&self) -> Option<f64> {
        (self.scored > 0).then(|| self.total / self.scored as f64)
    }
}

impl Standings {
    pub fn add(&mut self, reply: &Scored) {
        let has_room = self.miners.len() < MAX_MINERS || self.miners.contains_key(&reply.miner);
        let standing =
            self.miners.entry(if has_room { reply.miner.clone() } else { Sender::Unnamed }).or_default();
        standing.replies += 1;
        standing.discarded += u64::from(!reply.is_admitted());
        let Some(score) = reply.score() else { return };
        self.subnet = Some(reply.subnet);
        standing.scored += 1;
        standing.total += score;
        let (scores, memory) = (&mut standing.recent.scores, reply.scorer.memory());
        scores.push((score, if reply.is_immune { 0 } else { i64::MAX }));
        if scores.len() > 2 * memory {
            scores.drain(..scores.len() - memory);
        }
    }

    /// The weights that a validator would set after the log. Only a miner with a UID can have one.
    pub fn weights(&self) -> BTreeMap<Sender, f64> {
        let Some(subnet) = self.subnet else { return BTreeMap::new() };
        let history = |(miner, standing): (&Sender, &Standing)| match *miner {
            Sender::Uid(uid) => Some(History { uid, ..standing.recent.clone() }),
            _ => None,
        };
        let histories: Vec<History> = self.miners.iter().filter_map(history).collect();
        histories.iter().map(|history| Sender::Uid(history.uid)).zip((subnet.weights)(&histories)).collect()
    }
}
