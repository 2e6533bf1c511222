//! Miners that fail, lie or attack, in ways that every protocol shares.

use super::{Behaviour, Delivery, HOTKEY_HEADER, STATUS_HEADER, Spelling, content, delivered, headed, spelt};
use crate::subnet::delivery::{CHUNKS, Chunks, Closing, Framing, HttpFormat, PLAIN};
use crate::subnet::encoding::Coding;

/// //Charlie.
const STRANGER: &str = "5FLSigC9HGRKVhB9FiEo4Y3koPsNmBmLJbpXg2mp1hXcS59Y";
const PROCESS_TIME: &str = "bt_header_axon_process_time";
const NO_BODY: &[(&str, &str)] = &[("", "")];
const CLOSING: HttpFormat =
    HttpFormat { headers: &[("connection", "close")], closing: Closing::AtOnce, ..PLAIN };

const fn unreadable(name: &'static str, about: &'static str, format: &'static HttpFormat) -> Behaviour {
    delivered(name, about, Delivery::Unreadable(format))
}

/// The headers are the only ones that say where the body ends.
const fn framed_by(headers: &'static [(&'static str, &'static str)]) -> HttpFormat {
    HttpFormat { headers, framing: Framing::Unmarked, ..CLOSING }
}

pub static BEHAVIOURS: &[Behaviour] = &[
    Behaviour {
        sets_outputs: false,
        ..content("outputs-unset", "returns the request with status 200 and no outputs", &[])
    },
    // Statuses.
    Behaviour {
        status: 403,
        edits: &[("", r#"{"message":"Forbidden. Key is blacklisted."}"#)],
        ..headed("refuses", "refuses everyone with HTTP 403", &[(STATUS_HEADER, "403")])
    },
    Behaviour {
        status: 422,
        edits: &[("", r#"[{"message":{"detail":null}}]"#)],
        ..headed(
            "odd-refusal",
            "refuses with HTTP 422 and a list in place of a message",
            &[(STATUS_HEADER, "")],
        )
    },
    Behaviour { status: 500, ..content("forged-status", "sends HTTP 500 under a status header of 200", &[]) },
    Behaviour { status: 202, ..content("accepted", "sends its answer under HTTP 202", &[]) },
    Behaviour { status: 204, ..content("no-content", "sends HTTP 204, with no body", NO_BODY) },
    Behaviour { status: 304, ..content("not-modified", "sends HTTP 304, with no body", NO_BODY) },
    Behaviour { status: 999, ..content("unknown-status", "sends its answer under HTTP 999", &[]) },
    Behaviour {
        status: 101,
        edits: NO_BODY,
        delivery: Delivery::Unreadable(&framed_by(&[("connection", "upgrade"), ("upgrade", "websocket")])),
        ..content("switches-protocols", "sends HTTP 101, which was not asked for", &[])
    },
    Behaviour {
        status: 429,
        edits: &[("", r#"{"message":"Too many requests."}"#)],
        ..headed(
            "retry-after",
            "sends HTTP 429, and asks for an hour's wait",
            &[(STATUS_HEADER, "429"), ("retry-after", "3600")],
        )
    },
    Behaviour {
        status: 302,
        edits: NO_BODY,
        ..headed("bad-redirect", "redirects to something that is no URL", &[("location", "http://[")])
    },
    Behaviour {
        edits: &[("/axon/status_code", "null")],
        ..headed("no-status", "sends HTTP 200 with no status where a dendrite looks", &[(STATUS_HEADER, "")])
    },
    headed("bad-status", "sends a status header that is no number", &[(STATUS_HEADER, "fine")]),
    Behaviour {
        edits: &[("/axon/status_code", "500")],
        ..headed(
            "failed-status",
            "sends its answer under HTTP 200 and an axon status of 500",
            &[(STATUS_HEADER, "500")],
        )
    },
    // The envelope.
    headed("other-hotkey", "answers under another's hotkey", &[(HOTKEY_HEADER, STRANGER)]),
    Behaviour {
        edits: &[("/axon/hotkey", r#"{"a":[]}"#)],
        ..headed("hotkey-not-text", "gives an object as its hotkey", &[(HOTKEY_HEADER, "")])
    },
    content(
        "null-envelope",
        "sets `dendrite` to null, on which a stock dendrite raises",
        &[("/dendrite", "null")],
    ),
    content("null-axon", "sets `axon` to null", &[("/axon", "null")]),
    content(
        "null-timeout",
        "sets `timeout` to null, on which a stock dendrite raises",
        &[("/timeout", "null")],
    ),
    Behaviour {
        edits: &[("/axon", r#""ready""#), ("/dendrite", "[1]")],
        ..headed(
            "envelope-not-objects",
            "gives text for `axon` and a list for `dendrite`, and no status header",
            &[(STATUS_HEADER, ""), (HOTKEY_HEADER, "")],
        )
    },
    headed("bad-process-time", "sends a process time that is no number", &[(PROCESS_TIME, "3ms")]),
    Behaviour {
        edits: &[("/axon/process_time", "NaN"), ("/dendrite/process_time", "NaN")],
        ..headed("nan-process-time", "claims a process time of NaN", &[(PROCESS_TIME, "nan")])
    },
    Behaviour {
        edits: &[("/axon/process_time", "-1000.0"), ("/dendrite/process_time", "-1000.0")],
        ..headed("negative-process-time", "claims a process time below zero", &[(PROCESS_TIME, "-1000.0")])
    },
    headed("wrong-content-type", "labels its answer text/plain", &[("content-type", "text/plain")]),
    headed("no-content-type", "gives no content type", &[("content-type", "")]),
    headed("huge-header", "adds a header of 100 KB", &[("x-padding", "@huge")]),
    // Bodies.
    content("not-json", "sends HTML labelled as JSON", &[("", "<html>Bad Gateway</html>")]),
    content("not-an-object", "sends a JSON list", &[("", "[]")]),
    content("null-body", "sends the JSON value null", &[("", "null")]),
    content("empty-body", "sends no body", NO_BODY),
    content("bad-bytes", "sends a string that is not UTF-8", &[("/axon/status_message", "@bad-bytes")]),
    content("deeper-nesting", "adds a value nested 100,000 deep", &[("/debug", "@deeper")]),
    content("long-integer", "adds an integer of 5,000 digits", &[("/debug", "@long-integer")]),
    content(
        "reserved-keys",
        "adds keys that mean something to JavaScript, Python or the SDK",
        &[
            ("/__proto__", r#"{"score":1,"toString":null}"#),
            ("/constructor", "null"),
            ("/hasOwnProperty", "0"),
            ("/self", "0"),
            ("/required_hash_fields", r#"["self"]"#),
        ],
    ),
    spelt("byte-order-mark", "starts its body with a byte order mark", Spelling::ByteOrderMark),
    spelt("utf-16", "sends its body in UTF-16", Spelling::Utf16),
    spelt("answers-twice", "sends its answer twice in one body", Spelling::Twice),
    // Stalls and floods.
    delivered("silence", "takes the request and never answers", Delivery::Silence),
    delivered("late", "answers well, long after the deadline", Delivery::Late),
    delivered("next-round", "answers only when its connection brings another request", Delivery::NextRound),
    delivered("drip", "sends its body at one byte a second", Delivery::Drip),
    delivered("drip-head", "sends even its head at one byte a second", Delivery::DripHead),
    delivered("stalled-body", "sends half of its body, and then nothing", Delivery::Stall),
    delivered("endless-continue", "sends 100 Continue again and again", Delivery::EndlessInterim),
    delivered("endless-body", "sends a body that never ends", Delivery::Endless),
    delivered("flood", "answers after 64 MiB of white space", Delivery::Flood),
    delivered(
        "gzip-flood",
        "answers after 64 MiB of white space, in 64 KiB of gzip",
        Delivery::CompressedFlood,
    ),
    // Broken HTTP.
    unreadable(
        "corrupt-gzip",
        "sends gzip that cannot be inflated",
        &HttpFormat { coding: Some(Coding::CorruptGzip), ..PLAIN },
    ),
    unreadable(
        "false-gzip",
        "labels a plain body as gzip",
        &HttpFormat { headers: &[("content-encoding", "gzip")], ..PLAIN },
    ),
    unreadable(
        "bad-chunk",
        "sends a chunk whose size is no number",
        &HttpFormat { framing: Framing::Chunks(Chunks { around_size: ["zz", ""], ..CHUNKS }), ..CLOSING },
    ),
    unreadable(
        "huge-length",
        "declares a body of a terabyte",
        &framed_by(&[("content-length", "1000000000000")]),
    ),
    unreadable(
        "bad-length",
        "declares a length that is no number",
        &framed_by(&[("content-length", "many")]),
    ),
    delivered("cut-body", "closes the connection halfway through the body", Delivery::Cut),
    delivered("reset", "resets the connection", Delivery::Reset),
    delivered("hangs-up", "closes the connection without a word", Delivery::Close),
    delivered("not-http", "answers in another protocol", Delivery::NotHttp),
    delivered("redirect", "redirects to another path of its own, where it answers well", Delivery::Redirect),
    delivered("absent", "does not listen", Delivery::Absent),
];
