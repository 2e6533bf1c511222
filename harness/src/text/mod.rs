//! Small helpers for text.

pub mod output;
pub mod secrets;

/// At most `limit` characters, with an ellipsis where the rest was.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// How many leading bytes two texts share, and each text around the place where they part.
pub fn around_difference(expected: &[u8], actual: &[u8]) -> (usize, String, String) {
    let same = expected.iter().zip(actual).take_while(|(a, b)| a == b).count();
    let mut start = if same > 48 { same - 24 } else { 0 };
    while start > 0 && expected[start] & 0xC0 == 0x80 {
        start -= 1;
    }
    let show = |bytes: &[u8]| {
        let window = String::from_utf8_lossy(&bytes[start..bytes.len().min(start + 400)]);
        format!("{}{}", if start > 0 { "…" } else { "" }, excerpt(&window, 72))
    };
    (same, show(expected), show(actual))
}

/// Whether the `trim` of some common language removes the character.
pub fn is_trimmable(c: char) -> bool {
    c <= ' ' || c.is_whitespace() || matches!(c, '\u{feff}' | '\u{180e}')
}

/// 32 bytes in lower-case hex.
pub fn is_hex_32(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn snake_case(camel: &str) -> String {
    let mut snake = String::with_capacity(camel.len() + 4);
    for c in camel.chars() {
        snake.extend(c.is_ascii_uppercase().then_some('_'));
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

/// The known word that `typed` is most likely a typo for.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = excerpt(typed, 200).to_lowercase();
    let scored = known.into_iter().map(|word| (strsim::jaro_winkler(&typed, &word.to_lowercase()), word));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, word)| word)
}

/// "; did you mean `x`?", or nothing.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    closest(typed, known).map(|word| format!("; did you mean `{word}`?")).unwrap_or_default()
}
