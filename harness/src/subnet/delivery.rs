//! The ways in which a response goes over the socket. `mock::delivery` carries them out.

use std::fmt::Write;

use super::encoding::Coding;
use super::request::HttpResponse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// In one write, with a length.
    Whole,
    /// In a format that HTTP/1 allows and a stock dendrite reads.
    Valid(&'static HttpFormat),
    /// In a format that the standard only lets a recipient tolerate.
    Tolerated(&'static HttpFormat),
    /// In a format that a stock dendrite cannot read.
    Unreadable(&'static HttpFormat),
    Late,
    /// Held back until the next request comes on the same connection.
    NextRound,
    Drip,
    /// The head too comes a byte at a time.
    DripHead,
    /// Half of the body, and then nothing.
    Stall,
    Silence,
    Endless,
    /// Interim responses, one after another.
    EndlessInterim,
    /// The reply comes after 64 MiB of white space.
    Flood,
    /// As [`Delivery::Flood`], in 64 KiB of gzip.
    CompressedFlood,
    Cut,
    Reset,
    Close,
    NotHttp,
    Redirect,
    /// Nothing listens on the port.
    Absent,
}

impl Delivery {
    /// Whether a validator may have to wait out its deadline.
    pub fn stalls(self) -> bool {
        use Delivery::*;
        matches!(
            self,
            Late | NextRound
                | Drip
                | DripHead
                | Stall
                | Silence
                | Endless
                | EndlessInterim
                | Flood
                | CompressedFlood
        )
    }

    /// Whether the response is whole in the end, and costs a validator processor time rather than waiting.
    pub fn is_padded(self) -> bool {
        matches!(self, Delivery::Flood | Delivery::CompressedFlood)
    }

    /// Whether it sends more than any validator should read.
    pub fn floods(self) -> bool {
        self == Delivery::Endless || self.is_padded()
    }

    pub fn format(self) -> &'static HttpFormat {
        match self {
            Delivery::Valid(format) | Delivery::Tolerated(format) | Delivery::Unreadable(format) => format,
            _ => &PLAIN,
        }
    }
}

/// How a response is written as HTTP/1.
#[derive(Debug, PartialEq, Eq)]
pub struct HttpFormat {
    /// Whatever is sent before the status line.
    pub before: &'static str,
    pub version: &'static str,
    /// What follows the status code, if not a space and the usual phrase.
    pub reason: Option<&'static str>,
    pub has_capital_names: bool,
    /// The white space on either side of a header's value.
    pub padding: [&'static str; 2],
    pub line_end: &'static str,
    /// Further headers, which may repeat a name.
    pub headers: &'static [(&'static str, &'static str)],
    pub coding: Option<Coding>,
    pub framing: Framing,
    pub pace: Pace,
    pub closing: Closing,
}

/// How the end of the body is marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Length,
    /// By closing the connection, unless the format's own headers say otherwise.
    Unmarked,
    Chunks(Chunks),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunks {
    /// The value of `Transfer-Encoding`.
    pub name: &'static str,
    pub bytes: usize,
    /// What stands on either side of each size.
    pub around_size: [&'static str; 2],
    pub trailers: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    AtOnce,
    /// In many small packets, which split lines and characters.
    Split,
    /// With a pause before the head and another inside the body, together a third of the deadline.
    Slow,
}

/// When the server closes the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    Never,
    AtOnce,
    /// Without notice, after a quarter of the deadline with no request.
    WhenIdle,
}

pub const PLAIN: HttpFormat = HttpFormat {
    before: "",
    version: "HTTP/1.1",
    reason: None,
    has_capital_names: false,
    padding: [" ", ""],
    line_end: "\r\n",
    headers: &[],
    coding: None,
    framing: Framing::Length,
    pace: Pace::AtOnce,
    closing: Closing::Never,
};

pub const CHUNKS: Chunks = Chunks { name: "chunked", bytes: 100, around_size: ["", ""], trailers: "" };
const WHOLE_CHUNKS: Chunks = Chunks { bytes: usize::MAX, ..CHUNKS };
pub const CHUNKED: HttpFormat = HttpFormat { framing: Framing::Chunks(CHUNKS), ..PLAIN };

impl HttpFormat {
    /// Everything before a body of `length` bytes.
    pub fn head(&self, response: &HttpResponse, length: usize) -> Vec<u8> {
        let HttpFormat { before, version, padding: [left, right], line_end, .. } = self;
        let reason = self.reason.unwrap_or(if response.status == 200 { " OK" } else { " Not OK" });
        let mut head = format!("{before}{version} {}{reason}{line_end}", response.status);
        let length = length.to_string();
        let framing = match &self.framing {
            Framing::Length => Some(("content-length", &*length)),
            Framing::Chunks(chunks) => Some(("transfer-encoding", chunks.name)),
            Framing::Unmarked => None,
        };
        let own = response.headers.0.iter().map(|(name, value)| (&**name, &**value));
        for (name, value) in own.chain(self.headers.iter().copied()).chain(framing) {
            let name = if self.has_capital_names { name.to_ascii_uppercase() } else { name.into() };
            write!(head, "{name}:{left}{value}{right}{line_end}").expect("writing to memory cannot fail");
        }
        (head + line_end).into()
    }

    /// The whole message. The body is compressed already, if it is to be.
    pub fn message(&self, response: &HttpResponse) -> Vec<u8> {
        [self.head(response, response.body.len()), self.framed(&response.body), self.end()].concat()
    }

    fn framed(&self, bytes: &[u8]) -> Vec<u8> {
        match &self.framing {
            Framing::Length | Framing::Unmarked => bytes.into(),
            Framing::Chunks(chunks) => bytes.chunks(chunks.bytes).flat_map(|part| chunks.one(part)).collect(),
        }
    }

    fn end(&self) -> Vec<u8> {
        match &self.framing {
            Framing::Length | Framing::Unmarked => Vec::new(),
            Framing::Chunks(chunks) => format!("{}{}\r\n", chunks.size_line(0), chunks.trailers).into(),
        }
    }

    /// The message of a stream: a part for each of its chunks, and then the end. The head comes with the first.
    pub fn parts(&self, response: &HttpResponse) -> Vec<Vec<u8>> {
        // A stream has no length, unless its version of HTTP has no chunks.
        let is_chunked = self.framing == Framing::Length && self.version == PLAIN.version;
        let format = HttpFormat {
            framing: if is_chunked { Framing::Chunks(WHOLE_CHUNKS) } else { self.framing },
            ..*self
        };
        let framed = |chunk| format.framed(chunk);
        let mut parts: Vec<_> = response.chunks().map(framed).chain([format.end()]).collect();
        parts[0].splice(..0, format.head(response, response.body.len()));
        parts
    }
}

impl Chunks {
    fn size_line(&self, size: usize) -> String {
        let [left, right] = self.around_size;
        // The digits follow the case of the name.
        match self.name.starts_with('C') {
            true => format!("{left}{size:X}{right}\r\n"),
            false => format!("{left}{size:x}{right}\r\n"),
        }
    }

    pub fn one(&self, bytes: &[u8]) -> Vec<u8> {
        [self.size_line(bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
    }
}
