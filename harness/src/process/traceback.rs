//! Finds a traceback in a log, the place in it that tells one cause from another, and the team's own last line.

use std::sync::LazyLock;

use regex::Regex;

use super::frame::{Frame, pattern};
use super::log::{Log, SHOWN_BYTES, readable};
use crate::text::excerpt;

pub const HEADING: &str = "Traceback (most recent call last)";
const GROUP_HEADING: &str = "Exception Group Traceback";
/// What Python prints between a traceback and the one that it leads to.
const CAUSED: &str = "The above exception was the direct cause of the following exception:";
const HANDLED: &str = "During handling of the above exception, another exception occurred:";
const MEMBER: &str = "+----------------";
/// Of a longer traceback we keep this many lines from each end, and the team's last frames.
const LINES_AT_EACH_END: usize = 20;
const OWN_FRAMES_KEPT: usize = 5;
const MAX_BYTES: usize = 1 << 20;
/// A loop that retries in its handler makes a chain of any length.
const MAX_CHAIN_BYTES: usize = 32 << 10;
/// A stack overflows in any frame of its cycle.
const STACK_OVERFLOW: &str = "a stack overflow";

#[derive(Clone, Debug, PartialEq)]
pub struct Traceback {
    /// As plain Python prints it, after those of its chain that say where it began.
    pub text: String,
    /// Its last line: "ValueError: …".
    pub error: String,
    /// "file.py:12": the innermost frame of the team's code or the SDK's. Many different mistakes end in one line
    /// of a library such as `json`, and one mistake in many.
    pub site: Option<String>,
    /// The site as earlier releases found it, which knew neither chains nor a team's installed package.
    pub former_site: Option<String>,
    /// "subnet/file.py:12": the innermost frame of the team's code.
    pub own_line: Option<String>,
}

impl Traceback {
    /// Passes over those that Python prints for destructors as it leaves, which are never the cause.
    pub fn last_in(log: &str) -> Option<Traceback> {
        let mut reader = TracebackReader::default();
        log.lines().for_each(|line| drop(reader.read(line.as_bytes())));
        reader.end("").or(reader.last)
    }

    fn new(heading: &str, lines: &[String], error: &str) -> Traceback {
        let frames = lines.iter().enumerate().filter_map(|(at, line)| Some((at, Frame::in_line(line)?)));
        let frames = Vec::from_iter(frames);
        let own = Vec::from_iter(frames.iter().rev().filter(|it| it.1.is_the_teams()).take(OWN_FRAMES_KEPT));
        let innermost = |fits: fn(Frame) -> bool| frames.iter().rfind(|it| fits(it.1)).or(frames.last());
        let sites = [innermost(|it| it.is_the_teams() || it.is_the_sdks()), innermost(|it| it.was_telling())];
        let is_shown = |at: usize| {
            let mut kept = own.iter().copied().chain(sites.into_iter().flatten());
            at < LINES_AT_EACH_END
                || at + LINES_AT_EACH_END >= lines.len()
                || kept.any(|frame| (frame.0..frame.0 + 2).contains(&at))
        };
        let mut text = format!("{heading}:\n");
        for (at, line) in lines.iter().enumerate() {
            if is_shown(at) {
                text += &(excerpt(line, 300) + "\n");
            } else if is_shown(at - 1) {
                text += "  …\n";
            }
        }
        let error = excerpt(error, 300);
        let [site, former_site] = sites.map(|frame| match error.starts_with("RecursionError") {
            true => Some(STACK_OVERFLOW.into()),
            false => frame.map(|it| it.1.site()),
        });
        Traceback {
            text: text + &error,
            error,
            site,
            former_site,
            own_line: own.first().map(|it| it.1.place()),
        }
    }

    /// Takes from the traceback that led to this one what this one does not tell.
    fn after(mut self, earlier: &Traceback, link: &str) -> Traceback {
        // A handler that only raises again gives many causes one last line.
        let last_lines = self.text.lines().rev().take_while(|line| Frame::in_line(line).is_none());
        let raises = last_lines.map(str::trim_start).any(|line| line.starts_with("raise "));
        let is_a_wrapper = link == CAUSED || (link == HANDLED && raises);
        if earlier.own_line.is_some()
            && earlier.text.len() < MAX_CHAIN_BYTES
            && (is_a_wrapper || self.own_line.is_none())
        {
            self.text = format!("{}\n\n{link}\n\n{}", earlier.text, self.text);
            self.own_line.clone_from(&earlier.own_line);
            if is_a_wrapper {
                self.site.clone_from(&earlier.site);
            }
        }
        self
    }
}

/// Finds tracebacks in a log as its lines come.
#[derive(Default)]
pub struct TracebackReader {
    /// The last line outside a traceback that was not blank.
    before: Vec<u8>,
    open: Option<OpenTraceback>,
    last: Option<Traceback>,
    last_group: Option<Traceback>,
}

#[derive(Default)]
struct OpenTraceback {
    lines: Vec<String>,
    bytes: usize,
    link: Option<&'static str>,
    is_a_group: bool,
    /// Each line of a group and of its members follows a `|`.
    has_a_margin: bool,
    /// The `rich` package draws it in a box.
    is_boxed: bool,
}

impl TracebackReader {
    /// The traceback that this line ends.
    pub fn read(&mut self, line: &[u8]) -> Option<Traceback> {
        static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.<>]+(:|\s*$)"));
        let has = |text: &str| memchr::memmem::find(line, text.as_bytes()).is_some();
        // A narrow box cuts the heading short.
        if has(HEADING) || (has("╭") && has("Traceback")) {
            self.begin(&readable(line));
            return None;
        }
        let Some(open) = self.open.as_mut().filter(|open| open.bytes < MAX_BYTES) else {
            if line.iter().any(|byte| !b" |\r\n".contains(byte)) {
                line.clone_into(&mut self.before);
            }
            self.open = None;
            return None;
        };
        let whole = readable(line);
        let mut text = whole.trim_end();
        if open.has_a_margin {
            text = text.trim_start().strip_prefix("| ").unwrap_or(text);
        } else if open.is_boxed {
            text = text.trim_start();
        }
        if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            open.bytes += line.len() + 1;
            open.lines.push(text.into());
            return None;
        }
        // If it is no error, another thread's output has cut a line of the traceback in two.
        ERROR.is_match(text).then(|| self.end(text))?
    }

    fn begin(&mut self, heading: &str) {
        let before = readable(&std::mem::take(&mut self.before));
        let is_a_group = heading.contains(GROUP_HEADING);
        self.open = (!before.contains("Exception ignored")).then(|| OpenTraceback {
            link: [CAUSED, HANDLED, MEMBER].into_iter().find(|link| before.contains(link)),
            is_a_group,
            has_a_margin: is_a_group || heading.trim_start().starts_with("| "),
            is_boxed: heading.contains('╭'),
            ..OpenTraceback::default()
        });
    }

    fn end(&mut self, error: &str) -> Option<Traceback> {
        let open = self.open.take()?;
        let heading = format!("{}{HEADING}", if open.is_a_group { "Exception Group " } else { "" });
        let lines = if open.is_boxed { unboxed(&open.lines) } else { open.lines };
        let mut traceback = Traceback::new(&heading, &lines, error);
        let earlier = if open.link == Some(MEMBER) { &self.last_group } else { &self.last };
        if let Some((earlier, link)) = earlier.as_ref().zip(open.link) {
            traceback = traceback.after(earlier, link);
        }
        if open.is_a_group {
            self.last_group = Some(traceback.clone());
        }
        self.last = Some(traceback);
        self.last.clone()
    }
}

/// The frames in a box of `rich`, as Python would print them. A long path is wrapped over several lines.
fn unboxed(lines: &[String]) -> Vec<String> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.+):([0-9]+) ?in ?(\S+)$"));
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^❱ *[0-9]+[ │]*(.*)"));
    let inside = Vec::from_iter(lines.iter().map(|line| line.trim_matches(['│', ' '])));
    let mut plain = Vec::new();
    for paragraph in inside.split(|line| line.is_empty() || line.starts_with('╰')) {
        if let Some(source) = paragraph.iter().find_map(|line| SOURCE.captures(line)) {
            plain.push(format!("    {}", &source[1]));
        } else if let Some(frame) = FRAME.captures(&paragraph.concat()) {
            plain.push(format!("  File \"{}\", line {}, in {}", &frame[1], &frame[2], &frame[3]));
        }
    }
    plain
}

impl Log {
    /// Where a process in any language died: the last frame of Python's trace, the first of any other.
    pub fn crash_site(&self) -> Option<String> {
        static PYTHON: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"File "([^"]*/)?([^"/]+)", line ([0-9]+)"#));
        static OTHER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"([A-Za-z0-9_.-]+\.(?:rs|go|[cm]?js|ts|java|kt|rb|pl|c|cc|cpp))(?::| line )([0-9]+)")
        });
        let text = self.last(SHOWN_BYTES);
        if self.hidden_heading().is_some_and(|heading| heading.contains("StackOverflow")) {
            return Some(STACK_OVERFLOW.into());
        } else if let Some(frame) = PYTHON.captures_iter(&text).last() {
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
