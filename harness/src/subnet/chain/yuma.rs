//! One epoch of Yuma consensus, as a new subnet has it: Yuma 3 without liquid alpha.
//!
//! The chain computes in fixed point and this in `f64`, so a 16-bit result can differ from the chain's by one.

use std::collections::BTreeMap;

const ONE: f64 = u16::MAX as f64;

#[derive(Clone, Debug, Default)]
pub struct Input {
    /// By UID.
    pub neurons: Vec<NeuronInput>,
    pub block: u64,
    /// The block of the epoch before. Bonds to a UID that was registered after it are dropped.
    pub last_epoch: u64,
    pub owner: Option<u16>,
    pub kappa: u16,
    pub activity_cutoff: u64,
    pub max_validators: u16,
    pub stake_threshold: u64,
    /// The part of a bond that an epoch keeps, in millionths.
    pub bonds_moving_average: u64,
    /// How far bonds follow the clipped weights instead of those that were set. A new subnet has `u16::MAX`.
    pub bonds_penalty: u16,
}

#[derive(Clone, Debug, Default)]
pub struct NeuronInput {
    pub stake: u64,
    pub last_update: u64,
    pub registered_at: u64,
    pub permit: bool,
    /// The block of its oldest commit that is not yet revealed.
    pub oldest_commit: Option<u64>,
    pub weights: Vec<(u16, u16)>,
    pub bonds: Vec<(u16, u16)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// By UID.
    pub neurons: Vec<NeuronOutput>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NeuronOutput {
    pub active: bool,
    pub permit: bool,
    pub consensus: u16,
    pub incentive: u16,
    pub dividends: u16,
    pub validator_trust: u16,
    /// Its share of what the epoch emits, from 0 to 1.
    pub emission: f64,
    pub bonds: Vec<(u16, u16)>,
}

/// One validator's weights or bonds, by the UID that they are on.
type Row = BTreeMap<usize, f64>;

pub fn epoch(input: &Input) -> Output {
    let neurons = &input.neurons;
    let uids = || 0..neurons.len();
    let stake = shares(uids().map(|uid| input.counted_stake(uid)));
    let active_stake = shares(uids().map(|uid| if input.validates(uid) { stake[uid] } else { 0.0 }));

    let weights: Vec<Row> = uids().map(|uid| input.counted_weights(uid)).collect();
    let consensus = consensus(&weights, &active_stake, f64::from(input.kappa) / ONE);
    let clip = |row: &Row| row.iter().map(|(&on, weight)| (on, weight.min(consensus[on]))).collect();
    let clipped: Vec<Row> = weights.iter().map(clip).collect();
    let incentive = shares(column_sums(&clipped, |uid| active_stake[uid]));

    let bonds: Vec<Row> = uids().map(|uid| input.moved_bonds(uid, &weights[uid], &clipped[uid])).collect();
    let bonded = column_sums(&bonds, |_| 1.0);
    let earned = |row: &Row| row.iter().map(|(&on, bond)| bond / bonded[on] * incentive[on]).sum::<f64>();
    let dividends = shares(uids().map(|uid| earned(&bonds[uid]) * active_stake[uid]));

    // With no weights that count, stake alone is paid.
    let merit = shares(uids().map(|uid| incentive[uid] + dividends[uid]));
    let emission = [&merit, &active_stake].into_iter().find(|it| it.iter().any(|&share| share > 0.0));
    let emission = emission.unwrap_or(&stake);

    let permits = input.new_permits(&stake);
    let outcome = |uid: usize| NeuronOutput {
        active: input.is_active(uid),
        permit: permits[uid],
        consensus: to_u16(consensus[uid]),
        incentive: to_u16(incentive[uid]),
        dividends: to_u16(dividends[uid]),
        validator_trust: to_u16(clipped[uid].values().sum()),
        emission: emission[uid],
        bonds: if permits[uid] {
            bonds[uid].iter().map(|(&on, &bond)| (on as u16, to_u16(bond))).collect()
        } else {
            Vec::new()
        },
    };
    Output { neurons: uids().map(outcome).collect() }
}

impl Input {
    fn is_owner(&self, uid: usize) -> bool {
        self.owner.map(usize::from) == Some(uid)
    }

    fn is_active(&self, uid: usize) -> bool {
        self.neurons[uid].last_update.saturating_add(self.activity_cutoff) >= self.block
    }

    fn has_permit(&self, uid: usize) -> bool {
        self.neurons[uid].permit || self.is_owner(uid)
    }

    fn validates(&self, uid: usize) -> bool {
        self.is_active(uid) && self.has_permit(uid)
    }

    fn counted_stake(&self, uid: usize) -> f64 {
        let stake = self.neurons[uid].stake;
        if stake >= self.stake_threshold || self.is_owner(uid) { stake as f64 } else { 0.0 }
    }

    /// The entries on UIDs that exist and whose registration block passes `keep`.
    fn row(&self, entries: &[(u16, u16)], keep: impl Fn(u64) -> bool) -> Row {
        let entries = entries.iter().map(|&(on, value)| (usize::from(on), f64::from(value) / ONE));
        entries.filter(|&(on, _)| self.neurons.get(on).is_some_and(|it| keep(it.registered_at))).collect()
    }

    /// They sum to 1. A weight that may have been meant for a UID's earlier holder is left out.
    fn counted_weights(&self, uid: usize) -> Row {
        if !self.has_permit(uid) {
            return Row::new();
        }
        let neuron = &self.neurons[uid];
        let mut row = self.row(&neuron.weights, |registered| {
            registered < neuron.last_update && neuron.oldest_commit.is_none_or(|commit| registered <= commit)
        });
        if !self.is_owner(uid) {
            row.remove(&uid);
        }
        row.keys().copied().zip(shares(row.values().copied())).collect()
    }

    fn moved_bonds(&self, uid: usize, weights: &Row, clipped: &Row) -> Row {
        let kept = self.bonds_moving_average as f64 / 1e6;
        let penalty = f64::from(self.bonds_penalty) / ONE;
        let mut bonds = self.row(&self.neurons[uid].bonds, |registered| registered <= self.last_epoch);
        bonds.values_mut().for_each(|bond| *bond *= kept);
        for (on, weight) in weights {
            *bonds.entry(*on).or_default() += (1.0 - kept) * (weight + penalty * (clipped[on] - weight));
        }
        bonds.retain(|_, bond| *bond > 0.0);
        bonds
    }

    /// The owner and the largest stakes. Of equal stakes, the higher UID wins.
    fn new_permits(&self, stake: &[f64]) -> Vec<bool> {
        let mut permits: Vec<bool> = (0..stake.len()).map(|uid| self.is_owner(uid)).collect();
        let mut staked: Vec<usize> = (0..stake.len()).filter(|&uid| stake[uid] > 0.0).collect();
        staked.sort_by(|&a, &b| stake[a].total_cmp(&stake[b]));
        for &uid in staked.iter().rev().take(self.max_validators.into()) {
            permits[uid] = true;
        }
        permits
    }
}

/// For each UID, the highest weight that at least `kappa` of the stake gives it or exceeds.
fn consensus(weights: &[Row], stake: &[f64], kappa: f64) -> Vec<f64> {
    let mut votes = vec![Vec::new(); weights.len()];
    for (row, &stake) in weights.iter().zip(stake).filter(|(_, stake)| **stake > 0.0) {
        for (&on, &weight) in row {
            votes[on].push((weight, stake));
        }
    }
    let agreed = |mut votes: Vec<(f64, f64)>| {
        votes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut support = 0.0;
        for (weight, stake) in votes {
            support += stake;
            // All the stake together may round to just under 1.
            if support + 1e-12 >= kappa {
                return weight;
            }
        }
        0.0
    };
    votes.into_iter().map(agreed).collect()
}

fn column_sums(rows: &[Row], factor: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; rows.len()];
    for (uid, row) in rows.iter().enumerate() {
        for (&on, value) in row {
            sums[on] += value * factor(uid);
        }
    }
    sums
}

/// Scaled to a sum of 1, unless all are 0.
fn shares(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let values: Vec<f64> = values.into_iter().collect();
    let sum: f64 = values.iter().sum();
    values.into_iter().map(|value| if sum > 0.0 { value / sum } else { 0.0 }).collect()
}

/// Rounds down, as the chain does.
fn to_u16(share: f64) -> u16 {
    (share * ONE) as u16
}
