//! A network namespace that has loopback alone.

use std::fs::File;
use std::io;
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;

use nix::libc;
use nix::sched::{CloneFlags, setns, unshare};
use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket};

use crate::process::isolation::{OWN_ADDRESS, PUBLIC_NETWORK};

const LOOPBACK: [u8; 4] = 1u32.to_ne_bytes();
const QUICK_ACKNOWLEDGEMENT: u16 = 15;
const HEADER_BYTES: usize = 16;

pub fn create_network() -> io::Result<File> {
    unshare(CloneFlags::CLONE_NEWNET)?;
    let (up, own) = ((libc::IFF_UP as u32).to_ne_bytes(), OWN_ADDRESS.octets());
    // ip link set lo up
    request(libc::RTM_NEWLINK, &[&[0; 4], &LOOPBACK, &up, &up])?;
    // ip address add OWN_ADDRESS/32 dev lo
    let address = [libc::AF_INET as u8, 32, 0, libc::RT_SCOPE_UNIVERSE];
    request(libc::RTM_NEWADDR, &[&address, &LOOPBACK, &attribute(libc::IFA_LOCAL, &own)])?;
    // ip route add local default dev lo src OWN_ADDRESS. Programs learn their address by connecting a UDP socket to
    // a public one, which needs a route. This one leads nowhere else, and a connection is refused at once.
    let (table, scope) = (libc::RT_TABLE_MAIN, libc::RT_SCOPE_HOST);
    let route = [libc::AF_INET as u8, 0, 0, 0, table, libc::RTPROT_BOOT, scope, libc::RTN_LOCAL, 0, 0, 0, 0];
    let (device, source) = (attribute(libc::RTA_OIF, &LOOPBACK), attribute(libc::RTA_PREFSRC, &own));
    // A delayed acknowledgement waits for the real clock, and meanwhile both ends seem to be at rest.
    let quick = attribute(libc::RTA_METRICS, &attribute(QUICK_ACKNOWLEDGEMENT, &1u32.to_ne_bytes()));
    request(libc::RTM_NEWROUTE, &[&route, &device, &source, &quick])?;
    // ip route prepend local ADDRESS/LENGTH dev lo table local src SOURCE quickack 1
    let (localhost, public) = (Ipv4Addr::LOCALHOST.octets(), [PUBLIC_NETWORK, 0, 0, 0]);
    for (address, length, source) in
        [([127, 0, 0, 0], 8, localhost), (localhost, 32, localhost), (public, 8, own), (own, 32, own)]
    {
        let mut route = route;
        (route[1], route[4]) = (length, libc::RT_TABLE_LOCAL);
        let source = attribute(libc::RTA_PREFSRC, &source);
        request(
            libc::RTM_NEWROUTE,
            &[&route, &attribute(libc::RTA_DST, &address), &device, &source, &quick],
        )?;
    }
    File::open("/proc/thread-self/ns/net")
}

pub fn join_network(namespace: &File) -> io::Result<()> {
    Ok(setns(namespace, CloneFlags::CLONE_NEWNET)?)
}

fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    [&(4 + value.len() as u16).to_ne_bytes()[..], &kind.to_ne_bytes(), value].concat()
}

/// Sends one netlink message, and reads whether the kernel did as it asks.
fn request(kind: u16, body: &[&[u8]]) -> io::Result<()> {
    let (body, sequence_and_sender) = (body.concat(), [0; 8]);
    let message = [
        &((HEADER_BYTES + body.len()) as u32).to_ne_bytes()[..],
        &kind.to_ne_bytes(),
        &((libc::NLM_F_REQUEST | libc::NLM_F_ACK | libc::NLM_F_CREATE) as u16).to_ne_bytes(),
        &sequence_and_sender,
        &body,
    ];
    let kernel =
        socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkRoute)?;
    send(kernel.as_raw_fd(), &message.concat(), MsgFlags::empty())?;
    let mut answer = [0; HEADER_BYTES + 4];
    recv(kernel.as_raw_fd(), &mut answer, MsgFlags::empty())?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        negated_errno => Err(io::Error::from_raw_os_error(-negated_errno)),
    }
}
