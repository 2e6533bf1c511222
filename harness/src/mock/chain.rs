//! The mock chain on a socket: JSON-RPC over WebSocket, on loopback.

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::StatusCode;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};

use super::clock;
use super::outage::{Outages, UNHEARD_WHEN_MUTE};
use crate::subnet::chain::{BLOCK_TIME_MS, Chain, ChainEvent, Failure, Session};
use crate::subnet::scenario::FailureMode;
use crate::subnet::trace::Event;

/// Many times the longest extrinsic that a neuron sends. A longer message ends its connection.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// For each listener. One more is closed at once.
const MAX_CONNECTIONS: usize = 256;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
/// Accepting fails when file descriptors run out, and would fail again at once.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// How long an extrinsic waits for its block during a check in real time.
const HURRIED_BLOCK: Duration = Duration::from_millis(300);

type Observer = Box<dyn Fn(&str, ChainEvent) + Send + Sync>;

struct Shared {
    chain: Mutex<Chain>,
    observer: Observer,
    head: watch::Sender<u64>,
    block_time: Duration,
    /// Whether a block comes early for an extrinsic, when the clock is the real one.
    hurries: bool,
    /// When the block after the head is due.
    next_block_at: Mutex<Duration>,
    outages: Mutex<Outages>,
}

impl Shared {
    fn outages(&self) -> MutexGuard<'_, Outages> {
        self.outages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_block_at(&self) -> MutexGuard<'_, Duration> {
        self.next_block_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn until_next_block(&self) -> Duration {
        self.next_block_at().saturating_sub(clock::now())
    }

    /// How many blocks the clock has called for since this was last asked.
    fn take_due_blocks(&self) -> u64 {
        let mut due_at = self.next_block_at();
        let Some(late) = clock::now().checked_sub(*due_at) else { return 0 };
        let blocks = (late.as_nanos() / self.block_time.as_nanos()) as u32 + 1;
        *due_at += self.block_time * blocks;
        blocks.into()
    }

    fn hurry(&self) {
        if self.hurries && !clock::is_virtual() {
            let mut due_at = self.next_block_at();
            *due_at = (*due_at).min(clock::now() + HURRIED_BLOCK);
        }
    }

    fn with<T>(&self, action: impl FnOnce(&mut Chain) -> T) -> T {
        let mut chain = self.chain.lock().unwrap_or_else(PoisonError::into_inner);
        let before = chain.block();
        chain.advance(self.take_due_blocks());
        let on_time = chain.block();
        let result = action(&mut chain);
        if chain.block() != on_time {
            *self.next_block_at() = clock::now() + self.block_time;
        }
        if chain.has_pending() {
            self.hurry();
        }
        if chain.block() != before {
            self.head.send_replace(chain.block());
        }
        result
    }
}

/// Dropping it closes every port and connection.
pub struct ChainServer {
    shared: Arc<Shared>,
    listeners: Mutex<JoinSet<()>>,
}

impl ChainServer {
    /// Dates the present block now, and makes another every 12 seconds. `observer` is told of each request in order,
    /// with the name of its client. It runs while the chain is locked, so it must not call [`ChainServer::with`].
    pub fn new(chain: Chain, observer: impl Fn(&str, ChainEvent) + Send + Sync + 'static) -> ChainServer {
        ChainServer::start(chain, Duration::from_millis(BLOCK_TIME_MS), true, Box::new(observer))
    }

    /// Keeps to this pace even when an extrinsic waits.
    pub fn with_block_time(
        chain: Chain,
        block_time: Duration,
        observer: impl Fn(&str, ChainEvent) + Send + Sync + 'static,
    ) -> ChainServer {
        ChainServer::start(chain, block_time, false, Box::new(observer))
    }

    fn start(mut chain: Chain, block_time: Duration, hurries: bool, observer: Observer) -> ChainServer {
        let now_ms = (clock::unix_nanos() / 1_000_000) as u64;
        chain.genesis_time_ms = now_ms.saturating_sub(chain.block() * BLOCK_TIME_MS);
        let (head, next_block_at) =
            (watch::Sender::new(chain.block()), Mutex::new(clock::now() + block_time));
        let shared = Shared {
            chain: Mutex::new(chain),
            observer,
            head,
            block_time,
            hurries,
            next_block_at,
            outages: Mutex::default(),
        };
        ChainServer { shared: Arc::new(shared), listeners: Mutex::default() }
    }

    pub fn outages(&self) -> MutexGuard<'_, Outages> {
        self.shared.outages()
    }

    /// See [`Chain::mistaken_netuid`].
    pub fn mistaken_netuid(&self) -> Option<u16> {
        self.shared.chain.lock().unwrap_or_else(PoisonError::into_inner).mistaken_netuid()
    }

    /// Opens a free port for one client, and gives its URL.
    pub async fn listen(&self, client: &str) -> io::Result<String> {
        self.listen_on(0, client)
    }

    pub fn listen_on(&self, port: u16, client: &str) -> io::Result<String> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let listener = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener))?;
        let url = format!("ws://{}", listener.local_addr()?);
        let mut listeners = self.listeners.lock().unwrap_or_else(PoisonError::into_inner);
        listeners.spawn(accept(listener, self.shared.clone(), client.into()));
        Ok(url)
    }

    /// Reads or changes the chain between two requests. Clients see a change from the next block, or at once after [`Chain::change`].
    pub fn with<T>(&self, action: impl FnOnce(&mut Chain) -> T) -> T {
        self.shared.with(action)
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>, client: Arc<str>) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        if connections.len() < MAX_CONNECTIONS {
            connections.spawn(serve(stream, shared.clone(), client.clone()));
        }
    }
}

async fn serve(stream: TcpStream, shared: Arc<Shared>, client: Arc<str>) -> tungstenite::Result<()> {
    stream.set_nodelay(true)?;
    let limit = Some(MAX_MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let handshake =
        tokio_tungstenite::accept_hdr_async_with_config(stream, Doorkeeper(&shared), Some(config));
    let Some(mut socket) = clock::timeout(HANDSHAKE_TIMEOUT, handshake).await.transpose()? else {
        return Ok(());
    };
    let mut session = Session::default();
    let mut head = shared.head.subscribe();
    // Held while the client waits for its extrinsic's block, so that the clock does not jump meanwhile.
    let mut owed = None;
    // How many more requests get no answer. Pings still do, as a proxy in front of a stalled node would.
    let mut unheard = 0;
    loop {
        let awaits_block = session.follows_heads() || session.watches_an_extrinsic();
        let mut outgoing = tokio::select! {
            _ = head.changed() => Vec::new(),
            () = clock::sleep(shared.until_next_block()), if awaits_block => Vec::new(),
            message = socket.next() => match message.transpose()? {
                Some(Message::Text(_) | Message::Binary(_)) if unheard > 0 => {
                    unheard -= 1;
                    shared.outages().tell(Event::ChainFailed { how: FailureMode::Mute, call: None });
                    continue;
                }
                Some(message @ (Message::Text(_) | Message::Binary(_))) => {
                    match answer(&shared, &client, &mut session, &message.into_data()) {
                        Ok(messages) => messages,
                        Err(FailureMode::Mute) => {
                            unheard = UNHEARD_WHEN_MUTE;
                            continue;
                        }
                        Err(_) => return Ok(()),
                    }
                }
                // The library answers pings and closing by itself.
                Some(_) => continue,
                None => return Ok(()),
            },
        };
        outgoing.extend(shared.with(|chain| session.notices(chain)));
        if session.watches_an_extrinsic() {
            owed = owed.or_else(clock::owe);
            shared.hurry();
        }
        for message in outgoing {
            socket.send(Message::text(message.to_string())).await?;
        }
        owed = owed.filter(|_| session.watches_an_extrinsic());
    }
}

/// Answers a handshake as a proxy does whose node is down, while connections are turned away.
struct Doorkeeper<'s>(&'s Shared);

impl Callback for Doorkeeper<'_> {
    fn on_request(self, _: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
        if self.0.outages().turns_away() { Err(refusal) } else { Ok(response) }
    }
}

/// An error is a failure that leaves no answer at all.
fn answer(
    shared: &Shared,
    client: &str,
    session: &mut Session,
    message: &[u8],
) -> Result<Vec<Value>, FailureMode> {
    shared.with(|chain| {
        let failure = shared.outages().meet(|| Session::call_in(chain, message));
        let failure = match failure {
            Some(FailureMode::Error) => Failure::InternalError,
            Some(FailureMode::Refuse) => Failure::Refused,
            Some(FailureMode::Lose) => Failure::Lost,
            Some(other) => return Err(other),
            None => {
                let answer = session.receive(chain, message);
                answer.events.into_iter().for_each(|event| (shared.observer)(client, event));
                return Ok(answer.messages);
            }
        };
        Ok(session.fail(chain, message, failure))
    })
}
