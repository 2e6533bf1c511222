//! One frame of a Python traceback, and whose code it is in.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs};

use regex::Regex;

const MAX_METADATA_BYTES: u64 = 4 << 20;

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// With its last slash.
    folder: &'a str,
    file: &'a str,
    line: &'a str,
}

impl<'a> Frame<'a> {
    pub fn in_line(text: &'a str) -> Option<Frame<'a>> {
        static FRAME: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"File "([^"]*/)?([^"/<]+)", line ([0-9]+)"#));
        let found = FRAME.captures(text)?;
        let [folder, file, line] = [1, 2, 3].map(|at| found.get(at).map_or("", |it| it.as_str()));
        Some(Frame { folder, file, line })
    }

    /// "file.py:12"
    pub fn site(self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// The site, with the folders that lead to it from the project or from `site-packages`.
    pub fn place(self) -> String {
        let in_project = || Path::new(self.folder).strip_prefix(env::current_dir().ok()?).ok();
        let folder = self.installed().map(|(_, rest)| Path::new(rest)).or_else(in_project);
        folder.unwrap_or(Path::new("")).join(self.site()).to_string_lossy().into_owned()
    }

    /// The folder of installed packages that it lies in, and the folders below that.
    fn installed(self) -> Option<(&'a str, &'a str)> {
        static PACKAGES: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*/)?(site|dist)-packages/"));
        Some(self.folder.split_at(PACKAGES.find(self.folder)?.end()))
    }

    pub fn is_the_sdks(self) -> bool {
        self.installed().is_some_and(|(_, rest)| rest.starts_with("bittensor/"))
            || ["/bittensor/core/", "/bittensor/utils/"].iter().any(|it| self.folder.contains(it))
    }

    pub fn is_the_teams(self) -> bool {
        static STANDARD: LazyLock<Regex> = LazyLock::new(|| pattern(r"/lib(64)?/(python|pypy)[0-9.]+t?/"));
        let is_a_launcher =
            || self.folder.ends_with("/bin/") && Path::new(self.folder).join("../pyvenv.cfg").exists();
        match self.installed() {
            _ if self.is_the_sdks() => false,
            Some((packages, rest)) => {
                is_a_teams_package(packages, rest.split_once('/').map_or(self.file, |it| it.0))
            }
            None => !STANDARD.is_match(self.folder) && !is_a_launcher(),
        }
    }

    /// Whether earlier releases took it for a site, which users' known failures still name.
    pub fn was_telling(self) -> bool {
        !self.folder.contains("/lib/python") || self.folder.contains("/bittensor/")
    }
}

fn is_a_teams_package(packages: &str, name: &str) -> bool {
    static SEEN: LazyLock<Mutex<HashMap<PathBuf, HashSet<String>>>> = LazyLock::new(Mutex::default);
    let Ok(folder) = fs::canonicalize(packages) else { return false };
    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    seen.entry(folder).or_insert_with_key(|folder| teams_packages(folder)).contains(name)
}

/// The packages that were built on the SDK, or installed from a folder of this project.
fn teams_packages(folder: &Path) -> HashSet<String> {
    static NEEDS_THE_SDK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^Requires-Dist: bittensor([^\w;.-][^;\n]*)?$"));
    let read = |path: PathBuf| {
        let is_plain = path.metadata().is_ok_and(|it| it.is_file() && it.len() < MAX_METADATA_BYTES);
        is_plain.then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default()
    };
    let source = |about: &Path| {
        let origin: serde_json::Value = serde_json::from_str(&read(about.join("direct_url.json"))).ok()?;
        origin.get("dir_info").and(origin["url"].as_str()?.strip_prefix("file://").map(PathBuf::from))
    };
    let is_the_teams = |about: &PathBuf| {
        source(about).zip(env::current_dir().ok()).is_some_and(|(source, here)| source.starts_with(here))
            || NEEDS_THE_SDK.is_match(&read(about.join("METADATA")))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let abouts = entries.filter(|path| path.extension().is_some_and(|it| it == "dist-info"));
    let records: Vec<String> = abouts.filter(is_the_teams).map(|about| read(about.join("RECORD"))).collect();
    let files = records.iter().flat_map(|record| record.lines());
    files.filter_map(|file| file.split(['/', ',']).next()).map(String::from).collect()
}
