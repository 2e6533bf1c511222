//! The findings that come of a weakness of the SDK, and what mends each.

use super::{Finding, Report};
use crate::bittensor::rules as wire;
use crate::judge::FaultKind;
use crate::model::Reply;
use crate::subnet::chain_rules;

/// A stock axon serves two of the ten forgeries. A miner that serves more has a fault of its own.
const UNSIGNED_PROBES: [&str; 2] = ["absent-signature", "empty-signature"];
const FORGERIES_PER_UNSIGNED_PROBE: u64 = 5;
/// As an axon writes 10.5.0.
const NEEDS_A_SIGNATURE: u64 = 10_005_000;
const UNREADABLE_BODIES: [&str; 6] =
    ["empty-body", "cut-body", "body-not-an-object", "body-not-utf8", "wrong-type", "deep-body"];
/// The behaviours that make any stock dendrite raise.
const NULLS: [&str; 2] = ["null-envelope", "null-timeout"];
/// What `Dendrite.call` runs on a reply outside its own `try`.
const UNGUARDED: [&str; 4] = ["process_error_message", "from_headers", "to_headers", "get_size"];

impl Report {
    /// One or two sentences, if the SDK is the cause.
    pub fn sdk_remedy(&self, finding: &Finding) -> Option<String> {
        let tested = self.implementation(&finding.implementation)?;
        match finding.role()? {
            "miner" => {
                // An axon states its version only when it refuses, so another finding may hold it.
                let mut ours = self.findings.iter().filter(|it| it.implementation == tested.name);
                let version = ours.find_map(|it| header(it, "bt_header_axon_version")?.parse().ok());
                of_the_axon(finding, tested.rules.get(&finding.cause.rule).map_or(0, |it| it.cases), version)
            }
            _ => of_the_dendrite(finding).filter(|_| tested.version == "sdk10").map(String::from),
        }
    }
}

fn of_the_dendrite(finding: &Finding) -> Option<&'static str> {
    let rule = finding.cause.rule.as_str();
    if escapes_the_dendrite(finding) || loses_a_pass_to_the_dendrite(finding) {
        Some(
            "One miner's reply makes the SDK's `dendrite.call` raise, and SDK 10.5 still does so. \
             Ask each miner in a `try` of its own, and count an exception as no answer.",
        )
    } else if rule == wire::NO_REDIRECTS.id {
        Some(
            "The SDK's dendrite follows redirects, and SDK 10.5 still does so. \
             Override `Dendrite.call`, and post with `allow_redirects=False`.",
        )
    } else if rule == wire::SIZE_CAP.id {
        Some(
            "The SDK's dendrite reads a reply of any size, and SDK 10.5 still does so. \
             Override `Dendrite.call`, and read `response.content` up to a limit in place of `response.json()`.",
        )
    } else if rule == chain_rules::POOL.id {
        Some(
            "The SDK's dendrite keeps at most 100 connections open, and SDK 10.5 still does so. \
             Set `dendrite._session` to an aiohttp session with `TCPConnector(limit=0)`.",
        )
    } else {
        None
    }
}

/// The validator caught the error, but only around all its miners.
fn loses_a_pass_to_the_dendrite(finding: &Finding) -> bool {
    let rounds = finding.input["rounds"].as_array().into_iter().flatten();
    let mut miners = rounds.flat_map(|round| round["miners"].as_array().into_iter().flatten());
    finding.cause.rule == wire::KEEPS_ANSWERS.id
        && miners.any(|miner| NULLS.iter().any(|name| miner["behaviour"] == *name))
}

fn escapes_the_dendrite(finding: &Finding) -> bool {
    let sdks = Vec::from_iter(finding.log.lines().filter(|line| line.contains("/bittensor/")));
    let is_in = |function: &str| sdks.iter().any(|line| line.ends_with(&format!(" in {function}")));
    finding.cause.kind == FaultKind::Crash
        && !finding.ends_in_own_line()
        && sdks.iter().any(|line| line.contains("/dendrite.py"))
        && UNGUARDED.into_iter().any(is_in)
        // These two work on the validator's own request.
        && !["preprocess_synapse_for_request", "_log_outgoing_request"].into_iter().any(is_in)
}

/// `probes` is how many cases tested the finding's rule.
fn of_the_axon(finding: &Finding, probes: u64, version: Option<u64>) -> Option<String> {
    // The SDK's axon times every request.
    header(finding, "bt_header_axon_process_time")?;
    let (rule, probe) = (finding.cause.rule.as_str(), finding.case.as_ref()?.rsplit('/').next()?);
    let checks_other_forgeries =
        finding.cases <= (probes / FORGERIES_PER_UNSIGNED_PROBE).max(UNSIGNED_PROBES.len() as u64);
    let (weakness, guard) = if rule == wire::MINER_SIGNATURE.id {
        let sdk = match version {
            Some(NEEDS_A_SIGNATURE..) => return None,
            Some(it) => format!("The miner's SDK, {}.{}.{},", it / 1_000_000, it / 1000 % 1000, it % 1000),
            None => "Any SDK before 10.5".into(),
        };
        return (UNSIGNED_PROBES.contains(&probe) && checks_other_forgeries).then(|| {
            format!(
                "{sdk} skips its check when the signature is empty or absent. \
                 Upgrade to SDK 10.5, or refuse such a request in a `verify_fn`."
            )
        });
    } else if rule == wire::MINER_CLOCK.id {
        (
            "takes a nonce from the future, or an old one under altered headers",
            "In a `verify_fn`, refuse a nonce that is far from your clock, and then await `axon.default_verify`.",
        )
    } else if rule == wire::MINER_STATUS.id && UNREADABLE_BODIES.contains(&probe) {
        (
            "answers 500 to a body that it cannot read",
            "Add a middleware to `axon.app` that answers 400 unless the body parses as your synapse.",
        )
    } else {
        return None;
    };
    Some(format!("The SDK's axon {weakness}, and SDK 10.5 still does so. {guard}"))
}

fn header<'a>(finding: &'a Finding, name: &str) -> Option<&'a str> {
    let Reply::Ok(answer) = &finding.actual else { return None };
    answer.get("exchange")?.pointer("/outcome/response/headers")?.get(name)?.as_str()
}
