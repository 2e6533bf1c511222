//! The outside services that a program may call: those that we stub, and those that we let it reach.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::str::FromStr;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, Response, StatusCode, Uri};

use crate::process::isolation::OWN_ADDRESS;

/// For a program on this machine's network. It is from the range that is kept for examples: the chain refuses 127.0.0.1.
const EXAMPLE_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
/// Where SDKs 8 to 10 first look up their external address. They cannot start without an answer.
const LOOK_UP: &str = "https://checkip.amazonaws.com/";
pub const HTTP_PORT: u16 = 80;
const HTTPS_PORT: u16 = 443;

#[derive(Debug, thiserror::Error)]
pub enum SiteError {
    #[error("expected a URL that starts with http:// or https://, with no user")]
    Url,
    #[error("the URL has a query or a fragment; leave it out, since a stub answers whatever the query")]
    Query,
    #[error("a `*` can stand only in the URL's path; give each host a stub of its own")]
    Wildcard,
    #[error("clients send only ASCII, so write the URL as they do, such as `%C3%A9` for `é`")]
    NotAscii,
    #[error("a port is a number from 1 to 65535")]
    Port,
    #[error("expected a host's name, or NAME:PORT")]
    Host,
    #[error("a program's network has no address but loopback, so give the host's name")]
    Address,
    #[error("a status is a number from 200 to 599")]
    Status,
    #[error("HTTP cannot carry this method or header: {0}")]
    Http(#[from] hyper::http::Error),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub host: String,
    pub port: u16,
}

impl Site {
    pub fn new(host: &str, port: u16) -> Site {
        Site { host: host.trim_end_matches('.').to_ascii_lowercase(), port }
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    fn check(self) -> Result<Site, SiteError> {
        let is_address = self.host.parse::<IpAddr>().is_ok() || self.host.starts_with('[');
        if is_address && !self.is_loopback() { Err(SiteError::Address) } else { Ok(self) }
    }
}

/// A host that the user lets a program reach: at one port, or else at those of HTTP and HTTPS.
#[derive(Clone, Debug, PartialEq)]
pub struct AllowedHost {
    host: String,
    port: Option<u16>,
}

impl AllowedHost {
    pub fn name(&self) -> &str {
        &self.host
    }

    pub fn sites(&self) -> Vec<Site> {
        let ports = self.port.map_or(vec![HTTP_PORT, HTTPS_PORT], |port| vec![port]);
        ports.into_iter().map(|port| Site::new(&self.host, port)).collect()
    }
}

impl FromStr for AllowedHost {
    type Err = SiteError;

    fn from_str(text: &str) -> Result<AllowedHost, SiteError> {
        let (host, port) = match text.split_once(':') {
            Some((host, port)) => {
                (host, Some(port.parse().ok().filter(|&port| port > 0).ok_or(SiteError::Host)?))
            }
            None => (text, None),
        };
        if host.is_empty() || !host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
            return Err(SiteError::Host);
        }
        Ok(AllowedHost { host: Site::new(host, HTTP_PORT).check()?.host, port })
    }
}

impl Display for AllowedHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.host, self.port.map(|port| format!(":{port}")).unwrap_or_default())
    }
}

/// What computes a stub's body.
#[derive(Clone, Debug, PartialEq)]
pub struct StubCommand {
    /// For the shell.
    pub line: String,
    pub folder: PathBuf,
}

/// A canned reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Stub {
    pub site: Site,
    pub has_tls: bool,
    /// Each `*` stands for anything.
    path: String,
    method: Option<Method>,
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
    pub command: Option<StubCommand>,
}

impl Stub {
    /// Answers every method with status 200.
    pub fn new(url: &str, body: Vec<u8>) -> Result<Stub, SiteError> {
        if url.contains(['?', '#']) {
            return Err(SiteError::Query);
        } else if !url.is_ascii() {
            return Err(SiteError::NotAscii);
        }
        let url: Uri = url.parse().map_err(|_| SiteError::Url)?;
        let has_tls = url.scheme_str() == Some("https");
        let authority = url.authority().filter(|authority| !authority.as_str().contains('@'));
        let authority = authority.filter(|_| has_tls || url.scheme_str() == Some("http"));
        let authority = authority.ok_or(SiteError::Url)?;
        if authority.as_str().contains('*') {
            return Err(SiteError::Wildcard);
        }
        let port = match authority.as_str() == authority.host() {
            true if has_tls => HTTPS_PORT,
            true => HTTP_PORT,
            false => authority.port_u16().filter(|&port| port > 0).ok_or(SiteError::Port)?,
        };
        let site = Site::new(authority.host(), port).check()?;
        let (path, (method, headers, command)) = (url.path().to_owned(), Default::default());
        Ok(Stub { site, has_tls, path, method, status: StatusCode::OK, headers, body: body.into(), command })
    }

    pub fn look_up(is_isolated: bool) -> Stub {
        let address = if is_isolated { OWN_ADDRESS } else { EXAMPLE_ADDRESS };
        Stub::new(LOOK_UP, format!("{address}\n").into()).expect("the URL is valid")
    }

    pub fn set_method(&mut self, method: &str) -> Result<(), SiteError> {
        self.method = Some(method.to_ascii_uppercase().parse().map_err(hyper::http::Error::from)?);
        Ok(())
    }

    pub fn set_status(&mut self, status: u16) -> Result<(), SiteError> {
        let status = StatusCode::from_u16(status).ok().filter(|_| (200..600).contains(&status));
        self.status = status.ok_or(SiteError::Status)?;
        Ok(())
    }

    pub fn add_headers(&mut self, headers: &BTreeMap<String, String>) -> Result<(), SiteError> {
        for (name, value) in headers {
            let name: HeaderName = name.parse().map_err(hyper::http::Error::from)?;
            let value: HeaderValue = value.parse().map_err(hyper::http::Error::from)?;
            self.headers.insert(name, value);
        }
        Ok(())
    }

    pub(super) fn matches(&self, site: &Site, method: &Method, path: &str) -> bool {
        self.site == *site && self.method.as_ref().is_none_or(|own| own == method) && fits(&self.path, path)
    }

    pub(super) fn reply(&self) -> Response<Full<Bytes>> {
        self.reply_with(self.body.clone())
    }

    pub(super) fn reply_with(&self, body: Bytes) -> Response<Full<Bytes>> {
        let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(&body).is_ok();
        let kind = HeaderValue::from_static(if is_json { "application/json" } else { "text/plain" });
        let mut reply = Response::new(body.into());
        *reply.status_mut() = self.status;
        *reply.headers_mut() = self.headers.clone();
        reply.headers_mut().entry(CONTENT_TYPE).or_insert(kind);
        reply
    }
}

fn fits(pattern: &str, path: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| path.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_allowed_at_its_port_or_at_those_of_the_web() {
        let sites = |text: &str| text.parse::<AllowedHost>().unwrap().sites();
        assert_eq!(sites("DB.example:5432"), [Site::new("db.example", 5432)]);
        assert_eq!(sites("api.example"), [Site::new("api.example", 80), Site::new("api.example", 443)]);
    }

    #[test]
    fn a_star_stands_for_anything_anywhere_in_a_path() {
        for (pattern, matched, others) in [
            ("/v1", "/v1", ["/v1/", "/v"]),
            ("/v1*", "/v1", ["/v", "/a/v1"]),
            ("/*/price", "/v1/tao/price", ["/price", "/v1/price/now"]),
            ("/a*b**c", "/abbc", ["/ac", "/acb"]),
            ("/a*a", "/aa", ["/a", "/ab"]),
        ] {
            assert!(fits(pattern, matched) && !others.iter().any(|path| fits(pattern, path)), "{pattern}");
        }
    }

    #[test]
    fn what_cannot_be_served_is_refused() {
        for text in ["", "https://api.example", "api.example:0", "api.example/v1", "*", "192.0.2.7"] {
            assert!(text.parse::<AllowedHost>().is_err(), "{text}");
        }
        for url in [
            "api.example",
            "ftp://api.example",
            "http://me@api.example",
            "http://a.example/?q=1",
            "http://192.0.2.7",
        ] {
            assert!(Stub::new(url, Vec::new()).is_err(), "{url}");
        }
    }
}
