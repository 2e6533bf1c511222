//! The manual's generated pages.

use crate::model::{ProfileRole, Rule, general};
use crate::protocols::Catalog;
use crate::subnet::chain_rules;

const GENERATED: &str = "<!-- Generated. Rewrite it with: UPDATE_DOCS=1 cargo test manual -->";

fn cell(text: &str) -> String {
    let outside_code = |(at, piece): (usize, &str)| match at % 2 {
        0 => piece.replace('<', "&lt;").replace('*', "\\*"),
        _ => piece.into(),
    };
    text.split('`').enumerate().map(outside_code).collect::<Vec<_>>().join("`").replace('|', "\\|")
}

fn table(rules: &[&Rule]) -> String {
    let row = |rule: &&Rule| {
        let [statement, source, harm] = [rule.statement, rule.source, rule.harm].map(cell);
        format!("| `{}` | {} | {statement} | {source} | {harm} |\n", rule.id, rule.level)
    };
    format!(
        "| Rule | Level | Statement | Source | Harm |\n|---|---|---|---|---|\n{}",
        String::from_iter(rules.iter().map(row))
    )
}

pub fn rules(catalog: &Catalog) -> String {
    let mut page = format!(
        "{GENERATED}\n# Rules\n\n`synaptest explain RULE` shows any of these {} rules with an example.\n\n\
         | Level | Meaning | Breaking it |\n|---|---|---|\n\
         | MUST | the protocol's own documents say so, or a stock peer breaks without it | fails |\n\
         | SHOULD | our reading | warns; fails with `--strict`, or when targets run together differ on it |\n\
         | OPEN | nothing settles it | passes; a difference between targets fails with `--identical` |\n\n\
         ## general\n\n{}",
        catalog.rules().count(),
        table(general::ALL)
    );
    for protocol in catalog.protocols {
        page += &format!("\n## {}\n\n{}\n### Assumed for {0}\n\n", protocol.name, table(protocol.rules));
        page.extend(protocol.assumptions.iter().map(|assumption| format!("- {assumption}\n")));
        if !protocol.untestable.is_empty() {
            page += &format!("\n### Not testable in {}\n\n| Point | Reason |\n|---|---|\n", protocol.name);
            page.extend(
                protocol
                    .untestable
                    .iter()
                    .map(|it| format!("| {} | {} |\n", cell(it.point), cell(it.reason))),
            );
        }
    }
    page += &format!(
        "\n## chain\n\nFor a validator that is [run as a program](programs.md).\n\n{}",
        table(chain_rules::ALL)
    );
    page
}

pub fn operations(catalog: &Catalog) -> String {
    let mut page = format!(
        "{GENERATED}\n# Operations\n\nThe JSON Schema of each operation's `input` and `ok`. [Adapters](adapters.md) has the protocol \
         round them,\nand [Rules](rules.md) what each answer must be. The two round operations are in [Rounds](rounds.md).\n\n| Operation | Job | Offline profile |\n|---|---|---|\n"
    );
    for operation in catalog.operations() {
        let profiles = match operation.role {
            ProfileRole::Core(protocols) => protocols.join(", "),
            ProfileRole::Extra | ProfileRole::ByAgreement => "none".into(),
        };
        let (name, anchor) = (operation.name, operation.name.replace('.', ""));
        page += &format!("| [`{name}`](#{anchor}) | {} | {profiles} |\n", cell(operation.summary));
    }
    for operation in catalog.operations() {
        page += &format!("\n## {}\n\n{}\n", operation.name, operation.summary);
        for (side, schema) in [("input", &operation.input_schema), ("ok", &operation.answer_schema)] {
            let mut schema = schema.clone();
            // One line for each key keeps a schema readable, where full indentation would take pages.
            let keys = schema
                .as_object_mut()
                .and_then(|schema| schema.shift_remove("properties"))
                .unwrap_or_default();
            let keys =
                keys.as_object().into_iter().flatten().map(|(key, value)| format!("\n  \"{key}\":{value}"));
            let head = schema.to_string();
            page += &format!(
                "\n`{side}`:\n\n```json\n{},\"properties\":{{{}\n}}}}\n```\n",
                &head[..head.len() - 1],
                keys.collect::<Vec<_>>().join(",")
            );
        }
    }
    page
}
