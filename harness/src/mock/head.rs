//! The head of a response as it was sent. hyper puts header names in lower case, which matters to a stock
//! dendrite, and says nothing of a response that it cannot finish.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};

use crate::bittensor::Headers;
use crate::subnet::dendrite::{MAX_HEADER_BYTES, MAX_HEADERS};

/// The most that a stock dendrite takes.
pub const MAX_HEAD_BYTES: usize = (MAX_HEADERS + 1) * (MAX_HEADER_BYTES + 4);

/// The first bytes that came since the last request.
#[derive(Clone, Default)]
pub struct RawHead(Arc<Mutex<Vec<u8>>>);

impl RawHead {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().expect("nothing panics while it holds the bytes")
    }

    pub fn clear(&self) {
        self.bytes().clear();
    }

    pub fn is_empty(&self) -> bool {
        self.bytes().is_empty()
    }

    /// The status that follows any interim responses, if its line has come. The headers come with it if they
    /// are whole and well-formed.
    pub fn parse(&self) -> Option<(u16, Headers)> {
        RawHead::read(&self.bytes()).map(|(status, headers, _)| (status, headers))
    }

    /// The sizes of a chunked body's chunks, as far as they were recorded. hyper cuts them wherever a read ends.
    pub fn chunk_sizes(&self) -> Vec<usize> {
        let (bytes, mut sizes) = (self.bytes(), Vec::new());
        let chunked =
            RawHead::read(&bytes).filter(|(_, headers, _)| headers.get("transfer-encoding").is_some());
        let mut rest = chunked.map_or(&[][..], |(.., body)| body);
        while let Ok(httparse::Status::Complete((start, size @ 1..))) = httparse::parse_chunk_size(rest) {
            sizes.push(size as usize);
            rest = rest.get((size as usize).saturating_add(start + 2)..).unwrap_or_default();
        }
        sizes
    }

    /// With the bytes that follow the head.
    fn read(mut rest: &[u8]) -> Option<(u16, Headers, &[u8])> {
        loop {
            let mut slots = [httparse::EMPTY_HEADER; MAX_HEADERS + 1];
            let mut head = httparse::Response::new(&mut slots);
            let mut parser = httparse::ParserConfig::default();
            let parsed =
                parser.allow_obsolete_multiline_headers_in_responses(true).parse_response(&mut head, rest);
            match (head.code?, parsed) {
                (100 | 102..200, Ok(httparse::Status::Complete(length))) => rest = &rest[length..],
                (100 | 102..200, _) => return None,
                (status, Ok(httparse::Status::Complete(length))) => {
                    let text = |value| String::from_utf8_lossy(value).replace(['\r', '\n'], "");
                    let headers = head.headers.iter().map(|header| (header.name.into(), text(header.value)));
                    return Some((status, Headers(headers.collect()), &rest[length..]));
                }
                (status, _) => return Some((status, Headers::default(), &[])),
            }
        }
    }
}

/// Copies what it reads into a [`RawHead`].
pub struct HeadRecorder<R> {
    pub reader: R,
    pub head: RawHead,
}

impl<R: AsyncRead + Unpin> AsyncRead for HeadRecorder<R> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.reader).poll_read(cx, buffer))?;
        let mut bytes = self.head.bytes();
        if bytes.len() < MAX_HEAD_BYTES {
            bytes.extend_from_slice(&buffer.filled()[before..]);
        }
        Poll::Ready(Ok(()))
    }
}
