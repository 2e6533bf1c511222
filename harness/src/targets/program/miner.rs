//! A team's miner, running on a chain of its own.

use std::net::{Ipv4Addr, TcpStream};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use tokio::net::TcpSocket;

use super::diagnosis::Observed;
use super::neuron::{Installation, Role};
use super::sandbox::{EventLoop, Launcher, Sandbox, cannot_start};
use super::settings::ProgramSettings;
use crate::bittensor::keys::Key;
use crate::error::{Error, Result};
use crate::mock::chain::ChainServer;
use crate::mock::client::{self, Address, ClientFailure};
use crate::mock::clock;
use crate::mock::world::{Relay, ReplyCache};
use crate::model::Reply;
use crate::process::program::{Program, ProgramExit};
use crate::process::traceback::Traceback;
use crate::subnet::chain::{
    AccountId, AxonInfo, Call, Chain, ChainEvent, Neuron, Refusal, Submission, blake2_256,
};
use crate::subnet::chain_probe::{key_without_permit, key_without_stake};
use crate::subnet::scenario::ChainFault;
use crate::subnet::trace::Event;

/// By default this makes two hours.
const PATIENCE_FACTOR: u32 = 80;
/// A miner that has overslept first does what it would have done meanwhile.
const TIME_TO_CATCH_UP: Duration = Duration::from_millis(1);
/// Half of the permits that a subnet has.
const FURTHER_CALLERS: usize = 32;
/// In rao: a thousandth of a TAO.
const NEXT_TO_NO_STAKE: u64 = 1_000_000;

static CALLERS: LazyLock<Arc<[Key]>> = LazyLock::new(|| {
    let further =
        (0..FURTHER_CALLERS).map(|number| Key::from_seed(&blake2_256(format!("caller {number}").as_bytes())));
    [Role::Validator.key()].into_iter().chain(further).collect()
});

/// The chain has the subnet's owner, //Alice with a permit, a key without one, the miner, further validators, and a key
/// with a permit and next to no stake.
pub struct MinerProgram {
    /// `None` between a stop and the next start.
    program: Option<Program>,
    neuron: Installation,
    pub sandbox: Arc<Sandbox>,
    /// Inside the sandbox.
    pub address: Address,
    /// Whether its command gives it an external port, so that it may serve one on which it does not listen.
    pub has_proxy: bool,
    chain: ChainServer,
    /// The latest `serve_axon` that the chain refused.
    refused: Arc<Mutex<Option<(AxonInfo, Refusal)>>>,
    last_traceback: Arc<Mutex<Option<Traceback>>>,
    /// The one that it died of, which the end of its log may not hold whole.
    fatal_traceback: Option<String>,
    /// In words, the first since the chain was last told to fail.
    chain_failure: Arc<Mutex<Option<String>>>,
    /// The validator that registered last.
    newest_caller: Option<AccountId>,
}

impl MinerProgram {
    /// Returns once the miner listens. `is_relayed` says that it is there for its replies, and not to be probed.
    pub fn start(
        launcher: &Launcher,
        events: &EventLoop,
        command: &str,
        is_relayed: bool,
    ) -> Result<MinerProgram> {
        let sandbox = Sandbox::open(launcher, events)?;
        let refused = Arc::new(Mutex::new(None));
        let seen = Arc::clone(&refused);
        let observer = move |_: &str, event| {
            if let ChainEvent::Submitted(Submission {
                call: Some(Call::ServeAxon { axon, .. }),
                result,
                ..
            }) = event
            {
                *seen.lock().unwrap_or_else(PoisonError::into_inner) = result.err().map(|why| (axon, why));
            }
        };
        events.run(&sandbox.network, async || {
            let chain = ChainServer::new(chain(&launcher.settings), observer);
            let chain_failure = Arc::new(Mutex::new(None));
            let noted = Arc::clone(&chain_failure);
            chain.outages().record_with(move |event| {
                if let Event::ChainFailed { how, call } = event {
                    noted
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .get_or_insert(how.in_words(call.as_deref()));
                }
            });
            let url = chain.listen("miner").await.map_err(cannot_start("the chain"))?;
            let mut neuron = Installation::new(&sandbox, Role::Miner, command, &url)?;
            neuron.is_on_call = is_relayed;
            let (address, has_proxy) =
                (Address::loopback(neuron.axon_port), command.to_lowercase().contains("external_port"));
            let (sandbox, last_traceback) = (Arc::clone(&sandbox), Arc::default());
            let mut miner = MinerProgram {
                program: None,
                neuron,
                sandbox,
                address,
                has_proxy,
                chain,
                refused,
                last_traceback,
                fatal_traceback: None,
                chain_failure,
                newest_caller: None,
            };
            miner.restart().await.map(|()| miner)
        })
    }

    /// Starts a fresh process with the same files, and returns once it listens. Like each method that waits, it has
    /// to be called on the miner's network.
    pub async fn restart(&mut self) -> Result<()> {
        if let Some(mut program) = self.program.take() {
            program.kill().await;
        }
        self.fatal_traceback = None;
        let (kept, _awake) =
            (Arc::clone(&self.last_traceback), clock::of_programs().map(|clock| clock.relay()));
        self.program = Some(self.neuron.start(move |_, traceback| {
            traceback
                .into_iter()
                .for_each(|it| *kept.lock().unwrap_or_else(PoisonError::into_inner) = Some(it));
        })?);
        let Some(port) = self.wait_for(self.patience(), MinerProgram::listening_port).await else {
            let problem = match self.exit() {
                Some(ProgramExit::Own(how)) => format!("{how} before its axon listened"),
                Some(ProgramExit::Capped(how)) => how,
                None => format!(
                    "did not listen on port {} in {} s",
                    self.neuron.axon_port,
                    self.patience().as_secs_f64()
                ),
            };
            return Err(self.error(&problem));
        };
        self.address = Address::loopback(port);
        Ok(())
    }

    /// The way to it from a validator's network.
    pub fn relay(&self, cache: Option<Arc<ReplyCache>>) -> Relay {
        let (sandbox, port) = (Arc::clone(&self.sandbox), self.address.port);
        let send = move |request, deadline| -> crate::mock::world::Sent {
            let socket = sandbox.network.visit(TcpSocket::new_v4);
            Box::pin(async move {
                let awake = clock::of_programs().map(|clock| clock.relay());
                if awake.is_some() {
                    clock::sleep(TIME_TO_CATCH_UP).await;
                }
                client::post_from(socket.map_err(ClientFailure::Unreachable)?, port, request, deadline).await
            })
        };
        Relay {
            send: Arc::new(send),
            hotkey: Role::Miner.key().address,
            callers: Arc::clone(&CALLERS),
            cache,
        }
    }

    pub fn change_chain(&self, change: impl FnOnce(&mut Chain)) {
        self.chain.with(|chain| chain.change(change));
    }

    pub fn fail_chain(&self, fault: Option<ChainFault>) {
        self.chain_failure.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.chain.outages().arm(fault);
    }

    pub fn last_chain_failure(&self) -> Option<String> {
        self.chain_failure.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A validator that is always up to date, so that it keeps its trust.
    pub fn caller(key: &Key) -> Neuron {
        Neuron { looks_fresh: true, ..Neuron::validator(key.into()) }
    }

    pub fn a_further_caller(&self) -> Key {
        CALLERS[FURTHER_CALLERS].clone()
    }

    /// At a new UID. The one that registered before it unstakes, since a subnet has only so many permits.
    pub fn register_a_caller(&mut self, key: &Key) {
        let before = self.newest_caller.replace(key.into());
        self.change_chain(|chain| {
            before
                .and_then(|it| chain.uid_of(&it))
                .and_then(|uid| chain.neuron_mut(uid))
                .into_iter()
                .for_each(|it| it.stake = 0);
            chain.register(MinerProgram::caller(key));
        });
    }

    /// How it ended, if it has.
    pub fn exit(&mut self) -> Option<ProgramExit> {
        self.program.as_mut()?.exit()
    }

    /// Its death as a reply, if it dies within `wait`. Otherwise a traceback so far did not kill it.
    pub async fn death(&mut self, wait: Duration) -> Option<Reply> {
        let program = self.program.as_mut()?;
        clock::timeout(wait, program.ended()).await;
        let traceback = self.last_traceback.lock().unwrap_or_else(PoisonError::into_inner).take();
        let how = match program.exit()? {
            ProgramExit::Own(how) => how,
            ProgramExit::Capped(how) => return Some(Reply::Unjudged(format!("the miner {how}"))),
        };
        let last_words = traceback.as_ref().map_or_else(|| program.last_lines(), |it| it.text.clone());
        Some(match (self.neuron.obstacle()(&last_words), traceback) {
            (Some(obstacle), _) => Reply::Unjudged(format!("the miner stopped because {obstacle}")),
            (None, Some(traceback)) => {
                self.fatal_traceback = Some(traceback.text);
                Reply::Crash { message: format!("{how}: {}", traceback.error), site: traceback.site }
            }
            (None, None) => Reply::Crash { message: how, site: program.log().crash_site() },
        })
    }

    pub fn log(&self) -> String {
        let end = || self.program.as_ref().map(|program| program.log().text());
        self.fatal_traceback.clone().or_else(end).unwrap_or_default()
    }

    /// Resident, in bytes.
    pub fn memory(&self) -> Option<u64> {
        Some(self.program.as_ref()?.usage()?.memory)
    }

    /// An error that shows its log. `problem` follows its name.
    pub fn error(&mut self, problem: &str) -> Error {
        let is_capped = matches!(self.exit(), Some(ProgramExit::Capped(_)));
        let observed = Observed { has_reached_the_chain: self.served().is_some(), ..Observed::default() };
        match self.program.as_ref().filter(|_| !is_capped) {
            Some(program) => self.neuron.evidence(program, &self.chain).error("the miner", problem, observed),
            None => Error::Target { target: "the miner".into(), problem: problem.into(), log: self.log() },
        }
    }

    /// The longest that we wait for it.
    pub fn patience(&self) -> Duration {
        self.sandbox.launcher.settings.timeout
    }

    /// What it has told the chain of its axon, and whether the chain took it.
    pub fn served(&self) -> Option<(AxonInfo, Option<Refusal>)> {
        let hotkey = (&Role::Miner.key()).into();
        let stored = self.chain.with(|chain| Some(chain.neurons()[usize::from(chain.uid_of(&hotkey)?)].axon));
        let refused = *self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        let accepted = stored.filter(|axon| axon.block != 0).map(|axon| (axon, None));
        accepted.or(refused.map(|(axon, why)| (axon, Some(why))))
    }

    /// Waits until `look` sees something, the miner exits, or `limit` passes in real time. On a virtual clock it gets
    /// [`PATIENCE_FACTOR`] times as long by that clock, if that comes first.
    pub async fn wait_for<T>(&self, limit: Duration, look: impl Fn(&MinerProgram) -> Option<T>) -> Option<T> {
        let Some(program) = &self.program else { return look(self) };
        clock::poll(limit, PATIENCE_FACTOR, program.ended(), || look(self)).await
    }

    /// The port that it served on the chain, or else the one that it was given. Outside an isolated network
    /// only the latter is tried, since any other could be another program's.
    pub fn listening_port(&self) -> Option<u16> {
        let served = self.served().map(|(axon, _)| axon.port).filter(|_| self.sandbox.network.is_isolated());
        served
            .into_iter()
            .chain([self.neuron.axon_port])
            .find(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).is_ok())
    }
}

fn chain(settings: &ProgramSettings) -> Chain {
    let mut chain = Chain::new(settings.netuid);
    chain.hyperparameters = settings.subnet.hyperparameters.clone();
    chain.register(Neuron::subnet_owner());
    chain.register(MinerProgram::caller(&CALLERS[0]));
    chain.register(Neuron::miner((&key_without_permit()).into()));
    chain.register(Neuron { looks_fresh: true, ..Neuron::miner((&Role::Miner.key()).into()) });
    CALLERS[1..].iter().for_each(|caller| _ = chain.register(MinerProgram::caller(caller)));
    chain.register(Neuron { stake: NEXT_TO_NO_STAKE, ..Neuron::miner((&key_without_stake()).into()) });
    chain
}
