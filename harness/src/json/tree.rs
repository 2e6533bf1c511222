//! A document that can be built, changed and spelt in any way, valid or not.

use std::borrow::Cow;
use std::io::Write;

use serde_json::Value;

use super::write::{write_escape, write_unit};
use super::{Kind, Node, write_float, write_string};

/// Deeper values are kept as raw bytes, which bounds every recursion over a tree.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'static, str>),
    /// Bytes that go out as they are.
    Raw(Vec<u8>),
    List(Vec<Tree>),
    Object(Vec<(Tree, Tree)>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Compact,
    /// Python's `, ` and `: `.
    Spaced,
    /// Every kind of white space that JSON allows, at every place.
    Loose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Escapes {
    #[default]
    Minimal,
    /// Python's `ensure_ascii`.
    Ascii,
    /// Go's `<`, `>`, `&`, U+2028 and U+2029.
    Html,
    /// PHP's `\/`.
    Slash,
    /// Every character, in upper-case hex.
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub layout: Layout,
    pub escapes: Escapes,
}

impl Tree {
    pub fn raw(text: impl Into<Vec<u8>>) -> Tree {
        Tree::Raw(text.into())
    }

    pub fn object<const N: usize>(members: [(&'static str, Tree); N]) -> Tree {
        Tree::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// Keeps the spelling of numbers and flawed strings; other strings are decoded.
    pub fn from_node(node: Node) -> Tree {
        Tree::copy(node, MAX_DEPTH, false)
    }

    /// Keeps the spelling of everything but white space.
    pub fn verbatim(node: Node) -> Tree {
        Tree::copy(node, MAX_DEPTH, true)
    }

    fn copy(node: Node, depth: usize, keep_escapes: bool) -> Tree {
        let child = |child| Tree::copy(child, depth - 1, keep_escapes);
        match node.kind() {
            Kind::Null => Tree::Null,
            Kind::Bool => Tree::Bool(node.raw() == b"true"),
            Kind::Integer if node.raw().len() < 38 && node.raw() != b"-0" => {
                Tree::Integer(node.integer().unwrap_or_default())
            }
            Kind::String if !node.is_flawed() && (!keep_escapes || node.is_unescaped()) => {
                node.string().unwrap_or_default().into_owned().into()
            }
            Kind::Array if depth > 1 => Tree::List(node.items().map(child).collect()),
            Kind::Object if depth > 1 => {
                Tree::Object(node.entries().map(|(k, v)| (child(k), child(v))).collect())
            }
            _ => Tree::raw(node.raw()),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Tree::Text(text) = self { Some(text) } else { None }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Tree> {
        let Tree::Object(members) = self else { return None };
        members.iter_mut().rfind(|(name, _)| name.as_text() == Some(key)).map(|(_, value)| value)
    }

    /// Replaces an object's member, or adds it at the end.
    pub fn set(&mut self, key: impl Into<Cow<'static, str>>, value: impl Into<Tree>) {
        let key = key.into();
        if let Some(old) = self.get_mut(&key) {
            *old = value.into();
        } else if let Tree::Object(members) = self {
            members.push((Tree::Text(key), value.into()));
        }
    }

    pub fn remove(&mut self, key: &str) {
        if let Tree::Object(members) = self {
            members.retain(|(name, _)| name.as_text() != Some(key));
        }
    }

    /// The items of a list or the values of an object.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Tree> {
        let (items, members) = match self {
            Tree::List(items) => (&mut items[..], &mut [][..]),
            Tree::Object(members) => (&mut [][..], &mut members[..]),
            _ => (&mut [][..], &mut [][..]),
        };
        items.iter_mut().chain(members.iter_mut().map(|(_, value)| value))
    }

    /// Visits this value, then those inside it.
    pub fn visit(&mut self, action: &mut impl FnMut(&mut Tree)) {
        action(self);
        self.children_mut().for_each(|child| child.visit(action));
    }

    pub fn compact(&self) -> Vec<u8> {
        self.render(Style::default())
    }

    pub fn render(&self, style: Style) -> Vec<u8> {
        let mut out = Vec::with_capacity(1024);
        self.write(&mut out, style);
        out
    }

    fn write(&self, out: &mut Vec<u8>, style: Style) {
        let (pad, comma, colon): (&[u8], &[u8], &[u8]) = match style.layout {
            Layout::Compact => (b"", b",", b":"),
            Layout::Spaced => (b"", b", ", b": "),
            Layout::Loose => (b"\r\n\t ", b" ,", b"\t:"),
        };
        // Copying so few bytes one by one is quicker than a call to `memcpy`.
        let put = |out: &mut Vec<u8>, bytes: &[u8]| bytes.iter().for_each(|byte| out.push(*byte));
        put(out, pad);
        match self {
            Tree::Null => out.extend_from_slice(b"null"),
            Tree::Bool(value) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
            Tree::Integer(value) => write!(out, "{value}").expect("writing to memory cannot fail"),
            Tree::Float(value) if value.is_finite() => write_float(out, *value),
            Tree::Float(value) => out.extend(crate::json::value::non_finite_name(*value).bytes()),
            Tree::Text(text) => write_text(out, text, style.escapes),
            Tree::Raw(bytes) => out.extend_from_slice(bytes),
            Tree::List(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    put(out, if index > 0 { comma } else { b"" });
                    item.write(out, style);
                }
                out.push(b']');
            }
            Tree::Object(members) => {
                out.push(b'{');
                for (index, (key, value)) in members.iter().enumerate() {
                    put(out, if index > 0 { comma } else { b"" });
                    key.write(out, style);
                    put(out, colon);
                    value.write(out, style);
                }
                out.push(b'}');
            }
        }
        put(out, &pad[..pad.len().min(2)]);
    }
}

fn write_text(out: &mut Vec<u8>, text: &str, escapes: Escapes) {
    let is_below_delete = || text.bytes().fold(true, |all, byte| all & (byte < 0x7f));
    if escapes == Escapes::Minimal || (escapes == Escapes::Ascii && is_below_delete()) {
        return write_string(out, text);
    }
    out.push(b'"');
    for c in text.chars() {
        let digits = match (escapes, c) {
            (Escapes::All, _) => b"0123456789ABCDEF",
            (Escapes::Ascii, '\u{7f}'..) | (Escapes::Html, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') => {
                b"0123456789abcdef"
            }
            (_, '"' | '\\' | ..' ') => {
                write_escape(out, c as u8);
                continue;
            }
            _ => {
                out.extend((escapes == Escapes::Slash && c == '/').then_some(b'\\'));
                out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
                continue;
            }
        };
        c.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| write_unit(out, unit, digits));
    }
    out.push(b'"');
}

impl From<&'static str> for Tree {
    fn from(text: &'static str) -> Tree {
        Tree::Text(text.into())
    }
}

impl From<String> for Tree {
    fn from(text: String) -> Tree {
        Tree::Text(text.into())
    }
}

impl From<i64> for Tree {
    fn from(value: i64) -> Tree {
        Tree::Integer(value.into())
    }
}

impl From<f64> for Tree {
    fn from(value: f64) -> Tree {
        Tree::Float(value)
    }
}

impl From<&Value> for Tree {
    fn from(value: &Value) -> Tree {
        match value {
            Value::Null => Tree::Null,
            Value::Bool(value) => Tree::Bool(*value),
            Value::Number(number) => match number.as_i128() {
                Some(integer) => Tree::Integer(integer),
                None => Tree::Float(number.as_f64().unwrap_or_default()),
            },
            Value::String(text) => text.clone().into(),
            Value::Array(items) => Tree::List(items.iter().map(Tree::from).collect()),
            Value::Object(map) => {
                Tree::Object(map.iter().map(|(k, v)| (k.clone().into(), v.into())).collect())
            }
        }
    }
}

impl FromIterator<Tree> for Tree {
    fn from_iter<I: IntoIterator<Item = Tree>>(items: I) -> Tree {
        Tree::List(items.into_iter().collect())
    }
}
