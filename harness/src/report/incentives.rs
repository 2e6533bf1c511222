//! What strategies earn, as a table for the terminal and as a chart.

use std::fmt::Write;

use askama::Template;

use super::terminal::last_line;
use crate::judge::earnings::{Earnings, EarningsOutcome, Pay};
use crate::record::incentives::{Incentives, Row, Table};
use crate::text::output::{Paint, plain};

/// The length of an honest miner's bar in the terminal, and of the longest.
const HONEST_CELLS: usize = 8;
const MAX_CELLS: usize = 24;

pub fn tables(incentives: &Incentives, paint: Paint) -> String {
    incentives.tables.iter().map(|table| rows(table, paint) + &remarks(table, paint) + "\n").collect()
}

fn rows(table: &Table, paint: Paint) -> String {
    let width = table.strategies.iter().map(|row| plain(&row.name).chars().count()).max().unwrap_or(0).max(8);
    let mut text = format!("{}\n", paint.bold(&table.title()));
    let headings = format!(
        "{:width$}  {:>15}  {:>17}\n{:width$}  {:>7} {:>7}  {:>8} {:>8}  {:>6}  {:>HONEST_CELLS$}┐",
        "", "share of weight", "mean score", "strategy", "its", "honest", "its", "honest", "ratio", "honest ",
    );
    headings.lines().for_each(|line| text += &format!("         {}\n", paint.faint(line)));
    for row in &table.strategies {
        let label = match row.outcome {
            Some(EarningsOutcome::Wins) => paint.doubtful("WINS   "),
            Some(EarningsOutcome::Even) => paint.good("even   "),
            Some(EarningsOutcome::Loses) => paint.good("loses  "),
            None => paint.bad("UNKNOWN"),
        };
        let figures = row.earnings.as_ref().map(figures).unwrap_or_default();
        text += format!("{label}  {:width$}  {figures}", plain(&row.name)).trim_end();
        text += "\n";
    }
    text
}

fn figures(earnings: &Earnings) -> String {
    let Earnings { strategy, honest, .. } = *earnings;
    let score = |pay: Pay| match pay.mean_score {
        Some(score) => format!("{score:.*}", if score.abs() < 100.0 { 3 } else { 0 }),
        None => "-".into(),
    };
    format!(
        "{:>7} {:>7}  {:>8} {:>8}  {:>6}  {}",
        percent(strategy),
        percent(honest),
        score(strategy),
        score(honest),
        ratio(earnings),
        bar(earnings.ratio()),
    )
}

fn percent(pay: Pay) -> String {
    format!("{:.1}%", 100.0 * pay.share)
}

fn ratio(earnings: &Earnings) -> String {
    if earnings.ratio() < 100.0 { format!("{:.2}×", earnings.ratio()) } else { ">100×".into() }
}

/// A line marks where an honest miner's bar would end.
fn bar(ratio: f64) -> String {
    let cells = (ratio * HONEST_CELLS as f64).round().min(MAX_CELLS as f64) as usize;
    let (within, beyond) = (cells.min(HONEST_CELLS), cells.saturating_sub(HONEST_CELLS));
    format!("{:HONEST_CELLS$}│{}", "█".repeat(within), "█".repeat(beyond))
}

/// What each winning or unmeasured strategy does, and how to play it again.
fn remarks(table: &Table, paint: Paint) -> String {
    let mut text = String::new();
    for row in table.strategies.iter().filter(|row| matches!(row.outcome, Some(EarningsOutcome::Wins) | None))
    {
        let _ = write!(text, "\n{}: {}\n", paint.bold(&row.name), plain(&row.why));
        if let Some(problem) = &row.problem {
            let _ = writeln!(text, "  not measured: {}", plain(problem));
        }
        let _ = writeln!(text, "  $ {}", paint.command(&row.repeat));
    }
    text
}

pub fn verdict(incentives: &Incentives, paint: Paint) -> String {
    let (wins, unmeasured) = (incentives.count(Some(EarningsOutcome::Wins)), incentives.count(None));
    let measured = incentives.tables.iter().map(|table| table.strategies.len()).sum::<usize>() - unmeasured;
    let mut explanation = format!("strategies that earn more than honest work: {wins} of {measured}");
    if wins > 0 && !incentives.strict {
        explanation += " (--strict fails on these)";
    }
    if unmeasured > 0 {
        explanation += &format!("; {unmeasured} could not be measured");
    }
    if let Some(constants) = &incentives.constants {
        explanation += &format!("; under {constants}");
    }
    last_line(incentives.evidence().verdict(), &explanation, paint)
}

// The chart's measures, in pixels.
const BARS_LEFT: usize = 190;
const BARS_WIDTH: f64 = 430.0;
const LEGEND_HEIGHT: usize = 64;
const TITLE_HEIGHT: usize = 40;
const ROW_HEIGHT: usize = 42;

#[derive(Template)]
#[template(path = "incentives.svg", config = "harness/templates/askama.toml")]
struct Chart {
    height: usize,
    titles: Vec<(usize, String)>,
    pairs: Vec<Pair>,
}

/// A strategy's bar above the honest miner's.
struct Pair {
    top: usize,
    name: String,
    why: String,
    wins: bool,
    /// Each with its length and its label.
    strategy: (usize, String),
    honest: (usize, String),
}

pub fn chart(incentives: &Incentives) -> String {
    let measured =
        incentives.tables.iter().flat_map(|table| &table.strategies).filter_map(|row| row.earnings);
    let largest = measured.map(|it| it.strategy.share.max(it.honest.share)).fold(0.0, f64::max);
    let length = |pay: Pay| (pay.share / largest * BARS_WIDTH).round() as usize;
    let pair = |top: usize, row: &Row| {
        let wins = row.outcome == Some(EarningsOutcome::Wins);
        let (strategy, honest) = match &row.earnings {
            Some(it) => {
                let label =
                    format!("{}, {}{}", percent(it.strategy), ratio(it), if wins { ": wins" } else { "" });
                ((length(it.strategy), label), (length(it.honest), percent(it.honest)))
            }
            None => ((0, "not measured".into()), (0, String::new())),
        };
        Pair { top, name: plain(&row.name), why: plain(&row.why), wins, strategy, honest }
    };
    let mut chart = Chart { height: LEGEND_HEIGHT, titles: Vec::new(), pairs: Vec::new() };
    for table in &incentives.tables {
        chart.titles.push((chart.height, plain(&table.title())));
        chart.height += TITLE_HEIGHT;
        for row in &table.strategies {
            chart.pairs.push(pair(chart.height, row));
            chart.height += ROW_HEIGHT;
        }
    }
    chart.render().expect("writing to memory cannot fail") + "\n"
}
