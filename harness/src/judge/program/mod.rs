//! Judges a validator that ran as a program by what it did: a pure function of a scenario and its trace.
//!
//! Each check looks at one round, and says what it still needs to see. So the same functions tell whoever plays a
//! scenario when a round is over.

mod agreement;
mod ending;
mod equals;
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
mod review;
mod round;
pub mod shortcuts;
pub mod survey;
pub mod thresholds;
mod worthless;

pub use ending::silence_ends;
pub use play::Play;
pub use review::{Review, Shown, audit, reply, review};
pub use round::{PlayedRound, SOURCE_FAILS, in_words};

use crate::bittensor::rules as wire;
use crate::model::{Rule, general};
use crate::subnet::chain_rules as rules;
use crate::subnet::scenario::{Comparison, Kill, Round};
use Rounds::{All, Watching, Weighing, With};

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
pub static VITAL: [&Rule; 3] = [rules::ASKS_MINERS, rules::SETS_WEIGHTS, wire::KEEPS_ANSWERS];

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
            Some(Status::Pending(what)) if liveness::has_stopped_setting_weights(round) => Some((
                rule,
                Status::Undecided(format!("the validator did not {what}, and has long set no weights")),
            )),
            status => Some((rule, status?)),
        }
    };
    checks(round.spec).filter_map(status).collect()
}

/// Whether the latest round has had passes enough for a verdict, and lacks only the hours.
pub fn lacks_only_time(play: &Play) -> bool {
    let is_under_way =
        |it: &PlayedRound| it.length().passes >= thresholds::LEAST_PASSES && !liveness::is_warming_up(it);
    let Some(round) = play.latest().filter(is_under_way) else { return false };
    let is_pending = |round| statuses(&round).iter().any(|it| matches!(it.1, Status::Pending(_)));
    is_pending(round) && !is_pending(PlayedRound { ignores_time: true, ..round })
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
