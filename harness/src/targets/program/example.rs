//! The file that `--example` names.

use std::io::Read;
use std::path::Path;

use crate::bittensor::capture;
use crate::error::{Error, Result};
use crate::files;
use crate::protocols::any;
use crate::subnet::Subnet;

/// Takes the first request in a capture, as `inspect` reads one, or a request's body by itself.
pub fn read(path: &Path) -> Result<&'static Subnet> {
    let mut text = Vec::new();
    files::decoded(&*files::read_bytes(path)?)
        .read_to_end(&mut text)
        .map_err(|error| Error::file(path, error))?;
    let messages = capture::split(&text).map_err(|error| Error::file(path, error))?;
    let first = messages.iter().find(|message| !message.is_response);
    let first = first.ok_or_else(|| Error::file(path, "holds a response, but no request"))?;
    if let Some(problem) = first.problem {
        return Err(Error::file(path, format_args!("{} {problem}", first.title)));
    }
    let request = first.capture();
    let route = request.request_line.as_ref().map(|(_, route)| route.as_str());
    any::from_example(route, &request.headers, request.body, true).map_err(|error| Error::file(path, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_bytes(content: &[u8]) -> Result<&'static Subnet> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), content).unwrap();
        read(file.path())
    }

    #[test]
    fn an_example_is_read_however_it_was_saved() {
        let body = r#"{"name": "Sort", "words": ["é"]}"#;
        for text in [format!("\u{feff}{body}\r\n"), format!("\u{feff}POST /Sort HTTP/1.1\r\n\r\n{body}\r\n")]
        {
            let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
            for content in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
                let subnet = read_bytes(&content).unwrap();
                assert_eq!(subnet.synapse.name, "Sort");
                assert_eq!(subnet.example.as_ref().unwrap().fields, serde_json::json!({"words": ["é"]}));
            }
        }
    }

    #[test]
    fn a_later_request_never_stands_in_for_a_first_that_cannot_be_read() {
        let error = read_bytes(b"INFO {\"name\": \"A\"}\n{\"name\": \"B\"}\n").err().unwrap();
        assert!(error.to_string().contains("Line 1 is not one JSON object"), "{error}");
    }
}
