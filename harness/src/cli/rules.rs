//! `synaptest rules`

use globset::Glob;
use serde_json::json;

use super::{Exit, screen};
use crate::error::{Error, Result};
use crate::manual::pages;
use crate::model::Rule;
use crate::protocols::Catalog;

use crate::text::output::count;
use crate::text::{output, suggestion};

#[derive(clap::Args)]
pub struct RulesArguments {
    /// Only rules whose id matches, such as 'cswon.*'
    #[arg(value_name = "GLOB")]
    pattern: Option<String>,
    /// Print the catalogue as JSON
    #[arg(long)]
    json: bool,
    /// Print the whole catalogue as Markdown
    #[arg(long, conflicts_with_all = ["json", "pattern"])]
    markdown: bool,
}

pub fn run(arguments: RulesArguments) -> Result<Exit> {
    let catalog = Catalog::published();
    if arguments.markdown {
        return screen::print(&pages::rules(catalog)).map(|()| Exit::Passed);
    }
    let pattern = arguments.pattern.as_deref().unwrap_or("*");
    let glob = Glob::new(pattern).map_err(|error| Error::Usage(error.to_string()))?.compile_matcher();
    let rules: Vec<&Rule> = catalog.rules().filter(|rule| glob.is_match(rule.id)).collect();
    if rules.is_empty() {
        let hint = suggestion(pattern, catalog.rules().map(|rule| rule.id));
        return Err(Error::Usage(format!("`{pattern}` matches no rule{hint}")));
    }
    let whole =
        catalog.protocols.iter().filter(|protocol| protocol.rules.iter().all(|rule| glob.is_match(rule.id)));
    let untestable: Vec<_> =
        whole.flat_map(|it| it.untestable.iter().map(|point| (it.name, point))).collect();
    if arguments.json {
        let points = untestable
            .iter()
            .map(|(name, it)| json!({"protocol": name, "point": it.point, "reason": it.reason}));
        screen::print(&output::json(&json!({"rules": rules, "untestable": points.collect::<Vec<_>>()})))?;
        return Ok(Exit::Passed);
    }
    let paint = screen::paint();
    let mut out = String::new();
    out.extend(
        rules.iter().map(|rule| format!("{:6} {}  {}\n", rule.level, paint.bold(rule.id), rule.statement)),
    );
    if !untestable.is_empty() {
        out += &format!("\n{}\n", paint.bold("What no harness can test"));
        out.extend(
            untestable
                .iter()
                .map(|(name, it)| format!("  {name}: {}. {}\n", it.point, paint.faint(it.reason))),
        );
    }
    out +=
        &format!("\n{}. `synaptest explain RULE` shows one with an example.\n", count(rules.len(), "rule"));
    screen::print(&out).map(|()| Exit::Passed)
}
