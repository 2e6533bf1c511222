//! The content codings and character sets of a response.

use std::borrow::Cow;
use std::io::{ErrorKind, Read, Write};

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use flate2::write::{DeflateEncoder, ZlibEncoder};
use flate2::{Compression, Crc, GzBuilder};

use super::request::HttpResponse;
use crate::bittensor::Headers;

pub const CONTENT_ENCODING: &str = "content-encoding";
const GZIP_HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
const GZIP_TRAILER_BYTES: usize = 8;
const IN_MEMORY: &str = "writing to memory cannot fail";

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the body is over {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the body is not valid {0}")]
    Corrupt(String),
    #[error("the body is encoded as {0}, which was not asked for")]
    NotOffered(String),
}

impl HttpResponse {
    /// The response with its body inflated, to at most `limit` bytes, and in UTF-8.
    pub fn decoded(&self, limit: usize) -> Result<Cow<'_, HttpResponse>, DecodeError> {
        let inflated = inflate(self.headers.get(CONTENT_ENCODING).unwrap_or_default(), &self.body, limit)?;
        let body = inflated.as_deref().unwrap_or(&self.body);
        if body.len() > limit {
            return Err(DecodeError::TooLarge(limit));
        }
        let content_type = self.headers.first("content-type").unwrap_or_default();
        let Some(body) = to_utf8(content_type, body)?.or(inflated) else { return Ok(Cow::Borrowed(self)) };
        let mut headers = self.headers.clone();
        headers.remove(CONTENT_ENCODING);
        headers.remove("content-type");
        headers.set("content-type", content_type.split(';').next().unwrap_or_default());
        Ok(Cow::Owned(HttpResponse::new(self.status, headers, body)))
    }
}

/// `None` for a coding that a dendrite passes over. It stops one byte past the limit.
fn inflate(coding: &str, body: &[u8], limit: usize) -> Result<Option<Vec<u8>>, DecodeError> {
    let has_zlib_header = body.first().is_some_and(|method| method & 0xF == 8);
    let coding = &*coding.to_ascii_lowercase();
    let decoder: Box<dyn Read> = match coding {
        "gzip" => Box::new(MultiGzDecoder::new(body)),
        "deflate" if has_zlib_header => Box::new(ZlibDecoder::new(body)),
        "deflate" => Box::new(DeflateDecoder::new(body)),
        "br" | "zstd" => return Err(DecodeError::NotOffered(coding.into())),
        _ => return Ok(None),
    };
    let mut inflated = Vec::new();
    match decoder.take(limit as u64 + 1).read_to_end(&mut inflated) {
        Ok(_) => Ok(Some(inflated)),
        // A dendrite does not notice gzip that lacks its end.
        Err(error) if coding == "gzip" && error.kind() == ErrorKind::UnexpectedEof => Ok(Some(inflated)),
        Err(_) => Err(DecodeError::Corrupt(coding.into())),
    }
}

/// `None` if the body is to be read as UTF-8 already. The names are Python's.
fn to_utf8(content_type: &str, body: &[u8]) -> Result<Option<Vec<u8>>, DecodeError> {
    let content_type = content_type.to_ascii_lowercase();
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let Some((_, name)) = parameters.find(|(key, _)| key.trim() == "charset") else { return Ok(None) };
    let name = name.trim_matches([' ', '"']);
    let corrupt = || DecodeError::Corrupt(name.into());
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (units, rest) = bytes.as_chunks();
        let units: Vec<u16> = units.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().filter(|_| rest.is_empty()).ok_or_else(corrupt)
    };
    let text = match (&*name.replace(['-', '_'], ""), body) {
        ("ascii" | "usascii", _) if !body.is_ascii() => return Err(corrupt()),
        ("utf8sig", [0xEF, 0xBB, 0xBF, rest @ ..]) => return Ok(Some(rest.into())),
        ("latin1" | "iso88591", _) => body.iter().copied().map(char::from).collect(),
        ("utf16", [0xFE, 0xFF, rest @ ..]) | ("utf16be", rest) => utf16(rest, u16::from_be_bytes)?,
        ("utf16", [0xFF, 0xFE, rest @ ..]) | ("utf16" | "utf16le", rest) => utf16(rest, u16::from_le_bytes)?,
        _ => return Ok(None),
    };
    Ok(Some(text.into()))
}

/// How a mock miner compresses a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    Gzip,
    /// Several gzip members in a row, each with a file name.
    GzipMembers,
    /// The zlib format, which is what HTTP means by `deflate`.
    Deflate,
    /// Without zlib's header, as some servers wrongly send it.
    RawDeflate,
    /// A gzip header with nothing sensible after it.
    CorruptGzip,
}

impl Coding {
    pub fn name(self) -> &'static str {
        match self {
            Coding::Gzip | Coding::GzipMembers | Coding::CorruptGzip => "gzip",
            Coding::Deflate | Coding::RawDeflate => "deflate",
        }
    }

    /// Whether a request's `Accept-Encoding` names it, with a weight above zero.
    pub fn is_offered(self, asked: &Headers) -> bool {
        let offers = asked.get("accept-encoding").unwrap_or_default().to_ascii_lowercase().replace(' ', "");
        offers.split(',').any(|offer| {
            let (name, weight) = offer.split_once(";q=").unwrap_or((offer, "1"));
            name == self.name() && weight.parse().is_ok_and(|weight: f64| weight > 0.0)
        })
    }

    pub fn compress(self, body: &[u8]) -> Vec<u8> {
        let gzip = |builder: GzBuilder, part: &[u8]| {
            let mut encoder = builder.write(Vec::new(), Compression::fast());
            encoder.write_all(part).and_then(|()| encoder.finish()).expect(IN_MEMORY)
        };
        match self {
            Coding::Gzip => gzip(GzBuilder::new(), body),
            Coding::GzipMembers => {
                let parts = body.chunks(body.len() / 3 + 1);
                parts.flat_map(|part| gzip(GzBuilder::new().filename("reply.json"), part)).collect()
            }
            Coding::Deflate => {
                let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
                encoder.write_all(body).and_then(|()| encoder.finish()).expect(IN_MEMORY)
            }
            Coding::RawDeflate => {
                let member = gzip(GzBuilder::new(), body);
                member[GZIP_HEADER.len()..member.len() - GZIP_TRAILER_BYTES].into()
            }
            Coding::CorruptGzip => [&GZIP_HEADER[..], &[0xFF; 64]].concat(),
        }
    }
}

/// One gzip member that holds `mebibytes` of spaces and then `body`. The spaces are compressed only once.
pub fn padded_gzip(body: &[u8], mebibytes: usize) -> Vec<u8> {
    let spaces = vec![b' '; 1 << 20];
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&spaces).and_then(|()| encoder.flush()).expect(IN_MEMORY);
    let (mut whole, mut part) = (Crc::new(), Crc::new());
    part.update(&spaces);
    (0..mebibytes).for_each(|_| whole.combine(&part));
    whole.update(body);
    [
        &GZIP_HEADER[..],
        &encoder.get_ref().repeat(mebibytes),
        &Coding::RawDeflate.compress(body),
        &whole.sum().to_le_bytes(),
        &whole.amount().to_le_bytes(),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_padded_body_inflates_whole_and_only_within_the_limit() {
        let headers = Headers::from([(CONTENT_ENCODING, "gzip".into())]);
        let response = HttpResponse::new(200, headers, padded_gzip(b"{}", 3));
        assert!(response.body.len() < 10_000);
        let whole = response.decoded(4 << 20).unwrap();
        assert_eq!((whole.body.len(), whole.body.trim_ascii()), ((3 << 20) + 2, &b"{}"[..]));
        assert!(matches!(response.decoded(3 << 20), Err(DecodeError::TooLarge(_))));
    }

    #[test]
    fn a_coding_is_offered_only_by_name_and_with_some_weight() {
        let offers =
            |value: &str| Coding::Gzip.is_offered(&Headers::from([("Accept-Encoding", value.into())]));
        assert!(offers("gzip, deflate") && offers("br, GZIP ; q=0.5"));
        assert!(!offers("identity") && !offers("gzip;q=0, deflate") && !offers(""));
    }
}
