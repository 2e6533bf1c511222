//! Lays out a [`WeightHistory`] for the page's SVG: shares up, time across.

use crate::judge::{MinerGroup, WeightHistory};
use crate::text::output::{count, plain};

/// The edges of the plot, within the template's view box.
pub const LEFT: f64 = 54.0;
pub const RIGHT: f64 = 526.0;
pub const TOP: f64 = 28.0;
pub const BOTTOM: f64 = 178.0;
/// Marks that are closer share a letter, so there are never more than 26.
const LETTER_WIDTH: f64 = 20.0;
/// A shape for each group, so that none is told by its colour alone. Each is a path around the present point.
const SHAPES: [&str; 8] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-4-4h8v8h-8z",
    "m0-6l5 9h-10z",
    "m-4-4l8 8m0-8l-8 8",
    "m0-6l6 6l-6 6l-6-6z",
    "m0 6l5-9h-10z",
    "m-6 0h12m-6-6v12",
    "m6 0l-9 5v-10z",
];
const STYLES: usize = 8;
/// Shapes that are closer would hide their line.
const SHAPE_GAP: f64 = 16.0;

/// All text here is already plain.
pub struct Chart {
    pub share_ticks: Vec<Tick>,
    pub time_ticks: Vec<Tick>,
    pub series: Vec<Series>,
    pub marks: Vec<LetteredMarks>,
    /// The left edge and the width of each round in which a rule broke.
    pub shaded: Vec<(f64, f64)>,
    /// Says which rules those are.
    pub broken: Vec<String>,
    pub caption: String,
}

pub struct Tick {
    pub at: f64,
    pub text: String,
}

/// One group of miners.
pub struct Series {
    pub miners: String,
    pub conduct: String,
    pub last_share: String,
    /// The number of its colour and dashes in the style sheet.
    pub style: usize,
    pub shape: &'static str,
    /// SVG paths.
    pub lines: String,
    pub points: String,
}

pub struct LetteredMarks {
    pub letter: char,
    pub places: Vec<f64>,
    /// The time and the words of each.
    pub events: Vec<(String, String)>,
}

pub fn percent(share: &f64) -> String {
    let digits = usize::from(*share > 0.0 && *share < 0.0995);
    format!("{:.digits$}%", share * 100.0)
}

/// "40 s", "12 min" or "1.5 h"
fn time(seconds: f64) -> String {
    let (unit, name) = match seconds {
        ..60.0 => (1.0, "s"),
        ..3600.0 => (60.0, "min"),
        _ => (3600.0, "h"),
    };
    format!("{} {name}", (seconds / unit * 10.0).round() / 10.0)
}

/// The point that lies this part of the way between two edges.
fn between(from: f64, to: f64, part: f64) -> f64 {
    ((from + (to - from) * part.clamp(0.0, 1.0)) * 10.0).round() / 10.0
}

pub fn chart(history: &WeightHistory) -> Chart {
    let length = history.seconds.max(1.0);
    let highest = history.groups.iter().flat_map(|it| it.shares.iter().flatten()).fold(0.0, |a, &b| b.max(a));
    let top = [0.01, 0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8].into_iter().find(|&top| highest <= top);
    let top = top.filter(|_| highest > 0.0).unwrap_or(1.0);
    let x = |at: f64| between(LEFT, RIGHT, at / length);
    let y = |share: f64| between(BOTTOM, TOP, share / top);

    let series = |(position, group): (usize, &MinerGroup)| {
        // A colour that comes round again gets another shape.
        let (style, shape) = (position % STYLES + 1, SHAPES[(position + position / STYLES) % SHAPES.len()]);
        let (mut lines, mut points) = (String::new(), String::new());
        for shares in group.shares.iter().filter(|it| !it.is_empty()) {
            let mut last_shape = f64::MIN;
            for (number, (&at, &share)) in history.times.iter().zip(shares).enumerate() {
                let (x, y) = (x(at), y(share));
                // Weights hold until the next are set.
                lines += &if number == 0 { format!("M{x} {y}") } else { format!("H{x}V{y}") };
                if x >= last_shape + SHAPE_GAP || number + 1 == shares.len() {
                    points += &format!("M{x} {y}{shape}");
                    last_shape = x;
                }
            }
            lines += &format!("H{RIGHT}");
        }
        let (miners, conduct) = (plain(&group.miners), plain(&group.conduct));
        Series { miners, conduct, last_share: last_share(group), style, shape, lines, points }
    };

    let steps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 21600, 43200, 86400];
    let step = steps.map(f64::from).into_iter().find(|step| length / step < 6.0).unwrap_or(length / 4.0);
    let moments = (0..6).map(|number| f64::from(number) * step).filter(|&at| at <= length);

    let mut marks: Vec<LetteredMarks> = Vec::new();
    for mark in &history.marks {
        let (x, event) = (x(mark.at), (time(mark.at), plain(&mark.what)));
        match marks.last_mut().filter(|last| x < last.places[0] + LETTER_WIDTH) {
            Some(last) => {
                last.places.push(x);
                last.events.push(event);
            }
            None => {
                let letter = ('A'..='Z').nth(marks.len()).unwrap_or('Z');
                marks.push(LetteredMarks { letter, places: vec![x], events: vec![event] });
            }
        }
    }
    let broken = history.broken.iter();
    Chart {
        share_ticks: [0.0, top / 2.0, top].map(|it| Tick { at: y(it), text: percent(&it) }).into(),
        time_ticks: moments.map(|at| Tick { at: x(at), text: time(at) }).collect(),
        series: history.groups.iter().enumerate().map(series).collect(),
        marks,
        shaded: broken.clone().map(|it| (x(it.from), (x(it.to) - x(it.from)).round().max(6.0))).collect(),
        broken: broken
            .map(|it| plain(&format!("{} broke in round {}", it.rule, it.round.saturating_add(1))))
            .collect(),
        caption: match (history.sets, history.times.len()) {
            (0, _) => "No weights were seen.".into(),
            (sets, drawn) if drawn < sets => format!("{drawn} of its {sets} sets of weights are drawn."),
            (sets, _) => format!("The chain took its weights {}.", count(sets, "time")),
        },
    }
}

/// "ends at 12%", or "ends at 3.0% to 12%"
fn last_share(group: &MinerGroup) -> String {
    match group.last.map(|last| last.each_ref().map(percent)) {
        Some([least, most]) if least != most => format!("ends at {least} to {most}"),
        Some([share, _]) => format!("ends at {share}"),
        None => String::new(),
    }
}
