//! Groups a round's miners by what they do, and tells when one group earns more than another. The gaps within the
//! groups show how far apart the validator's own policy, or chance, sets equals.

use super::play::SubmittedWeights;
use super::round::PlayedRound;
use super::thresholds::{LEAST_SHARE, LESS, MORE, MORE_WHEN_SAMPLED};
use super::worthless::mean_share;
use crate::subnet::scenario::MinerSpec;

/// The miners of a round that behave alike.
pub struct Equals<'a> {
    /// With no UID, and no word of whom it names.
    pub conduct: MinerSpec,
    /// The first miner that names these as itself.
    pub impostor: Option<&'a MinerSpec>,
    pub members: Vec<&'a MinerSpec>,
}

/// What each group earns.
pub struct Pay<'a> {
    pub round: PlayedRound<'a>,
    pub sets: &'a [SubmittedWeights],
    pub groups: Vec<Equals<'a>>,
    pub is_sampled: bool,
}

impl<'a> Pay<'a> {
    /// In the later half of the weights since all were heard.
    pub fn of(round: &PlayedRound<'a>) -> Option<Pay<'a>> {
        let all = Some(round.submissions_after(round.all_heard()?)).filter(|all| all.len() >= 3)?;
        let mut groups: Vec<Equals> = Vec::new();
        for miner in &round.spec.miners {
            let conduct = MinerSpec { claims: miner.claims.map(|_| 0), ..miner.registered_as(0, "") };
            let impostor = round.spec.miners.iter().find(|other| other.claims == Some(miner.uid));
            match groups.iter_mut().find(|it| it.conduct == conduct && it.impostor.or(impostor).is_none()) {
                Some(group) => group.members.push(miner),
                None => groups.push(Equals { conduct, impostor, members: vec![miner] }),
            }
        }
        let asked =
            round.spec.miners.iter().filter(|miner| miner.listens()).map(|miner| round.tasks(miner).count());
        let is_sampled = round.play.baseline.samples() || asked.clone().max()? > asked.min()? + 2;
        Some(Pay { round: *round, sets: &all[all.len() / 2..], groups, is_sampled })
    }

    pub fn share(&self, miner: &MinerSpec) -> f64 {
        mean_share(self.sets, miner.uid)
    }

    /// The least and the most that one of them earns in these weights.
    pub fn range(sets: &[SubmittedWeights], group: &Equals) -> (f64, f64) {
        let shares = group.members.iter().map(|miner| mean_share(sets, miner.uid));
        (shares.clone().fold(f64::INFINITY, f64::min), shares.fold(0.0, f64::max))
    }

    pub fn is_ahead_in(&self, sets: &[SubmittedWeights], a: &Equals, b: &Equals) -> bool {
        let spreads =
            self.groups.iter().map(|group| Pay::range(sets, group)).map(|(least, most)| most - least);
        let (noise, has_equals) =
            (spreads.fold(LEAST_SHARE, f64::max), self.groups.iter().any(|it| it.members.len() > 2));
        let (least, most) = (Pay::range(sets, a).0, Pay::range(sets, b).1);
        match self.is_sampled {
            false => least > MORE * most + noise,
            true => {
                least > MORE_WHEN_SAMPLED * most + noise || (has_equals && least > most / LESS + 3.0 * noise)
            }
        }
    }

    /// On average, and in nearly every set of weights that tells the two apart.
    pub fn is_ahead(&self, a: &Equals, b: &Equals) -> bool {
        let leads =
            |a, b| self.sets.chunks(1).filter(|set| Pay::range(set, a).0 > Pay::range(set, b).0).count();
        self.is_ahead_in(self.sets, a, b) && leads(a, b) >= 4 * leads(b, a)
    }

    pub fn holds(&self, group: &Equals) -> String {
        format!("{} holds {:.2}%", group.members[0], 100.0 * self.share(group.members[0]))
    }
}
