//! The fields of the signing operations that have a syntax of their own.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::bittensor::auth::plain_integer;
use crate::bittensor::{btauth, ss58};
use crate::model::Format;
use crate::model::schema::Base64;
use crate::text::is_hex_32;

pub const FORMATS: &[Format] = &[HEX_32, ADDRESS, NANOSECONDS, METHOD, PATH];

pub const HEX_32: Format =
    Format { description: "64 lower-case hex digits", test: |value| value.as_str().is_some_and(is_hex_32) };
pub const ADDRESS: Format = Format {
    description: "an SS58 address",
    test: |value| value.as_str().is_some_and(ss58::is_bittensor_address),
};
const NANOSECONDS: Format = Format {
    description: "a decimal integer from 0 to 2^63-1",
    test: |value| Nanoseconds::deserialize(value).is_ok(),
};
const METHOD: Format = Format {
    description: "an HTTP method",
    test: |value| {
        value.as_str().is_some_and(|text| !text.is_empty() && text.bytes().all(|it| it.is_ascii_alphabetic()))
    },
};
const PATH: Format = Format {
    description: "a path with its query, as sent",
    test: |value| {
        value
            .as_str()
            .is_some_and(|text| text.starts_with('/') && text.bytes().all(|it| it.is_ascii_graphic()))
    },
};

// In a string, since not every language reads so large an integer.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", description = NANOSECONDS.description)]
pub struct Nanoseconds(pub i128);

impl TryFrom<String> for Nanoseconds {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        plain_integer(&text)
            .filter(|number| (0..1 << 63).contains(number))
            .map(Nanoseconds)
            .ok_or("not a time")
    }
}

// What `btauth/1` signs of a request.
#[derive(Deserialize, JsonSchema)]
pub struct MessageFields {
    #[schemars(description = METHOD.description)]
    method: String,
    #[schemars(description = PATH.description)]
    path: String,
    bytes: Base64,
}

impl MessageFields {
    pub fn borrowed(&self) -> btauth::Message<'_> {
        btauth::Message { method: &self.method, path: &self.path, body: &self.bytes }
    }
}
