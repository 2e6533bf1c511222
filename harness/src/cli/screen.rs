//! Standard output and standard error. A reader that goes away is no error.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::error::{Error, Location, Result};
use crate::text::output::{Paint, block, plain};
use crate::text::secrets::mask;

/// `text` has been made plain wherever it comes from outside.
pub fn print(text: &str) -> Result<()> {
    let mut out = stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Usage(format!("standard output cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

/// One line on standard error.
pub fn note(text: &str) {
    let _ = writeln!(stderr(), "{}", plain(text));
}

pub fn complain(error: &Error) {
    let _ = write!(stderr(), "{} {}", paint_for(&stderr()).bad("error:"), describe(error));
}

/// Whole lines, which are safe to show and to keep.
pub fn describe(error: &Error) -> String {
    let line = |text: &str| plain(&mask(text));
    match error {
        Error::Target { target, problem, log } if !log.is_empty() => {
            format!("{}; its last output:\n{}", line(&format!("{target} {problem}")), block(log, "  | "))
        }
        Error::File { place: Some(place), .. } => {
            format!("{}\n{}\n", line(&error.to_string()), mask(&offending_line(place)))
        }
        Error::WithAdvice { problem, advice, command } => {
            let command = command.as_ref().map(|command| block(command, "  $ ")).unwrap_or_default();
            format!("{}\n{}{command}", line(problem), block(advice, "  "))
        }
        _ => line(&error.to_string()) + "\n",
    }
}

fn offending_line(place: &Location) -> String {
    // A non-breaking space would look like an ordinary one.
    let visible = |text: &str| plain(&text.replace('\t', " ")).replace('\u{a0}', "\\u{a0}");
    let (before, after) = (visible(&place.before), visible(&place.after));
    let mark = AnnotationKind::Primary.span(before.len()..before.len());
    let snippet = Snippet::source(before + &after + " ").line_start(place.line).annotation(mark);
    Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)])
}

pub fn paint() -> Paint {
    paint_for(&stdout())
}

fn paint_for(stream: &impl IsTerminal) -> Paint {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let is_able = stream.is_terminal() && set("TERM").is_none_or(|term| term != "dumb");
    Paint {
        colour: set("NO_COLOR").is_none() && (is_able || set("CLICOLOR_FORCE").is_some_and(|on| on != "0")),
    }
}

/// This program as it was called, so that a printed command works where it is printed.
pub fn program() -> String {
    std::env::args_os().next().and_then(|name| name.into_string().ok()).unwrap_or_else(|| "synaptest".into())
}
