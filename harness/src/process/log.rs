//! The end of what a child has printed besides replies, and what it says of a death.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use crate::text::excerpt;
use crate::text::secrets::mask;

/// For a stack overflow, Java and Python print a thousand frames below the line that begins it.
const KEPT_BYTES: usize = 512 * 1024;
pub(super) const SHOWN_BYTES: usize = 8 * 1024;
const SHOWN_LINES: usize = 40;
const MAX_FILE_MIB: usize = 256;

/// Inside the folder of `--out`.
pub const FOLDER: &str = "logs";
/// By which a later run knows that it may remove the file.
pub const FIRST_LINE: &str = "[synaptest] All that this program printed, with its keys masked:\n";

static KEPT_IN: OnceLock<PathBuf> = OnceLock::new();

pub fn keep_files_in(folder: PathBuf) {
    KEPT_IN.get_or_init(|| folder);
}

/// A program's whole log, written a line at a time so that no key is split.
pub struct LogFile {
    file: File,
    room: usize,
}

impl LogFile {
    /// `None` if this run has no `--out`.
    pub fn create(name: &str) -> io::Result<Option<LogFile>> {
        let create = |folder: &PathBuf| {
            let mut file = new_file(folder, name)?;
            file.write_all(FIRST_LINE.as_bytes()).map(|()| LogFile { file, room: MAX_FILE_MIB << 20 })
        };
        KEPT_IN.get().map(create).transpose()
    }

    pub fn write(&mut self, line: &[u8]) {
        if self.room == 0 {
            return;
        }
        let mut text = readable(line);
        self.room = self.room.saturating_sub(text.len());
        if self.room == 0 {
            text +=
                &format!("\n[synaptest] The rest is left out, since a log may have {MAX_FILE_MIB} MiB.\n");
        }
        // On a full disk the report cannot be written either, and that is an error.
        let _ = self.file.write_all(text.as_bytes());
    }
}

/// Without colours, which the SDK's logger writes even to a pipe, and without keys.
pub(super) fn readable(bytes: &[u8]) -> String {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));
    mask(&COLOUR.replace_all(&String::from_utf8_lossy(bytes), ""))
}

/// `NAME.log`, or the first of `NAME-2.log` and so on that is not taken.
pub fn new_file(folder: &Path, name: &str) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let (mut path, mut number) = (folder.join(format!("{name}.log")), 1);
    loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => return created,
        }
        path = folder.join(format!("{name}-{number}.log"));
    }
}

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

    pub(super) fn last(&self, bytes: usize) -> String {
        // The first line is masked whole, so that the cut leaves no half of a key.
        let cut = self.tail.len().saturating_sub(bytes);
        let start = memchr::memrchr(b'\n', &self.tail[..cut]).map_or(0, |at| at + 1);
        let text = readable(&self.tail[start..]);
        text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..].into()
    }

    pub fn kept(&self) -> String {
        self.last(KEPT_BYTES)
    }

    pub fn text(&self) -> String {
        let text = self.last(SHOWN_BYTES);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        let heading = self.hidden_heading().map(|heading| heading + "\n…\n");
        heading.unwrap_or_default() + &lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
    }

    /// The line above a last run of indented ones, if that run is too long to show.
    pub(super) fn hidden_heading(&self) -> Option<String> {
        let mut lines = self.tail.trim_ascii_end().rsplit(|&byte| byte == b'\n').enumerate();
        let (below, line) =
            lines.find(|(_, line)| line.first().is_some_and(|byte| !byte.is_ascii_whitespace()))?;
        (below >= SHOWN_LINES).then(|| excerpt(&mask(&String::from_utf8_lossy(line)), 200))
    }
}
