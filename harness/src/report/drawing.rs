//! A scenario's timeline as a grid: miners down, rounds across. Neighbours that look alike are drawn once.

use std::collections::BTreeSet;

use crate::judge::Timeline;
use crate::text::output::plain;

/// All text here is already plain.
pub struct Drawing {
    pub rounds: Vec<Heading>,
    pub rows: Vec<DrawingRow>,
    pub has_weights: bool,
    /// Says where the rule broke.
    pub caption: String,
}

pub struct Heading {
    pub text: String,
    pub broke: bool,
}

pub struct DrawingRow {
    pub miners: Heading,
    /// One for each of the drawing's rounds; `None` where the miner is not in the metagraph.
    pub turns: Vec<Option<Turn>>,
    pub weight: Option<Amount>,
    pub broke_in_weight: bool,
}

/// What one miner did in one round.
#[derive(Clone, PartialEq)]
pub struct Turn {
    pub behaviour: String,
    pub change: Option<String>,
    pub asked: bool,
    pub score: Option<Amount>,
    pub broke: bool,
}

#[derive(Clone, PartialEq)]
pub struct Amount {
    pub text: String,
    /// The length of its bar.
    pub percent: u8,
}

impl Amount {
    fn of(number: f64) -> Amount {
        let is_ordinary = number == 0.0 || (0.001..1000.0).contains(&number.abs());
        let text = if is_ordinary { format!("{number:.3}") } else { format!("{number:.2e}") };
        Amount { text, percent: (number.clamp(0.0, 1.0) * 100.0).round() as u8 }
    }
}

/// "Round 3", or "Rounds 3–7".
fn span(noun: &str, first: usize, last: usize) -> String {
    if first == last { format!("{noun} {first}") } else { format!("{noun}s {first}–{last}") }
}

pub fn draw(timeline: &Timeline) -> Drawing {
    let Timeline { rounds, weights, broke_in_round, broke_at_uid } = timeline;
    let placed = rounds.iter().flat_map(|round| &round.miners).map(|miner| miner.uid);
    let uids: BTreeSet<u16> = placed.chain(weights.keys().copied()).collect();
    let turn = |round: usize, uid: u16| {
        let miner = rounds[round].miners.iter().find(|miner| miner.uid == uid)?;
        Some(Turn {
            behaviour: plain(&miner.behaviour),
            change: miner.change.as_deref().map(plain),
            asked: miner.asked,
            score: miner.score.map(Amount::of),
            broke: (*broke_in_round, *broke_at_uid) == (Some(round), Some(uid)),
        })
    };
    let column = |round| {
        (round, *broke_in_round == Some(round), Vec::from_iter(uids.iter().map(|&uid| turn(round, uid))))
    };
    let columns: Vec<_> = (0..rounds.len()).map(column).collect();
    let columns: Vec<_> = columns.chunk_by(|a, b| (a.1, &a.2) == (b.1, &b.2)).collect();

    let row = |(at, &uid): (usize, &u16)| {
        let broke = *broke_at_uid == Some(uid);
        let row = DrawingRow {
            miners: Heading { text: String::new(), broke },
            turns: columns.iter().map(|alike| alike[0].2[at].clone()).collect(),
            weight: weights.get(&uid).copied().map(Amount::of),
            broke_in_weight: broke && broke_in_round.is_none(),
        };
        (usize::from(uid), row)
    };
    let mut rows: Vec<(usize, usize, DrawingRow)> = Vec::new();
    for (uid, row) in uids.iter().enumerate().map(row) {
        match rows.last_mut() {
            Some((_, last, above)) if *last + 1 == uid && above.looks_like(&row) => *last = uid,
            _ => rows.push((uid, uid, row)),
        }
    }
    let named = |(first, last, row): (usize, usize, DrawingRow)| DrawingRow {
        miners: Heading { text: span("UID", first, last), ..row.miners },
        ..row
    };
    Drawing {
        rounds: columns
            .iter()
            .map(|alike| Heading {
                text: span("Round", alike[0].0 + 1, alike[0].0 + alike.len()),
                broke: alike[0].1,
            })
            .collect(),
        rows: rows.into_iter().map(named).collect(),
        has_weights: !weights.is_empty(),
        caption: match (broke_in_round.map(|round| round.saturating_add(1)), broke_at_uid) {
            (Some(round), Some(uid)) => format!("The rule broke in round {round}, at UID {uid}."),
            (Some(round), None) => format!("The rule broke in round {round}."),
            (None, Some(uid)) => format!("The rule broke at UID {uid}, once the rounds were over."),
            (None, None) => "The trace ties this to no one round or miner.".into(),
        },
    }
}

impl Drawing {
    /// Whether it fits on a screen.
    pub fn is_short(&self) -> bool {
        self.rows.len() <= 16
    }
}

impl DrawingRow {
    fn looks_like(&self, other: &DrawingRow) -> bool {
        (self.miners.broke, &self.turns, &self.weight) == (other.miners.broke, &other.turns, &other.weight)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn like_neighbours_are_drawn_once_but_for_the_place_where_the_rule_broke() {
        let miners = Vec::from_iter(
            (0..6).map(|uid| json!({"uid": uid, "behaviour": "honest", "asked": true, "score": 0.5})),
        );
        let rounds = vec![json!({"block": 1, "miners": miners}); 9];
        let timeline = json!({"rounds": rounds, "weights": {}, "broke_in_round": 7, "broke_at_uid": 2});
        let drawing = super::draw(&serde_json::from_value(timeline).unwrap());
        let rounds = Vec::from_iter(drawing.rounds.iter().map(|it| (&*it.text, it.broke)));
        assert_eq!(rounds, [("Rounds 1–7", false), ("Round 8", true), ("Round 9", false)]);
        let miners = Vec::from_iter(drawing.rows.iter().map(|it| &*it.miners.text));
        assert_eq!(miners, ["UIDs 0–1", "UID 2", "UIDs 3–5"]);
        assert!(drawing.rows[1].turns[1].as_ref().unwrap().broke);
    }
}
