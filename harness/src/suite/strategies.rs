//! Scenario files that compare a strategy with an honest miner.

use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::scenarios;
use crate::error::{Error, Result};
use crate::files;
use crate::judge::CaseKind;
use crate::protocols::Catalog;
use crate::subnet::strategy::{EarningsComparison, StrategyScenario};

/// Each of the last rounds costs a whole play.
const MAX_LAST_ROUNDS: u16 = 20;

#[derive(Deserialize)]
struct Written {
    compare: Option<Spanned<EarningsComparison>>,
}

/// With no `[compare]` table, the honest miner has the lowest UID of the last round and the strategy the highest.
pub fn read(catalog: &Catalog, path: &Path) -> Result<StrategyScenario> {
    let text = files::read_text(path)?;
    let case = scenarios::parse(catalog, path, &text)?.swap_remove(0);
    let CaseKind::Scenario(subnet, scenario) = &case.input.kind else {
        return Err(Error::file(path, "needs a program, and so cannot compare strategies"));
    };
    let uids: Vec<u16> = scenario.last_miners().iter().map(|miner| miner.uid).collect();
    let written: Written = files::parse_toml(path, &text)?;
    let offset = written.compare.as_ref().map_or(0, |table| table.span().start);
    let comparison = written.compare.map(Spanned::into_inner).unwrap_or_else(|| EarningsComparison {
        honest: uids.iter().copied().min().unwrap_or_default(),
        strategy: uids.iter().copied().max().into_iter().collect(),
        last_rounds: 1,
    });
    if let Some(problem) = problem_with(&comparison, &uids) {
        return Err(files::error_at(path, &text, offset, &problem));
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    Ok(StrategyScenario { name, why: case.why.clone(), subnet, scenario: (**scenario).clone(), comparison })
}

fn problem_with(
    EarningsComparison { honest, strategy, last_rounds }: &EarningsComparison,
    uids: &[u16],
) -> Option<String> {
    if strategy.is_empty() || strategy.contains(honest) {
        Some("there must be two miners to compare: an honest one, and another with a strategy".into())
    } else if !(1..=MAX_LAST_ROUNDS).contains(last_rounds) {
        Some(format!("`last_rounds` is from 1 to {MAX_LAST_ROUNDS}"))
    } else {
        let absent = strategy.iter().chain([honest]).find(|uid| !uids.contains(uid));
        absent.map(|uid| format!("UID {uid} is compared, but is not in the last round"))
    }
}

/// The file of a built-in strategy, whose tasks are samples and whose rounds are one block apart.
pub fn render(StrategyScenario { why, subnet, scenario, comparison, .. }: &StrategyScenario) -> String {
    let samples = (subnet.sample_tasks)();
    let mut text = format!(
        "format = {}\nprotocol = {}\nwhy = {}\ntransport = {}\ncompare = {}\n",
        files::FORMAT,
        inline(subnet.protocol),
        inline(why),
        inline(scenario.transport),
        inline(comparison),
    );
    for round in scenario.clone().compacted().rounds {
        let task = samples.iter().find(|(_, task)| *task == round.task).map(|(name, _)| name);
        let miners: String = round.miners.iter().map(|miner| format!("    {},\n", inline(miner))).collect();
        text += &format!("\n[[rounds]]\ntask = {}\nminers = [\n{miners}]\n", inline(task));
    }
    text
}

fn inline(value: impl Serialize) -> toml::Value {
    toml::Value::try_from(value).expect("a built-in strategy holds only what TOML can")
}
