//! How a program on this machine's own network finds the web: by the proxy variables, if it heeds them.

use std::io::{self, Cursor, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use hyper::Uri;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::site::HTTP_PORT;
use super::{Site, Web, accept};
use crate::record::HostAccess;

const MAX_HEAD_BYTES: usize = 64 << 10;

/// Serves until the tasks are dropped.
pub async fn serve(web: &Arc<Web>) -> io::Result<(JoinSet<()>, SocketAddr)> {
    let (listener, web) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, Arc::clone(web));
    let (mut tasks, address) = (JoinSet::new(), listener.local_addr()?);
    tasks.spawn(accept(listener, move |client| relay(Arc::clone(&web), client)));
    Ok((tasks, address))
}

async fn relay(web: Arc<Web>, mut client: TcpStream) -> io::Result<()> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        head.push(client.read_u8().await?);
    }
    let head = String::from_utf8(head).map_err(io::Error::other)?;
    let [method, target, rest] = head.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        return Err(ErrorKind::InvalidData.into());
    };
    let url: Uri = target.parse().map_err(io::Error::other)?;
    let site = Site::new(url.host().unwrap_or_default(), url.port_u16().unwrap_or(HTTP_PORT));
    if !web.routes.contains_key(&site) && !site.is_loopback() {
        web.note(&site.host, HostAccess::Blocked);
        return client.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n").await;
    } else if method == "CONNECT" {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        return web.connect(site, client).await;
    }
    // The client's next request may be for another host, so this connection carries only one.
    let (version, headers) = rest.split_once("\r\n").unwrap_or_default();
    let path = url.path_and_query().map_or("/", |path| path.as_str());
    let head = format!("{method} {path} {version}\r\nconnection: close\r\n{headers}");
    let (from_client, to_client) = client.into_split();
    web.connect(site, tokio::io::join(Cursor::new(head).chain(from_client), to_client)).await
}
