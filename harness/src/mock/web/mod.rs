//! The web as a program sees it: canned replies, the hosts that the user lets through, and nothing else.

mod answer;
mod chain;
mod direct;
mod outside;
mod proxy;
mod site;
mod tls;

pub use chain::{ToChain, is_public_chain};
pub use site::{AllowedHost, Site, SiteError, Stub, StubCommand};

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io};

use futures_util::future::BoxFuture;
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::record::HostAccess;
use outside::reach;

/// A program that makes up names would otherwise fill the report.
const MAX_HOSTS_LISTED: usize = 100;
const TRUST_VARIABLES: [&str; 7] = [
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "HTTPLIB2_CA_CERTS",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "AWS_CA_BUNDLE",
];
const PROXY_VARIABLES: [&str; 5] = ["http_proxy", "https_proxy", "ws_proxy", "wss_proxy", "all_proxy"];
const NOT_PROXIED: &str = "127.0.0.1,localhost,0.0.0.0,127.0.0.0/8";

trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for T {}

#[derive(Clone, Copy, Default)]
struct Route {
    has_stubs: bool,
    leads_to_the_chain: bool,
    /// Its stubs or its chain speak TLS.
    has_tls: bool,
    /// What no stub answers goes to the real site.
    is_allowed: bool,
}

/// Gives what a stub's command prints for a request in JSON, or `None` if it fails.
pub type Compute = Arc<dyn Fn(StubCommand, Vec<u8>) -> BoxFuture<'static, Option<Vec<u8>>> + Send + Sync>;

/// One serves every copy of a program. Its clones share their files, and the list of hosts that were tried.
#[derive(Clone)]
pub struct Web {
    routes: BTreeMap<Site, Route>,
    stubs: Vec<Stub>,
    acceptor: TlsAcceptor,
    connector: TlsConnector,
    tried: Arc<Mutex<BTreeMap<String, HostAccess>>>,
    files: Arc<TempDir>,
    /// Each gateway has its own of these three.
    compute: Option<Compute>,
    to_chain: Option<ToChain>,
    blocked: Arc<Mutex<BTreeSet<String>>>,
}

/// The web's listeners on one network. They stop when this is dropped.
pub struct Gateway {
    _tasks: JoinSet<()>,
    blocked: Arc<Mutex<BTreeSet<String>>>,
    /// What a program needs to find and trust them; `None` removes a variable.
    pub environment: Vec<(String, Option<OsString>)>,
}

impl Gateway {
    /// The hosts that were tried in vain through this gateway alone.
    pub fn blocked(&self) -> BTreeSet<String> {
        self.blocked.lock().expect("nothing panics while it holds the hosts").clone()
    }
}

impl Web {
    /// The first stub that matches answers, and the SDK's look-up of its own address comes last.
    pub fn start(stubs: &[Stub], allowed: &[AllowedHost], is_isolated: bool) -> io::Result<Arc<Web>> {
        super::outside();
        let stubs = [stubs, &[Stub::look_up(is_isolated)]].concat();
        let mut routes = BTreeMap::<Site, Route>::new();
        let allowed = allowed.iter().filter(|host| !(is_isolated && is_public_chain(host.name())));
        for site in allowed.flat_map(AllowedHost::sites) {
            routes.entry(site).or_default().is_allowed = true;
        }
        for stub in &stubs {
            let route = routes.entry(stub.site.clone()).or_default();
            (route.has_stubs, route.has_tls) = (true, stub.has_tls);
        }
        for (site, has_tls) in chain::sites().filter(|_| is_isolated) {
            // The user may have stubbed it, or let a port of this machine through.
            if !routes.contains_key(&Site::new("localhost", site.port)) || !site.is_loopback() {
                routes.entry(site).or_insert(Route { leads_to_the_chain: true, has_tls, ..Route::default() });
            }
        }
        let (acceptor, authority) =
            tls::authority_for(routes.keys().map(|site| site.host.clone()).collect())?;
        // Hosts that are let through still show their real certificates. Clients take long to load so many.
        let real = openssl_probe::probe()
            .cert_file
            .filter(|_| !is_isolated || routes.values().any(|it| it.is_allowed));
        let real = real.and_then(|path| fs::read_to_string(path).ok());
        let real = real.unwrap_or_default();
        let connector = tls::connector_trusting(&real)?;
        let web = Web {
            routes,
            stubs,
            acceptor,
            connector,
            tried: Arc::default(),
            files: TempDir::new()?.into(),
            compute: None,
            to_chain: None,
            blocked: Arc::default(),
        };
        web.write_files(&format!("{authority}\n{real}"))?;
        Ok(Arc::new(web))
    }

    fn write_files(&self, authorities: &str) -> io::Result<()> {
        fs::write(self.trusted(), authorities)?;
        fs::create_dir(self.etc())?;
        fs::write(self.etc().join("resolv.conf"), direct::RESOLV_CONF)?;
        let hosts = fs::read_to_string("/etc/hosts").unwrap_or_default();
        fs::write(self.etc().join("hosts"), direct::hosts(self, &hosts))?;
        // Other sources of names, such as systemd's, would ask the real network on the program's behalf.
        let sources = fs::read_to_string("/etc/nsswitch.conf").unwrap_or_default();
        let others: Vec<&str> = sources.lines().filter(|line| !line.starts_with("hosts:")).collect();
        fs::write(self.etc().join("nsswitch.conf"), others.join("\n") + "\nhosts: files dns\n")
    }

    /// Our own authority, and those that this machine trusts if a real host can be reached.
    pub fn trusted(&self) -> PathBuf {
        self.files.path().join("trusted.pem")
    }

    /// The files that stand in for those of `/etc` on an isolated network.
    pub fn etc(&self) -> PathBuf {
        self.files.path().join("etc")
    }

    /// Listens on the calling thread's network.
    pub async fn open_gateway(
        &self,
        is_isolated: bool,
        compute: Compute,
        to_chain: ToChain,
    ) -> io::Result<Gateway> {
        let web = Arc::new(Web {
            compute: Some(compute),
            to_chain: Some(to_chain),
            blocked: Arc::default(),
            ..self.clone()
        });
        let (tasks, proxy) = match is_isolated {
            true => (direct::serve(&web).await?, None),
            false => proxy::serve(&web).await.map(|(tasks, address)| (tasks, Some(address)))?,
        };
        Ok(Gateway {
            _tasks: tasks,
            blocked: Arc::clone(&web.blocked),
            environment: environment(&self.trusted(), proxy),
        })
    }

    /// Each host that a program has tried, but for the SDK's look-up of its own address.
    pub fn tried(&self) -> BTreeMap<String, HostAccess> {
        let mut tried = self.tried.lock().expect("nothing panics while it holds the hosts").clone();
        tried.remove(&Stub::look_up(true).site.host);
        tried
    }

    fn note(&self, host: &str, access: HostAccess) {
        let mut tried = self.tried.lock().expect("nothing panics while it holds the hosts");
        // A later stub must not hide that the real host was reached.
        let would_hide = access == HostAccess::Stubbed && tried.get(host) == Some(&HostAccess::Allowed);
        if !would_hide && (tried.len() < MAX_HOSTS_LISTED || tried.contains_key(host)) {
            tried.insert(host.into(), access);
            let mut blocked = self.blocked.lock().expect("nothing panics while it holds the hosts");
            blocked.extend((access == HostAccess::Blocked).then(|| host.into()));
        }
    }

    /// Joins a client to its site. One without a route is a mock on loopback, reached through the proxy.
    async fn connect(self: Arc<Web>, site: Site, mut client: impl Stream) -> io::Result<()> {
        let route = self.routes.get(&site).copied().unwrap_or_default();
        if let Some(to_chain) = self.to_chain.as_ref().filter(|_| route.leads_to_the_chain) {
            let mut client: Box<dyn Stream> = match route.has_tls {
                true => Box::new(self.acceptor.accept(client).await?),
                false => Box::new(client),
            };
            return copy_bidirectional(&mut client, &mut to_chain().await?).await.map(drop);
        } else if route.has_stubs {
            self.note(&site.host, HostAccess::Stubbed);
            return match route.has_tls {
                true => answer::serve(&self, &site, route, self.acceptor.accept(client).await?).await,
                false => answer::serve(&self, &site, route, client).await,
            };
        } else if route.is_allowed {
            self.note(&site.host, HostAccess::Allowed);
        }
        let mut server = reach(&site).await?;
        copy_bidirectional(&mut client, &mut server).await.map(drop)
    }
}

fn environment(trusted: &Path, proxy: Option<SocketAddr>) -> Vec<(String, Option<OsString>)> {
    let mut variables: Vec<_> =
        TRUST_VARIABLES.iter().map(|&name| (name.into(), Some(trusted.into()))).collect();
    let proxy = proxy.map(|address| OsString::from(format!("http://{address}")));
    let proxies = PROXY_VARIABLES.map(|name| (name, proxy.clone()));
    for (name, value) in proxies.into_iter().chain([("no_proxy", Some(NOT_PROXIED.into()))]) {
        variables.extend([(name.to_uppercase(), value.clone()), (name.into(), value)]);
    }
    variables
}

async fn accept<F: Future<Output = io::Result<()>> + Send + 'static>(
    listener: TcpListener,
    serve: impl Fn(TcpStream) -> F,
) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // Bytes that are held back wait for the real clock. This fails only if the client has left.
                let _ = stream.set_nodelay(true);
                connections.spawn(serve(stream));
            }
            // Out of file descriptors: some will be free soon.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}
