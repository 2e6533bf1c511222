//! Runs the servers that a program needs beside it, such as Redis: on its network and its clock, with files of their own.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

use super::environment::{self, Variables, link_caches};
use super::files::Files;
use super::settings::{ProgramSettings, Service};
use crate::error::{Error, Result};
use crate::mock::clock;
use crate::process::access::Paths;
use crate::process::isolation::Network;
use crate::process::program::{Invocation, Program, ProgramExit};

/// By a virtual clock a service gets this many times `--program-timeout`.
const PATIENCE_FACTOR: u32 = 10;
/// An idle server may poll, and each waking is a step of the clock. So it is woken this many times less often.
const COARSER: i64 = 10;

/// Why what a program does is no evidence any more: something that it calls has failed.
pub type Failure = watch::Sender<Option<String>>;

/// Dropping it ends the service and all that it started.
pub struct RunningService {
    program: Mutex<Program>,
    _files: Files,
}

/// Starts each once the one before listens. It has to be called on `network`, where `web` leads to the stubs.
pub async fn start_all(
    settings: &ProgramSettings,
    paths: &Paths,
    network: &Network,
    web: &Variables,
    failure: &Failure,
) -> Result<Vec<Arc<RunningService>>> {
    let mut started = Vec::new();
    for service in &settings.services {
        let name = format!("the service `{}`", service.command);
        let running = RunningService::spawn(settings, paths, service, network, web)
            .map_err(|error| Error::Usage(format!("{name} cannot start: {error}")))?;
        let (end, listens) = (running.program().ended(), || is_open(service.port).then_some(()));
        if clock::poll(settings.timeout, PATIENCE_FACTOR, end, listens).await.is_none() {
            let problem = match running.exit() {
                Some(how) => format!("{how} before it listened on port {}", service.port),
                None => format!("did not listen on port {} within --program-timeout", service.port),
            };
            return Err(running.error(name, problem));
        }
        let running = Arc::new(running);
        let (end, watched, failure) = (running.program().ended(), Arc::downgrade(&running), failure.clone());
        tokio::spawn(async move {
            end.await;
            // One that has been dropped was ended by us.
            if let Some(running) = watched.upgrade() {
                let problem = format!("{} while it was needed", running.exit().unwrap_or("ended".into()));
                failure.send_replace(Some(running.error(name, problem).to_string()));
            }
        });
        started.push(running);
    }
    Ok(started)
}

impl RunningService {
    fn spawn(
        settings: &ProgramSettings,
        paths: &Paths,
        service: &Service,
        network: &Network,
        web: &Variables,
    ) -> io::Result<RunningService> {
        if is_open(service.port) {
            return Err(io::Error::other(format!("port {} is taken", service.port)));
        }
        let files = Files::new(settings, paths, link_caches)?;
        let invocation = Invocation {
            log: Some("service"),
            command: &service.command,
            folder: &service.folder,
            environment: &[web.clone(), environment::variables(settings, &files)].concat(),
            view: files.view(),
            writable: &paths.writable(),
            limits: settings.limits,
            clock: clock::of_programs(),
            is_on_call: false,
            earlier_starts: 0,
        };
        let program = Program::spawn(&invocation, network, |_, _| {})?.into();
        if let Some(page) = files.view().and_then(|view| view.page.as_ref()) {
            page.grain.store(COARSER * page.grain.load(SeqCst), SeqCst);
        }
        Ok(RunningService { program, _files: files })
    }

    fn program(&self) -> MutexGuard<'_, Program> {
        self.program.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn exit(&self) -> Option<String> {
        self.program().exit().map(|(ProgramExit::Own(how) | ProgramExit::Capped(how))| how)
    }

    fn error(&self, name: String, mut problem: String) -> Error {
        let mut program = self.program();
        if program.has_succeeded() {
            problem += ". A service has to stay in the foreground";
        }
        let log = program.log().text();
        Error::Target { target: name, problem, log }
    }
}

fn is_open(port: u16) -> bool {
    let addresses = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
    addresses.into_iter().any(|address| TcpStream::connect((address, port)).is_ok())
}
