//! The likely cause of a program's not getting going, from its log and the hosts that it tried.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::settings::FLAGS;
use crate::record::HostAccess;

/// What a log may say, and what to do about it. `$1` is the pattern's group. The most telling come first.
const SIGNS: &[(&str, &str)] = &[
    (
        r"No module named '([\w.]+)'",
        "its Python cannot import `$1`. Name the interpreter that has your packages, and put `PYTHONPATH=.` before it \
         if that module is your own",
    ),
    (r"can't open file '([^']+)'", "there is no file $1"),
    (r"sh: (?:(?:line )?\d+: )?(\S+): (?:command )?not found", "the shell finds no command `$1`"),
    (r"sh: (?:(?:line )?\d+: )?(\S+): Permission denied", "`$1` is not executable"),
    (
        r"(?:unrecognized arguments|[Nn]o such option): .*?(--(?:netuid|subtensor|wallet|axon)\S*)",
        "it does not take the flag $1. In place of {flags}, give its own flags the variables SYNAPTEST_NETUID, \
         SYNAPTEST_CHAIN, SYNAPTEST_WALLET_PATH, SYNAPTEST_WALLET_NAME, SYNAPTEST_WALLET_HOTKEY and SYNAPTEST_AXON_PORT",
    ),
    (r"the following arguments are required: (.+)", "it also needs $1"),
    (
        r"module 'bittensor' has no attribute '(\w+)'",
        "it was written for another version of the Bittensor SDK, since this one has no `$1`",
    ),
    (
        r"KeyFileError|[Kk]eyfile at: .* does not exist",
        "it looks for a wallet of another name. Give it SYNAPTEST_WALLET_NAME and SYNAPTEST_WALLET_HOTKEY",
    ),
    (
        r"is not registered|[Ss]ubnet (?:with netuid )?\d+ does not exist",
        "it looks at another subnet. Give it SYNAPTEST_NETUID, or give synaptest its number with --netuid",
    ),
    (r"[Aa]ddress already in use", "a port that it needs is taken. Add --copies 1, or give it another port"),
    (
        r"Connection refused|ConnectionRefusedError|Connect call failed|Network is unreachable",
        "it calls a service or an IP address that its own network lacks. Let a service on this machine through with \
         --allow-host localhost:PORT; have it call any other host by name, and stub that",
    ),
];

/// Errors that the sandbox causes, in the same form.
const OBSTACLES: &[(&str, &str)] = &[
    (
        r#"(?i)read-only file system(?:[:,] (?:\w+ )?['"]([^'"]+))|['"‘ ]([^\s'"‘’]+)['"’]?: read-only file system"#,
        "it writes to $1$2, which is read-only in the sandbox. Point it at $$HOME or its own folder, or let it write \
         there for real with --writable",
    ),
    (
        r"(?i)read-only file system|readonly database",
        "it writes to a path that is read-only in the sandbox. Point it at $$HOME or its own folder, or let it write \
         there for real with --writable",
    ),
    (
        r"(?i)cross-device link",
        "it renames a folder that was there before it started, or moves a file between its folder and its home or \
         temporary folder. In the sandbox that takes a copy, as `shutil.move` makes",
    ),
    (
        r"Name or service not known|NameResolutionError|Temporary failure in name resolution",
        "it calls a host that its network lacks. Stub that in synaptest.toml, or let it through with --allow-host",
    ),
    (
        r"LocalEntryNotFoundError|OfflineModeIsEnabled|couldn't connect to 'https://huggingface\.co",
        "it needs a model or a data set that is not in Hugging Face's cache. Download that first",
    ),
    (r"No space left on device", "it reached its cap on files; `program-disk` in synaptest.toml raises it"),
    (
        r"can't start new thread|[Cc]annot fork|pthread_create failed|os\.fork\(\)\n(?s:.{0,200})BlockingIOError",
        "it reached its cap on processes and threads; `program-processes` in synaptest.toml raises it",
    ),
];

pub fn obstacle(last_words: &str, is_isolated: bool) -> Option<String> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| patterns(OBSTACLES));
    let lacking = lacking_in_the_chain(last_words.as_bytes());
    let lacking = lacking.map(|item| format!("it asks for {item}, which the mock chain does not have"));
    lacking.or_else(|| first_sign(OBSTACLES, &PATTERNS, last_words).filter(|_| is_isolated))
}

/// The SDK looks most items up in the chain's metadata first, so only the log tells of one that the mock lacks.
pub fn lacking_in_the_chain(log: &[u8]) -> Option<String> {
    static LACKING: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let patterns = [
            r#"(?:Storage function|Runtime API Call|Call function|Pallet) \\?['"]([\w.]+)\\?['"] not found"#,
            r"s mock chain has no (\w+)",
            r"Exported method (\w+) is not found in synaptest",
        ];
        regex::bytes::Regex::new(&patterns.join("|")).expect("the pattern is valid")
    });
    Some(String::from_utf8_lossy(LACKING.captures(log)?.extract::<1>().1[0]).into())
}

/// Whether it tells of two threads on one connection to the chain.
pub fn tells_of_a_collision(line: &[u8]) -> bool {
    memchr::memmem::find(line, b"cannot call recv while another").is_some()
}

fn patterns(signs: &[(&str, &str)]) -> Vec<Regex> {
    signs.iter().map(|sign| Regex::new(sign.0).expect("the pattern is valid")).collect()
}

fn first_sign(signs: &[(&str, &str)], patterns: &[Regex], log: &str) -> Option<String> {
    signs.iter().zip(patterns).find_map(|((_, advice), pattern)| {
        let mut cause = String::new();
        pattern.captures_iter(log).last()?.expand(advice, &mut cause);
        Some(cause)
    })
}

pub fn likely_cause(command: &str, log: &str, tried: &BTreeMap<String, HostAccess>) -> Option<String> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| patterns(SIGNS));
    let blocked: Vec<&str> =
        tried.iter().filter(|(_, access)| **access == HostAccess::Blocked).map(|(host, _)| &**host).collect();
    if let Some(host) = blocked.iter().find(|host| host.ends_with(".opentensor.ai")) {
        return Some(format!(
            "it tried the real chain at {host}, which was blocked. Give it {FLAGS}, or SYNAPTEST_CHAIN"
        ));
    }
    let from_hosts = (!blocked.is_empty()).then(|| {
        format!(
            "it needs {}. Stub that in synaptest.toml, or let it through with --allow-host",
            blocked.join(" or ")
        )
    });
    let from_command = (!command.contains(FLAGS) && !command.contains("SYNAPTEST_"))
        .then(|| format!("its command has no {FLAGS}, so it may not know its chain, subnet or wallet"));
    first_sign(SIGNS, &PATTERNS, log).or(from_hosts).or(from_command)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(log: &str, blocked: &[&str]) -> Option<String> {
        likely_cause(
            "run {flags}",
            log,
            &blocked.iter().map(|&host| (host.into(), HostAccess::Blocked)).collect(),
        )
    }

    #[test]
    fn a_log_names_what_is_missing() {
        for (log, named) in [
            ("ModuleNotFoundError: No module named 'cswon.base'", "`cswon.base`"),
            ("/bin/sh: 1: pyhton: not found", "`pyhton`"),
            (
                "main.py: error: unrecognized arguments: --subtensor.network ws://127.0.0.1:1",
                "--subtensor.network.",
            ),
            ("AttributeError: module 'bittensor' has no attribute 'metagraph'", "`metagraph`"),
        ] {
            assert!(cause(log, &["api.example"]).unwrap().contains(named), "{log}");
        }
    }

    #[test]
    fn blocked_hosts_explain_what_the_log_does_not() {
        assert!(cause("gaierror", &["api.example"]).unwrap().contains("api.example"));
        assert!(cause("is not registered", &["test.finney.opentensor.ai"]).unwrap().contains("real chain"));
    }

    #[test]
    fn whatever_the_chain_lacks_is_named() {
        for said in [
            "Method not found: synaptest's mock chain has no Some_item",
            "Execution failed: Exported method Some_item is not found in synaptest's mock chain",
            r#"Storage function "Some_item" not found"#,
        ] {
            assert_eq!(lacking_in_the_chain(said.as_bytes()).as_deref(), Some("Some_item"), "{said}");
        }
    }

    #[test]
    fn nothing_is_guessed_without_a_sign() {
        assert_eq!(cause("step 1", &[]), None);
    }
}
