//! Connections to real hosts. A virtual clock keeps to real speed while such a host may be about to answer.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::Site;
use crate::mock::{self, clock};
use crate::process::clock::Guard;

/// Some of what a client sends is never answered, and a connection may stay open for the next request.
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);
const TIME_TO_GO_ON: Duration = Duration::from_secs(3);

/// A TLS server sends tickets and settings as a connection begins, and those are not yet its answer.
const TIME_OF_A_HANDSHAKE: Duration = Duration::from_secs(2);
const TLS_HANDSHAKE: u8 = 0x16;

pub struct Connection {
    /// When the client first spoke, and whether it began a TLS handshake.
    greeting: Option<(Instant, bool)>,
    stream: TcpStream,
    hold: Option<Guard>,
}

fn hold(longest: Duration) -> Option<Guard> {
    clock::of_programs().map(|clock| clock.hold(longest))
}

/// Connects from this machine's network.
pub async fn reach(site: &Site) -> io::Result<Connection> {
    let _connecting = hold(TIME_TO_ANSWER);
    let stream = mock::outside().spawn(TcpStream::connect((site.host.clone(), site.port))).await??;
    // Our own loop has to hear of its bytes first, or the clock could move before they arrive.
    Ok(Connection {
        greeting: None,
        stream: TcpStream::from_std(stream.into_std()?)?,
        hold: hold(TIME_TO_GO_ON),
    })
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, task: &mut Context, into: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = into.filled().len();
        let polled = Pin::new(&mut self.stream).poll_read(task, into);
        if polled.is_ready() {
            let is_early =
                self.greeting.is_some_and(|(at, is_tls)| is_tls && at.elapsed() < TIME_OF_A_HANDSHAKE);
            let longest = if is_early { TIME_TO_ANSWER / 2 } else { TIME_TO_GO_ON };
            self.hold = (into.filled().len() > before).then(|| hold(longest)).flatten();
        }
        polled
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.greeting.get_or_insert((Instant::now(), bytes.first() == Some(&TLS_HANDSHAKE)));
        self.hold = hold(TIME_TO_ANSWER);
        Pin::new(&mut self.stream).poll_write(task, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(task)
    }
}
