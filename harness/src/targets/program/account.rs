//! What programs are seen to do, told in sentences as it becomes known.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::judge::program::{Play, in_words};
use crate::subnet::baseline::Baseline;
use crate::text::excerpt;
use crate::text::output::count;

const WAITS_APART: Duration = Duration::from_secs(45);
const LONG_WAIT: Duration = Duration::from_secs(90);

type Listener = Box<dyn Fn(&str) + Send + Sync>;

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// The sentences hold outside text.
pub fn listen(listener: impl Fn(&str) + Send + Sync + 'static) {
    LISTENER.get_or_init(|| Box::new(listener));
}

pub fn tell(sentence: &str) {
    LISTENER.get().into_iter().for_each(|listener| listener(sentence));
}

/// Says now and then what a case that takes long is waiting for.
pub struct LongWaits(Mutex<Instant>);

impl Default for LongWaits {
    fn default() -> LongWaits {
        LongWaits(Instant::now().into())
    }
}

impl LongWaits {
    pub fn begin_again(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    pub fn tell(&self, sentence: impl FnOnce() -> String) {
        if self.0.lock().unwrap_or_else(PoisonError::into_inner).elapsed() > LONG_WAIT {
            self.begin_again();
            tell(&sentence());
        }
    }
}

/// How far a validator has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stage {
    Started,
    ReadChain,
    ReadMetagraph,
    Asked,
    SetWeights,
}

impl Stage {
    pub fn of(play: &Play) -> Stage {
        match play.seen.first() {
            Some(first) if !first.requests.is_empty() && !first.submissions.is_empty() => Stage::SetWeights,
            Some(first) if !first.requests.is_empty() => Stage::Asked,
            Some(first) if first.first_metagraph_read.is_some() => Stage::ReadMetagraph,
            _ if !play.last_chain_read.is_zero() => Stage::ReadChain,
            _ => Stage::Started,
        }
    }
}

/// Follows a validator's calm play, and tells of each stage as it is reached.
#[derive(Default)]
pub struct Stages(Mutex<Vec<(Stage, Instant)>>, AtomicU32);

impl Stages {
    pub fn look(&self, play: &Play) {
        let (stage, mut reached) = (Stage::of(play), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if reached.last().is_some_and(|last| last.0 >= stage) {
            return;
        }
        reached.push((stage, Instant::now()));
        let after = in_words(reached[0].1.elapsed());
        tell(&match stage {
            Stage::Started => "the validator has started, among honest miners".into(),
            Stage::ReadChain => format!("the validator reached the chain after {after}"),
            Stage::ReadMetagraph => format!("the validator read the metagraph after {after}"),
            Stage::Asked => format!("the validator asked a miner for {} after {after}", routes(play)),
            Stage::SetWeights => format!("the validator set weights after {after}"),
        });
    }

    /// Now and then, tells what a long calm play waits for.
    pub fn wait(&self, play: &Play, awaited: &str) {
        let began = self.0.lock().unwrap_or_else(PoisonError::into_inner).first().map(|it| it.1);
        let waits = began.map_or(0, |it| it.elapsed().div_duration_f32(WAITS_APART) as u32);
        if self.1.fetch_max(waits, Ordering::Relaxed) < waits {
            tell(&format!("waiting for the validator to {awaited}, {}", so_far(play)));
        }
    }

    /// Call it as the play ends.
    pub fn cost(&self, play: &Play) -> Cost {
        let reached = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let since =
            |stage| reached.iter().find(|it| it.0 >= stage).map(|it| it.1.elapsed()).unwrap_or_default();
        Cost {
            start: since(Stage::Started).saturating_sub(since(Stage::Asked)),
            round: since(Stage::Asked) / play.seen.len().max(1) as u32,
        }
    }
}

/// What the calm play took, in real time.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Until its first request.
    pub start: Duration,
    pub round: Duration,
}

fn so_far(play: &Play) -> String {
    let requests: usize = play.seen.iter().flat_map(|seen| seen.times.values()).map(Vec::len).sum();
    let sets = Vec::from_iter(play.seen.iter().flat_map(|seen| &seen.submissions));
    let is_even = |uid| sets.iter().all(|it| it.weight(uid) == it.weight(play.idle_uid));
    let hint = match sets.len() {
        0 if requests > 0 => {
            ". If it sets them only after many passes, a flag that lowers that number shortens the check. If it sets none while every score is 0, its log may say why they are"
        }
        1.. if play.scenario.miners().all(|miner| is_even(miner.uid)) => {
            ". None pays a miner more than a UID that never serves. If that goes on, look in its log for why it scores your miner's replies as 0"
        }
        _ => "",
    };
    format!(
        "after {}, {} and {} of weights{hint}",
        in_words(play.now),
        count(requests, "request"),
        count(sets.len(), "set")
    )
}

/// How many requests it usually sends to one miner before it turns to another.
fn in_a_row(play: &Play) -> usize {
    let by_miner = play.seen.first().into_iter().flat_map(|first| &first.requests);
    let mut requests =
        Vec::from_iter(by_miner.flat_map(|(uid, all)| all.iter().map(move |it| (it.at, *uid))));
    requests.sort();
    let turns = requests.chunk_by(|a, b| a.1 == b.1).count().max(1);
    (requests.len() + turns / 2) / turns
}

fn routes(play: &Play) -> String {
    let names: BTreeSet<&String> = play.seen.iter().flat_map(|seen| seen.times.keys()).collect();
    excerpt(&Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(" and "), 200)
}

/// What a validator asks and how often it sets weights, by its own clock.
pub fn habits(play: &Play, baseline: &Baseline) -> [String; 2] {
    let listed = play.seen.first().map_or(0, |first| first.times.values().map(Vec::len).sum());
    let all = listed + play.seen.first().map_or(0, |first| first.further_requests);
    let whom = match baseline.samples() {
        true if all > listed => {
            format!("about {} miners at a time", baseline.miners_in_a_pass * all / listed.max(1))
        }
        true if baseline.miners_in_a_pass + 1 == usize::from(Baseline::EVERYONE) => {
            "most of its miners".into()
        }
        true => format!("{} at a time", count(baseline.miners_in_a_pass, "miner")),
        false => "all its miners".into(),
    };
    let pace = match baseline.pause.as_secs() {
        0 => "with hardly a rest".into(),
        _ => format!("and rests about {} between passes", in_words(baseline.pause)),
    };
    let times = Vec::from_iter(play.seen.iter().flat_map(|seen| &seen.submissions).map(|it| it.at));
    let weights = match times.windows(2).map(|pair| pair[1] - pair[0]).min() {
        Some(gap) if play.conditions.is_real_time => {
            format!("the validator sets weights about every {}, on a chain that we hurry", in_words(gap))
        }
        // It may have been due at any moment of the time that we skipped.
        Some(gap) if !baseline.longest_jump.is_zero() => {
            format!("the validator sets weights at least every {}", in_words(gap))
        }
        Some(gap) => format!("the validator sets weights about every {}", in_words(gap)),
        None => format!("the validator set weights {} in {}", count(times.len(), "time"), in_words(play.now)),
    };
    let asks = match in_a_row(play) {
        times @ 2.. => {
            format!("the validator asks one miner after another for {}, {times} times in a row", routes(play))
        }
        _ => format!("the validator asks {whom} for {}, {pace}", routes(play)),
    };
    [asks, weights]
}

/// A sentence on how far one got that got no further.
pub fn how_far(play: &Play) -> String {
    match Stage::of(play) {
        Stage::Started => "It had not reached the chain".into(),
        Stage::ReadChain => "It had reached the chain, but not read the metagraph".into(),
        Stage::ReadMetagraph => "It had read the metagraph".into(),
        Stage::Asked | Stage::SetWeights => how_it_asked(play),
    }
}

fn how_it_asked(play: &Play) -> String {
    let by_miner = &play.seen[0].requests;
    let mut requests =
        Vec::from_iter(by_miner.iter().flat_map(|(uid, all)| all.iter().map(move |it| (it.at, *uid))));
    requests.sort();
    let longest_gap = requests.windows(2).map(|pair| pair[1].0 - pair[0].0).max().unwrap_or_default();
    let silence = play.now.saturating_sub(play.last_request.unwrap_or_default());
    let state = match silence
        <= 2 * longest_gap
            + play.seen[0].requests.values().flatten().map(|it| it.deadline).max().unwrap_or_default()
    {
        true => "It was still asking".into(),
        false => format!("It had asked nothing for {}", in_words(silence)),
    };
    let manner = match in_a_row(play) {
        in_a_row @ 2.. => format!(", {in_a_row} in a row to each"),
        _ => String::new(),
    };
    let (sent, miners) = (count(requests.len(), "request"), count(by_miner.len(), "miner"));
    format!("{state}, after {sent} for {} to {miners}{manner}", routes(play))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::program::survey;
    use crate::subnet::trace::{Asked, Event, Timed, Trace, Weights};

    fn told<T>(events: impl IntoIterator<Item = (u64, Event)>, say: impl Fn(&Play) -> T) -> T {
        let events = [(0, Event::RoundBegan)].into_iter().chain(events);
        let events = events.map(|(at, event)| Timed { at: Duration::from_secs(at), event }).collect();
        say(&Play::of(&survey::scenario(), &Trace { events, ..Trace::default() }))
    }

    fn asked(uid: u16) -> Event {
        Event::Asked(Asked { uid, route: "Solve".into(), ..Asked::default() })
    }

    #[test]
    fn it_says_how_far_a_validator_got() {
        assert_eq!(told([], how_far), "It had not reached the chain");
        assert_eq!(
            told([(1, Event::ReadChain), (2, Event::ReadMetagraph)], how_far),
            "It had read the metagraph"
        );
        let in_turn = || (0..30).map(|number| (number, asked(5 + number as u16 / 10)));
        assert_eq!(
            told(in_turn(), how_far),
            "It was still asking, after 30 requests for `Solve` to 3 miners, 10 in a row to each"
        );
        assert!(
            told(in_turn().chain([(629, Event::Closed)]), how_far)
                .starts_with("It had asked nothing for 10 minutes")
        );
    }

    #[test]
    fn it_says_when_no_weights_have_come_or_none_pays_a_miner() {
        let set = |weights| {
            (2, Event::Submitted(Weights { uids: (0..23).collect(), weights, ..Weights::default() }))
        };
        assert!(told([(1, asked(5))], so_far).contains("1 request and 0 sets of weights. If it sets them"));
        assert!(told([(1, asked(5)), set(vec![9; 23])], so_far).contains("None pays a miner"));
        assert!(told([(1, asked(5)), set((0..23).collect())], so_far).ends_with("1 set of weights"));
    }

    #[test]
    fn it_says_whom_a_validator_asks_and_how_often_it_sets_weights() {
        let baseline =
            Baseline { miners_in_a_pass: 3, pause: Duration::from_secs(12), ..Baseline::default() };
        let weights = [600, 1800, 9000].map(|at| (at, Event::Submitted(Weights::default())));
        assert_eq!(
            told([(1, asked(5))].into_iter().chain(weights), |play| habits(play, &baseline)),
            [
                "the validator asks 3 miners at a time for `Solve`, and rests about 12 s between passes",
                "the validator sets weights about every 20 minutes"
            ]
        );
    }
}
