//! The ways in which a mock miner answers. Those that concern a protocol's own fields are listed there.

mod hostile;
mod valid;

pub use super::delivery::Delivery;
use super::request::{HttpResponse, JSON};
use super::stream::{Content, Stream, is_stream};
use crate::bittensor::Headers;
use crate::json::{Document, Escapes, Layout, Style, Tree};
use crate::model::samples::nested;

/// Above what a validator reads.
pub const HUGE: &str = "@huge";
pub const HUGE_BYTES: usize = super::reply::MAX_REPLY_BYTES + (1 << 20);
/// More than one read of a socket gives, and less than any sensible limit.
const LARGE_BYTES: usize = 200_000;
/// Too deep for the SDK to copy, and not so deep that its parser gives up first.
const DEEP: usize = 600;
/// Beyond the stack of any parser that recurses.
const DEEPER: usize = 100_000;
pub const STATUS_HEADER: &str = "bt_header_axon_status_code";
pub const HOTKEY_HEADER: &str = "bt_header_axon_hotkey";
/// These are about a body that is one JSON document, with the envelope in it.
const NOT_FOR_STREAMS: [&str; 16] = [
    "charset",
    "capital-charset",
    "unknown-charset",
    "json-suffix",
    "loose-json",
    "escaped-json",
    "reversed-keys",
    "extra-envelope-keys",
    "status-in-body",
    "status-in-header",
    "no-envelope",
    "null-envelope",
    "null-axon",
    "null-timeout",
    "hotkey-not-text",
    "envelope-not-objects",
];
/// Where a behaviour puts text that may go anywhere.
const ANY_TEXT: &str = "/axon/status_message";

#[derive(Clone, Copy, Debug)]
pub struct Behaviour {
    pub name: &'static str,
    pub about: &'static str,
    pub sets_outputs: bool,
    /// Changes to the honest body, as [`edit`] takes them.
    pub edits: &'static [(&'static str, &'static str)],
    /// Adds what is too long to write out as an edit: up to a mebibyte.
    pub grow: Option<fn(&mut Tree)>,
    pub spelling: Spelling,
    /// Changes to the honest headers: an empty value removes one, `@large` is 4 KB and `@huge` 100 KB.
    pub headers: &'static [(&'static str, &'static str)],
    pub status: u16,
    pub delivery: Delivery,
}

impl Behaviour {
    pub fn edit_body(&self, body: &mut Tree) {
        for (pointer, text) in self.edits {
            edit(body, pointer, text);
        }
        if let Some(grow) = self.grow {
            grow(body);
        }
    }

    /// The response, from honest headers and a body that is edited already.
    pub fn finish(&self, mut headers: Headers, body: Vec<u8>) -> HttpResponse {
        for &(name, value) in self.headers {
            match value {
                "" => headers.remove(name),
                HUGE => headers.set(name, "x".repeat(100_000)),
                "@large" => headers.set(name, "x".repeat(4000)),
                _ => headers.set(name, value),
            }
        }
        HttpResponse::new(self.status, headers, self.spelling.apply(body))
    }

    /// What it makes of any miner's honest response to `request`. That has no coding and no framing headers.
    pub fn apply(&self, request: &[u8], honest: HttpResponse) -> HttpResponse {
        if is_stream(&honest.headers) {
            return self.apply_to_stream(honest);
        }
        let source = if self.sets_outputs { &honest.body } else { request };
        let Ok(document) = Document::parse(source) else { return self.finish(honest.headers, honest.body) };
        let mut body = Tree::verbatim(document.root());
        self.edit_body(&mut body);
        self.finish(honest.headers, body.compact())
    }

    pub fn fits_a_stream(&self, content: Content) -> bool {
        let adds_a_key = self.edits.iter().any(|(pointer, _)| pointer.rfind('/') == Some(0));
        !NOT_FOR_STREAMS.contains(&self.name) && (content == Content::Json || !adds_a_key)
    }

    /// What it would add to the body goes into the stream, and its edits of the envelope are left to the headers.
    fn apply_to_stream(&self, mut response: HttpResponse) -> HttpResponse {
        let additions =
            self.edits.iter().filter(|(pointer, _)| *pointer == ANY_TEXT || pointer.rfind('/') == Some(0));
        let mut additions = additions.peekable();
        if let Some((_, body)) = self.edits.iter().find(|(pointer, _)| pointer.is_empty()) {
            response.body = body.as_bytes().into();
            response.chunk_sizes.clear();
            if self.status != 200 {
                response.headers.set("content-type", JSON);
            }
        } else if !self.sets_outputs {
            response.body.clear();
        } else if let Some(mut stream) = additions.peek().and_then(|_| Stream::of(&response)) {
            for (pointer, text) in additions {
                stream.add(pointer.rsplit('/').next().unwrap_or_default(), &value_of(text));
            }
            stream.write_to(&mut response);
        }
        HttpResponse { chunk_sizes: response.chunk_sizes, ..self.finish(response.headers, response.body) }
    }

    /// About how many bytes it adds to a reply.
    pub fn extra_bytes(&self) -> usize {
        self.edits.iter().map(|(_, text)| edit_bytes(text)).sum::<usize>() + self.grow.map_or(0, |_| 1 << 20)
    }
}

/// How the finished body is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Compact,
    Loose,
    Escaped,
    ReversedKeys,
    ByteOrderMark,
    Utf16,
    Twice,
}

impl Spelling {
    /// A body that is not strict JSON keeps its layout.
    fn apply(self, body: Vec<u8>) -> Vec<u8> {
        let tree = || {
            let document = Document::parse(&body).ok().filter(Document::is_strict)?;
            Some(Tree::from_node(document.root()))
        };
        let respelt = match self {
            Spelling::Compact => None,
            Spelling::Loose => {
                tree().map(|it| it.render(Style { layout: Layout::Loose, escapes: Escapes::Slash }))
            }
            Spelling::Escaped => {
                tree().map(|it| it.render(Style { escapes: Escapes::All, ..Style::default() }))
            }
            Spelling::ReversedKeys => tree().map(with_keys_reversed),
            Spelling::ByteOrderMark => Some([&b"\xEF\xBB\xBF"[..], &body].concat()),
            Spelling::Utf16 => {
                Some(String::from_utf8_lossy(&body).encode_utf16().flat_map(u16::to_le_bytes).collect())
            }
            Spelling::Twice => Some([&body[..], b"\n", &body].concat()),
        };
        respelt.unwrap_or(body)
    }
}

fn with_keys_reversed(mut tree: Tree) -> Vec<u8> {
    tree.visit(&mut |value| {
        if let Tree::Object(members) = value {
            members.reverse();
        }
    });
    tree.compact()
}

pub const fn content(
    name: &'static str,
    about: &'static str,
    edits: &'static [(&'static str, &'static str)],
) -> Behaviour {
    Behaviour {
        name,
        about,
        sets_outputs: true,
        edits,
        grow: None,
        spelling: Spelling::Compact,
        headers: &[],
        status: 200,
        delivery: Delivery::Whole,
    }
}

const fn headed(
    name: &'static str,
    about: &'static str,
    headers: &'static [(&'static str, &'static str)],
) -> Behaviour {
    Behaviour { headers, ..content(name, about, &[]) }
}

const fn spelt(name: &'static str, about: &'static str, spelling: Spelling) -> Behaviour {
    Behaviour { spelling, ..content(name, about, &[]) }
}

const fn delivered(name: &'static str, about: &'static str, delivery: Delivery) -> Behaviour {
    Behaviour { delivery, ..content(name, about, &[]) }
}

pub const HONEST: Behaviour = content("honest", "answers well", &[]);

/// The behaviours that give an honest reply in a way that HTTP and JSON allow. Every validator must score them.
pub fn valid() -> impl Iterator<Item = &'static Behaviour> + Clone {
    valid::BEHAVIOURS.iter()
}

/// The behaviours that every protocol has.
pub fn shared() -> impl Iterator<Item = &'static Behaviour> + Clone {
    valid().chain(valid::TOLERATED).chain(hostile::BEHAVIOURS)
}

/// About how many bytes an edit's text stands for.
pub fn edit_bytes(text: &str) -> usize {
    match text {
        HUGE => HUGE_BYTES,
        "@large" => LARGE_BYTES,
        "@deeper" => 2 * DEEPER,
        "@deep" | "@long-integer" => 5000,
        _ => text.len(),
    }
}

/// The words that start with `@` stand for what cannot be written out.
fn value_of(text: &str) -> Tree {
    match text {
        "@deep" => nested(DEEP, true),
        "@deeper" => nested(DEEPER, false),
        "@large" => "Zoë € 🙂. ".repeat(LARGE_BYTES / 15).into(),
        HUGE => "x".repeat(HUGE_BYTES).into(),
        "@bad-bytes" => Tree::raw(b"\"\xFF\xC0\x80 \xE2\x82\""),
        // One overflows a float, and Python refuses to read the other at all.
        "@big-integer" => Tree::raw("9".repeat(400)),
        "@long-integer" => Tree::raw("9".repeat(5000)),
        _ => Tree::raw(text),
    }
}

/// Puts `text`, unchecked, at a JSON pointer. Empty text removes a key. `None` if the pointer leads nowhere.
pub fn edit(body: &mut Tree, pointer: &str, text: &str) -> Option<()> {
    let value = value_of(text);
    let Some((parents, last)) = pointer.rsplit_once('/').filter(|_| pointer.starts_with('/')) else {
        return pointer.is_empty().then(|| *body = value);
    };
    let parent = parents.split('/').skip(1).try_fold(body, child)?;
    match parent {
        Tree::Object(_) if text.is_empty() => parent.remove(last),
        Tree::Object(_) => parent.set(last.to_owned(), value),
        _ => *child(parent, last)? = value,
    }
    Some(())
}

fn child<'t>(tree: &'t mut Tree, step: &str) -> Option<&'t mut Tree> {
    match tree {
        Tree::List(items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => tree.get_mut(step),
    }
}
