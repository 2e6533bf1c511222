//! `synaptest explain`

use super::{Exit, repro, screen};
use crate::error::{Error, Result};
use crate::manual::example;
use crate::manual::example::RuleExample;
use crate::model::Level;
use crate::protocols::Catalog;
use crate::report::detail;
use crate::suite;
use crate::text::output::{count, plain, shell_line};
use crate::text::suggestion;

#[derive(clap::Args)]
pub struct ExplainArguments {
    /// A rule's id, as `synaptest rules` lists them
    rule: String,
}

pub fn run(ExplainArguments { rule: id }: ExplainArguments) -> Result<Exit> {
    let catalog = Catalog::published();
    let Some(rule) = catalog.rule(&id) else {
        let ids = || catalog.rules().map(|rule| rule.id);
        let part_of =
            ids().find(|known| known.contains(&id)).map(|known| format!("; did you mean `{known}`?"));
        let hint = part_of.unwrap_or_else(|| suggestion(&id, ids()));
        return Err(Error::Usage(format!("there is no rule `{id}`{hint}")));
    };
    let paint = screen::paint();
    let mut out = format!(
        "{} ({})\n  {}\n  Source: {}\n  Harm: {}\n\n",
        paint.bold(rule.id),
        rule.level,
        rule.statement,
        rule.source,
        rule.harm
    );
    let Some(RuleExample { audited, contrary, cases }) = example::find(rule, suite::load(catalog, &[])?)
    else {
        out += "No built-in case tests it: it binds the vectors that you bring.\n";
        return screen::print(&out).map(|()| Exit::Passed);
    };
    out += &repro::question(&audited, paint);
    out += &format!("\n{} a target that does as expected.\n", paint.good("Passes:"));
    out += &match contrary {
        Some(result) => {
            let label =
                if rule.level == Level::Open { paint.good("Passes too:") } else { paint.bad("Fails:") };
            let marked = detail::marked(&detail::differences(&audited.expected(), &result.reply), paint);
            let verdicts = result
                .judgement
                .faults
                .iter()
                .map(|fault| format!("  The judge: {}\n", plain(&fault.message)));
            format!(
                "{label} one that {}\n{marked}{}",
                detail::reply(&result.reply),
                String::from_iter(verdicts)
            )
        }
        None if rule.level == Level::Open => "So does any other choice on this point.\n".into(),
        None => format!(
            "{} one whose reply departs from that in the way the rule forbids.\n",
            paint.bad("Fails:")
        ),
    };
    let command = shell_line([&screen::program(), "repro", &audited.case.id]);
    out += &format!(
        "\nTested by {}. Try this one on your target:\n  $ {}\n",
        count(cases, "case"),
        paint.command(&command)
    );
    screen::print(&out).map(|()| Exit::Passed)
}
