//! Splits a log into its entries as it arrives. It is JSON Lines, a JSON list, or indented documents.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::files;
use crate::interrupt::interrupted;

/// Twice what a validator reads of a reply.
pub const MAX_ENTRY_MIB: usize = 8;
const MAX_ENTRY_BYTES: usize = MAX_ENTRY_MIB << 20;
const READ_AHEAD: usize = 4;
const POLL: Duration = Duration::from_millis(50);

pub struct LogEntry {
    /// Where it starts, counting from 1.
    pub line: usize,
    /// `None` if it is over the limit.
    pub bytes: Option<Vec<u8>>,
}

/// The entries of a file, or of standard input for `-`. They end early on Ctrl-C.
pub fn entries(path: &Path) -> impl Iterator<Item = io::Result<LogEntry>> + use<> {
    let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path }.to_owned();
    let (sender, receiver) = mpsc::sync_channel(READ_AHEAD);
    // A signal does not end a read from a quiet pipe, so another thread does the waiting.
    std::thread::spawn(move || {
        let read = || {
            let text = BufReader::new(files::decoded(File::open(path)?));
            let mut log = Splitter { text, line: 1, form: Form::Unknown };
            while let Some(entry) = log.next_entry()?
                && sender.send(Ok(entry)).is_ok()
            {}
            Ok(())
        };
        read().or_else(|error| sender.send(Err(error))).ok()
    });
    std::iter::from_fn(move || {
        while !interrupted() {
            match receiver.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return received.ok(),
            }
        }
        None
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// An entry may go on over several lines.
    Unknown,
    Lines,
    InList,
    AfterList,
}

struct Splitter<R> {
    text: R,
    line: usize,
    form: Form,
}

/// An entry so far. Only its brackets are followed, so that a mistake in it costs no other entry.
#[derive(Default)]
struct Partial {
    bytes: Vec<u8>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The last byte that is not white space.
    last: u8,
}

impl Partial {
    fn push(&mut self, byte: u8) {
        match byte {
            b'\n' => (self.in_string, self.is_escaped) = (false, false),
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.is_escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            self.last = byte;
        }
        if self.bytes.len() <= MAX_ENTRY_BYTES {
            self.bytes.push(byte);
        }
    }
}

impl<R: BufRead> Splitter<R> {
    fn next_entry(&mut self) -> io::Result<Option<LogEntry>> {
        let mut entry = Partial::default();
        let line = loop {
            let first = self.take()?;
            match (self.form, first) {
                (Form::InList, None) => return Err(self.mistake("the file ends before its list does")),
                (_, None) => return Ok(None),
                (_, Some(byte)) if byte.is_ascii_whitespace() => {}
                (Form::InList, Some(b',')) => {}
                (Form::InList, Some(b']')) => self.form = Form::AfterList,
                // A line of text may begin with a bracket too, as in `[12:00:01]`.
                (Form::Unknown | Form::AfterList, Some(b'['))
                    if self.peek()?.is_some_and(|next| b"{]\" \t\r\n".contains(&next)) =>
                {
                    self.form = Form::InList
                }
                (Form::AfterList, _) => return Err(self.mistake("there is more after the end of the list")),
                (_, Some(byte)) => {
                    entry.push(byte);
                    break self.line;
                }
            }
        };
        if self.form == Form::InList {
            self.rest_of_item(&mut entry)
        } else {
            self.rest_of_lines(&mut entry)
        }?;
        Ok(Some(LogEntry { line, bytes: Some(entry.bytes).filter(|bytes| bytes.len() <= MAX_ENTRY_BYTES) }))
    }

    fn rest_of_item(&mut self, entry: &mut Partial) -> io::Result<()> {
        while let Some(byte) = self.peek()?
            && (entry.depth > 0 || entry.in_string || !b",]".contains(&byte))
        {
            self.take()?;
            entry.push(byte);
        }
        Ok(())
    }

    fn rest_of_lines(&mut self, entry: &mut Partial) -> io::Result<()> {
        let (first_line, is_object) = (self.line, entry.last == b'{');
        while let Some(byte) = self.take()? {
            if byte == b'\n' {
                let is_one_line = self.line == first_line + 1;
                if is_object && is_one_line && (entry.depth == 0 || entry.in_string) {
                    self.form = Form::Lines;
                }
                // Where no value is due, a brace in the first column starts the next entry.
                if !is_object
                    || entry.depth == 0
                    || self.form == Form::Lines && entry.bytes.trim_ascii() != b"{" && is_one_line
                    || !b"[,:".contains(&entry.last) && self.peek()? == Some(b'{')
                {
                    break;
                }
            }
            entry.push(byte);
        }
        Ok(())
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.text.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                filled => return filled.map(|bytes| bytes.first().copied()),
            }
        }
    }

    fn take(&mut self) -> io::Result<Option<u8>> {
        let byte = self.peek()?;
        self.text.consume(byte.iter().len());
        self.line += usize::from(byte == Some(b'\n'));
        Ok(byte)
    }

    fn mistake(&self, problem: &str) -> io::Error {
        io::Error::other(format!("line {}: {problem}", self.line))
    }
}
