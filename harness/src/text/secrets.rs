//! Keeps keys out of whatever is recorded or shown. [`mask`] is for text, and [`mask_command`] for command lines.

use std::ops::Range;
use std::sync::{LazyLock, RwLock, RwLockReadGuard};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use regex::Regex;

/// A shorter value would be found in harmless text.
const MIN_LENGTH: usize = 6;
/// Of one key in a list, or one line of a key file.
const MIN_PART_LENGTH: usize = 16;
/// Stands for a key that no variable is known to hold.
const HIDDEN: &str = "***";

struct Secret {
    variable: String,
    value: String,
    /// The value, its parts and its usual encodings.
    spellings: Vec<String>,
}

static KNOWN: LazyLock<RwLock<Vec<Secret>>> = LazyLock::new(|| {
    let mut variables: Vec<(String, String)> = std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
        .collect();
    variables.sort();
    let mut known = Vec::new();
    for (name, value) in variables.iter().filter(|(name, value)| is_secret(name, value)) {
        add(&mut known, name, value);
    }
    for (_, value) in &variables {
        labelled_keys(value)
            .filter(|(_, place)| place.len() >= MIN_LENGTH)
            .for_each(|(name, place)| add(&mut known, name, &value[place]));
    }
    RwLock::new(known)
});

fn known() -> RwLockReadGuard<'static, Vec<Secret>> {
    KNOWN.read().expect("nothing panics while it adds a secret")
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// `api-key` and `apiKey` as `API_KEY`.
fn variable_name(name: &str) -> String {
    let is_camel = name.starts_with(char::is_lowercase);
    let name = if is_camel { super::snake_case(name) } else { name.into() };
    name.trim_start_matches('-').replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase()
}

/// Whether a variable, flag or parameter of this name and value holds a key.
fn is_secret(name: &str, value: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "(KEYS?|TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)|MNEMONIC|CREDENTIALS?|(^|_)(TOKENS|PASS|PWD?|SEED|AUTH",
            "|AUTHORIZATION|PAT|DSN|WEBHOOK|SIG|SIGNATURE|COOKIE|JWT|BEARER|APPID))[0-9]*(_|$)"
        ))
    });
    static NOT_A_KEY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            "(HOT|COLD|PUB|PUBLIC_|VERSION_|SORT_|CACHE_|GIT_CONFIG_)KEYS?",
            "|.*_(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|TYPE|MODE|METHOD|HOST|ADDRESS)$|^(NO|USE|SKIP|ENABLE|DISABLE)_.*"
        ))
    });
    // A switch, a small number, a path, a development key, an SS58 address, or what stands in for a value.
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^((?i-u:true|false|yes|no|on|off|none|null|default|auto|offline|disabled|enabled)|[0-9.]{0,5}|\*+",
            r"|(~|\.\.?)/.*|/[A-Z]?[a-z0-9]+([/._-].*)?|[^:]*\.(json|pem|key|txt)|//(Alice|Bob|Charlie)",
            r"|5[1-9A-HJ-NP-Za-km-z]{47}|\$?\{.*|\$[A-Z_][A-Z0-9_]*|%s)$"
        ))
    });
    let name = variable_name(name);
    let is_count = (name.contains("SEED") || name.contains("TOKENS")) && value.parse::<u64>().is_ok();
    KEY.is_match(&NOT_A_KEY.replace_all(&name, "")) && !is_count && !HARMLESS.is_match(value)
}

/// The keys that the text itself gives away, each with a name: in a URL, a header or an echoed command.
fn labelled_keys(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    static NAMED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"[?&](?:amp;)?([A-Za-z0-9_.-]+)=([^\x00-\x20&#"'`<>\\(),;]+)"#,
            r#"(?-u:\b)([A-Z][A-Z0-9_]+)=["']?([^\x00-\x20&"'`<>\\(),;]+)"#,
        ]
        .map(pattern)
    });
    static UNNAMED: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
        [
            ("URL_PASSWORD", r#"://[^\x00-\x20/:@"']*:([^\x00-\x20/"']+)@"#),
            ("URL_TOKEN", r#"://([^\x00-\x20/:@"']{16,})(?::[^\x00-\x20/"']*)?@"#),
            ("BEARER_TOKEN", r"Bearer ([A-Za-z0-9._~+/=-]{16,})"),
        ]
        .map(|(name, source)| (name, pattern(source)))
    });
    let named = NAMED.iter().flat_map(|pattern| pattern.captures_iter(text));
    let named = named.filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?)));
    let unnamed = UNNAMED.iter().flat_map(|(name, pattern)| {
        pattern.captures_iter(text).filter_map(|found| Some((*name, found.get(1)?)))
    });
    let keys = named.chain(unnamed).filter(|(name, value)| is_secret(name, value.as_str()));
    keys.map(|(name, value)| (name, value.range()))
}

fn spellings(value: &str) -> Vec<String> {
    let in_url = |kept: &str| -> String {
        let spell = |byte: u8| match char::from(byte) {
            c if c.is_ascii_alphanumeric() || kept.contains(c) => c.to_string(),
            _ => format!("%{byte:02X}"),
        };
        value.bytes().map(spell).collect()
    };
    let json = serde_json::Value::from(value).to_string();
    let mut all = vec![
        value.into(),
        value.trim().into(),
        json[1..json.len() - 1].into(),
        in_url("-._~"),
        in_url("-._~/"),
        in_url("-._~").replace("%20", "+"),
        hex::encode(value),
        BASE64_STANDARD.encode(value),
    ];
    // Inside longer base64, as after `user:`, it can start at any of three places in a group.
    for bytes in (0..3).filter_map(|skipped| value.as_bytes().get(skipped..)) {
        let groups = BASE64_STANDARD_NO_PAD.encode(&bytes[..bytes.len() / 3 * 3]);
        all.extend([groups.replace('+', "-").replace('/', "_"), groups]);
    }
    let parts = value.trim_start_matches("0x").split([',', ' ', '\r', '\n']);
    all.extend(parts.filter(|part| part.len() >= MIN_PART_LENGTH).map(String::from));
    all.retain(|spelling| value.len().min(spelling.len()) >= MIN_LENGTH);
    all.sort();
    all.dedup();
    all
}

/// Each value gets a variable of its own, so that a printed command can be given both.
fn add(known: &mut Vec<Secret>, name: &str, value: &str) {
    if known.iter().all(|secret| secret.value != value) {
        let is_variable = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let name =
            if is_variable && std::env::var_os(name).is_some() { name.into() } else { variable_name(name) };
        let mut variable = name.clone();
        for number in 2.. {
            if known.iter().all(|secret| secret.variable != variable) {
                break;
            }
            variable = format!("{name}_{number}");
        }
        known.push(Secret { variable, value: value.into(), spellings: spellings(value) });
    }
}

/// What is left of a known secret on either side of an ellipsis, where somebody has shortened the text.
fn remnants(text: &str, value: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (at, ellipsis) in text.match_indices('…').chain(text.match_indices("...")) {
        let (before, after) = (&text.as_bytes()[..at], at + ellipsis.len());
        let (value, lengths) = (value.as_bytes(), (MIN_LENGTH..value.len()).rev());
        let head = lengths.clone().find(|&length| before.ends_with(&value[..length]));
        let tail = lengths
            .clone()
            .find(|&length| text.as_bytes()[after..].starts_with(&value[value.len() - length..]));
        found.extend(head.map(|length| at - length..at));
        found.extend(tail.map(|length| after..after + length));
    }
    found
}

/// `text` with each known secret as `${VARIABLE}`, and each key that it labels itself, as a URL does, as `***`.
pub fn mask(text: &str) -> String {
    mask_except(text, "")
}

/// Like [`mask`], but what `own` holds stays: an answer may repeat its request.
pub fn mask_except(text: &str, own: &str) -> String {
    let mut places: Vec<(Range<usize>, String)> = Vec::new();
    for Secret { variable, value, spellings } in known().iter() {
        let whole = spellings.iter().flat_map(|it| text.match_indices(it)).map(|(at, it)| at..at + it.len());
        places.extend(whole.chain(remnants(text, value)).map(|place| (place, format!("${{{variable}}}"))));
    }
    places.extend(labelled_keys(text).map(|(_, place)| (place, HIDDEN.into())));
    places.retain(|(place, _)| !own.contains(&text[place.clone()]));
    replace(text, places)
}

/// Of places that overlap, the first and longest gives its replacement to all.
fn replace(text: &str, mut places: Vec<(Range<usize>, String)>) -> String {
    places.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    let (mut out, mut done) = (String::new(), 0);
    for (place, replacement) in places {
        if place.start >= done {
            out.extend([&text[done..place.start], &replacement]);
        }
        done = done.max(place.end);
    }
    out + &text[done..]
}

/// The words of a shell command line, still quoted.
fn words(command: &str) -> impl Iterator<Item = regex::Match<'_>> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[^\n]|[^\x00-\x20;&|()<>'"\\])+"#));
    WORD.find_iter(command)
}

fn unquoted(word: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?s)'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)"#));
    static ESCAPED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\\([$`"\\])"#));
    let inside = |found: &regex::Captures| match found.get(2) {
        Some(double) => ESCAPED.replace_all(double.as_str(), "$1").into_owned(),
        None => found.get(1).or(found.get(3)).map_or("", |text| text.as_str()).into(),
    };
    QUOTED.replace_all(word, inside).into()
}

/// A word that gives a key: `NAME=value`, `--flag=value`, or the value after `--flag`.
struct Setting {
    place: Range<usize>,
    /// What the word has before the value.
    prefix: String,
    name: String,
    value: String,
}

/// A quoted word may be a command line itself, as after `sh -c`.
fn is_script(word: &str) -> bool {
    word.starts_with(['\'', '"']) && word.contains(' ') && !word[1..].starts_with('-')
}

fn settings(command: &str) -> Vec<Setting> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z_-][A-Za-z0-9_.-]*="));
    static EXPANSION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^([^=']*=)?"?[$`]"#));
    let (mut found, mut last) = (Vec::new(), String::new());
    for quoted in words(command) {
        let word = unquoted(quoted.as_str());
        let before = std::mem::replace(&mut last, word.clone());
        let is_flag = before.starts_with('-') && !before.contains('=');
        let takes_variables = ["env", "export", "-e", "--env"].contains(&&*before) || before.contains('=');
        let after_flag =
            (is_flag && !word.starts_with('-') && is_secret(&before, &word)).then_some(("", before));
        let assigned = ASSIGNMENT.find(&word).filter(|_| takes_variables || !is_script(quoted.as_str()));
        let assigned = assigned.map(|it| (it.as_str(), it.as_str().replace('=', "")));
        if let Some((prefix, name)) = after_flag.or(assigned)
            && let value = &word[prefix.len()..]
            && is_secret(&name, value)
            && !EXPANSION.is_match(quoted.as_str())
        {
            found.push(Setting { place: quoted.range(), prefix: prefix.into(), name, value: value.into() });
        }
    }
    found
}

/// From now on, [`mask`] knows the keys that this shell command line holds.
pub fn learn(command: &str) {
    let learn_one = |name: &str, value: &str| {
        add(&mut KNOWN.write().expect("nothing panics while it adds a secret"), name, value)
    };
    let settings = settings(command);
    let is_elsewhere = |at: usize| settings.iter().all(|setting| !setting.place.contains(&at));
    settings.iter().for_each(|setting| learn_one(&setting.name, &setting.value));
    for script in words(command).filter(|word| is_script(word.as_str()) && is_elsewhere(word.start())) {
        learn(&unquoted(script.as_str()));
    }
    for (name, place) in labelled_keys(command).filter(|(_, place)| is_elsewhere(place.start)) {
        if !command[place.clone()].starts_with('$') {
            learn_one(name, &command[place]);
        }
    }
}

/// Unlike a shell, `.env` allows spaces around `=`, and in a value without quotes.
pub fn learn_env_file(text: &str) {
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        let value = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
        learn(&format!("{}={}", name.trim(), super::output::shell_word(value)));
    }
}

/// The quote that is open at the end of a part of a command line.
fn open_quote(start: &str) -> Option<char> {
    let (mut open, mut characters) = (None, start.chars());
    while let Some(c) = characters.next() {
        match (open, c) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (None, '\'' | '"') => open = Some(c),
            _ if open == Some(c) => open = None,
            _ => {}
        }
    }
    open
}

/// A shell command line that reads each of its keys from a variable, and otherwise does the same.
pub fn mask_command(command: &str) -> String {
    learn(command);
    let (settings, mut places) = (settings(command), Vec::new());
    let labelled: Vec<_> = labelled_keys(command).map(|(_, place)| place).collect();
    for Secret { variable, value, .. } in known().iter() {
        for Setting { place, prefix, .. } in settings.iter().filter(|setting| setting.value == *value) {
            places.push((place.clone(), format!("{prefix}\"${variable}\"")));
        }
        let found = command.match_indices(value).map(|(at, _)| at..at + value.len());
        for place in found.filter(|place| value.len() >= MIN_LENGTH || labelled.contains(place)) {
            let reference = match open_quote(&command[..place.start]) {
                None => format!("\"${variable}\""),
                Some('"') => format!("${{{variable}}}"),
                Some(_) => format!("'\"${variable}\"'"),
            };
            places.push((place, reference));
        }
    }
    replace(command, places)
}
