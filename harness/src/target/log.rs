//! The end of what an adapter has printed besides replies, and what it says of a death.

use std::sync::LazyLock;

use regex::Regex;

const KEPT_BYTES: usize = 8 * 1024;
const KEPT_LINES: usize = 40;

#[derive(Default)]
pub struct Log {
    tail: Vec<u8>,
}

impl Log {
    pub fn push(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
        if self.tail.len() > 2 * KEPT_BYTES {
            self.tail.drain(..self.tail.len() - KEPT_BYTES);
        }
    }

    pub fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.tail[self.tail.len().saturating_sub(KEPT_BYTES)..]);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(KEPT_LINES)..].join("\n")
    }

    /// Where the process died, if it printed a trace: the last frame of Python's, the first of any other.
    pub fn crash_site(&self) -> Option<String> {
        static PYTHON: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"File "(?:[^"]*/)?([^"/]+)", line ([0-9]+)"#));
        static OTHER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"([A-Za-z0-9_.-]+\.(?:rs|go|[cm]?js|ts|java|kt|rb|pl|c|cc|cpp))(?::| line )([0-9]+)")
        });
        let text = String::from_utf8_lossy(&self.tail);
        let frame = PYTHON.captures_iter(&text).last().or_else(|| {
            let trace = text.rfind("panic").map_or(&*text, |at| &text[at..]);
            OTHER.captures(trace).or_else(|| OTHER.captures(&text))
        })?;
        Some(format!("{}:{}", &frame[1], &frame[2]))
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
