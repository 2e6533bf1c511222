//! What a streamed reply carries, as the fields of one object, so that it is learnt and spoilt as any reply is.
//!
//! Text is the field `stream.text`. A key of JSON messages is the field `KIND.KEY`, where the kind is the message's
//! `type` or `event`, or else `chunk`. It holds the value if every message has the same, the whole text if they hold
//! strings, and otherwise the list of their values.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::request::HttpResponse;
use crate::bittensor::Headers;
use crate::json::{Document, Escapes, Kind, Layout, Style, Tree};

/// The SDK labels every stream so, whatever it holds.
pub const EVENT_STREAM: &str = "text/event-stream";
const CONTENT_TYPES: [&str; 3] = [EVENT_STREAM, "application/x-ndjson", "application/jsonl"];
const TAGS: [&str; 2] = ["type", "event"];
const EVENT_LINES: [&str; 5] = ["data:", "event:", "id:", "retry:", ":"];
const TEXT: &str = "text";
/// A longer value is not repeated in every message.
const MAX_REPEATED_BYTES: usize = 4096;
/// Each chunk costs a pause, so messages that we add beyond these share one.
const MAX_CHUNKS_ADDED: usize = 256;
/// Half a surrogate pair, as UTF-8 would spell it if it could.
const NOT_UTF8: &[u8] = b"\xED\xA0\x80";
/// As Python writes JSON.
const STYLE: Style = Style { layout: Layout::Spaced, escapes: Escapes::Ascii };

pub fn is_stream(headers: &Headers) -> bool {
    let kind = headers.first("content-type").unwrap_or_default().to_ascii_lowercase();
    CONTENT_TYPES.iter().any(|known| kind.starts_with(known))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Text,
    Json,
}

#[derive(Clone)]
struct Message {
    kind: String,
    /// The key that names the kind. It is no output, or garbage would never reach the code that scores.
    tag: Option<&'static str>,
    /// An object. A token of text is its one member.
    members: Tree,
    content: Content,
    before: String,
    after: String,
    ends_a_chunk: bool,
}

pub struct Stream {
    messages: Vec<Message>,
    /// What follows the last message, such as `data: [DONE]`.
    end: String,
}

/// One key of the messages of one kind.
struct Field {
    kind: String,
    key: String,
    values: Vec<Tree>,
}

impl Field {
    fn name(&self) -> String {
        format!("{}.{}", self.kind, self.key).replace(['/', '~'], "_")
    }

    fn is_constant(&self) -> bool {
        self.values.iter().all(|value| *value == self.values[0])
    }

    fn value(&self) -> Tree {
        match self.values.iter().map(Tree::as_text).collect::<Option<String>>() {
            _ if self.is_constant() => self.values[0].clone(),
            Some(text) => text.into(),
            None => Tree::List(self.values.clone()),
        }
    }

    /// What each message holds, if the field is to have this value.
    fn spread(&self, value: Tree) -> Vec<Option<Tree>> {
        let (count, is_long) = (self.values.len(), value.compact().len() > MAX_REPEATED_BYTES);
        match (value, self.value()) {
            (Tree::Text(text), Tree::Text(_)) if !self.is_constant() => {
                let letters: Vec<char> = text.chars().collect();
                let start = |at: usize| (at * letters.len()).div_ceil(count);
                (0..count)
                    .map(|at| Some(String::from_iter(&letters[start(at)..start(at + 1)]).into()))
                    .collect()
            }
            (Tree::List(items), Tree::List(_)) if !self.is_constant() => {
                items.into_iter().map(Some).collect()
            }
            (value, _) => (0..count).map(|at| (at == 0 || !is_long).then(|| value.clone())).collect(),
        }
    }
}

impl Stream {
    /// `None` for a response that is no stream.
    pub fn of(response: &HttpResponse) -> Option<Stream> {
        let body = is_stream(&response.headers).then(|| String::from_utf8_lossy(&response.body))?;
        let ends: Vec<usize> = response
            .chunks()
            .scan(0, |end, chunk| {
                *end += chunk.len();
                Some(*end)
            })
            .collect();
        let (spans, is_text) = match events(&body).or_else(|| objects(&body)) {
            Some(spans) => (spans, false),
            None => (tokens(&body, &ends), true),
        };
        let (mut messages, mut from) = (Vec::new(), 0);
        for (at, span) in spans.iter().enumerate() {
            let next = spans.get(at + 1).map_or(body.len(), |next| next.start);
            let gap = &body[span.end..next];
            let after = &gap[..gap.len() - gap.trim_start().len()];
            let (text, before) = (&body[span.clone()], &body[from..span.start]);
            let object =
                Document::parse(text.as_bytes()).ok().filter(|it| !is_text && it.root().is(Kind::Object));
            let event = before.lines().find_map(|line| line.strip_prefix("event:")).map(str::trim);
            messages.push(Message {
                kind: event.unwrap_or(if object.is_some() { "chunk" } else { "stream" }).into(),
                tag: None,
                content: if object.is_some() { Content::Json } else { Content::Text },
                members: object.map_or_else(
                    || Tree::object([(TEXT, text.to_owned().into())]),
                    |it| Tree::from_node(it.root()),
                ),
                before: before.into(),
                after: after.into(),
                ends_a_chunk: ends
                    .get(ends.partition_point(|end| *end < span.end))
                    .is_some_and(|end| *end <= next),
            });
            from = span.end + after.len();
        }
        // Otherwise a `type` may be the answer itself.
        if messages.len() > 1 && messages.iter().any(|message| message.entries().count() > 1) {
            messages.iter_mut().for_each(Message::find_tag);
        }
        Some(Stream { messages, end: body[from..].into() })
    }

    pub fn content(&self) -> Content {
        if self.messages.iter().any(|it| it.content == Content::Json) { Content::Json } else { Content::Text }
    }

    fn each_field(&self) -> Vec<Field> {
        let mut fields: Vec<Field> = Vec::new();
        for message in &self.messages {
            for (key, value) in message.entries().filter(|(key, _)| Some(*key) != message.tag) {
                match fields.iter_mut().find(|field| field.kind == message.kind && field.key == key) {
                    Some(field) => field.values.push(value.clone()),
                    None => fields.push(Field {
                        kind: message.kind.clone(),
                        key: key.into(),
                        values: vec![value.clone()],
                    }),
                }
            }
        }
        fields
    }

    pub fn fields(&self) -> Tree {
        Tree::Object(self.each_field().iter().map(|field| (field.name().into(), field.value())).collect())
    }

    /// Takes its [`fields`](Stream::fields) after some were changed or removed.
    pub fn set_fields(&mut self, mut changed: Tree) {
        for field in self.each_field() {
            let values = match changed.get_mut(&field.name()).map(|value| parsed(value)) {
                Some(value) if value == field.value() => continue,
                Some(value) => field.spread(value),
                None => vec![None; field.values.len()],
            };
            self.set_values(&field, values);
        }
    }

    /// Messages are dropped or added, so that there is one for each value.
    fn set_values(&mut self, field: &Field, values: Vec<Option<Tree>>) {
        let has_it = |it: &Message| it.kind == field.kind && it.entries().any(|(key, _)| key == field.key);
        let with = |mut message: Message, value| {
            match value {
                Some(value) => message.members.set(field.key.clone(), value),
                None => message.members.remove(&field.key),
            }
            message
        };
        let (last, mut values) = (self.messages.iter().rposition(has_it), values.into_iter());
        for (at, message) in std::mem::take(&mut self.messages).into_iter().enumerate() {
            if Some(at) == last {
                let copy = |added| Message { ends_a_chunk: added < MAX_CHUNKS_ADDED, ..message.clone() };
                self.messages.extend(values.by_ref().zip(0..).map(|(value, added)| with(copy(added), value)));
            } else if has_it(&message) {
                self.messages.extend(values.next().map(|value| with(message, value)));
            } else {
                self.messages.push(message);
            }
        }
    }

    /// Gives the first JSON message a further key. In a stream of text, the value is a further token.
    pub fn add(&mut self, key: &str, value: &Tree) {
        if let Some(first) = self.messages.iter_mut().find(|it| it.content == Content::Json) {
            first.members.set(key.to_owned(), value.clone());
        } else if let Some(last) = self.messages.last().cloned() {
            self.messages.push(Message { members: Tree::object([(TEXT, parsed(value))]), ..last });
        }
    }

    /// Puts it in place of the response's body.
    pub fn write_to(&self, response: &mut HttpResponse) {
        (response.body, response.chunk_sizes) = Default::default();
        let mut start = 0;
        for message in &self.messages {
            response
                .body
                .extend([message.before.as_bytes(), &message.payload(), message.after.as_bytes()].concat());
            if message.ends_a_chunk && response.body.len() > start {
                response.chunk_sizes.push(response.body.len() - start);
                start = response.body.len();
            }
        }
        response.body.extend(self.end.bytes());
        response.chunk_sizes.extend(Some(response.body.len() - start).filter(|size| *size > 0));
    }
}

impl Message {
    fn entries(&self) -> impl Iterator<Item = (&str, &Tree)> {
        let members = if let Tree::Object(members) = &self.members { &members[..] } else { &[] };
        members.iter().filter_map(|(key, value)| Some((key.as_text()?, value)))
    }

    fn find_tag(&mut self) {
        let named = |tag| Some((tag, self.entries().find(|(key, _)| *key == tag)?.1.as_text()?.to_owned()));
        if let Some((tag, kind)) = TAGS.into_iter().find_map(named) {
            (self.tag, self.kind) = (Some(tag), kind);
        }
    }

    fn payload(&self) -> Vec<u8> {
        match (self.content, self.entries().next().map(|(_, token)| token)) {
            (Content::Json, _) => self.members.render(STYLE),
            (_, None) => Vec::new(),
            (_, Some(Tree::Text(token))) => token.as_bytes().into(),
            (_, Some(Tree::Raw(flawed))) if flawed.starts_with(b"\"") => NOT_UTF8.into(),
            (_, Some(other)) => other.render(STYLE),
        }
    }
}

/// An edit leaves JSON text in the tree.
fn parsed(value: &Tree) -> Tree {
    Document::parse(&value.compact()).map_or_else(|_| value.clone(), |it| Tree::from_node(it.root()))
}

/// Where the data of server-sent events is, if that is what the body holds.
fn events(body: &str) -> Option<Vec<Range<usize>>> {
    let (mut spans, mut start) = (Vec::new(), 0);
    for whole in body.split_inclusive('\n') {
        let line = whole.trim_end_matches(['\r', '\n']);
        if !line.is_empty() && !EVENT_LINES.iter().any(|name| line.starts_with(name)) {
            return None;
        }
        let data =
            line.strip_prefix("data: ").or(line.strip_prefix("data:")).filter(|data| *data != "[DONE]");
        spans.extend(data.map(|data| start + line.len() - data.len()..start + line.len()));
        start += whole.len();
    }
    Some(spans).filter(|spans| !spans.is_empty())
}

/// Where each JSON object is, if the body holds nothing else.
fn objects(body: &str) -> Option<Vec<Range<usize>>> {
    let (mut spans, mut values) =
        (Vec::new(), serde_json::Deserializer::from_str(body).into_iter::<IgnoredAny>());
    loop {
        let rest = body[values.byte_offset()..].trim_start();
        let Some(value) = values.next() else { return Some(spans) };
        value.ok().filter(|_| rest.starts_with('{'))?;
        spans.push(body.len() - rest.len()..values.byte_offset());
    }
}

/// A token is a chunk, or as many as make whole characters.
fn tokens(body: &str, ends: &[usize]) -> Vec<Range<usize>> {
    let inner = ends.iter().copied().filter(|&end| end < body.len() && body.is_char_boundary(end));
    let cuts: Vec<usize> = [0].into_iter().chain(inner).chain([body.len()]).collect();
    cuts.windows(2).map(|ends| ends[0]..ends[1]).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::subnet::behaviour::{self, edit};

    const TEXT_TOKENS: &[&str] = &["one ", "two ", "six"];
    const RUN_TOGETHER: &[&str] = &[
        r#"{"type": "text", "content": "ab"}"#,
        r#"{"type": "text", "content": "cd"}"#,
        r#"{"type": "score", "content": 0.5}"#,
    ];
    const LINES: &[&str] = &["{\"n\": 1, \"name\": \"x\"}\n", "{\"n\": 2, \"name\": \"x\"}\n"];
    const EVENTS: &[&str] =
        &["data: a\n\n", "data: b\n\n", "event: usage\ndata: {\"n\": 2}\n\n", "data: [DONE]\n\n"];

    fn response(chunks: &[&str]) -> HttpResponse {
        HttpResponse {
            status: 200,
            headers: Headers::from([
                ("content-type", "text/event-stream".into()),
                (behaviour::STATUS_HEADER, "200".into()),
                (behaviour::HOTKEY_HEADER, "me".into()),
            ]),
            body: chunks.concat().into(),
            chunk_sizes: chunks.iter().map(|chunk| chunk.len()).collect(),
        }
    }

    fn fields(chunks: &[&str]) -> Value {
        serde_json::from_slice(&Stream::of(&response(chunks)).unwrap().fields().compact()).unwrap()
    }

    fn edited(chunks: &[&str], pointer: &str, text: &str) -> Vec<String> {
        let mut response = response(chunks);
        let mut stream = Stream::of(&response).unwrap();
        let mut fields = stream.fields();
        edit(&mut fields, pointer, text).unwrap();
        stream.set_fields(fields);
        stream.write_to(&mut response);
        response.chunks().map(|chunk| String::from_utf8_lossy(chunk).into()).collect()
    }

    #[test]
    fn each_kind_of_stream_has_fields() {
        assert_eq!(fields(TEXT_TOKENS), json!({"stream.text": "one two six"}));
        assert_eq!(fields(&["1", "2"]), json!({"stream.text": "12"}));
        assert_eq!(fields(RUN_TOGETHER), json!({"text.content": "abcd", "score.content": 0.5}));
        assert_eq!(fields(LINES), json!({"chunk.n": [1, 2], "chunk.name": "x"}));
        assert_eq!(fields(EVENTS), json!({"stream.text": "ab", "usage.n": 2}));
        assert_eq!(fields(&[r#"{"type": "cat", "p": 1}"#]), json!({"chunk.type": "cat", "chunk.p": 1}));
        assert_eq!(fields(&[]), json!({}));
    }

    #[test]
    fn an_edit_of_no_field_leaves_every_chunk_as_it_was() {
        for chunks in [TEXT_TOKENS, RUN_TOGETHER, LINES, EVENTS] {
            assert_eq!(edited(chunks, "/timeout", "1"), chunks);
        }
    }

    #[test]
    fn a_changed_field_goes_back_into_its_messages() {
        assert_eq!(edited(TEXT_TOKENS, "/stream.text", r#""äbcdef""#), ["äb", "cd", "ef"]);
        assert_eq!(edited(TEXT_TOKENS, "/stream.text", ""), [""; 0]);
        assert_eq!(
            edited(EVENTS, "/stream.text", r#""yz""#),
            ["data: y\n\n", "data: z\n\n", EVENTS[2], EVENTS[3]]
        );
        let null = r#"{"type": "text", "content": null}"#;
        assert_eq!(edited(RUN_TOGETHER, "/text.content", "null"), [null, null, RUN_TOGETHER[2]]);
        assert_eq!(edited(RUN_TOGETHER, "/score.content", "")[2], r#"{"type": "score"}"#);
        assert_eq!(edited(LINES, "/chunk.n/0", "NaN"), ["{\"n\": NaN, \"name\": \"x\"}\n", LINES[1]]);
        assert_eq!(edited(LINES, "/chunk.n", "[2]"), [LINES[1]]);
        assert_eq!(edited(LINES, "/chunk.n", "[1,2,1]"), [LINES[0], LINES[1], LINES[0]]);
    }

    #[test]
    fn every_behaviour_that_fits_a_stream_does_something_to_it() {
        for chunks in [TEXT_TOKENS, RUN_TOGETHER, LINES, EVENTS] {
            let (honest, content) = (response(chunks), Stream::of(&response(chunks)).unwrap().content());
            assert_eq!(behaviour::HONEST.apply(b"{}", honest.clone()), honest);
            for it in behaviour::shared().skip(1).filter(|it| it.fits_a_stream(content)) {
                let is_changed = it.apply(b"{}", honest.clone()) != honest;
                assert!(is_changed || it.delivery != behaviour::Delivery::Whole, "{}", it.name);
            }
        }
    }
}
