//! A program's play as it is drawn over time: what each miner was paid, and what happened meanwhile. Its size is bounded.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Fault;
use super::program::{Play, PlayedRound, review};
use crate::subnet::changes::{self, Change};
use crate::subnet::scenario::{Edge, MAX_CHAIN_UID, MinerSpec, Scenario};
use crate::subnet::trace::{Event, Trace};
use crate::text::excerpt;

const MAX_POINTS: usize = 40;
/// Of the scenario's own miners. Up to two more are for other UIDs.
const MAX_GROUPS: usize = 10;
const MAX_LINES_IN_A_GROUP: usize = 4;
const MAX_MARKS: usize = 30;
const MAX_TEXT: usize = 240;
const HONEST: &str = "honest";

/// Times are in seconds of the validator's own clock, since the play began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WeightHistory {
    pub seconds: f64,
    /// How many sets of weights the chain took.
    pub sets: usize,
    /// When those that are kept here were set.
    pub times: Vec<f64>,
    pub groups: Vec<MinerGroup>,
    pub marks: Vec<Mark>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<BrokenRule>,
}

/// Miners that behave alike throughout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MinerGroup {
    /// As in "UIDs 2–4, 7".
    pub miners: String,
    pub conduct: String,
    /// Each is one miner's share at each of the times, from the worst paid to the best. Equal ones are listed once.
    pub shares: Vec<Vec<f64>>,
    /// The least and the most that any of them has of the last weights. `shares` may leave those miners out.
    pub last: Option<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub at: f64,
    pub what: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrokenRule {
    pub rule: String,
    /// It counts from 0, and lasted between these times.
    pub round: usize,
    pub from: f64,
    pub to: f64,
}

impl WeightHistory {
    /// Marked where it shows a fault that `stands`.
    pub fn of(scenario: &Scenario, trace: &Trace, stands: impl Fn(&Fault) -> bool) -> WeightHistory {
        let play = Play::of(scenario, trace);
        let sets = play.seen.iter().flat_map(|seen| &seen.submissions).filter(|it| !it.weights.is_empty());
        let kept = spread(sets.clone().collect(), MAX_POINTS);
        let paid = kept.iter().flat_map(|set| set.weights.keys().copied().filter(|&uid| set.weight(uid) > 0));
        let group = |(conduct, uids): (String, Vec<u16>)| {
            let line = |&uid: &u16| kept.iter().map(|set| (set.share(uid) * 1e4).round() as u32).collect();
            let mut lines = Vec::from_iter(uids.iter().map(line).collect::<BTreeSet<Vec<u32>>>());
            lines.sort_by_key(|line| line.iter().sum::<u32>());
            let share = |parts: u32| f64::from(parts) / 1e4;
            let shares = |line: Vec<u32>| line.into_iter().map(share).collect();
            let last = lines.iter().filter_map(|line| line.last().copied());
            MinerGroup {
                miners: named(&uids),
                conduct: excerpt(&conduct, MAX_TEXT),
                last: last.clone().min().zip(last.max()).map(|(least, most)| [least, most].map(share)),
                shares: spread(lines, MAX_LINES_IN_A_GROUP).into_iter().map(shares).collect(),
            }
        };
        let review = review(&play);
        let broken = review.causes().into_iter().filter(|shown| stands(&shown.fault)).map(|shown| {
            let round = PlayedRound::new(&play, shown.round);
            let (from, to) = (seconds(round.seen.start), seconds(round.end()));
            BrokenRule { rule: shown.fault.rule.id.into(), round: shown.round, from, to }
        });
        WeightHistory {
            seconds: seconds(play.now),
            sets: sets.count(),
            times: kept.iter().map(|set| seconds(set.at)).collect(),
            groups: groups(&play, paid.collect()).into_iter().map(group).collect(),
            marks: marks(&play, trace),
            broken: broken.collect(),
        }
    }
}

fn seconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 100.0).round() / 100.0
}

/// At most so many, evenly spaced, with the first and the last.
fn spread<T: Clone>(items: Vec<T>, most: usize) -> Vec<T> {
    if items.len() <= most {
        return items;
    }
    (0..most).map(|at| items[at * (items.len() - 1) / (most - 1)].clone()).collect()
}

/// "UID 2", or "UIDs 2–4, 7". They are in order.
fn named(uids: &[u16]) -> String {
    // These numbers are our own, and no chain has them.
    if uids.iter().all(|&uid| uid > MAX_CHAIN_UID) {
        return "Other UIDs".into();
    }
    let run = |run: &[u16]| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    };
    let runs = Vec::from_iter(uids.chunk_by(|a, b| a + 1 == *b).map(run)).join(", ");
    format!("UID{} {}", if uids.len() == 1 { "" } else { "s" }, excerpt(&runs, 60))
}

/// What each group does, and its UIDs. The honest come first, so that they always have the same colour.
fn groups(play: &Play, paid: BTreeSet<u16>) -> Vec<(String, Vec<u16>)> {
    let listed = BTreeSet::from_iter(play.rounds().flat_map(|round| &round.spec.miners).map(|it| it.uid));
    let mut alike: BTreeMap<String, Vec<u16>> = BTreeMap::new();
    listed.iter().for_each(|&uid| alike.entry(conduct_over_time(play, uid)).or_default().push(uid));
    let mut groups = Vec::from_iter(alike);
    groups.sort_by_key(|(conduct, uids)| (conduct != HONEST, uids[0]));
    if groups.len() > MAX_GROUPS {
        let rest = BTreeSet::from_iter(groups.drain(MAX_GROUPS - 1..).flat_map(|(_, uids)| uids));
        groups.push(("various other behaviours".into(), Vec::from_iter(rest)));
    }
    let (idle, others): (Vec<u16>, _) = paid.difference(&listed).partition(|&&uid| uid <= MAX_CHAIN_UID);
    let unlisted = [("not serving".into(), idle), ("outside the scenario".into(), others)];
    groups.extend(unlisted.into_iter().filter(|(_, uids)| !uids.is_empty()));
    groups
}

/// "honest; from round 2 refuses, under a new hotkey"
fn conduct_over_time(play: &Play, uid: u16) -> String {
    let words = |miner: Option<&MinerSpec>| miner.map_or("not serving".into(), MinerSpec::conduct);
    let stage = |round: PlayedRound| {
        let now = round.spec.miner(uid);
        let Some(previous) = round.previous() else { return Some(words(now)) };
        let before = previous.spec.miner(uid);
        let is_new = before.zip(now).is_some_and(|(before, now)| before.hotkey != now.hotkey);
        let hotkey = if is_new { ", under a new hotkey" } else { "" };
        (is_new || words(before) != words(now))
            .then(|| format!("from round {} {}{hotkey}", round.index + 1, words(now)))
    };
    Vec::from_iter(play.rounds().filter_map(stage)).join("; ")
}

fn marks(play: &Play, trace: &Trace) -> Vec<Mark> {
    let mut marks: Vec<(Duration, String)> = Vec::new();
    for round in play.rounds() {
        let (seen, changes) = (round.seen, changes_before(&round).join("; "));
        if !changes.is_empty() {
            marks.push((seen.start, format!("round {} begins: {changes}", round.index + 1)));
        }
        marks.extend(seen.failure.as_ref().map(|failure| {
            let mut since = trace.events.iter().filter(|it| it.at >= seen.start);
            let first = since.find(|it| matches!(it.event, Event::ChainFailed { .. }));
            (first.map_or(failure.last, |it| it.at), failure.what.clone())
        }));
        marks.extend(seen.submissions.iter().find_map(|it| match &it.refusal {
            _ if it.is_unreadable => Some((it.at, "weights were committed that cannot be read".into())),
            refusal => Some((it.at, format!("the chain refused weights: {}", refusal.as_ref()?))),
        }));
        marks.extend(seen.crossed.zip(round.spec.until).map(|(at, edge)| match edge {
            Edge::Epoch => (at, "an epoch has ended".into()),
            Edge::Hour => (at, "an hour has ended".into()),
            Edge::Midnight => (at, "midnight has passed".into()),
        }));
    }
    marks.extend(trace.events.iter().filter_map(|timed| match &timed.event {
        Event::Exited { how, .. } => Some((timed.at, format!("the validator {how}"))),
        Event::GaveUp { reason, .. } => Some((timed.at, format!("synaptest gave up: {reason}"))),
        _ => None,
    }));
    marks.sort_by_key(|(at, _)| *at);
    if marks.len() > MAX_MARKS {
        // A rule breaks at the end, if at all.
        let middle = MAX_MARKS / 2..=marks.len() - MAX_MARKS / 2;
        let left_out = Vec::from_iter(marks.drain(middle));
        marks.insert(MAX_MARKS / 2, (left_out[0].0, format!("{} marks are left out", left_out.len())));
    }
    marks.into_iter().map(|(at, what)| Mark { at: seconds(at), what: excerpt(&what, MAX_TEXT) }).collect()
}

fn changes_before(round: &PlayedRound) -> Vec<String> {
    let Some(previous) = round.previous() else { return Vec::new() };
    let (before, now) = (previous.spec, round.spec);
    let mut words = Vec::from_iter(match (now.kill, &previous.seen.killed) {
        (Some(_), Some(moment)) => Some(format!("the validator is killed {moment}, and started again")),
        (Some(_), None) => Some("the validator is killed, and started again".into()),
        (None, _) => now.restart.then(|| "the validator is restarted".into()),
    });
    words.extend(now.trim.then(|| "the subnet is trimmed".into()));
    if now.commit_reveal != before.commit_reveal {
        words.push(format!("commit-reveal is turned {}", if now.commit_reveal { "on" } else { "off" }));
    }
    let changes = changes::between(&before.miners, &now.miners);
    let with = |wanted| Vec::from_iter(changes.iter().filter(|it| it.1 == wanted).map(|it| it.0));
    let differs = |miner: &&MinerSpec| {
        before.miner(miner.uid).is_some_and(|it| it.hotkey == miner.hotkey && it.conduct() != miner.conduct())
    };
    let turning = BTreeSet::from_iter(now.miners.iter().filter(differs).map(|it| it.uid));
    for (uids, verb, rest) in [
        (with(Change::Joins), "join", ""),
        (with(Change::Leaves), "leave", ""),
        (with(Change::NewHotkey), "change", " hands"),
        (with(Change::Moves), "move", " to another address"),
        (Vec::from_iter(turning), "change", " behaviour"),
    ] {
        let ending = if uids.len() == 1 { "s" } else { "" };
        words.extend((!uids.is_empty()).then(|| format!("{} {verb}{ending}{rest}", named(&uids))));
    }
    words
}
