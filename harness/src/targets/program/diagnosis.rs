//! Why a program got no further: its own last error, and a likely cause if its log or the hosts that it tried show one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::logged_errors;
use super::settings::FLAGS;
use crate::error::Error;
use crate::process::traceback::Traceback;
use crate::text::excerpt;

/// Beside a traceback, only so many of the last lines count as evidence.
const LAST_LINES: usize = 5;
/// A subnet has no more UIDs.
const FULL_SUBNET: usize = 250;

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
        "it calls a service or an IP address that its own network lacks. Start a service with `[[service]]` in \
         synaptest.toml, or let yours through with --allow-host localhost:PORT; have it call any other host by name, and stub that",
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
        r"(?i)value too large for defined data type",
        "it writes to a file or folder whose owner or group is not your own, which the sandbox cannot copy. Give it \
         yours, with `chown -R \"$$(id -u):$$(id -g)\"`",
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

/// What one program has left behind.
#[derive(Default)]
pub struct Evidence {
    pub command: String,
    /// All that we kept of its log, and the end of that.
    pub log: String,
    pub tail: String,
    /// The hosts that this very program tried in vain.
    pub blocked: BTreeSet<String>,
    /// The one subnet that it has looked at, if that is not its own.
    pub mistaken_netuid: Option<u16>,
    pub is_isolated: bool,
}

/// What we saw of it from outside.
#[derive(Clone, Copy, Default)]
pub struct Observed {
    pub has_reached_the_chain: bool,
    /// How many miners served, if it has read the metagraph.
    pub miners: Option<usize>,
    /// It was at work when our limit in real time ran out.
    pub was_cut_short: bool,
}

/// A program's last traceback, and the last error that it has logged since.
struct LastErrors {
    raised: Option<Traceback>,
    logged: Option<String>,
}

impl LastErrors {
    fn in_log(log: &str) -> LastErrors {
        let raised = Traceback::last_in(log);
        let ends_it =
            |line: &str| raised.as_ref().is_some_and(|it| line.contains(it.error.trim_end_matches('…')));
        let mut since = log.lines().rev().take_while(|line| !ends_it(line));
        let logged = since.find(|line| logged_errors::in_line(line).is_some());
        LastErrors { logged: logged.map(|line| excerpt(line.trim(), 300)), raised }
    }

    fn in_words(&self) -> Option<String> {
        let raised = self.raised.as_ref().map(|it| match &it.site {
            Some(site) => format!("`{}` at {site}", it.error),
            None => format!("`{}`", it.error),
        });
        let both =
            Vec::from_iter(raised.into_iter().chain(self.logged.iter().map(|line| format!("`{line}`"))));
        (!both.is_empty()).then(|| format!("Its last error was {}", both.join(", and then ")))
    }
}

impl Evidence {
    /// `problem`, which follows the program's name, and then whatever explains it.
    pub fn explain(&self, problem: &str, observed: Observed) -> String {
        let errors = LastErrors::in_log(&self.log);
        let cause = self.likely_cause(&errors, observed);
        let is_unnamed = |host: &&str| cause.as_ref().is_none_or(|cause| !cause.contains(host));
        let hosts = Vec::from_iter(self.blocked.iter().map(String::as_str).filter(is_unnamed));
        let sentences = [
            Some(problem.into()),
            errors.in_words(),
            (!hosts.is_empty()).then(|| format!("It had also tried {}, in vain", hosts.join(" and "))),
            cause.filter(|cause| !problem.contains(cause)).map(|cause| format!("Likely cause: {cause}")),
        ];
        Vec::from_iter(sentences.into_iter().flatten()).join(". ")
    }

    /// The same as an error. It shows the last traceback, however much has been printed since.
    pub fn error(&self, target: &str, problem: &str, observed: Observed) -> Error {
        let is_hidden = |it: &Traceback| !self.tail.contains(it.error.trim_end_matches('…'));
        let above = Traceback::last_in(&self.log).filter(is_hidden).map(|it| it.text + "\n…\n");
        let log = above.unwrap_or_default() + &self.tail;
        Error::Target { target: target.into(), problem: self.explain(problem, observed), log }
    }

    fn likely_cause(&self, errors: &LastErrors, observed: Observed) -> Option<String> {
        static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| patterns(SIGNS));
        // What it printed before its last error did not stop it.
        let mut lines = Vec::from_iter(self.tail.lines().filter(|line| !logged_errors::is_routine(line)));
        if let Some(raised) = &errors.raised {
            let since = lines.iter().rev().take_while(|line| !line.contains(&raised.error));
            lines = since.take(LAST_LINES).copied().chain([&*raised.text]).collect();
        }
        lines.extend(errors.logged.as_deref());
        let (words, has_no_error) = (lines.join("\n"), errors.in_words().is_none());
        let obstacle = obstacle(&words, self.is_isolated);
        let lacks_a_host = obstacle.as_ref().is_some_and(|it| it.starts_with("it calls a host"));
        let has_flags = self.command.contains(FLAGS) || self.command.contains("SYNAPTEST_");
        let mut needed =
            Vec::from_iter(self.blocked.iter().map(String::as_str).filter(|it| words.contains(it)));
        if needed.is_empty() && (lacks_a_host || (has_no_error && !observed.was_cut_short)) {
            needed.extend(self.blocked.iter().map(String::as_str));
        }
        let real_chain = self.blocked.iter().find(|host| {
            host.ends_with(".opentensor.ai")
                && (!observed.has_reached_the_chain || needed.contains(&host.as_str()))
        });
        let is_out_of_range = ["IndexError", "larger than population", "larger sample than population"];
        let few = observed
            .miners
            .filter(|it| *it < FULL_SUBNET && is_out_of_range.iter().any(|it| words.contains(it)));
        let causes = [
            obstacle.clone().filter(|_| !lacks_a_host),
            self.mistaken_netuid.map(|netuid| {
                format!("it looks at subnet {netuid}, where it is not registered. Give it SYNAPTEST_NETUID, or give synaptest --netuid {netuid}")
            }),
            real_chain.map(|host| match has_flags {
                true => format!("it names the real chain at {host} in its own code or settings. Have it use SYNAPTEST_CHAIN there"),
                false => format!("it tried the real chain at {host}, which was blocked. Give it {FLAGS}, or SYNAPTEST_CHAIN"),
            }),
            first_sign(SIGNS, &PATTERNS, &words),
            few.map(|miners| {
                format!("it expects more miners than the {miners} that served. Set `miners` under `[subnet]` in synaptest.toml")
            }),
            (!needed.is_empty()).then(|| {
                format!("it needs {}. Stub that in synaptest.toml, or let it through with --allow-host", needed.join(" or "))
            }),
            obstacle,
            (has_no_error && observed.was_cut_short)
                .then(|| "it was still at work, with no error. Raise --program-timeout if it needs longer".into()),
            (has_no_error && !has_flags && !observed.has_reached_the_chain)
                .then(|| format!("its command has no {FLAGS}, so it may not know its chain, subnet or wallet")),
        ];
        causes.into_iter().flatten().next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RAISED: &str =
        "Traceback (most recent call last):\n  File \"/team/pick.py\", line 7, in pick\n    uids[29]\n";

    fn evidence(log: &str, blocked: &[&str]) -> Evidence {
        let lines = Vec::from_iter(log.lines());
        Evidence {
            command: "run {flags}".into(),
            log: log.into(),
            tail: lines[lines.len().saturating_sub(40)..].join("\n"),
            blocked: blocked.iter().map(|&host| host.into()).collect(),
            mistaken_netuid: None,
            is_isolated: true,
        }
    }

    fn cause(log: &str, blocked: &[&str]) -> Option<String> {
        evidence(log, blocked).likely_cause(&LastErrors::in_log(log), Observed::default())
    }

    #[test]
    fn an_error_that_it_outlived_is_shown_and_is_not_taken_for_slowness() {
        let observed = Observed { has_reached_the_chain: true, miners: Some(16), was_cut_short: true };
        let log = format!("{RAISED}IndexError: list index out of range\n{}", "INFO alive\n".repeat(100));
        let said = evidence(&log, &[]).error("it", "did not ask", observed).to_string();
        assert!(
            said.contains("`IndexError: list index out of range` at pick.py:7") && said.contains("uids[29]")
        );
        assert!(said.contains("`[subnet]`") && !said.contains("--program-timeout"), "{said}");
        let said = evidence("12:00 | ERROR | no prices\nINFO alive", &[]).explain("did not ask", observed);
        assert_eq!(said, "did not ask. Its last error was `12:00 | ERROR | no prices`");
        assert!(evidence("loading", &[]).explain("did not ask", observed).contains("--program-timeout"));
    }

    #[test]
    fn a_traceback_is_not_blamed_on_what_came_before_it() {
        let log = format!("No module named 'optional'\n{RAISED}KeyError: 'size'\n");
        assert_eq!(cause(&log, &["telemetry.example"]), None);
        assert_eq!(cause(&format!("{RAISED}IndexError: before any metagraph\n"), &[]), None);
        let log = format!("{RAISED}ConnectionError: prices.example\n");
        assert!(
            cause(&log, &["prices.example", "telemetry.example"]).unwrap().contains("needs prices.example. ")
        );
    }

    #[test]
    fn flags_are_not_advised_to_a_program_that_has_them_or_does_without() {
        assert!(!cause("gaierror", &["lite.chain.opentensor.ai"]).unwrap().contains(FLAGS));
        let bare = Evidence { command: "run".into(), ..evidence("step 1", &[]) };
        assert!(bare.explain("", Observed::default()).contains(FLAGS));
        assert_eq!(bare.explain("", Observed { has_reached_the_chain: true, ..Observed::default() }), "");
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
