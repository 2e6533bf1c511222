//! One HTTP exchange with a miner, bounded in time and size. It follows no redirect and uses no proxy.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::JoinSet;

use super::clock;
use super::head::{HeadRecorder, MAX_HEAD_BYTES, RawHead};
use crate::bittensor::Headers;
use crate::subnet::dendrite::{MAX_BODY_BYTES, MAX_HEADERS};
use crate::subnet::reply::MAX_REPLY_BYTES;
use crate::subnet::request::{HttpRequest, HttpResponse};
use crate::subnet::stream::is_stream;
use crate::text::excerpt;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

/// It never repeats the URL, which could hold a password.
#[derive(Debug, thiserror::Error)]
#[error("a miner's URL is http://HOST:PORT, with no path, user or TLS")]
pub struct BadUrl;

impl Address {
    pub fn loopback(port: u16) -> Address {
        Address { host: "127.0.0.1".into(), port }
    }

    pub fn parse(url: &str) -> Result<Address, BadUrl> {
        let uri: Option<hyper::Uri> = url.parse().ok();
        let plain = uri
            .as_ref()
            .filter(|uri| uri.scheme_str() == Some("http") && uri.path() == "/" && uri.query().is_none());
        let authority =
            plain.and_then(|uri| uri.authority()).filter(|authority| !authority.as_str().contains('@'));
        let address = authority.and_then(|authority| {
            let port = if authority.as_str() == authority.host() { 80 } else { authority.port_u16()? };
            Some(Address { host: authority.host().trim_matches(['[', ']']).to_lowercase(), port })
        });
        address.ok_or(BadUrl)
    }

    /// Decided from the text alone: a name is not looked up.
    pub fn is_loopback(&self) -> bool {
        self.host == "localhost"
            || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
    }

    fn authority(&self) -> String {
        let (host, port) = (&self.host, self.port);
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "http://{}", self.authority())
    }
}

/// Why there is no whole response.
#[derive(Debug, thiserror::Error)]
pub enum ClientFailure {
    #[error("no connection ({0})")]
    Unreachable(std::io::Error),
    #[error("no whole response in {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("a body of over {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the connection was closed with no response")]
    Closed,
    #[error("broken HTTP ({0})")]
    Broken(String),
}

/// A failure, with the status of the response if that much had come.
#[derive(Debug)]
pub struct Incomplete {
    pub status: Option<u16>,
    pub failure: ClientFailure,
}

fn broken(error: impl Display) -> ClientFailure {
    ClientFailure::Broken(excerpt(&error.to_string(), 200))
}

pub struct Connection {
    sender: SendRequest<Full<Bytes>>,
    authority: String,
    head: RawHead,
    /// Dropping it closes the socket.
    _driver: JoinSet<hyper::Result<()>>,
}

impl Connection {
    pub async fn open(address: &Address) -> Result<Connection, ClientFailure> {
        Connection::over(TcpStream::connect((&*address.host, address.port)).await, address).await
    }

    async fn over(
        stream: std::io::Result<TcpStream>,
        address: &Address,
    ) -> Result<Connection, ClientFailure> {
        let stream = stream.map_err(ClientFailure::Unreachable)?;
        stream.set_nodelay(true).map_err(broken)?;
        let ((reader, writer), head) = (stream.into_split(), RawHead::default());
        let socket = tokio::io::join(HeadRecorder { reader, head: head.clone() }, writer);
        let handshake = Builder::new()
            .max_buf_size(MAX_HEAD_BYTES)
            .max_headers(MAX_HEADERS + 1)
            .allow_obsolete_multiline_headers_in_responses(true)
            .handshake(TokioIo::new(socket));
        let (sender, connection) = handshake.await.map_err(broken)?;
        let mut driver = JoinSet::new();
        driver.spawn(connection);
        Ok(Connection { sender, authority: address.authority(), head, _driver: driver })
    }

    /// Has no time limit of its own.
    pub async fn exchange(&mut self, request: HttpRequest) -> Result<HttpResponse, ClientFailure> {
        let (response, mut rest) = self.send(request).await?;
        let mut response = read_body(response, &mut rest, MAX_REPLY_BYTES).await?;
        if is_stream(&response.headers) {
            response.chunk_sizes = self.head.chunk_sizes();
        }
        Ok(response)
    }

    /// The response's head, and the body that is still to come.
    async fn send(&mut self, request: HttpRequest) -> Result<(HttpResponse, Incoming), ClientFailure> {
        let start = hyper::Request::builder()
            .method(&*request.method)
            .uri(request.path)
            .header("host", &self.authority);
        let head = request.headers.0.into_iter().fold(start, |head, (name, value)| head.header(name, value));
        let outgoing = head
            .header("content-length", request.body.len())
            .body(Full::from(request.body))
            .map_err(broken)?;
        self.sender.ready().await.map_err(broken)?;
        self.head.clear();
        let incoming = match self.sender.send_request(outgoing).await {
            Ok(incoming) => incoming,
            Err(_) if self.head.is_empty() => return Err(ClientFailure::Closed),
            Err(error) => return Err(broken(error)),
        };
        let (status, headers) = self.head.parse().ok_or_else(|| broken("too many interim responses"))?;
        check_framing(&headers)?;
        Ok((HttpResponse::new(status, headers, Vec::new()), incoming.into_body()))
    }
}

/// hyper lets these pass, and a stock dendrite does not.
fn check_framing(headers: &Headers) -> Result<(), ClientFailure> {
    let lengths = headers.0.iter().filter(|(name, _)| name.eq_ignore_ascii_case("content-length"));
    match lengths.flat_map(|(_, value)| value.split(',')).count() {
        2.. => Err(broken("more than one Content-Length")),
        1 if headers.get("transfer-encoding").is_some() => {
            Err(broken("both Transfer-Encoding and Content-Length"))
        }
        _ => Ok(()),
    }
}

async fn read_body(
    mut response: HttpResponse,
    rest: &mut Incoming,
    limit: usize,
) -> Result<HttpResponse, ClientFailure> {
    while let Some(frame) = rest.frame().await {
        response.body.extend_from_slice(&frame.map_err(broken)?.into_data().unwrap_or_default());
        if response.body.len() > limit {
            return Err(ClientFailure::TooLarge(limit));
        }
    }
    Ok(response)
}

/// One exchange on a connection of its own, as a careful validator makes it. The body is not yet decoded.
pub async fn post(
    address: &Address,
    request: HttpRequest,
    deadline: Duration,
) -> Result<HttpResponse, ClientFailure> {
    let exchange = async { Connection::open(address).await?.exchange(request).await };
    clock::timeout(deadline, exchange).await.unwrap_or(Err(ClientFailure::TimedOut(deadline)))
}

/// As [`post`], to a port on the loopback of the network that `socket` was made in.
pub async fn post_from(
    socket: TcpSocket,
    port: u16,
    request: HttpRequest,
    deadline: Duration,
) -> Result<HttpResponse, ClientFailure> {
    let exchange = async {
        let stream = socket.connect((Ipv4Addr::LOCALHOST, port).into()).await;
        Connection::over(stream, &Address::loopback(port)).await?.exchange(request).await
    };
    clock::timeout(deadline, exchange).await.unwrap_or(Err(ClientFailure::TimedOut(deadline)))
}

/// As [`post`], but as near to a stock dendrite as we go. A body above our limit is read to its end and
/// dropped, which tells a large reply from one that never ends.
pub async fn probe(
    address: &Address,
    request: HttpRequest,
    deadline: Duration,
) -> Result<HttpResponse, Incomplete> {
    let mut head = RawHead::default();
    let exchange = async {
        let mut connection = Connection::open(address).await?;
        head = connection.head.clone();
        let (response, mut rest) = connection.send(request).await?;
        let whole = read_body(response, &mut rest, MAX_BODY_BYTES).await;
        if matches!(whole, Err(ClientFailure::TooLarge(_))) {
            while rest.frame().await.transpose().map_err(broken)?.is_some() {}
        }
        whole
    };
    let outcome = clock::timeout(deadline, exchange).await.unwrap_or(Err(ClientFailure::TimedOut(deadline)));
    outcome.map_err(|failure| Incomplete { status: head.parse().map(|(status, _)| status), failure })
}
