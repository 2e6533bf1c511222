//! The world in which any validator plays a scenario: mock miners at addresses of their own, and a trace of what
//! they see. A validator that runs as a program finds them on a [`MockMetagraph`]; any other is told where they are.

mod cache;
mod conduct;
mod metagraph;
mod miner;
mod observer;
mod recorder;
mod schedule;
mod settings;
mod source;

pub use cache::ReplyCache;
pub use metagraph::MockMetagraph;
pub use recorder::Recorder;
pub use settings::SubnetSettings;
pub use source::{HonestSource, Learnt, NoReply, Relay, Sent};

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::server::{Handler, Server, handler};
use super::validator::RoundInput;
use crate::bittensor::auth::NonceStore;
use crate::bittensor::keys::{DEVELOPMENT_SEEDS, Key};
use crate::process::isolation::{self, PUBLIC_NETWORK};
use crate::process::room::allow_open_files;
use crate::subnet::Subnet;
use crate::subnet::scenario::{MinerSpec, Scenario};
use crate::subnet::trace::{Conditions, Event, Trace};
use schedule::Schedule;

/// A listener, and the two ends of a connection.
const FILES_PER_ADDRESS: usize = 3;
/// Scenarios that adapters play side by side share what the usual limit of 1,024 open files leaves.
const FILE_BUDGET: usize = 800;
static FILES: Semaphore = Semaphore::const_new(FILE_BUDGET);
/// For all the copies of a program together.
const FILES_FOR_PROGRAMS: usize = 8192;
/// What the user's own miner has on its chain. A reply may be bound to the miner that made it, so the mock miner
/// with this UID has that miner's hotkey too.
pub const OWN_MINER_UID: u16 = 3;

/// The UID in a trace of the first miner that is there only to make the subnet as large as the team says.
const FIRST_EXTRA_MINER: u16 = 4096;

const LOOPBACK_NETWORK: u8 = 127;

/// What one adapter needs of the world.
#[derive(Default)]
pub struct Setup {
    /// Whether each address has a loopback host of its own, and not a port of 127.0.0.1.
    pub own_hosts: bool,
    /// The validator's process, if it has one to watch.
    pub process: Option<u32>,
}

/// A UID, with the word that names one of its addresses.
type AddressKey = (u16, String);

/// Who sets the tasks and the pace.
enum Pace {
    /// The validator is told all its rounds beforehand.
    Told(Schedule),
    /// It picks its own tasks, and a round lasts until we begin the next.
    Own { rounds_begun: AtomicUsize, source: Box<HonestSource> },
}

/// What all the miners share.
struct Miners {
    scenario: Arc<Scenario>,
    pace: Pace,
    recorder: Recorder,
    hotkeys: HashMap<(u16, String), String>,
    addresses: OnceLock<BTreeMap<AddressKey, SocketAddr>>,
    /// By hotkey, since a miner remembers nonces wherever it moves.
    nonces: Mutex<HashMap<String, NonceStore>>,
    /// How many tasks each has been given, by validator, round, UID and route.
    tasks: Mutex<HashMap<(usize, usize, u16, String), usize>>,
    /// Of a program's chain.
    names: OnceLock<metagraph::Names>,
}

pub struct World {
    miners: Arc<Miners>,
    servers: Vec<Server>,
    _files: Option<SemaphorePermit<'static>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it holds this lock")
}

impl World {
    /// For an adapter or the reference, with what it is to be told. `deadline` is how long it is to wait for a reply.
    pub async fn for_rounds(
        subnet: &'static Subnet,
        scenario: &Arc<Scenario>,
        deadline: Duration,
        setup: Setup,
    ) -> io::Result<(World, RoundInput)> {
        let files = addresses(scenario).len() * FILES_PER_ADDRESS;
        let _files = Some(FILES.acquire_many(files.min(FILE_BUDGET) as u32).await.map_err(io::Error::other)?);
        make_room(files)?;
        let (pace, trace) = (
            Pace::Told(Schedule::new(subnet, scenario, setup.process)),
            Trace { deadline, ..Trace::default() },
        );
        let network = setup.own_hosts.then_some(LOOPBACK_NETWORK);
        let world = World { _files, ..World::open(scenario, pace, Recorder::new(trace), network)? };
        let Pace::Told(schedule) = &world.miners.pace else { unreachable!("it was just made so") };
        let input = schedule.input(&world.miners, deadline);
        Ok((world, input))
    }

    /// Has to be called on the program's network. If the process has played in a `former` world, each miner has a
    /// hotkey that it did not have there.
    pub fn for_a_program(
        scenario: &Scenario,
        subnet: &SubnetSettings,
        source: HonestSource,
        conditions: Conditions,
        former: Option<&World>,
    ) -> io::Result<World> {
        let mut scenario = scenario.clone();
        let extra = subnet.extra_miners(&scenario);
        scenario.rounds.iter_mut().for_each(|round| round.miners.extend(extra.clone()));
        let scenario = &Arc::new(scenario);
        make_room(FILES_FOR_PROGRAMS)
            .or_else(|_| make_room(2 * addresses(scenario).len() * FILES_PER_ADDRESS))?;
        let deadline = conditions.baseline.as_ref().map(|calm| calm.deadline).unwrap_or_default();
        let trace = Trace { deadline, conditions: Some(conditions), events: Vec::new() };
        let recorder = match former {
            Some(former) => former.recorder().next(trace),
            None => Recorder::new(trace),
        };
        // A validator may ask only public hosts, and limit what one earns. Only Linux answers on all of 127.0.0.0/8.
        let network = if isolation::is_inside() { PUBLIC_NETWORK } else { LOOPBACK_NETWORK };
        World::open(
            scenario,
            Pace::Own { rounds_begun: 0.into(), source: source.into() },
            recorder,
            cfg!(target_os = "linux").then_some(network),
        )
    }

    /// Each port stays open, with its connections, until the world closes. With the first byte of a `network`, each
    /// address has a /24 of its own there, and for the first 250 a /16.
    fn open(
        scenario: &Arc<Scenario>,
        pace: Pace,
        recorder: Recorder,
        network: Option<u8>,
    ) -> io::Result<World> {
        let (mut hotkeys, play) = (HashMap::new(), recorder.play());
        if let (Pace::Own { .. }, 0) = (&pace, play) {
            let own = Key::from_hex(DEVELOPMENT_SEEDS[1].1).expect("the development seeds are hex");
            hotkeys.insert((OWN_MINER_UID, String::new()), own.address);
        }
        let hotkey = |miner: &MinerSpec| match play {
            0 => miner.ss58(),
            _ => miner.registered_as(miner.uid, &format!("{} in play {play}", miner.hotkey)).ss58(),
        };
        scenario
            .miners()
            .for_each(|it| _ = hotkeys.entry((it.uid, it.hotkey.clone())).or_insert_with(|| hotkey(it)));
        let scenario = Arc::clone(scenario);
        let miners = Arc::new(Miners {
            scenario,
            pace,
            recorder,
            hotkeys,
            addresses: OnceLock::new(),
            nonces: Mutex::default(),
            tasks: Mutex::default(),
            names: OnceLock::new(),
        });
        let (mut servers, mut bound) = (Vec::new(), BTreeMap::new());
        for (number, (key, listens)) in (0..).zip(addresses(&miners.scenario)) {
            let own_host = |first| Ipv4Addr::new(first, 1 + (number % 250) as u8, (number / 250) as u8, 1);
            let answer = miners.handler(0, &key);
            let host = network.map_or(Ipv4Addr::LOCALHOST, own_host);
            bound.insert(
                key,
                servers.push_mut(Server::start((host, 0).into(), listens.then_some(answer))?).address,
            );
        }
        miners.addresses.get_or_init(|| bound);
        Ok(World { miners, servers, _files: None })
    }

    /// Opens the same addresses on the network of another validator, if it has one of its own.
    pub fn serve_another(&self, validator: usize, has_own_network: bool) -> io::Result<Vec<Server>> {
        let listening =
            addresses(&self.miners.scenario).into_iter().filter(|(_, listens)| *listens && has_own_network);
        let bound = listening.filter_map(|(key, _)| Some((*self.miners.addresses.get()?.get(&key)?, key)));
        bound
            .map(|(address, key)| Server::start(address, Some(self.miners.handler(validator, &key))))
            .collect()
    }

    pub fn recorder(&self) -> &Recorder {
        &self.miners.recorder
    }

    /// What a program's honest replies have shown.
    pub fn learnt(&self) -> Learnt {
        if let Pace::Own { source, .. } = &self.miners.pace { source.learnt() } else { Learnt::default() }
    }

    /// Lets a program's miners do as its next round says, and lists them so on the chain.
    pub fn begin_round(&self, metagraph: &MockMetagraph) {
        if let Pace::Own { rounds_begun, .. } = &self.miners.pace {
            metagraph.show(&self.miners, rounds_begun.fetch_add(1, Ordering::Relaxed));
            self.recorder().record(Event::RoundBegan);
        }
    }

    pub async fn close(self) -> Trace {
        for server in self.servers {
            server.stop().await;
        }
        self.miners.recorder.take()
    }
}

impl Miners {
    fn handler(self: &Arc<Miners>, validator: usize, key: &AddressKey) -> Handler {
        let (miners, key) = (Arc::clone(self), key.clone());
        handler(move |request| {
            let (miners, key) = (Arc::clone(&miners), key.clone());
            async move { miners.answer(validator, &key, &request).await }
        })
    }

    fn uid_on_the_chain(&self, name: u16) -> u16 {
        self.names
            .get()
            .and_then(|names| lock(names).iter().position(|it| *it == name))
            .map_or(name, |uid| uid as u16)
    }

    fn hotkey(&self, miner: &MinerSpec) -> &str {
        &self.hotkeys[&(miner.uid, miner.hotkey.clone())]
    }

    /// Where the metagraph says that a miner of the round at this position is.
    fn announced(&self, at: usize, miner: &MinerSpec) -> Option<SocketAddr> {
        let owner = miner.announces.and_then(|uid| self.scenario.rounds[at].miner(uid)).unwrap_or(miner);
        self.addresses.get()?.get(&(owner.uid, owner.address.clone())).copied()
    }
}

/// Each address, and whether anything ever listens there.
fn addresses(scenario: &Scenario) -> BTreeMap<AddressKey, bool> {
    let mut listens = BTreeMap::<_, bool>::new();
    for miner in scenario.miners().filter(|miner| miner.announces.is_none()) {
        *listens.entry((miner.uid, miner.address.clone())).or_default() |= miner.listens();
    }
    listens
}

/// For so many of the mocks' files, beside our own.
fn make_room(files: usize) -> io::Result<()> {
    allow_open_files(files as u64 + 128)
}
