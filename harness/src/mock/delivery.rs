//! Puts a response on a socket, well or badly.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::clock::{now, sleep, timeout};
use crate::process::clock::Guard;
use crate::subnet::delivery::{CHUNKED, CHUNKS, Chunks, Closing, Delivery, Framing, HttpFormat, PLAIN, Pace};
use crate::subnet::encoding::{CONTENT_ENCODING, padded_gzip};
use crate::subnet::request::{HttpRequest, HttpResponse};

/// Where a redirecting miner sends its callers. An axon ignores the query.
const REDIRECTED: &str = "?redirected";
/// An endless body slows to a drip here, so that a validator with no limit does not fill the machine.
const FLOOD_MEBIBYTES: usize = 64;
const FLOOD_PART_BYTES: usize = 64 << 10;
const SPLIT_PARTS: usize = 24;
/// A virtual clock moves only once the caller has read what came, so any pause keeps two chunks apart.
const CHUNKS_APART: Duration = Duration::from_millis(10);

pub struct Answer {
    pub response: HttpResponse,
    pub delivery: Delivery,
    /// How long the caller is meant to wait.
    pub deadline: Duration,
    pub on_reaction: Box<dyn Fn(Reaction) + Send + Sync>,
}

/// What the caller made of a hostile delivery.
pub enum Reaction {
    ReadFlood,
    /// It hung up well before its deadline.
    RefusedFlood,
    HungUpOnSilence,
}

pub fn was_redirected(request: &HttpRequest) -> bool {
    request.path.ends_with(REDIRECTED)
}

impl Answer {
    pub fn whole(response: HttpResponse) -> Answer {
        Answer { response, delivery: Delivery::Whole, deadline: Duration::ZERO, on_reaction: Box::new(drop) }
    }

    pub fn to(
        request: &HttpRequest,
        mut response: HttpResponse,
        delivery: Delivery,
        deadline: Duration,
    ) -> Answer {
        let is_hostile = matches!(delivery, Delivery::Unreadable(_));
        let coding = delivery.format().coding.filter(|it| is_hostile || it.is_offered(&request.headers));
        if let Some(coding) = coding {
            response.headers.set(CONTENT_ENCODING, coding.name());
            (response.body, response.chunk_sizes) = (coding.compress(&response.body), Vec::new());
        } else if delivery == Delivery::CompressedFlood {
            response.headers.set(CONTENT_ENCODING, "gzip");
            (response.body, response.chunk_sizes) =
                (padded_gzip(&response.body, FLOOD_MEBIBYTES), Vec::new());
        } else if delivery == Delivery::Redirect && !was_redirected(request) {
            response.headers.set("location", format!("{}{REDIRECTED}", request.path));
            (response.status, response.body) = (307, Vec::new());
        }
        Answer { delivery, deadline, ..Answer::whole(response) }
    }

    /// Faster under a scaled deadline, so that a limit on each read still never fires.
    async fn drip(&self, stream: &mut TcpStream, parts: impl Iterator<Item = &[u8]>) -> io::Result<()> {
        for part in parts {
            sleep((self.deadline / 4).min(Duration::from_secs(1))).await;
            stream.write_all(part).await?;
        }
        Ok(())
    }

    async fn flood(&self, stream: &mut TcpStream, part: &[u8]) -> io::Result<()> {
        let began = now();
        for _ in 0..(FLOOD_MEBIBYTES << 20) / FLOOD_PART_BYTES {
            if let Err(error) = stream.write_all(part).await {
                if now() - began < self.deadline / 4 {
                    (self.on_reaction)(Reaction::RefusedFlood);
                }
                return Err(error);
            }
        }
        (self.on_reaction)(Reaction::ReadFlood);
        Ok(())
    }

    /// The pauses take at most a twentieth of the deadline.
    async fn write_apart(&self, stream: &mut TcpStream, parts: &[Vec<u8>]) -> io::Result<()> {
        for (at, part) in parts.iter().enumerate() {
            if at > 0 {
                sleep(CHUNKS_APART.min(self.deadline.div_f64(20.0 * parts.len() as f64))).await;
            }
            stream.write_all(part).await?;
        }
        Ok(())
    }

    /// The head, and half of the body.
    async fn write_half(&self, stream: &mut TcpStream) -> io::Result<()> {
        let body = &self.response.body;
        let half = HttpResponse { body: body[..body.len() / 2].into(), ..self.response.clone() };
        if half.chunk_sizes.is_empty() {
            return stream.write_all(&[PLAIN.head(&half, body.len()), half.body].concat()).await;
        }
        let mut parts = PLAIN.parts(&half);
        parts.pop();
        self.write_apart(stream, &parts).await
    }

    /// Whether the connection can carry another request.
    async fn write(&self, stream: &mut TcpStream, format: &HttpFormat) -> io::Result<bool> {
        let is_streamed = !self.response.chunk_sizes.is_empty();
        let parts =
            if is_streamed { format.parts(&self.response) } else { vec![format.message(&self.response)] };
        // A reader joins the chunks that come together.
        let is_bytewise = is_streamed && matches!(format.framing, Framing::Chunks(Chunks { bytes: 1, .. }));
        match if is_bytewise { Pace::Split } else { format.pace } {
            Pace::AtOnce => self.write_apart(stream, &parts).await?,
            Pace::Slow if is_streamed => {
                sleep(self.deadline / 3).await;
                self.write_apart(stream, &parts).await?;
            }
            Pace::Split => {
                // On a busy machine each pause is far longer, and together they would make the reply late.
                let last_pause = now() + self.deadline / 6;
                for part in split(&parts.concat()) {
                    stream.write_all(part).await?;
                    if now() < last_pause {
                        sleep(Duration::from_millis(1)).await;
                    }
                }
            }
            Pace::Slow => {
                let (first, rest) = parts[0].split_at(parts[0].len() - self.response.body.len() / 2);
                for part in [first, rest] {
                    sleep(self.deadline / 6).await;
                    stream.write_all(part).await?;
                }
            }
        }
        Ok(!matches!(format.closing, Closing::AtOnce))
    }

    /// Whether the connection can carry another request. The reply is `owed` until it is sent or the caller's time is up.
    pub async fn deliver(self, stream: &mut TcpStream, owed: Option<Guard>) -> io::Result<bool> {
        let is_open = {
            let mut sending = std::pin::pin!(self.send(stream));
            let in_time = if owed.is_some() { timeout(self.deadline, &mut sending).await } else { None };
            drop(owed);
            if let Some(sent) = in_time { sent? } else { sending.await? }
        };
        let may_close = matches!(self.delivery.format().closing, Closing::WhenIdle);
        Ok(is_open && (!may_close || timeout(self.deadline / 4, stream.peek(&mut [0])).await.is_some()))
    }

    async fn send(&self, stream: &mut TcpStream) -> io::Result<bool> {
        let (response, body) = (&self.response, &self.response.body[..]);
        match self.delivery {
            Delivery::Whole | Delivery::Redirect | Delivery::CompressedFlood => {
                return self.write(stream, &PLAIN).await;
            }
            Delivery::Valid(format) | Delivery::Tolerated(format) | Delivery::Unreadable(format) => {
                return self.write(stream, format).await;
            }
            Delivery::Late => {
                sleep(self.deadline.mul_f64(1.3) + Duration::from_millis(200)).await;
                return self.write(stream, &PLAIN).await;
            }
            Delivery::NextRound => {
                return Ok(stream.peek(&mut [0]).await? > 0 && self.write(stream, &PLAIN).await?);
            }
            Delivery::Drip => {
                stream.write_all(&PLAIN.head(response, body.len())).await?;
                self.drip(stream, body.chunks(1)).await?;
            }
            Delivery::DripHead => self.drip(stream, PLAIN.message(response).chunks(1)).await?,
            Delivery::Endless => {
                stream
                    .write_all(&[CHUNKED.head(response, 0), CHUNKS.one(b"{\"padding\":\"")].concat())
                    .await?;
                self.flood(stream, &CHUNKS.one(&[b'x'; FLOOD_PART_BYTES])).await?;
                self.drip(stream, std::iter::repeat(&CHUNKS.one(b"x")[..])).await?;
            }
            Delivery::EndlessInterim => {
                self.drip(stream, std::iter::repeat(&b"HTTP/1.1 100 Continue\r\n\r\n"[..])).await?;
            }
            Delivery::Flood => {
                stream.write_all(&PLAIN.head(response, (FLOOD_MEBIBYTES << 20) + body.len())).await?;
                self.flood(stream, &vec![b' '; FLOOD_PART_BYTES]).await?;
                return stream.write_all(body).await.map(|()| true);
            }
            Delivery::Cut => self.write_half(stream).await?,
            Delivery::Stall => {
                self.write_half(stream).await?;
                wait_for_close(stream).await?;
            }
            Delivery::Silence => {
                let closed = wait_for_close(stream).await;
                (self.on_reaction)(Reaction::HungUpOnSilence);
                closed?;
            }
            Delivery::Reset => stream.set_zero_linger()?,
            Delivery::NotHttp => stream.write_all(b"SSH-2.0-miner\r\n\r\n").await?,
            Delivery::Close | Delivery::Absent => {}
        }
        Ok(false)
    }
}

async fn wait_for_close(stream: &mut TcpStream) -> io::Result<()> {
    while stream.read(&mut [0; 256]).await? > 0 {}
    Ok(())
}

/// Cuts at even steps, and where a careless reader would trip: in the status line, in the blank line after
/// the head, and in the first characters of several bytes.
fn split(message: &[u8]) -> Vec<&[u8]> {
    let in_blank_line = memchr::memmem::find(message, b"\r\n\r\n").map(|at| at + 3);
    let in_characters = (0..message.len()).filter(|&at| message[at] & 0xC0 == 0x80).take(8);
    let steps = (0..message.len()).step_by(message.len() / SPLIT_PARTS + 1);
    let mut cuts: Vec<usize> =
        steps.chain(in_blank_line).chain(in_characters).chain([10, message.len()]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|ends| &message[ends[0]..ends[1]]).collect()
}
