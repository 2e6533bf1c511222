//! Plays a round in which the chain fails once for each call that a validator makes.

use crate::subnet::chain::CallKind;
use crate::subnet::scenario::{ChainCall, ChainFault, FailureMode, Round, Scenario};

const MOST_CALLS: usize = 40;

/// A scenario whose round at `round` stands for one round for each of the `calls`.
#[derive(Clone)]
pub struct EachCall {
    template: Scenario,
    round: usize,
    calls: Vec<ChainCall>,
}

impl EachCall {
    /// `made` are the calls of the calm play.
    pub fn of(scenario: &Scenario, made: &[ChainCall]) -> Option<EachCall> {
        let round = scenario
            .rounds
            .iter()
            .position(|it| it.chain.as_ref().is_some_and(ChainFault::is_for_each_call))?;
        let (fault, mut calls) = (scenario.rounds[round].chain.as_ref()?, Vec::<ChainCall>::new());
        // An error goes straight to the code that made the call. The SDK deals with the rest, alike for most calls.
        let are_alike = |a: &ChainCall, b: &ChainCall| match fault.fault {
            FailureMode::Error => a == b,
            FailureMode::Drop | FailureMode::Mute => a.kind == b.kind,
            // Storage items have a dot in their names. The other reads only lead up to one.
            FailureMode::TurnAway if !a.name.contains('.') && !b.name.contains('.') => a.kind == b.kind,
            _ => a.name == b.name,
        };
        for call in made.iter().filter(|call| fault.is_for(call)) {
            if !calls.iter().any(|known| are_alike(known, call)) {
                calls.push(call.clone());
            }
        }
        // The SDK catches most errors around an extrinsic, so those are the least likely to cost a start.
        calls.sort_by_key(|call| {
            [CallKind::Extrinsic, CallKind::Metagraph].iter().position(|it| *it == call.kind).unwrap_or(2)
        });
        calls.truncate(MOST_CALLS);
        Some(EachCall { template: scenario.clone(), round, calls })
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn scenario(&self) -> Scenario {
        let (mut scenario, model) = (self.template.clone(), &self.template.rounds[self.round]);
        let failing = |call: &ChainCall| {
            let at = |fault: &ChainFault| ChainFault {
                call: Some(call.name.clone()),
                after: (fault.fault == FailureMode::Error).then(|| call.after.clone()),
                ..*fault
            };
            Round { chain: model.chain.as_ref().map(at), ..model.clone() }
        };
        scenario.rounds.splice(self.round..=self.round, self.calls.iter().map(failing));
        scenario
    }

    fn with(&self, calls: impl IntoIterator<Item = ChainCall>) -> EachCall {
        EachCall { calls: calls.into_iter().collect(), ..self.clone() }
    }

    /// With the one call that most likely led to a fault in this round. After the last, that is the metagraph's.
    pub fn narrowed_to(&self, round: usize) -> Option<Scenario> {
        let likeliest = || self.calls.iter().find(|call| call.kind == CallKind::Metagraph);
        let call = self.calls.get(round.checked_sub(self.round)?).or_else(likeliest)?;
        Some(self.with([call.clone()]).scenario())
    }

    /// The calls after the one of this round.
    pub fn after(&self, round: usize) -> Option<EachCall> {
        let later = self.calls.get(round.checked_sub(self.round)? + 1..)?;
        Some(self.with(later.to_vec())).filter(|rest| !rest.is_empty())
    }

    /// What is left once the validator has exited in this round. Each further exit costs a start, so calls of the same
    /// kind are taken to end alike.
    pub fn after_an_exit(&self, round: usize) -> Option<EachCall> {
        let (fatal, later) = self.calls.get(round.checked_sub(self.round)?..)?.split_first()?;
        Some(self.with(later.iter().filter(|call| call.kind != fatal.kind).cloned()))
            .filter(|rest| !rest.is_empty())
    }
}
