//! How a user names a miner that is already running.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::bittensor::keys::{DEVELOPMENT_SEEDS, Key};
use crate::bittensor::ss58;
use crate::error::{Error, Result};
use crate::files;
use crate::mock::client::Address;
use crate::mock::validator::Caller;
use crate::protocols::Catalog;
use crate::subnet::Subnet;
use crate::subnet::request::{RequestParts, Transport};

#[derive(Clone, Debug, PartialEq)]
pub struct RunningMiner {
    pub address: Address,
    pub hotkey: String,
    pub subnet: &'static Subnet,
    pub caller: Caller,
    /// What the key was read from: a development key's name or a path, never the key itself.
    pub key_source: Option<PathBuf>,
}

/// A miner as a user names it, on the command line or in the configuration.
pub struct Naming<'a> {
    pub url: &'a str,
    pub hotkey: &'a str,
    pub protocol: &'a str,
    pub transport: Transport,
    pub key: Option<PathBuf>,
    pub allow_remote: bool,
}

impl RunningMiner {
    pub fn new(catalog: &Catalog, naming: Naming) -> Result<RunningMiner> {
        let address = Address::parse(naming.url).map_err(|error| Error::Usage(error.to_string()))?;
        if !address.is_loopback() && !naming.allow_remote {
            return Err(Error::Usage(format!(
                "{address} is not on loopback, and would be sent forged and malformed requests; add --allow-remote if it is yours"
            )));
        } else if ss58::decode(naming.hotkey).is_none() {
            return Err(Error::Usage("--hotkey is not an SS58 address".into()));
        }
        Ok(RunningMiner {
            address,
            hotkey: naming.hotkey.into(),
            subnet: catalog.subnet(naming.protocol).map_err(|error| Error::Usage(error.to_string()))?,
            caller: Caller {
                key: naming.key.as_deref().map_or_else(|| Ok(Key::alice()), read_key)?,
                transport: naming.transport,
            },
            key_source: naming.key,
        })
    }

    pub fn arguments(&self) -> Vec<String> {
        let mut words: Vec<String> = [
            "--miner",
            &self.address.to_string(),
            "--hotkey",
            &self.hotkey,
            "--protocol",
            self.subnet.protocol,
        ]
        .map(Into::into)
        .into();
        if self.caller.transport != Transport::default() {
            words.extend(["--transport".into(), self.caller.transport.to_string()]);
        }
        words.extend(
            self.key_source.iter().flat_map(|source| ["--key".into(), source.to_string_lossy().into()]),
        );
        words.extend((!self.address.is_loopback()).then(|| "--allow-remote".into()));
        words
    }

    pub fn call<'a>(&'a self, inputs: &'a Value, deadline: Duration) -> RequestParts<'a> {
        self.caller.call(self.subnet, (&self.address, &self.hotkey), inputs, deadline)
    }
}

/// A development key by name, or an unencrypted Bittensor hotkey file. No message quotes the file.
fn read_key(source: &Path) -> Result<Key> {
    if let Some(key) =
        DEVELOPMENT_SEEDS.iter().find(|key| source.as_os_str() == key.0).and_then(|key| Key::from_hex(key.1))
    {
        return Ok(key);
    } else if !source.is_file() {
        // What was typed may be the secret itself.
        return Err(Error::Usage("--key is neither a hotkey file nor //Alice, //Bob or //Charlie".into()));
    } else if files::read_bytes(source)?.starts_with(b"$") {
        return Err(Error::file(source, "is encrypted; give an unencrypted hotkey file"));
    }
    let stored: Value = serde_json::from_str(&files::read_text(source)?).unwrap_or_default();
    let mut keys =
        ["secretSeed", "privateKey"].into_iter().filter_map(|name| Key::from_hex(stored[name].as_str()?));
    keys.find(|key| stored["ss58Address"].as_str().is_none_or(|address| address == key.address))
        .ok_or_else(|| Error::file(source, "is not a hotkey file: it needs the sr25519 `secretSeed` or `privateKey` of its `ss58Address`"))
}
