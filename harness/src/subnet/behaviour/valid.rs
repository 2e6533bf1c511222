//! Miners that give an honest reply, each in another way. The sections are those of RFC 9110 and RFC 9112.

use super::{Behaviour, Delivery, HONEST, STATUS_HEADER, Spelling, content, delivered, headed, spelt};
use crate::subnet::delivery::{CHUNKED, CHUNKS, Chunks, Closing, Framing, HttpFormat, PLAIN, Pace};
use crate::subnet::encoding::Coding;

const fn valid(name: &'static str, about: &'static str, format: &'static HttpFormat) -> Behaviour {
    delivered(name, about, Delivery::Valid(format))
}

const fn tolerated(name: &'static str, about: &'static str, format: &'static HttpFormat) -> Behaviour {
    delivered(name, about, Delivery::Tolerated(format))
}

const fn chunked(chunks: Chunks) -> HttpFormat {
    HttpFormat { framing: Framing::Chunks(chunks), ..PLAIN }
}

const CLOSING: HttpFormat =
    HttpFormat { headers: &[("connection", "close")], closing: Closing::AtOnce, ..PLAIN };
const HTTP_1_0: HttpFormat = HttpFormat { version: "HTTP/1.0", closing: Closing::AtOnce, ..PLAIN };
/// Gives the body characters of two, three and four bytes, for a packet or a chunk to end inside.
const WIDE_TEXT: &[(&str, &str)] = &[("/axon/status_message", "\"Succès € 🙂\"")];

pub static BEHAVIOURS: &[Behaviour] = &[
    HONEST,
    // Framing: RFC 9112, sections 6 and 7.
    valid("chunked", "answers well, in small HTTP chunks", &CHUNKED),
    Behaviour {
        edits: WIDE_TEXT,
        ..valid(
            "one-byte-chunks",
            "answers well, with each byte in a chunk",
            &chunked(Chunks { bytes: 1, ..CHUNKS }),
        )
    },
    valid(
        "chunk-extensions",
        "answers well, with extensions after each chunk's size",
        &chunked(Chunks { around_size: ["", ";part;note=\"a b\""], ..CHUNKS }),
    ),
    valid(
        "capital-chunks",
        "answers well, as `Chunked`, with sizes in capital hex after zeros",
        &chunked(Chunks { name: "Chunked", bytes: 0xAB, around_size: ["000", ""], ..CHUNKS }),
    ),
    valid(
        "trailers",
        "answers well, with trailer fields after the last chunk",
        &HttpFormat {
            headers: &[("trailer", "server-timing, x-checksum")],
            ..chunked(Chunks { trailers: "server-timing: total;dur=1\r\nx-checksum: 0\r\n", ..CHUNKS })
        },
    ),
    valid(
        "close-delimited",
        "answers well, and ends the body by closing the connection",
        &HttpFormat { framing: Framing::Unmarked, ..CLOSING },
    ),
    valid(
        "http-1-0",
        "answers well in HTTP/1.0, and ends the body by closing the connection",
        &HttpFormat { framing: Framing::Unmarked, ..HTTP_1_0 },
    ),
    valid("http-1-0-length", "answers well in HTTP/1.0, with a length", &HTTP_1_0),
    // Connections: RFC 9112, section 9.
    valid("connection-close", "answers well, says `Connection: close`, and closes", &CLOSING),
    valid(
        "keep-alive",
        "answers well, and says that it keeps the connection open",
        &HttpFormat {
            headers: &[("connection", "Keep-Alive"), ("keep-alive", "timeout=60, max=1000")],
            ..PLAIN
        },
    ),
    valid(
        "closes-idle",
        "answers well, and soon closes the idle connection without notice",
        &HttpFormat { closing: Closing::WhenIdle, ..PLAIN },
    ),
    Behaviour {
        edits: WIDE_TEXT,
        ..valid(
            "split-writes",
            "answers well, in packets that split lines and characters",
            &HttpFormat { pace: Pace::Split, ..PLAIN },
        )
    },
    valid(
        "slow",
        "answers well, and takes a third of the deadline",
        &HttpFormat { pace: Pace::Slow, ..PLAIN },
    ),
    // The status line: RFC 9112, section 4, and RFC 9110, section 15.2.
    valid(
        "continue-first",
        "answers well, after an interim 100 Continue",
        &HttpFormat { before: "HTTP/1.1 100 Continue\r\n\r\n", ..PLAIN },
    ),
    valid(
        "early-hints",
        "answers well, after an interim 102 and 103",
        &HttpFormat {
            before: "HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nlink: </a>; rel=preload\r\n\r\n",
            ..PLAIN
        },
    ),
    valid(
        "no-reason",
        "answers well, with an empty reason phrase",
        &HttpFormat { reason: Some(" "), ..PLAIN },
    ),
    valid(
        "other-reason",
        "answers well, with a reason phrase other than OK",
        &HttpFormat { reason: Some(" All is well, 1 of 1"), ..PLAIN },
    ),
    // Headers: RFC 9110, sections 5 and 8.3.
    valid(
        "capital-headers",
        "answers well, with header names in capitals",
        &HttpFormat { has_capital_names: true, ..PLAIN },
    ),
    valid(
        "tight-headers",
        "answers well, with no space after a header's colon",
        &HttpFormat { padding: ["", ""], ..PLAIN },
    ),
    // No tab follows the value. HTTP allows one, but Node's own client refuses it after a length.
    valid(
        "padded-headers",
        "answers well, with spaces and tabs round each header's value",
        &HttpFormat { padding: [" \t ", "  "], ..PLAIN },
    ),
    valid(
        "repeated-headers",
        "answers well, with repeated and empty headers",
        &HttpFormat {
            headers: &[
                ("vary", "accept-encoding"),
                ("Vary", "origin"),
                ("set-cookie", "a=1"),
                ("set-cookie", "b=2; Expires=Thu, 01 Jan 2099 00:00:00 GMT"),
                ("x-empty", ""),
                ("x-time", "12:30: on time"),
            ],
            ..PLAIN
        },
    ),
    headed("long-header", "answers well, with a header of 4 KB", &[("x-padding", "@large")]),
    Behaviour {
        edits: WIDE_TEXT,
        ..headed(
            "charset",
            "answers well, as JSON with a charset",
            &[("content-type", "application/json; charset=utf-8")],
        )
    },
    headed(
        "capital-charset",
        "answers well, with its content type in capitals and its charset quoted",
        &[("content-type", "Application/JSON;Charset=\"UTF-8\"")],
    ),
    // Content codings: RFC 9110, section 8.4.
    valid(
        "gzip",
        "answers well, in gzip if that is offered",
        &HttpFormat { coding: Some(Coding::Gzip), ..PLAIN },
    ),
    valid(
        "chunked-gzip",
        "answers well, in chunks of gzip if that is offered",
        &HttpFormat { coding: Some(Coding::Gzip), ..CHUNKED },
    ),
    valid(
        "gzip-members",
        "answers well, in several gzip members if gzip is offered",
        &HttpFormat { coding: Some(Coding::GzipMembers), ..PLAIN },
    ),
    valid(
        "deflate",
        "answers well, in deflate if that is offered",
        &HttpFormat { coding: Some(Coding::Deflate), ..PLAIN },
    ),
    // JSON and the envelope.
    spelt("loose-json", "answers well, with white space all through its JSON", Spelling::Loose),
    Behaviour {
        edits: WIDE_TEXT,
        ..spelt(
            "escaped-json",
            "answers well, with every character of its strings escaped",
            Spelling::Escaped,
        )
    },
    spelt("reversed-keys", "answers well, with its keys in reverse order", Spelling::ReversedKeys),
    content(
        "extra-envelope-keys",
        "answers well, with keys of its own in `axon` and `dendrite`",
        &[("/axon/region", r#""north""#), ("/dendrite/seen", r#""once""#)],
    ),
    headed("status-in-body", "answers well, with no status header", &[(STATUS_HEADER, "")]),
    content("status-in-header", "answers well, with no status in its body", &[("/axon/status_code", "null")]),
];

/// A stock dendrite reads these too, but no standard makes a validator take them.
pub static TOLERATED: &[Behaviour] = &[
    tolerated(
        "bare-line-feeds",
        "ends the lines of its head with LF alone",
        &HttpFormat { line_end: "\n", ..PLAIN },
    ),
    tolerated(
        "bare-status",
        "ends its status line right after the code",
        &HttpFormat { reason: Some(""), ..PLAIN },
    ),
    tolerated(
        "folded-header",
        "continues a header on a second line",
        &HttpFormat { headers: &[("x-note", "one\r\n two")], ..PLAIN },
    ),
    tolerated(
        "repeated-status",
        "sends its status header twice",
        &HttpFormat { headers: &[(STATUS_HEADER, "200")], ..PLAIN },
    ),
    tolerated(
        "non-ascii-header",
        "sends a header that is not ASCII",
        &HttpFormat { headers: &[("x-note", "Succès 🙂")], ..PLAIN },
    ),
    tolerated(
        "identity-coding",
        "says `Content-Encoding: identity`",
        &HttpFormat { headers: &[("content-encoding", "identity")], ..PLAIN },
    ),
    tolerated(
        "raw-deflate",
        "sends deflate without its zlib header, if deflate is offered",
        &HttpFormat { coding: Some(Coding::RawDeflate), ..PLAIN },
    ),
    Behaviour {
        headers: &[("content-type", "application/json; charset=no-such-charset")],
        ..tolerated("unknown-charset", "names a charset that does not exist", &PLAIN)
    },
    Behaviour {
        headers: &[("content-type", "application/vnd.miner+json")],
        ..tolerated("json-suffix", "gives a content type of its own that ends in +json", &PLAIN)
    },
    Behaviour {
        edits: &[("/dendrite", ""), ("/axon", ""), ("/timeout", ""), ("/name", "")],
        ..tolerated("no-envelope", "leaves the envelope out of its body", &PLAIN)
    },
    content("extra-keys", "adds a key of its own to its answer", &[("/debug", r#"{"steps":[1,2.5,null]}"#)]),
];
