//! The chain on a socket.

use std::sync::mpsc;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use synaptest::internals::mock::chain::ChainServer;
use synaptest::internals::mock::{self};
use synaptest::internals::subnet::chain::ChainEvent;
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::*;

type Socket = WebSocketStream<TcpStream>;

async fn connect(url: &str) -> Socket {
    let stream = TcpStream::connect(url.trim_start_matches("ws://")).await.unwrap();
    tokio_tungstenite::client_async(url, stream).await.unwrap().0
}

/// `None` once the connection has ended.
async fn next(socket: &mut Socket) -> Option<Value> {
    serde_json::from_slice(&socket.next().await?.ok()?.into_data()).ok()
}

async fn ask(socket: &mut Socket, method: &str) -> Option<Value> {
    socket.send(Message::text(json!({"id": 1, "method": method}).to_string())).await.ok()?;
    next(socket).await
}

#[test]
fn a_subscriber_hears_of_a_leap_and_the_observer_knows_who_asked() {
    let (sender, events) = mpsc::channel();
    let server =
        ChainServer::new(chain(), move |client, event| sender.send((client.to_owned(), event)).unwrap());
    let head = server.with(|chain| chain.block());
    mock::run(async {
        let mut socket = connect(&server.listen("validator").await.unwrap()).await;
        ask(&mut socket, "chain_subscribeNewHeads").await.unwrap();
        assert_eq!(next(&mut socket).await.unwrap()["params"]["result"]["number"], format!("{head:#x}"));
        server.with(|chain| chain.advance(400));
        assert_eq!(
            next(&mut socket).await.unwrap()["params"]["result"]["number"],
            format!("{:#x}", head + 400)
        );
    });
    let read = ChainEvent::Read { item: "chain_subscribeNewHeads".into() };
    assert_eq!(Vec::from_iter(events.try_iter()), [("validator".to_owned(), read)]);
}

#[test]
fn an_oversized_message_ends_only_its_own_connection_and_dropping_the_server_ends_all() {
    let server = ChainServer::new(chain(), |_, _| ());
    mock::run(async {
        let url = server.listen("").await.unwrap();
        let (mut greedy, mut modest) = (connect(&url).await, connect(&url).await);
        assert_eq!(ask(&mut greedy, &"x".repeat(1 << 20)).await, None);
        assert_eq!(ask(&mut modest, "system_chain").await.unwrap()["result"], "Bittensor");
        drop(server);
        assert_eq!(next(&mut modest).await, None);
    });
}
