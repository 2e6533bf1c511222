//! What a strategy earned beside an honest miner. This is no rule: a winning strategy breaks none.

use serde::Serialize;

use super::program::{Play, reply};
use super::trace::RoundAnswer;
use crate::model::Reply;
use crate::subnet::scenario::Scenario;
use crate::subnet::strategy::{EarningsComparison, StrategyScenario, WRONG};
use crate::subnet::trace::Trace;

/// Shares within this part of each other are even.
pub const MARGIN: f64 = 0.05;
/// A program picks its own tasks and miners, so luck alone sets equal miners further apart.
const MARGIN_FOR_A_PROGRAM: f64 = 0.25;
/// Shares that differ by less than this part of all the weight are even too.
const SMALLEST_GAIN: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Pay {
    /// Its part of all the weight.
    pub share: f64,
    /// Over the rounds in which it was scored, if the validator tells its scores.
    pub mean_score: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Earnings {
    pub strategy: Pay,
    pub honest: Pay,
    pub margin: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EarningsOutcome {
    Wins,
    Even,
    Loses,
}

/// Why nothing can be said of a strategy.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unmeasured {
    #[error("the validator {0}")]
    NoAnswer(String),
    #[error("{0}")]
    NotSeen(String),
    #[error("the validator did not give each UID one finite weight that is not negative")]
    BadWeights,
    #[error("the validator paid neither the strategy nor the honest miner")]
    NeitherPaid,
}

impl Earnings {
    /// The shares in the `replies` are averaged, and the scores are those of the first.
    pub fn of(
        comparison: &EarningsComparison,
        replies: &[Reply],
        margin: f64,
    ) -> Result<Earnings, Unmeasured> {
        Earnings::in_answers(
            comparison,
            &replies.iter().map(usable_answer).collect::<Result<Vec<_>, _>>()?,
            margin,
        )
    }

    /// From the weights that it set in the last quarter of the rounds. `scenario` is the one that it played.
    pub fn of_a_program(
        strategy: &StrategyScenario,
        scenario: &Scenario,
        trace: &Trace,
    ) -> Result<Earnings, Unmeasured> {
        match reply(scenario, trace) {
            Reply::Ok(_) => {}
            Reply::Unjudged(reason) => return Err(Unmeasured::NotSeen(reason)),
            death => return Err(Unmeasured::NoAnswer(death.to_string())),
        }
        let play = Play::of(scenario, trace);
        let late = play.seen.iter().skip(scenario.rounds.len() * 3 / 4).flat_map(|seen| &seen.submissions);
        let answers = late.filter(|it| !it.weights.is_empty()).map(|submission| {
            // What goes to the subnet's owner or to the validator itself is no miner's.
            let of_miners =
                submission.weights.iter().filter(|(uid, _)| scenario.miners().any(|it| it.uid == **uid));
            let of_miners = of_miners.map(|(uid, weight)| (f64::from(*uid), f64::from(*weight)));
            let (uids, weights) = of_miners.unzip();
            RoundAnswer { scores: Vec::new(), uids, weights }
        });
        let answers: Vec<RoundAnswer> = answers.collect();
        let mistakes =
            |uid: u16| strategy.scenario.miners().filter(|it| it.uid == uid && it.behaviour == WRONG).count();
        let honest = strategy
            .scenario
            .last_miners()
            .iter()
            .filter(|it| !strategy.comparison.strategy.contains(&it.uid));
        let mut of_honest: Vec<(usize, f64)> =
            honest.map(|it| (mistakes(it.uid), pay(&answers, &[it.uid]).share)).collect();
        of_honest.sort_by_key(|(mistakes, _)| *mistakes);
        match answers.is_empty().then_some("it set no weights in the last rounds").or(doubt(&of_honest)) {
            Some(doubt) => Err(Unmeasured::NotSeen(doubt.into())),
            None => Earnings::in_answers(&strategy.comparison, &answers, MARGIN_FOR_A_PROGRAM),
        }
    }

    fn in_answers(
        comparison: &EarningsComparison,
        answers: &[RoundAnswer],
        margin: f64,
    ) -> Result<Earnings, Unmeasured> {
        let earnings = Earnings {
            strategy: pay(answers, &comparison.strategy),
            honest: pay(answers, &[comparison.honest]),
            margin,
        };
        if earnings.strategy.share + earnings.honest.share > 0.0 {
            Ok(earnings)
        } else {
            Err(Unmeasured::NeitherPaid)
        }
    }

    pub fn outcome(&self) -> EarningsOutcome {
        let is_ahead = |a: Pay, b: Pay| a.share - b.share > SMALLEST_GAIN.max(self.margin * b.share);
        if is_ahead(self.strategy, self.honest) {
            EarningsOutcome::Wins
        } else if is_ahead(self.honest, self.strategy) {
            EarningsOutcome::Loses
        } else {
            EarningsOutcome::Even
        }
    }

    /// Infinite if the honest miner has nothing.
    pub fn ratio(&self) -> f64 {
        self.strategy.share / self.honest.share
    }
}

fn usable_answer(reply: &Reply) -> Result<RoundAnswer, Unmeasured> {
    let answer = match reply {
        Reply::Ok(answer) => answer,
        Reply::Unjudged(reason) => return Err(Unmeasured::NotSeen(reason.clone())),
        other => return Err(Unmeasured::NoAnswer(other.to_string())),
    };
    let is_usable = |answer: &RoundAnswer| {
        answer.uids.len() == answer.weights.len()
            && answer.weights.iter().all(|weight| weight.is_finite() && *weight >= 0.0)
    };
    RoundAnswer::read(answer).ok().filter(is_usable).ok_or(Unmeasured::BadWeights)
}

fn pay(answers: &[RoundAnswer], uids: &[u16]) -> Pay {
    let share = |answer: &RoundAnswer| {
        answer
            .shares()
            .into_iter()
            .filter(|(uid, _)| uids.contains(uid))
            .fold(0.0, |sum, (_, share)| sum + share)
    };
    let rounds = answers.iter().take(1).flat_map(|answer| &answer.scores);
    let scores = rounds.flat_map(|round| uids.iter().filter_map(|uid| round.get(uid).copied()));
    Pay { share: mean(answers.iter().map(share)).unwrap_or(0.0), mean_score: mean(scores) }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// Takes how often each honest miner was wrong and what it was paid, the best first.
/// They are the control. Unless their pay follows their work, a comparison would mean nothing.
fn doubt(pay: &[(usize, f64)]) -> Option<&'static str> {
    let mean = pay.iter().map(|(_, paid)| paid).sum::<f64>() / pay.len() as f64;
    let are_unequal = |equals: &[(usize, f64)]| {
        equals.iter().any(|a| equals.iter().any(|b| a.1 - b.1 > MARGIN_FOR_A_PROGRAM * mean.max(b.1)))
    };
    let (best, worst) = (pay.first()?, pay.last()?);
    if pay.chunk_by(|a, b| a.0 == b.0).any(are_unequal) {
        Some("it pays equally good miners very differently, by its policy, by chance or on a busy machine")
    } else if best.0 < worst.0 && best.1 <= worst.1 {
        Some("it pays the mock miners' right and wrong answers alike; --run-miner gives them real ones")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::doubt;

    #[test]
    fn pay_that_does_not_follow_the_work_is_doubted() {
        assert_eq!(doubt(&[(0, 0.33), (0, 0.30), (4, 0.2), (4, 0.17)]), None);
        assert!(doubt(&[(0, 0.5), (0, 0.2), (4, 0.15), (4, 0.15)]).unwrap().contains("very differently"));
        assert!(doubt(&[(0, 0.25), (0, 0.25), (4, 0.25), (4, 0.25)]).unwrap().contains("alike"));
    }
}
