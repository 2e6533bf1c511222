//! Keeps text from a target or a file from being anything but text.

use std::fmt::{Display, Write};

use serde_json::Value;

/// Controls, and the invisible characters that reorder or hide their neighbours.
pub fn is_hazard(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
        || matches!(c, '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}')
}

/// CI runners obey this wherever it stands in a line of their log.
const LOG_COMMAND: &str = "##[";

/// One line, in which every hazard is spelt out.
pub fn plain(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            _ if is_hazard(c) => out.extend(c.escape_unicode()),
            _ => out.push(c),
        }
    }
    out.replace(LOG_COMMAND, "##\\u{5b}")
}

/// Several lines, each after `margin`, so that none can pass for one of ours.
pub fn block(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{}\n", plain(&line.replace('\t', "    ")))).collect()
}

/// A document's bytes, with those that are not UTF-8 spelt out.
pub fn of_bytes(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// Indented JSON that is safe to show as it is.
pub fn json(value: &Value) -> String {
    let mut out = String::new();
    for c in format!("{value:#}\n").chars() {
        if c != '\n' && is_hazard(c) {
            let _ = write!(out, "\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
    }
    out.replace(LOG_COMMAND, "##\\u005b")
}

/// One word for any POSIX shell. Hazards go through `printf`, so the word is both exact and safe to show.
pub fn shell_word(word: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-./:@+,".contains(c);
    if !word.is_empty() && word.chars().all(is_bare) {
        word.into()
    } else if plain(word) == word {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        // `printf` would take a leading dash for an option.
        let spell = |(at, byte): (usize, u8)| match byte {
            b'\n' => r"\n".into(),
            b'-' if at > 0 => "-".into(),
            b' '..=b'~' if !br"-\%'#`".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("\"$(printf '{}')\"", word.bytes().enumerate().map(spell).collect::<String>())
    }
}

pub fn shell_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A Markdown code span, inside which nothing is markup, a link or a mention. Not for a table's cell.
pub fn code_span(text: &str) -> String {
    let text = plain(text);
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    format!("{fence} {text} {fence}")
}

/// "1 case", "2 cases".
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// A number to six significant digits, for people to read.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-7..1e12).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Styles text for a terminal. Whatever it styles is made plain first.
#[derive(Clone, Copy, Default)]
pub struct Paint {
    pub colour: bool,
}

impl Paint {
    fn with(self, code: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{code}m{}\x1b[0m", plain(text)) } else { plain(text) }
    }

    pub fn bold(self, text: &str) -> String {
        self.with("1", text)
    }

    pub fn faint(self, text: &str) -> String {
        self.with("2", text)
    }

    pub fn bad(self, text: &str) -> String {
        self.with("1;31", text)
    }

    pub fn good(self, text: &str) -> String {
        self.with("1;32", text)
    }

    pub fn doubtful(self, text: &str) -> String {
        self.with("1;33", text)
    }

    pub fn command(self, text: &str) -> String {
        self.with("36", text)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_command_of_several_lines_stays_readable_and_reaches_the_shell_whole() {
        assert_eq!(
            shell_word("cp -r a ~/b &&\n  run --x $Y"),
            r#""$(printf 'cp -r a ~/b &&\n  run --x $Y')""#
        );
        let word = format!("-{}é\u{202e}##[x]%s\\n", String::from_iter('\u{1}'..='\u{7f}'));
        let quoted = shell_word(&word);
        let printed = std::process::Command::new("sh").args(["-c", &format!("printf %s {quoted}")]).output();
        assert_eq!((printed.unwrap().stdout, plain(&quoted)), (word.into_bytes(), quoted));
    }
}
