//! How a program on an isolated network finds the web: we are its name server, and give each host that it
//! may call a loopback address where we listen. This needs no help from its HTTP client.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, LazyLock};
use std::{fs, io};

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};
use tokio::net::{TcpListener, UdpSocket};
use tokio::task::JoinSet;

use super::{Site, Web, accept};
use crate::record::HostAccess;

pub const RESOLV_CONF: &str = "nameserver 127.0.0.1\nsearch .\n";
const DNS_PORT: u16 = 53;
/// Far from the addresses of mock miners.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 254, 0, 1);

static OWN_NAME: LazyLock<String> = LazyLock::new(|| {
    fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_ascii_lowercase()
});

/// Of the machine's own file, only the names for loopback are kept. Any other would lead past our listeners.
pub fn hosts(web: &Web, real: &str) -> String {
    let own = address_of(web, &OWN_NAME).unwrap_or(Ipv4Addr::LOCALHOST);
    let mut hosts = format!("127.0.0.1 localhost\n{own} {}\n::1 ip6-localhost ip6-loopback\n", *OWN_NAME);
    for line in real.lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        let address = words.next().and_then(|word| word.parse().ok()).filter(Ipv4Addr::is_loopback);
        let names = words.filter(|name| address_of(web, &name.to_ascii_lowercase()).is_none());
        hosts.extend(names.filter_map(|name| Some(format!("{} {name}\n", address?))));
    }
    hosts
}

/// Serves on the calling thread's network until the tasks are dropped.
pub async fn serve(web: &Arc<Web>) -> io::Result<JoinSet<()>> {
    let mut tasks = JoinSet::new();
    for site in web.routes.keys().cloned() {
        let address = match site.is_loopback() {
            true => site.host.parse().unwrap_or(IpAddr::V4(Ipv4Addr::LOCALHOST)),
            false => address_of(web, &site.host).expect("it has a route").into(),
        };
        let (listener, web) = (TcpListener::bind((address, site.port)).await?, Arc::clone(web));
        tasks.spawn(accept(listener, move |client| Arc::clone(&web).connect(site.clone(), client)));
    }
    let (socket, web) = (UdpSocket::bind((Ipv4Addr::LOCALHOST, DNS_PORT)).await?, Arc::clone(web));
    tasks.spawn(async move {
        let mut query = [0; 1500];
        while let Ok((length, client)) = socket.recv_from(&mut query).await {
            if let Some(answer) = answer(&web, &query[..length]) {
                // A client that gets no answer asks again.
                let _ = socket.send_to(&answer, client).await;
            }
        }
    });
    Ok(tasks)
}

fn address_of(web: &Web, host: &str) -> Option<Ipv4Addr> {
    let position = web.routes.keys().position(|site| site.host == host && !site.is_loopback());
    let is_own = host == "localhost" || host.ends_with(".localhost") || host == *OWN_NAME;
    let routed = position.map(|position| Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + position as u32));
    routed.or(is_own.then_some(Ipv4Addr::LOCALHOST))
}

fn answer(web: &Web, query: &[u8]) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let question = query.questions.first()?;
    let host = Site::new(&question.qname.to_string(), 0).host;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());
    match address_of(web, &host) {
        Some(address) if question.qtype == QTYPE::TYPE(TYPE::A) => {
            reply.answers.push(ResourceRecord::new(
                question.qname.clone(),
                CLASS::IN,
                60,
                RData::A(address.into()),
            ));
        }
        Some(_) => {}
        None => {
            *reply.rcode_mut() = RCODE::NameError;
            // A reverse look-up is no attempt to call anyone.
            if !host.ends_with(".arpa") {
                web.note(&host, HostAccess::Blocked);
            }
        }
    }
    reply.build_bytes_vec().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machines_hosts_keep_only_their_names_for_loopback() {
        let web = Web::start(&[], &[], true).unwrap();
        let real = "10.0.0.5 db.example\n127.0.0.2 cache.example test.finney.opentensor.ai # mine\n";
        let hosts = hosts(&web, real);
        assert!(hosts.starts_with("127.0.0.1 localhost\n") && hosts.ends_with("\n127.0.0.2 cache.example\n"));
        assert!(!hosts.contains("db.example"), "{hosts}");
        assert_eq!(address_of(&web, "localhost"), Some(Ipv4Addr::LOCALHOST));
    }
}
