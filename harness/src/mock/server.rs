//! An HTTP/1 server. hyper reads each request, and the answer goes straight to the socket, so that it can be
//! delivered as no library would.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Empty, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::CONNECTION;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};

use super::clock;
use super::delivery::Answer;
use crate::bittensor::Headers;
use crate::subnet::axon::AxonRefusal;
use crate::subnet::request::HttpRequest;

/// Far above what a stock axon takes, so that a validator's oversized headers are seen and judged.
const MAX_HEAD_BYTES: usize = 1 << 20;
const MAX_BODY_BYTES: usize = 16 << 20;
/// For a whole request to arrive.
const IDLE_LIMIT: Duration = Duration::from_secs(60);

pub type Handler = Arc<dyn Fn(HttpRequest) -> Pin<Box<dyn Future<Output = Answer> + Send>> + Send + Sync>;

pub fn handler<F: Future<Output = Answer> + Send + 'static>(
    answer: impl Fn(HttpRequest) -> F + Send + Sync + 'static,
) -> Handler {
    Arc::new(move |request| Box::pin(answer(request)))
}

/// Listens until it is dropped.
pub struct Server {
    pub address: SocketAddr,
    task: JoinHandle<()>,
}

impl Server {
    /// On any free port if the address has port 0. Without a handler the port is held, and connections are
    /// refused.
    pub fn start(address: SocketAddr, handler: Option<Handler>) -> io::Result<Server> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
        socket.set_reuseaddr(address.port() != 0)?;
        socket.bind(address)?;
        let address = socket.local_addr()?;
        let task = match handler {
            Some(handler) => tokio::spawn(accept(socket.listen(1024)?, handler)),
            None => tokio::spawn(async move {
                let _held = socket;
                std::future::pending().await
            }),
        };
        Ok(Server { address, task })
    }

    /// Returns once the port is closed.
    pub async fn stop(mut self) {
        self.task.abort();
        let _ = (&mut self.task).await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, handler: Handler) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(serve(stream, Arc::clone(&handler)))),
            // Out of file descriptors: some will be free soon.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(mut stream: TcpStream, handler: Handler) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut unread = Vec::new();
    while let Some(Some(received)) = clock::timeout(IDLE_LIMIT, receive(&mut stream, &mut unread)).await {
        let owed = clock::owe();
        let (answer, is_last) = match received {
            Ok(Received { request, is_last }) => (handler(request).await, is_last),
            Err(refusal) => (Answer::whole(refusal.response()), true),
        };
        if !answer.deliver(&mut stream, owed).await? || is_last {
            break;
        }
    }
    Ok(())
}

struct Received {
    request: HttpRequest,
    /// The caller wants the connection closed after it.
    is_last: bool,
}

/// Lends the socket to hyper for one request. `unread` holds what has come beyond the last one.
/// `None` if the caller has left, or hyper has answered a malformed head by itself.
async fn receive(stream: &mut TcpStream, unread: &mut Vec<u8>) -> Option<Result<Received, AxonRefusal>> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let service = service_fn(move |request| {
        let sender = sender.clone();
        async move {
            let _ = sender.send(collect(request).await);
            std::future::pending::<Result<hyper::Response<Empty<Bytes>>, Infallible>>().await
        }
    });
    let (reader, writer) = stream.split();
    let earlier = std::mem::take(unread);
    let mut pending = &earlier[..];
    let socket = TokioIo::new(tokio::io::join((&mut pending).chain(reader), writer));
    let mut connection =
        http1::Builder::new().half_close(true).max_buf_size(MAX_HEAD_BYTES).serve_connection(socket, service);
    let received = tokio::select! {
        received = receiver.recv() => received,
        _ = &mut connection => None,
    };
    let buffered = connection.into_parts().read_buf;
    *unread = [&buffered, pending].concat();
    received
}

async fn collect(request: hyper::Request<Incoming>) -> Result<Received, AxonRefusal> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(|error| {
        AxonRefusal::new(400, format!("the body is broken, or above the limit of 16 MiB: {error}"))
    })?;
    let connection = head.headers.get(CONNECTION).map(|value| value.as_bytes().to_ascii_lowercase());
    let is_last =
        head.version == hyper::Version::HTTP_10 || connection.is_some_and(|value| value == b"close");
    // Names are in lower case, as a stock axon's server gives them.
    let headers = head
        .headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    let request = HttpRequest {
        method: head.method.to_string(),
        path: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        headers: Headers(headers.collect()),
        body: body.to_bytes().into(),
    };
    Ok(Received { request, is_last })
}
