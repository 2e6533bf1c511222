//! Judges a validator that ran as a program by what it did: a pure function of a scenario and its trace.
//!
//! Each check looks at one round, and says what it still needs to see. So the same functions tell whoever plays a
//! scenario when a round is over.

mod agreement;
mod ending;
mod every_pass;
mod failure;
mod idle;
mod inheritance;
mod liveness;
mod newcomer;
mod order;
mod permit;
mod play;
mod resources;
mod restart;
mod round;
pub mod survey;
pub mod thresholds;
mod worthless;

pub use ending::silence_ends;
pub use play::Play;
pub use round::{PlayedRound, SOURCE_FAILS, in_words};

use serde_json::json;

use super::{Consensus, Coverage, Fault, FaultKind, Judgement};
use crate::bittensor::rules as wire;
use crate::json::value::Object;
use crate::model::{Audit, Level, Reply, Rule, general};
use crate::subnet::chain_rules as rules;
use crate::subnet::delivery::Delivery;
use crate::subnet::scenario::{Comparison, Kill, MinerSpec, Round, Scenario};
use crate::subnet::trace::Trace;
use Rounds::{All, Watching, Weighing, With};
use ending::Ending;

/// What one check makes of one round.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// It waits for the validator to do this: "set weights".
    Pending(&'static str),
    Holds,
    /// The validator's policy, which is its own to choose, leaves nothing to compare.
    Untested(&'static str),
    /// A limit of ours leaves it open.
    Undecided(String),
    /// It looks broken, but only a control can tell that from a policy.
    Suspect,
    Broken(String),
    /// It is broken, in a way that only warns whatever the rule's level.
    Warns(String),
}

impl Status {
    fn firm_if(self, is_firm: bool) -> Status {
        match self {
            Status::Broken(message) if !is_firm => Status::Warns(message),
            other => other,
        }
    }
}

/// `None` where the round gives a check nothing to look at.
type Check = (&'static Rule, fn(&PlayedRound) -> Option<Status>);

/// Which rounds call for a check.
#[derive(Clone, Copy)]
enum Rounds {
    All,
    /// Those that [compare](Round::compare) this in the weights.
    Weighing(Comparison),
    /// Those that compare this, for which no weights are needed.
    Watching(Comparison),
    With(fn(&Round) -> bool),
}

static CHECKS: &[(Rounds, Check)] = &[
    (All, (rules::ASKS_MINERS, liveness::asks_its_miners)),
    (All, (rules::ASKS_MINERS, liveness::lasts_its_time)),
    (All, (rules::SETS_WEIGHTS, liveness::sets_weights)),
    (All, (rules::VALID_WEIGHTS, liveness::weights_are_accepted)),
    (All, (rules::OWN_CONNECTION, failure::shares_no_connection)),
    (All, (rules::IDLE_UIDS, idle::pays_no_idle_uids)),
    (With(|round| round.kill.is_some()), (general::NO_CRASH, failure::was_killed_in_time)),
    (With(|round| round.chain.is_some()), (rules::OUTLASTS, failure::outlasts_it)),
    (With(|round| round.honest().any(|it| it.stake > 0)), (rules::PERMIT_HOLDERS, permit::is_asked_and_paid)),
    (Weighing(Comparison::Newcomer), (wire::KEEPS_ANSWERS, newcomer::is_paid)),
    (Weighing(Comparison::Worthless), (rules::PAYS_FOR_WORK, worthless::earn_less)),
    (Weighing(Comparison::Order), (rules::PAY_ORDER, order::is_kept)),
    (Weighing(Comparison::Lies), (rules::LIES, order::is_kept)),
    (Weighing(Comparison::Impostors), (rules::IMPOSTORS, order::is_kept)),
    (Weighing(Comparison::EveryPass), (rules::EVERY_PASS, every_pass::is_counted)),
    (Weighing(Comparison::Silent), (rules::SILENT_MINERS, idle::forgets_the_silent)),
    (Weighing(Comparison::Agreement), (rules::COPIES_AGREE, agreement::copies_agree)),
    (Weighing(Comparison::Agreement), (rules::PROGRAMS_AGREE, agreement::programs_agree)),
    (Weighing(Comparison::Inheritance), (rules::NEW_HOTKEY, inheritance::starts_afresh)),
    (Weighing(Comparison::Restart), (rules::KEEPS_SCORES, restart::keeps_scores)),
    (Watching(Comparison::Descriptors), (rules::DESCRIPTORS, resources::leaks_no_descriptors)),
    (Watching(Comparison::Descriptors), (wire::MEMORY, resources::leaks_no_memory)),
    (Watching(Comparison::Crowd), (rules::POOL, resources::starves_nobody)),
];
const UNREADABLE: &str = "the validator's weights are committed, and can be read only on the virtual clock";
/// Once one of these is broken, the other checks would wait in vain.
static VITAL: [&Rule; 3] = [rules::ASKS_MINERS, rules::SETS_WEIGHTS, wire::KEEPS_ANSWERS];

fn checks(round: &Round) -> impl Iterator<Item = &'static (Rounds, Check)> {
    CHECKS.iter().filter(|(rounds, _)| match *rounds {
        All => true,
        Weighing(wanted) | Watching(wanted) => round.compare == Some(wanted),
        With(is_so) => is_so(round),
    })
}

fn statuses(round: &PlayedRound) -> Vec<(&'static Rule, Status)> {
    let status = |&(rounds, (rule, check)): &(Rounds, Check)| {
        let needs_weights =
            matches!(rounds, Weighing(_)) || [rules::VALID_WEIGHTS, rules::IDLE_UIDS].contains(&rule);
        match check(round) {
            Some(broken @ (Status::Broken(_) | Status::Warns(_))) if rule == rules::VALID_WEIGHTS => {
                Some((rule, broken))
            }
            None if rule == rules::PROGRAMS_AGREE => None,
            _ if needs_weights && round.play.has_unreadable_weights() => {
                Some((rule, Status::Untested(UNREADABLE)))
            }
            status => Some((rule, status?)),
        }
    };
    checks(round.spec).filter_map(status).collect()
}

/// What whoever plays a scenario is to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// For the validator to do this.
    Wait(&'static str),
    /// Get ready to kill it at this moment.
    Arm(Kill),
    NextRound,
    Stop,
}

pub fn next_step(play: &Play) -> Step {
    let Some(round) = play.latest().filter(|_| ending::of(play).is_none()) else { return Step::Stop };
    let next = play.scenario.rounds.get(round.index + 1);
    let mut awaited = liveness::is_warming_up(&round).then_some("pay its miners");
    for (rule, status) in statuses(&round) {
        match status {
            Status::Suspect if next.is_some() => return Step::NextRound,
            Status::Broken(_) if VITAL.contains(&rule) => return Step::Stop,
            Status::Undecided(_) => return Step::Stop,
            Status::Pending(what) => awaited = awaited.or(Some(what)),
            _ => {}
        }
    }
    match (awaited, next.filter(|next| !next.control)) {
        (Some(what), _) if round.seen.killed.is_none() => Step::Wait(what),
        (_, Some(next)) => next.kill.map_or(Step::NextRound, |kill| failure::step_towards(&round, kill)),
        (_, None) => Step::Stop,
    }
}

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
            review.add(&round, fault, None, is_plain);
        }
        _ => {}
    }
    review
}

impl Review {
    fn add_broken(&mut self, round: &PlayedRound, rule: &'static Rule, level: Level, message: String) {
        let is_plain =
            [rules::VALID_WEIGHTS, rules::POOL, rules::OWN_CONNECTION, rules::IDLE_UIDS].contains(&rule);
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
