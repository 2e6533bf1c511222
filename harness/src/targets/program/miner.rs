//! A team's miner, running on a chain of its own.

use std::net::{Ipv4Addr, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::{Launcher, Neuron, Role, Sandbox, set_up};
use crate::error::{Error, Result};
use crate::interrupt::interrupted;
use crate::mock::chain::ChainServer;
use crate::mock::client::{self, Address, Failure};
use crate::model::Reply;
use crate::process::program::Program;
use crate::subnet::chain::{self, AxonInfo, Call, Chain, Event, Refusal, Submission};
use crate::subnet::request::{HttpRequest, HttpResponse};
use crate::{mock, subnet};

const TICK: Duration = Duration::from_millis(50);
/// A block passes this often while we wait, in case the miner waits for one.
const TICKS_PER_BLOCK: u32 = 20;

/// The chain has the subnet's owner, //Alice with a permit, a key without one, and then the miner.
pub struct MinerProgram {
    neuron: Neuron,
    /// `None` between a stop and the next start.
    program: Option<Program>,
    has_proxy: bool,
    axon: Axon,
    chain: ChainServer,
    /// The latest `serve_axon` that the chain refused.
    refused: Arc<Mutex<Option<(AxonInfo, Refusal)>>>,
}

/// The way to the miner's axon from any thread. It lasts across restarts.
#[derive(Clone)]
pub struct Axon {
    pub sandbox: Arc<Sandbox>,
    /// Inside the sandbox.
    pub address: Address,
}

impl Axon {
    pub async fn post(
        &self,
        request: HttpRequest,
        deadline: Duration,
    ) -> std::result::Result<HttpResponse, Failure> {
        let (Axon { sandbox, address }, (sender, response)) = (self.clone(), oneshot::channel());
        // Only a thread inside the sandbox can connect, and entering it blocks.
        std::thread::spawn(move || {
            sandbox
                .enter(|| mock::run(client::post(&address, request, deadline)))
                .map(|done| sender.send(done))
        });
        response.await.unwrap_or(Err(Failure::TimedOut(deadline)))
    }
}

impl MinerProgram {
    /// Returns once the miner listens.
    pub fn start(launcher: &Launcher, command: &str) -> Result<MinerProgram> {
        let sandbox = Sandbox::open(launcher)?;
        let refused = Arc::new(Mutex::new(None));
        let seen = Arc::clone(&refused);
        let chain = ChainServer::new(chain(launcher.settings.netuid), move |_, event| {
            if let Event::Submitted(Submission { call: Some(Call::ServeAxon { axon, .. }), result, .. }) =
                event
            {
                *seen.lock().unwrap_or_else(PoisonError::into_inner) = result.err().map(|why| (axon, why));
            }
        });
        let url = sandbox.enter(|| set_up("the chain", chain.listen("miner")))?;
        let neuron = Neuron::new(&sandbox, Role::Miner, command, &url)?;
        let axon = Axon { sandbox, address: Address::loopback(neuron.axon_port) };
        let has_proxy = command.to_lowercase().contains("external_port");
        let mut miner = MinerProgram { neuron, program: None, has_proxy, axon, chain, refused };
        miner.restart()?;
        Ok(miner)
    }

    /// Starts a fresh process in the same home, and returns once it listens.
    pub fn restart(&mut self) -> Result<()> {
        self.program = None;
        self.program = Some(self.neuron.start()?);
        let port = self.wait_for(self.certainty(), MinerProgram::listening_port);
        match port {
            Some(port) => self.axon.address = Address::loopback(port),
            None if interrupted() => return Err(Error::Usage("interrupted, so there is no verdict".into())),
            None => {
                let seconds = self.certainty().as_secs_f64();
                let problem = match self.exit() {
                    Some(exit) => format!("{exit} before its axon listened"),
                    None => format!("did not listen on port {} in {seconds} s", self.neuron.axon_port),
                };
                return Err(self.error(&problem));
            }
        }
        Ok(())
    }

    pub fn axon(&self) -> &Axon {
        &self.axon
    }

    /// Whether its command gives it an external port, so that it may serve one on which it does not listen.
    pub fn has_proxy(&self) -> bool {
        self.has_proxy
    }

    /// How it ended, if it has.
    pub fn exit(&mut self) -> Option<String> {
        self.program.as_mut()?.exit()
    }

    /// Its death as a reply, with the traceback that it printed after `moment`, if it has died.
    pub fn death(&mut self, moment: Instant) -> Option<Reply> {
        let exit = self.exit()?;
        let program = self.program.as_ref()?;
        let traceback = program.traceback_since(moment);
        let last_words = traceback.as_ref().map_or_else(|| program.last_lines(), |it| it.text.clone());
        if let Some(cap) = program.cap_reached() {
            return Some(Reply::Unjudged(format!("the miner {cap}")));
        } else if let Some(obstacle) = self.neuron.obstacle(&last_words) {
            return Some(Reply::Unjudged(format!("the miner stopped because {obstacle}")));
        }
        Some(match traceback {
            Some(traceback) => {
                Reply::Crash { message: format!("{exit}: {}", traceback.error), site: traceback.site }
            }
            None => Reply::Crash { message: exit, site: program.crash_site() },
        })
    }

    pub fn log(&self) -> String {
        self.program.as_ref().map(Program::log).unwrap_or_default()
    }

    /// An error that shows its log. `problem` follows its name.
    pub fn error(&self, problem: &str) -> Error {
        match &self.program {
            Some(program) => self.neuron.start_error(program, problem),
            None => Error::Usage(format!("the miner {problem}")),
        }
    }

    /// The longest that we wait for it.
    pub fn certainty(&self) -> Duration {
        self.axon.sandbox.launcher.settings.timeout
    }

    /// What it has told the chain of its axon, and whether the chain took it.
    pub fn served(&self) -> Option<(AxonInfo, Option<Refusal>)> {
        let hotkey = (&Role::Miner.key()).into();
        let stored = self.chain.with(|chain| Some(chain.neurons()[usize::from(chain.uid_of(&hotkey)?)].axon));
        let refused = *self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        let accepted = stored.filter(|axon| axon.block != 0).map(|axon| (axon, None));
        accepted.or(refused.map(|(axon, why)| (axon, Some(why))))
    }

    /// Waits until `look` sees something, the miner exits, or the limit passes.
    pub fn wait_for<T>(&mut self, limit: Duration, look: impl Fn(&MinerProgram) -> Option<T>) -> Option<T> {
        let deadline = Instant::now() + limit;
        for tick in 1.. {
            if let Some(seen) = look(self) {
                return Some(seen);
            } else if self.exit().is_some() || interrupted() || Instant::now() > deadline {
                break;
            } else if tick % TICKS_PER_BLOCK == 0 {
                self.chain.with(|chain| chain.advance(1));
            }
            std::thread::sleep(TICK);
        }
        None
    }

    /// The port that it served on the chain, or else the one that it was given. Outside an isolated network
    /// only the latter is tried, since any other could be another program's.
    pub fn listening_port(&self) -> Option<u16> {
        let sandbox = &self.axon.sandbox;
        let served = self.served().map(|(axon, _)| axon.port).filter(|_| sandbox.network.is_isolated());
        let mut ports = served.into_iter().chain([self.neuron.axon_port]);
        sandbox.enter(|| ports.find(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).is_ok()))
    }
}

fn chain(netuid: u16) -> Chain {
    let mut chain = Chain::new(netuid);
    chain.register(chain::Neuron::subnet_owner());
    chain.register(chain::Neuron::validator((&Role::Validator.key()).into()));
    chain.register(chain::Neuron::miner((&subnet::chain_probe::key_without_permit()).into()));
    chain.register(chain::Neuron::miner((&Role::Miner.key()).into()));
    chain
}
