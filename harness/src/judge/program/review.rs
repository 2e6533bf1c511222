//! The verdict on a finished play: its faults, and the rules that it put to the test.

use serde_json::json;

use super::ending::{self, Ending};
use super::{Play, PlayedRound, Status, agreement, checks, statuses};
use crate::bittensor::rules as wire;
use crate::json::value::Object;
use crate::judge::{Consensus, Coverage, Fault, FaultKind, Judgement};
use crate::model::{Audit, Level, Reply, Rule, general};
use crate::subnet::chain_rules as rules;
use crate::subnet::delivery::Delivery;
use crate::subnet::scenario::{Comparison, MinerSpec, Scenario};
use crate::subnet::trace::Trace;

/// A fault, and where it showed.
#[derive(Clone, Debug)]
pub struct Shown {
    pub fault: Fault,
    pub round: usize,
    /// The miner whose own exchange shows it.
    pub uid: Option<u16>,
    /// The trace shows it outright. Any other rests on time or on a comparison, so that chance could be behind it.
    pub is_plain: bool,
}

impl Shown {
    /// It is plain and no death, so a replay could add nothing.
    pub fn is_outright(&self) -> bool {
        self.is_plain && self.fault.kind > FaultKind::Hang
    }
}

#[derive(Debug, Default)]
pub struct Review {
    pub faults: Vec<Shown>,
    /// For each round that began.
    pub coverage: Vec<Coverage>,
    /// The rounds before this one were seen to their end.
    pub rounds_over: usize,
    /// Why the scenario was not seen to its end, unless a fault ended it.
    pub undecided: Option<String>,
    pub has_died: bool,
    /// Of a play with several validators.
    pub consensus: Option<Consensus>,
}

/// The rules that are put to the test just by the validator's hearing from this miner.
fn rules_tested_by(miner: &MinerSpec) -> impl Iterator<Item = &'static Rule> {
    let redirects = (miner.delivery() == Delivery::Redirect).then_some(wire::NO_REDIRECTS);
    [general::NO_CRASH, general::NO_HANG, wire::REQUEST_SIGNED].into_iter().chain(redirects)
}

/// The rules that a scenario is there to test. Which of them it does test depends on the validator's policy.
pub fn audit(scenario: &Scenario) -> Audit {
    let mut audit = Audit::new(general::NO_CRASH);
    let judged_in_full = scenario.rounds.iter().filter(|round| round.compare != Some(Comparison::Crowd));
    audit.exercises.extend(judged_in_full.flat_map(checks).map(|(_, (rule, _))| *rule));
    audit.exercises.extend(
        scenario.rounds.iter().any(|it| it.compare == Some(Comparison::Crowd)).then_some(rules::POOL),
    );
    // A scenario does not say whether there is another program to compare.
    audit.exercises.retain(|rule| *rule != rules::PROGRAMS_AGREE);
    audit.exercises.extend(scenario.miners().flat_map(rules_tested_by));
    audit
        .exercises
        .extend(scenario.miners().any(|miner| miner.delivery().floods()).then_some(wire::SIZE_CAP));
    audit
}

pub fn review(play: &Play) -> Review {
    let mut review =
        Review { consensus: play.latest().and_then(|round| agreement::summary(&round)), ..Review::default() };
    for round in play.rounds() {
        let (mut coverage, mut is_over, mut is_in_doubt) = (Coverage::default(), true, false);
        for (rule, status) in statuses(&round) {
            match status {
                Status::Pending(_) => is_over = false,
                Status::Holds => coverage.test(rule),
                Status::Untested(reason) => coverage.leave(rule, reason),
                Status::Undecided(reason) => (review.undecided, is_over) = (Some(reason), false),
                Status::Suspect => is_in_doubt = true,
                Status::Broken(message) => review.add_broken(&round, rule, rule.level, message),
                Status::Warns(message) => review.add_broken(&round, rule, Level::Should, message),
            }
        }
        let heard = round.spec.miners.iter().filter(|miner| round.first_heard(miner).is_some());
        heard.flat_map(rules_tested_by).for_each(|rule| coverage.test(rule));
        if round.seen.has_refused_a_flood {
            coverage.test(wire::SIZE_CAP);
        } else if round.spec.miners.iter().any(|miner| miner.delivery().floods()) {
            coverage.leave(
                wire::SIZE_CAP,
                "the validator neither hung up on a flood nor read it to its end in time",
            );
        }
        for seen in &round.seen.violations {
            review.add(
                &round,
                Fault::new(FaultKind::Mismatch, seen.rule, "$", seen.message.clone()),
                seen.uid,
                true,
            );
        }
        let is_last = round.index + 1 == play.seen.len();
        if is_last && is_in_doubt {
            review.undecided = Some("the weights look wrong, and the scenario has no control to tell".into());
        }
        review.rounds_over += usize::from(!is_last || (is_over && !is_in_doubt));
        review.coverage.push(coverage);
    }
    match (ending::of(play), play.last_heard_round()) {
        (Some(Ending::NoVerdict(reason)), last) => {
            review.rounds_over = review.rounds_over.min(last.map_or(0, |round| round.index));
            review.undecided = Some(reason);
        }
        (Some(Ending::Death(fault, is_plain)), Some(round)) => {
            (review.rounds_over, review.undecided, review.has_died) = (round.index, None, true);
            // With no error of its own, it may have left because of a stride.
            let is_plain = is_plain && (fault.site.is_some() || play.conditions.stride.is_zero());
            review.add(&round, fault, None, is_plain);
        }
        _ => {}
    }
    review
}

impl Review {
    fn add_broken(&mut self, round: &PlayedRound, rule: &'static Rule, level: Level, message: String) {
        // Strides leave fewer passes between one set of weights and the next, which can change what is in them.
        let is_plain = [rules::POOL, rules::OWN_CONNECTION].contains(&rule)
            || ([rules::VALID_WEIGHTS, rules::IDLE_UIDS].contains(&rule)
                && round.play.conditions.stride.is_zero());
        let kind = if rule == rules::PROGRAMS_AGREE { FaultKind::Disagreement } else { FaultKind::Mismatch };
        self.add(round, Fault { level, ..Fault::new(kind, rule, "$", message) }, None, is_plain);
    }

    fn add(&mut self, round: &PlayedRound, mut fault: Fault, uid: Option<u16>, is_plain: bool) {
        if fault.rule == wire::KEEPS_ANSWERS
            && round.spec.miners.iter().any(|miner| miner.delivery().floods())
        {
            // A stock dendrite reads the whole flood, and the others' replies wait meanwhile.
            fault = Fault::new(fault.kind, wire::SIZE_CAP, "$", fault.message);
        }
        // Few owners ever trim their subnet, and whoever starts a validator sees that it did not get going.
        let is_rare =
            |it: PlayedRound| it.spec.trim || it.seen.failure.as_ref().is_some_and(|it| it.is_at_start);
        if round.so_far().any(is_rare) {
            fault.level = fault.level.min(Level::Should);
        }
        if fault.level > Level::Open {
            self.faults.push(Shown { fault, round: round.index, uid, is_plain });
        }
    }

    /// Whether the play was seen to its end, and nothing in it can have left a mark on the validator.
    pub fn is_clean(&self) -> bool {
        self.undecided.is_none() && !self.has_died && self.faults.iter().all(Shown::is_outright)
    }

    /// Each cause once.
    pub fn causes(&self) -> Vec<&Shown> {
        let is_first = |at: &usize| {
            self.faults[..*at].iter().all(|it| it.fault.cause("") != self.faults[*at].fault.cause(""))
        };
        (0..self.faults.len()).filter(is_first).map(|at| &self.faults[at]).collect()
    }

    pub fn judgement(&self) -> Judgement {
        let mut coverage = Coverage::default();
        self.coverage.iter().for_each(|round| coverage.add(round));
        Judgement {
            coverage: Some(coverage),
            ..Judgement::of(self.causes().into_iter().map(|it| it.fault.clone()))
        }
    }
}

/// What came of a play, in the form of a reply: a death, why it is no verdict, or else the last weights.
pub fn reply(scenario: &Scenario, trace: &Trace) -> Reply {
    let play = Play::of(scenario, trace);
    let review = review(&play);
    let death = review.faults.iter().map(|it| &it.fault).find(|fault| fault.kind <= FaultKind::Hang);
    match (death, review.undecided.clone()) {
        (Some(fault), _) if fault.kind == FaultKind::Hang => Reply::Hang(play.never().as_secs_f64()),
        (Some(fault), _) => Reply::Crash { message: fault.message.clone(), site: fault.site.clone() },
        (None, Some(reason)) if review.faults.is_empty() => Reply::Unjudged(reason),
        _ => {
            let last = play.seen.iter().flat_map(|seen| &seen.submissions).rfind(|it| !it.weights.is_empty());
            Reply::Ok(Object::from_iter([("weights".into(), json!(last.map(|it| &it.weights)))]))
        }
    }
}
