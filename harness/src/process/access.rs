//! What a program may do with which files. Everything is read-only, but for the exceptions listed here.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use nix::unistd::{User, geteuid};

/// Under a home folder.
const KEYS: [&str; 24] = [
    ".bittensor",
    ".bittensor/wallets",
    ".ssh",
    ".gnupg",
    ".password-store",
    ".local/share/keyrings",
    ".netrc",
    ".git-credentials",
    ".npmrc",
    ".pypirc",
    ".cargo/credentials.toml",
    ".aws",
    ".azure",
    ".kube",
    ".docker/config.json",
    ".config/gcloud",
    ".config/gh",
    ".config/rclone",
    ".config/solana",
    ".ethereum",
    ".foundry/keystores",
    ".huggingface",
    ".cache/huggingface/token",
    ".cache/huggingface/stored_tokens",
];
const MACHINES_KEYS: [&str; 4] = ["/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"];
/// Programs write to these by their fixed paths.
const TEMPORARY_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
/// Under the home folder. Their readers write locks into them.
const CACHES: [&str; 7] = [
    ".cache/huggingface",
    ".cache/torch",
    ".cache/whisper",
    ".cache/pypoetry",
    ".cache/uv",
    ".local/share/uv",
    "nltk_data",
];
const FOLDER_VARIABLES: [&str; 14] = [
    "TMPDIR",
    "XDG_CACHE_HOME",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HUGGINGFACE_HUB_CACHE",
    "HF_DATASETS_CACHE",
    "HF_MODULES_CACHE",
    "TRANSFORMERS_CACHE",
    "SENTENCE_TRANSFORMERS_HOME",
    "NLTK_DATA",
    "TIKTOKEN_CACHE_DIR",
    "DATA_GYM_CACHE_DIR",
    "TORCH_HOME",
    "UV_CACHE_DIR",
];
/// How far the search for wallets outside their usual place goes.
const SEARCH_DEPTH: usize = 4;
const FOLDERS_SEARCHED: usize = 3000;

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    /// It may write, and only it sees what it wrote.
    Private,
    /// Its writes are real.
    Writable,
    Hidden,
    /// It reads this file in its place.
    Replaced(PathBuf),
}

#[derive(Default)]
pub struct Paths {
    /// By real path. A folder comes before what it holds, and the innermost counts.
    pub exceptions: BTreeMap<PathBuf, Access>,
    /// The certificates that the clock's library gives a client in place of its own.
    pub trusted: Option<PathBuf>,
}

impl Paths {
    /// `folders` are those that the program is run from, and the files in `etc` stand in for those of `/etc`.
    pub fn new(folders: &[&Path], writable: &[PathBuf], etc: &Path, trusted: PathBuf) -> io::Result<Paths> {
        let mut paths = Paths { trusted: Some(trusted), ..Paths::default() };
        let named = FOLDER_VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from);
        paths.add(TEMPORARY_FOLDERS.map(PathBuf::from).into_iter().chain(named), Access::Private);
        paths.add(caches().map(|(_, real)| real), Access::Private);
        paths.add(keys(folders), Access::Hidden);
        paths.add(folders, Access::Private);
        for file in fs::read_dir(etc)? {
            let file = file?;
            paths.add([Path::new("/etc").join(file.file_name())], Access::Replaced(file.path()));
        }
        paths.add(writable, Access::Writable);
        paths.drop_needless();
        Ok(paths)
    }

    pub fn writable(&self) -> Vec<PathBuf> {
        self.exceptions.iter().filter(|it| *it.1 == Access::Writable).map(|it| it.0.clone()).collect()
    }

    fn add(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>, access: Access) {
        let existing = paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok());
        self.exceptions.extend(existing.map(|path| (path, access.clone())));
    }

    /// Inside a writable folder every write is real. Inside a hidden one there is nothing left to hide.
    fn drop_needless(&mut self) {
        let all = self.exceptions.clone();
        self.exceptions.retain(|path, access| {
            let mut outer = path.ancestors().skip(1).filter_map(|folder| all.get(folder));
            match access {
                Access::Private => outer.find(|it| **it != Access::Private) != Some(&Access::Writable),
                _ => outer.next() != Some(access),
            }
        });
    }
}

/// The caches that the user has, each by its place in a home and by its real path.
pub fn caches() -> impl Iterator<Item = (&'static str, PathBuf)> {
    CACHES.into_iter().filter_map(|name| Some((name, env::home_dir()?.join(name).canonicalize().ok()?)))
}

fn keys(folders: &[&Path]) -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let own: Vec<PathBuf> = env::home_dir()
        .into_iter()
        .chain(User::from_uid(geteuid()).ok().flatten().map(|it| it.dir))
        .collect();
    let homes = own.iter().cloned().chain(entries("/home".as_ref())).chain(["/root".into()]);
    let homes: Vec<PathBuf> = homes.collect();
    let mut keys: Vec<PathBuf> = homes.iter().flat_map(|home| KEYS.map(|name| home.join(name))).collect();
    // A wallet or a key may be a link to another disk.
    let linked = homes.iter().flat_map(|home| [".bittensor/wallets", ".ssh"].map(|name| home.join(name)));
    keys.extend(linked.flat_map(|folder| entries(&folder).collect::<Vec<_>>()));
    keys.extend(MACHINES_KEYS.map(PathBuf::from));
    keys.extend(["BT_WALLET_PATH", "HF_TOKEN_PATH"].iter().filter_map(env::var_os).map(PathBuf::from));
    let in_the_cache = env::var_os("XDG_CACHE_HOME").map(|folder| Path::new(&folder).join("huggingface"));
    let of_the_hub = env::var_os("HF_HOME").map(PathBuf::from).into_iter().chain(in_the_cache);
    keys.extend(of_the_hub.flat_map(|folder| ["token", "stored_tokens"].map(|name| folder.join(name))));
    keys.extend(folders.iter().copied().chain(own.iter().map(|home| &**home)).flat_map(wallets_in));
    keys
}

/// The secret files of the wallets near the top of a folder.
fn wallets_in(top: &Path) -> Vec<PathBuf> {
    let (mut found, mut unvisited) = (Vec::new(), VecDeque::from([(top.to_path_buf(), 0)]));
    for _ in 0..FOLDERS_SEARCHED {
        let Some((folder, depth)) = unvisited.pop_front() else { break };
        let entries: Vec<_> = fs::read_dir(&folder).into_iter().flatten().flatten().collect();
        if entries.iter().any(|entry| entry.file_name() == "coldkeypub.txt" || entry.file_name() == "coldkey")
        {
            found.extend(["coldkey", "hotkeys"].map(|secret| folder.join(secret)));
        } else if depth < SEARCH_DEPTH {
            let inner = entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            unvisited.extend(inner.map(|entry| (entry.path(), depth + 1)));
        }
    }
    found
}
