//! The calm play that comes before all others, and the [`Baseline`] that is read from it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::play::{Play, SubmittedWeights};
use super::round::PlayedRound;
use super::thresholds::{LESS, LONGEST_WARM_UP, PASSES_TO_BE_MISSED, PASSES_TO_SETTLE, TIME_TO_SCORE};
use super::{Step, ending};
use crate::subnet::baseline::{Baseline, Paid, Span};
use crate::subnet::scenario::{MinerSpec, Round, Scenario};

const MINERS: u16 = Baseline::EVERYONE;
/// Each request costs the validator time, and the later rounds may be long.
const STAYING: usize = 4;
/// A validator may use a route only in every tenth or twentieth pass.
const PASSES_TO_SEE_EVERY_ROUTE: f64 = 22.0;
pub(super) const FOR_EVERY_ROUTE: &str = "make 22 passes, in case it sends some synapse only seldom";
/// Requests that follow each other so soon are of one pass.
const TOGETHER: Duration = Duration::from_millis(500);
const NEWCOMER: u16 = 19;
/// These three register together.
const PEER: u16 = 20;
pub(super) const REFUSER: u16 = 21;
pub(super) const GUESSER: u16 = 22;
/// So many passes show how long it rests between them, though each of its routes counts as one until they are known.
const PASSES_TO_TIME: usize = 5;

/// A validator whose pay follows work within so many passes is quick enough for its start to be the greater cost.
const QUICK: f64 = 4.0;

/// Honest miners, then a few of them and an honest newcomer, then one more beside two that do no work. Last, the UIDs
/// of a good miner and of a bad one go to new hotkeys.
pub fn scenario() -> Scenario {
    let first = [2, 3].into_iter().chain(5..3 + MINERS).map(MinerSpec::honest);
    let second = first.clone().take(STAYING).chain([MinerSpec::honest(NEWCOMER)]);
    let last = [
        MinerSpec::honest(PEER),
        MinerSpec::new(REFUSER, "refuses"),
        MinerSpec::corrupting(GUESSER, "garbage"),
    ];
    let heirs = [PEER, REFUSER].map(|uid| MinerSpec::new(uid, "refuses").registered_as(uid, "heir"));
    let later = [&[][..], &last, &heirs].map(|more| Round::of(second.clone().chain(more.iter().cloned())));
    Scenario::of([Round::of(first)].into_iter().chain(later))
}

pub fn next_step(play: &Play) -> Step {
    let Some(round) = play.latest().filter(|_| ending::of(play).is_none()) else { return Step::Stop };
    let (start, paid) = (round.seen.start, paid(play));
    let has_waited = |passes| round.has_waited(start, Span::passes(passes));
    let awaited = match round.index {
        0 if round.seen.requests.is_empty() => Some("ask any miner"),
        0 if round.source_is_failing() => return Step::Stop,
        0 if round.seen.submissions.is_empty() && has_waited(LONGEST_WARM_UP) => return Step::Stop,
        0 if round.seen.submissions.len() < 2 && !has_waited(LONGEST_WARM_UP) => Some("set weights"),
        0 if round.length().passes < PASSES_TO_TIME as f64 => Some("ask its miners again"),
        0 => (paid == Paid::Unknown).then_some("pay its miners"),
        1 if heard(&round, NEWCOMER).is_none() && has_waited(PASSES_TO_BE_MISSED) => return Step::Stop,
        1 if heard(&round, NEWCOMER).is_none() => Some("ask a new miner"),
        1 if paid != Paid::Each && round.seen.submissions.iter().all(|it| !round.pays(it, NEWCOMER)) => {
            return Step::Stop;
        }
        1 => {
            let warm_up = round.previous().and_then(|first| first_paid(&first)).unwrap_or_default();
            let longest = warm_up * 2 + Span { passes: LONGEST_WARM_UP / 4.0, time: TIME_TO_SCORE };
            (newcomer_paid(&round).is_none() && !round.has_waited(start, longest))
                .then_some("pay a new miner")
        }
        2 => {
            // Weights that favour the one that refuses show just as well that it has been scored.
            let scored = told_apart(&round, REFUSER).or(until_behind(&round, PEER, REFUSER));
            let for_garbage =
                scored.map(|lag| lag * 2 + Span { passes: PASSES_TO_SETTLE, time: TIME_TO_SCORE });
            let is_in_vain = round.has_waited(start, for_garbage.unwrap_or(Span::passes(LONGEST_WARM_UP)));
            let lags = [REFUSER, GUESSER].map(|uid| told_apart(&round, uid));
            if lags.contains(&None) && !is_in_vain {
                Some("pay good miners more than bad ones")
            } else if play.passes() < PASSES_TO_SEE_EVERY_ROUTE {
                Some(FOR_EVERY_ROUTE)
            } else if paid == Paid::Each && lags[0].is_some_and(|lag| lag.passes <= QUICK) {
                None
            } else {
                return Step::Stop;
            }
        }
        _ if forgets(&round) || round.length().passes > 2.0 * QUICK || has_waited(0.0) => return Step::Stop,
        _ => Some("set weights"),
    };
    awaited.map_or(Step::NextRound, Step::Wait)
}

/// Whether the first weights after it has asked both heirs are alike for them.
fn forgets(round: &PlayedRound) -> bool {
    let first = heard(round, PEER).zip(heard(round, REFUSER)).map(|(a, b)| round.submissions_after(a.max(b)));
    first.and_then(<[_]>::first).is_some_and(|it| it.weight(PEER) == it.weight(REFUSER))
}

fn heard(round: &PlayedRound, uid: u16) -> Option<Duration> {
    round.first_heard(round.spec.miner(uid)?)
}

/// From `moment` until the first weights that are as `wanted`.
fn until(round: &PlayedRound, moment: Duration, wanted: impl Fn(&SubmittedWeights) -> bool) -> Option<Span> {
    Some(round.between(moment, round.submissions_after(moment).iter().find(|it| wanted(it))?.at))
}

fn first_paid(round: &PlayedRound) -> Option<Span> {
    until(round, round.seen.start, |it| round.spec.miners.iter().any(|miner| round.pays(it, miner.uid)))
}

fn newcomer_paid(round: &PlayedRound) -> Option<Span> {
    until(round, heard(round, NEWCOMER)?, |it| round.pays(it, NEWCOMER))
}

pub(super) fn told_apart(round: &PlayedRound, uid: u16) -> Option<Span> {
    if uid == GUESSER && leaves_a_few_out(round.play, None) {
        // Sooner or later chance puts it a little behind, so it has to fall halfway to the one that refuses.
        let is_behind = |it: &SubmittedWeights| {
            it.share(uid) < (LESS * it.share(PEER)).min(it.share(PEER).midpoint(it.share(REFUSER)))
        };
        return until(round, heard(round, uid)?.max(heard(round, PEER)?), is_behind);
    }
    until_behind(round, uid, PEER)
}

fn until_behind(round: &PlayedRound, uid: u16, other: u16) -> Option<Span> {
    until(round, heard(round, uid)?.max(heard(round, other)?), |it| it.share(uid) < LESS * it.share(other))
}

/// Whether, in the first round, it has more than once asked most of its miners together and left a few out.
fn leaves_a_few_out(play: &Play, route: Option<&String>) -> bool {
    let tasks = first_requests(play, route);
    let passes = tasks.chunk_by(|a, b| b.0 - a.0 < TOGETHER);
    let sizes = Vec::from_iter(passes.map(|pass| BTreeSet::from_iter(pass.iter().map(|it| it.1)).len()));
    let (all, most) = (usize::from(MINERS), usize::from(MINERS) * 3 / 4);
    // A small one after it would be the rest of the same pass.
    sizes.windows(2).filter(|pair| (most..all).contains(&pair[0]) && pair[1] >= most).count() > 1
}

/// When each miner was asked in the first round, in order, on this route or else on any.
fn first_requests(play: &Play, route: Option<&String>) -> Vec<(Duration, u16)> {
    let mut tasks = Vec::new();
    for (uid, requests) in play.seen.iter().take(1).flat_map(|first| &first.requests) {
        let on_the_route = requests.iter().filter(|it| route.is_none_or(|route| *route == it.route));
        tasks.extend(on_the_route.map(|it| (it.at, *uid)));
    }
    tasks.sort();
    tasks
}

fn paid(play: &Play) -> Paid {
    let Some(round) = play.rounds().next() else { return Paid::Unknown };
    let pays_each = |it: &SubmittedWeights| round.spec.miners.iter().all(|miner| round.pays(it, miner.uid));
    match first_paid(&round) {
        _ if play.has_unreadable_weights() => Paid::Nobody,
        _ if round.seen.submissions.iter().any(pays_each) => Paid::Each,
        Some(first) if round.length().covers(first * 2 + Span::passes(PASSES_TO_BE_MISSED)) => Paid::Some,
        None if round.has_waited(round.seen.start, Span { passes: LONGEST_WARM_UP, time: TIME_TO_SCORE }) => {
            Paid::Nobody
        }
        _ => Paid::Unknown,
    }
}

/// How long it rests between passes, once it has made some.
pub fn pause(play: &Play) -> Option<Duration> {
    pause_in(play, Duration::ZERO, PASSES_TO_TIME as f64)
}

/// The same over many passes, which tells a validator that never rests long from one that asks in bursts.
pub fn pause_since(play: &Play, moment: Duration) -> Option<Duration> {
    pause_in(play, moment, PASSES_TO_SEE_EVERY_ROUTE)
}

/// Half of its time goes by in gaps at least so long.
fn pause_in(play: &Play, since: Duration, passes: f64) -> Option<Duration> {
    let round = play.rounds().next().filter(|it| it.since(since).passes >= passes || play.seen.len() > 1)?;
    let mut gaps = gaps(round.seen.times.values().flatten().copied().filter(|at| *at >= since).collect());
    gaps.sort_by(|a, b| b.cmp(a));
    let mut left = gaps.iter().sum::<Duration>() / 2;
    gaps.into_iter().find(|gap| {
        left = left.saturating_sub(*gap);
        left.is_zero()
    })
}

fn gaps(mut times: Vec<Duration>) -> Vec<Duration> {
    times.sort();
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// `pause` is what [`pause`] said before any time was skipped.
pub fn baseline(play: &Play, task_routes: Vec<String>, pause: Duration) -> Baseline {
    let rounds: Vec<PlayedRound> = play.rounds().collect();
    let Some(first) = rounds.first() else { return Baseline::default() };
    let requests = || rounds.iter().flat_map(|round| round.seen.requests.values().flatten());
    let submitted = rounds.iter().flat_map(|round| &round.seen.submissions).map(|it| it.at);
    let all_gaps =
        [gaps(requests().map(|it| it.at).collect()), gaps(submitted.chain([first.seen.start]).collect())];
    let between_weights = |round: &PlayedRound| {
        round
            .seen
            .submissions
            .windows(2)
            .map(|pair| round.between(pair[0].at, pair[1].at).passes)
            .fold(1.0, f64::max)
    };
    let tasks = task_routes.first().map(|route| first_requests(play, Some(route))).unwrap_or_default();
    let repeats = |at: &usize| tasks[..*at].iter().any(|earlier| earlier.1 == tasks[*at].1);
    let has_rested = |at: &usize| tasks[*at].0 - tasks[at - 1].0 > pause / 2;
    let of_newcomer = rounds.get(1).and_then(newcomer_paid);
    let lags =
        rounds.get(2).into_iter().flat_map(|round| [REFUSER, GUESSER].map(|uid| told_apart(round, uid)));
    let (paid, warm_up) = (paid(play), first_paid(first).unwrap_or_default());
    Baseline {
        deadline: requests().map(|request| request.deadline).max().unwrap_or_default(),
        longest_gap: all_gaps.concat().into_iter().max().unwrap_or_default(),
        longest_jump: Duration::ZERO,
        pause,
        miners_in_a_pass: match (1..tasks.len()).find(repeats) {
            Some(distinct) if distinct < MINERS.into() => {
                (1..tasks.len()).find(has_rested).unwrap_or(distinct)
            }
            _ => usize::from(MINERS) - usize::from(leaves_a_few_out(play, task_routes.first())),
        },
        task_routes,
        passes_between_weights: rounds.iter().map(between_weights).fold(1.0, f64::max),
        // One that died before it could is given the benefit of the doubt.
        asks_newcomers: rounds
            .get(1)
            .is_none_or(|it| heard(it, NEWCOMER).is_some() || ending::of(play).is_some()),
        paid: if paid == Paid::Each && of_newcomer.is_none() && ending::of(play).is_none() {
            Paid::Some
        } else {
            paid
        },
        pays_before_scoring: rounds.get(2).is_some_and(|round| {
            let first = round.seen.submissions.iter().find(|it| round.pays(it, PEER));
            first.is_some_and(|it| it.share(REFUSER) >= LESS * it.share(PEER))
        }),
        scores_refusals: rounds.get(2).and_then(|round| told_apart(round, REFUSER)).is_some(),
        forgets_old_hotkeys: rounds.get(3).is_some_and(forgets) && ending::of(play).is_none(),
        has_a_floor: first.seen.submissions.last().is_some_and(|it| {
            it.weight(play.idle_uid) > 0 && it.weights.values().any(|other| *other > it.weight(play.idle_uid))
        }),
        pays_others: first
            .seen
            .submissions
            .last()
            .is_none_or(|it| it.weights.keys().any(|uid| first.spec.miner(*uid).is_none())),
        claims: Vec::new(),
        given_away: Vec::new(),
        calls: play.calls.clone(),
        warm_up,
        lag: lags.flatten().fold(of_newcomer.unwrap_or(warm_up), Span::max),
    }
}
