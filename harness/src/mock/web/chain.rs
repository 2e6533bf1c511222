//! The SDK's names for the public chains. On an isolated network each leads to the program's own mock chain.

use std::io;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::net::TcpStream;

use super::Site;

/// Connects to the mock chain as the program itself would.
pub type ToChain = Arc<dyn Fn() -> BoxFuture<'static, io::Result<TcpStream>> + Send + Sync>;

const WITH_TLS: u16 = 443;
const PLAIN: u16 = 9944;
/// Those of SDKs 9 to 11, with their fallbacks.
const PUBLIC: [(&str, u16); 8] = [
    ("entrypoint-finney.opentensor.ai", WITH_TLS),
    ("test.finney.opentensor.ai", WITH_TLS),
    ("archive.chain.opentensor.ai", WITH_TLS),
    ("dev.chain.opentensor.ai", WITH_TLS),
    ("lite.chain.opentensor.ai", WITH_TLS),
    ("lite.sub.latent.to", WITH_TLS),
    ("archive.sub.latent.to", WITH_TLS),
    ("subvortex.info", PLAIN),
];

pub fn is_public_chain(host: &str) -> bool {
    PUBLIC.iter().any(|(name, _)| *name == host)
}

/// Each with whether it speaks TLS. The last is the SDK's `local`.
pub fn sites() -> impl Iterator<Item = (Site, bool)> {
    let all = PUBLIC.into_iter().chain([("127.0.0.1", PLAIN)]);
    all.map(|(host, port)| (Site::new(host, port), port == WITH_TLS))
}
