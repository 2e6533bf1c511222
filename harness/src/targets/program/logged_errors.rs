//! The errors that a program logs and goes on after.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::process::traceback::HEADING;
use crate::text::excerpt;

/// A stock dendrite logs this for each UID that does not serve.
pub fn is_routine(line: &str) -> bool {
    line.contains("Cannot connect to host 0.0.0.0:0")
}

/// What the line says after its level, if that is an error's.
pub fn in_line(line: &str) -> Option<&str> {
    static LEVEL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(ERROR|CRITICAL|FATAL)\b|(^|: )(?i:error):").expect("the pattern is valid")
    });
    let level = LEVEL.find(line).filter(|_| !is_routine(line) && !line.contains(HEADING))?;
    Some(line[level.end()..].trim_start_matches([' ', '|', ':', '-', ']']).trim_end())
}

/// The same for errors that differ only in their numbers and ids.
fn wording(error: &str) -> String {
    error.split(|c: char| !c.is_alphanumeric()).filter(|word| word.chars().all(char::is_alphabetic)).collect()
}

/// The errors that a program logs when all is calm.
#[derive(Default)]
pub struct UsualErrors(BTreeSet<String>);

impl UsualErrors {
    pub fn of(log: &str) -> UsualErrors {
        UsualErrors(log.lines().filter_map(in_line).map(wording).collect())
    }

    /// The other error that this log repeats most often.
    pub fn new_in(&self, log: &str) -> Option<String> {
        let mut counts = BTreeMap::new();
        log.lines().filter_map(in_line).for_each(|it| counts.entry(wording(it)).or_insert((0, it)).0 += 1);
        counts.retain(|wording, (count, _)| *count > 1 && !wording.is_empty() && !self.0.contains(wording));
        counts.into_values().max().map(|(_, error)| excerpt(error, 200))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repeated_error_that_the_calm_log_lacks_is_new() {
        let usual = UsualErrors::of("09:00 | ERROR | no task 7 from 5Fx3a\n");
        let calm = "10:00 | ERROR | no task 8 from 5Gr9\n".repeat(9) + "10:01 | ERROR | just once\n";
        assert_eq!(usual.new_in(&calm), None);
        let failing = calm + &"10:02 | ERROR | round failed: no status\n10:02 | INFO | next\n".repeat(2);
        assert_eq!(usual.new_in(&failing).as_deref(), Some("round failed: no status"));
    }
}
