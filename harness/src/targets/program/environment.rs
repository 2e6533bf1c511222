//! What makes a fresh home fit to work in: the user's tools and downloaded models, and libraries that stay offline.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs, io};

use super::files::Files;
use super::settings::ProgramSettings;
use crate::mock::web::AllowedHost;
use crate::process::access::caches;
use crate::process::isolation;

/// Changes to our own environment; `None` removes a variable.
pub type Variables = Vec<(String, Option<OsString>)>;

/// These would lead a program out of its fresh home, to the state of earlier runs.
const STATE_VARIABLES: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
const TEMPORARY_VARIABLES: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"];
/// Tools that live in the real home, and look for themselves under `HOME` unless told.
const TOOL_FOLDERS: [(&str, &str); 4] = [
    ("PYTHONUSERBASE", ".local"),
    ("PYENV_ROOT", ".pyenv"),
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
];
const HUB_DOMAINS: [&str; 3] = ["huggingface.co", "hf.co", "huggingface.cloud"];
const HUB_TOKENS: [&str; 2] = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"];

pub fn link_caches(home: &Path) -> io::Result<()> {
    for (name, real) in caches() {
        fs::create_dir_all(home.join(name).parent().unwrap_or(home))?;
        symlink(real, home.join(name))?;
    }
    Ok(())
}

pub fn variables(settings: &ProgramSettings, files: &Files) -> Variables {
    let mut variables = Variables::new();
    let mut set = |name: &str, value: Option<OsString>| variables.push((name.into(), value));
    set("PYTHONUNBUFFERED", Some("1".into()));
    set("HOME", Some(files.home().into()));
    STATE_VARIABLES.iter().for_each(|name| set(name, None));
    if settings.is_isolated {
        TEMPORARY_VARIABLES.iter().for_each(|name| set(name, Some(isolation::TEMPORARY.into())));
        // The hub's library raises an error if its token's file is there and cannot be read.
        set("HF_TOKEN_PATH", Some(files.home().join(".huggingface/token").into()));
        if !settings.allowed_hosts.iter().map(AllowedHost::name).any(is_the_hub) {
            // A program may insist on having one.
            let given = HUB_TOKENS.iter().filter(|name| env::var_os(name).is_some());
            given.for_each(|name| set(name, Some("hf_hidden".into())));
        }
    }
    let unset = defaults(settings).into_iter().filter(|(name, _)| is_unset(name));
    unset.for_each(|(name, value)| set(name, Some(value)));
    variables
}

/// For variables that the user has not set.
fn defaults(settings: &ProgramSettings) -> Vec<(&'static str, OsString)> {
    let tools = TOOL_FOLDERS.iter().filter_map(|(name, folder)| Some((*name, env::home_dir()?.join(folder))));
    // tiktoken keeps its downloads in the temporary folder, and a program's is fresh.
    let folders = tools.chain([("DATA_GYM_CACHE_DIR", env::temp_dir().join("data-gym-cache"))]);
    let mut defaults: Vec<_> =
        folders.filter(|(_, folder)| folder.is_dir()).map(|(name, folder)| (name, folder.into())).collect();
    let allowed = || settings.allowed_hosts.iter().map(AllowedHost::name);
    defaults.push(("WANDB_ERROR_REPORTING", "false".into()));
    if !allowed().any(|host| host == "api.wandb.ai") {
        // Never "disabled": a run's folder is then the temporary one, and some programs delete the folder above it.
        defaults.push(("WANDB_MODE", "offline".into()));
    }
    let stubbed = settings.stubs.iter().map(|stub| &*stub.site.host);
    if settings.is_isolated && !allowed().chain(stubbed).any(is_the_hub) {
        defaults.push(("HF_HUB_OFFLINE", "1".into()));
    }
    defaults
}

fn is_unset(name: &str) -> bool {
    env::var_os(name).is_none_or(|value| value.is_empty())
}

fn is_the_hub(host: &str) -> bool {
    HUB_DOMAINS.iter().any(|domain| host == *domain || host.ends_with(&format!(".{domain}")))
        || env::var("HF_ENDPOINT").is_ok_and(|mirror| mirror.split(['/', ':']).any(|part| part == host))
}
