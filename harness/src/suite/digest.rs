//! What tells one suite from another.

use sha2::{Digest, Sha256};

use super::Case;
use crate::protocols::Catalog;

/// Digests of what a seed generates for each operation. The test in `tests/seeds.rs` keeps them true.
const GENERATED: &str = include_str!("generated.txt");

/// Covers this release, what its fuzzer generates, every rule with its level, a team's constants, and every case.
pub fn digest(catalog: &Catalog, cases: &[Case]) -> String {
    let mut hasher = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
    GENERATED.lines().for_each(|line| hasher.update(line));
    catalog.rules().for_each(|rule| hasher.update(format!("\n{} {}", rule.id, rule.level)));
    catalog.settings.own_constants().inspect(|constants| hasher.update(constants.to_string()));
    let mut lines = Vec::new();
    for case in cases {
        lines.clear();
        crate::json::value::write_ascii(&mut lines, &(&case.id, &case.pinned));
        let input = case.input.clone();
        case.prelude.iter().chain([&*input]).for_each(|request| request.write_line(0, &mut lines));
        hasher.update(&lines);
    }
    format!("sha256:{}", hex::encode(hasher.finalize()))
}
