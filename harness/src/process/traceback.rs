//! Finds a traceback in a log, and the place in it that tells one cause from another.

use std::sync::LazyLock;

use regex::Regex;

use super::log::{Log, SHOWN_BYTES, readable};
use crate::text::excerpt;

pub const HEADING: &str = "Traceback (most recent call last)";
/// Of a longer traceback we keep this many lines from each end.
const LINES_AT_EACH_END: usize = 20;
const MAX_BYTES: usize = 1 << 20;
/// A stack overflows in any frame of its cycle.
const STACK_OVERFLOW: &str = "a stack overflow";

static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"File "([^"]*/)?([^"/]+)", line ([0-9]+)"#));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[derive(Clone, Debug, PartialEq)]
pub struct Traceback {
    pub text: String,
    /// Its last line: "ValueError: …".
    pub error: String,
    /// "file.py:12"
    pub site: Option<String>,
}

impl Traceback {
    /// Passes over those that Python prints for destructors as it leaves, which are never the cause.
    pub fn last_in(log: &str) -> Option<Traceback> {
        let lines: Vec<&str> = log.lines().collect();
        let is_ignored = |at: usize| at > 0 && lines[at - 1].contains("Exception ignored");
        let start = (0..lines.len()).rev().find(|&at| lines[at].contains(HEADING) && !is_ignored(at))?;
        let is_error = |line: &&str| line.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let frames = &lines[start + 1..];
        let (frames, error) = frames.split_at(frames.iter().position(is_error).unwrap_or(frames.len()));
        let error = excerpt(error.first().unwrap_or(&""), 300);
        let mut shown = frames.to_vec();
        if shown.len() > 2 * LINES_AT_EACH_END {
            shown.splice(LINES_AT_EACH_END..frames.len() - LINES_AT_EACH_END, ["  …"]);
        }
        let site =
            if error.starts_with("RecursionError") { Some(STACK_OVERFLOW.into()) } else { site(frames) };
        let shown: Vec<String> = shown.iter().map(|line| excerpt(line, 300)).collect();
        Some(Traceback { text: format!("{HEADING}:\n{}\n{error}", shown.join("\n")), error, site })
    }
}

/// Finds tracebacks in a log as its lines come.
#[derive(Default)]
pub struct TracebackReader {
    /// The line before the heading, and those since.
    lines: Vec<u8>,
    is_inside: bool,
}

impl TracebackReader {
    /// The traceback that this line ends.
    pub fn read(&mut self, line: &[u8]) -> Option<Traceback> {
        let is_heading = memchr::memmem::find(line, HEADING.as_bytes()).is_some();
        if !self.is_inside && !is_heading {
            self.lines.clear();
        }
        static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.<>]+(:|\s*$)"));
        let text = if self.is_inside && !is_heading { readable(line).to_string() } else { String::new() };
        let is_error = text.starts_with(|c: char| c.is_alphabetic() || c == '_');
        if is_error && !ERROR.is_match(&text) {
            // Another thread's output has cut a line of the traceback in two.
            return None;
        }
        self.lines.extend(line);
        self.is_inside = is_heading || (self.is_inside && !is_error && self.lines.len() < MAX_BYTES);
        is_error.then(|| Traceback::last_in(&readable(&self.lines)))?
    }
}

/// The innermost frame of the program's own code or the SDK's. Many different mistakes end in one line of
/// a library such as `json`, and one mistake in many.
fn site(frames: &[&str]) -> Option<String> {
    let frames: Vec<_> = frames
        .iter()
        .filter_map(|line| FRAME.captures(line))
        .filter(|frame| !frame[2].contains('<'))
        .collect();
    let is_telling = |frame: &&regex::Captures| {
        let folder = frame.get(1).map_or("", |folder| folder.as_str());
        !folder.contains("/lib/python") || folder.contains("/bittensor/")
    };
    let frame = frames.iter().rev().find(is_telling).or(frames.last())?;
    Some(format!("{}:{}", &frame[2], &frame[3]))
}

impl Log {
    /// Where a process in any language died: the last frame of Python's trace, the first of any other.
    pub fn crash_site(&self) -> Option<String> {
        static OTHER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"([A-Za-z0-9_.-]+\.(?:rs|go|[cm]?js|ts|java|kt|rb|pl|c|cc|cpp))(?::| line )([0-9]+)")
        });
        let text = self.last(SHOWN_BYTES);
        if self.hidden_heading().is_some_and(|heading| heading.contains("StackOverflow")) {
            return Some(STACK_OVERFLOW.into());
        } else if let Some(frame) = FRAME.captures_iter(&text).last() {
            return Some(format!("{}:{}", &frame[2], &frame[3]));
        }
        let trace = text.rfind("panic").map_or(text.as_str(), |at| &text[at..]);
        OTHER
            .captures(trace)
            .or_else(|| OTHER.captures(&text))
            .map(|frame| format!("{}:{}", &frame[1], &frame[2]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = r#"2026-01-01 | ERROR | Traceback (most recent call last):
  File "/home/team/neurons/validator.py", line 7, in run
    self.forward()
  File "/home/team/subnet/forward.py", line 91, in forward
    json.dumps(flag)
  File "/usr/lib/python3.11/json/encoder.py", line 180, in default
    raise TypeError
TypeError: Object of type int64 is not JSON serializable
2026-01-01 | INFO | running
Exception ignored in: <function Dendrite.__del__>
Traceback (most recent call last):
  File "/venv/lib/python3.11/site-packages/bittensor/core/dendrite.py", line 9, in __del__
ImportError: Python is shutting down
"#;

    #[test]
    fn the_site_is_the_programs_own_innermost_frame() {
        let traceback = Traceback::last_in(LOG).unwrap();
        assert_eq!(traceback.site.as_deref(), Some("forward.py:91"));
        assert_eq!(traceback.error, "TypeError: Object of type int64 is not JSON serializable");
        assert!(traceback.text.starts_with(HEADING) && traceback.text.ends_with("serializable"));
    }

    #[test]
    fn a_frame_of_the_sdk_tells_causes_apart() {
        let log = LOG
            .replace("/usr/lib/python3.11/json/encoder", "/v/lib/python3.11/site-packages/bittensor/synapse");
        assert_eq!(Traceback::last_in(&log).unwrap().site.as_deref(), Some("synapse.py:180"));
    }

    #[test]
    fn a_stack_overflow_is_one_cause_and_is_shortened() {
        let frames = "  File \"copy.py\", line 146, in deepcopy\n    y = copier(x)\n".repeat(500);
        let traceback =
            Traceback::last_in(&format!("{HEADING}:\n{frames}RecursionError: too deep\n")).unwrap();
        assert_eq!(traceback.site.as_deref(), Some("a stack overflow"));
        assert_eq!(traceback.text.lines().count(), 2 * LINES_AT_EACH_END + 3);
    }

    #[test]
    fn a_log_may_have_none() {
        assert_eq!(Traceback::last_in("step 1\nstep 2\n"), None);
    }

    #[test]
    fn a_thousand_long_frames_keep_their_heading_and_colours_are_dropped() {
        let frame = format!(
            "  File \"/{}/synapse.py\", line 33, in get_size\n    {}\n",
            "a".repeat(150),
            "b".repeat(150)
        );
        let mut log = Log::default();
        log.push(format!("{HEADING}:\n").as_bytes());
        (0..1000).for_each(|_| log.push(frame.as_bytes()));
        log.push(b"RecursionError: too deep\n\x1b[1m\x1b[31mERROR\x1b[0m exited\n");
        assert_eq!(Traceback::last_in(&log.kept()).unwrap().error, "RecursionError: too deep");
        assert!(log.text().ends_with("\nERROR exited"));
    }

    #[test]
    fn the_rest_of_a_line_that_was_cut_is_not_the_error() {
        let log = "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n    sum([INFO\nsize(v)])\nKeyError: 7\n";
        let mut reader = super::TracebackReader::default();
        let read = log.split_inclusive('\n').filter_map(|line| reader.read(line.as_bytes()));
        assert_eq!(read.map(|it| it.error).collect::<Vec<_>>(), ["KeyError: 7"]);
    }
}
