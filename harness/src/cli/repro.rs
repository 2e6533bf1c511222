//! `synaptest repro`

use std::path::{Path, PathBuf};

use super::options::VerdictOptions;
use super::targets::TargetOptions;
use super::{Exit, outcome, screen};
use crate::error::{Error, Result};
use crate::interrupt::interrupted;
use crate::judge::{Fault, FaultKind};
use crate::model::{Expectation, Level};
use crate::protocols::Catalog;
use crate::record::{Counts, Finding, RunSummary, Strictness, Verdict, mask_reply, name_in};
use crate::report::{detail, store};
use crate::run::confirm::examine_repeatedly;
use crate::run::hangs::{examine_intermittent, examine_patiently};
use crate::run::{AuditedCase, CaseResult, examine, planned};
use crate::suite;
use crate::suite::{Case, Sources};
use crate::targets::Target;
use crate::text::output::{Paint, block, count, plain};
use crate::text::secrets::mask_except;
use crate::text::{excerpt, suggestion};

#[derive(clap::Args)]
pub struct ReproArguments {
    /// A file from a report's findings folder, a scenario file, or the id of a case
    #[arg(value_name = "FINDING-FILE|CASE-ID")]
    subject: String,
    /// Look for the case in this vector file or folder
    #[arg(long, value_name = "PATH")]
    vectors: Vec<PathBuf>,
    /// Look for the case in this scenario file or folder
    #[arg(long, value_name = "PATH")]
    scenario: Vec<PathBuf>,
    /// Only print the request's lines, to pipe into an adapter or a debugger
    #[arg(long)]
    request: bool,
    #[command(flatten)]
    targets: TargetOptions,
    #[command(flatten)]
    verdict: VerdictOptions,
}

/// One target's part.
pub struct TargetResult {
    pub name: String,
    pub result: CaseResult,
    pub log: String,
}

pub fn run(mut arguments: ReproArguments) -> Result<Exit> {
    let catalog = arguments.targets.catalog()?;
    let sources = Sources { vectors: &arguments.vectors, scenarios: &arguments.scenario, unneeded: &[] };
    let (mut cases, finding) = find(catalog, &arguments.subject, &sources)?;
    let case = &cases[0];
    if arguments.request && !case.input.is_call() {
        let why = "this case is played against live peers, so it has no request that stands alone";
        return Err(Error::Usage(format!("{why}; run it without --request")));
    } else if arguments.request {
        let mut lines = Vec::new();
        let requests = case.prelude.iter().chain([&*case.input]);
        requests.zip(1..).for_each(|(request, id)| request.write_line(id, &mut lines));
        return screen::print(&String::from_utf8_lossy(&lines)).map(|()| Exit::Passed);
    }
    arguments.verdict.configure(arguments.targets.configure()?);
    let (strictness, paint) = (arguments.verdict.strictness(), screen::paint());
    let mut targets = arguments.targets.start_what_will()?;
    targets.iter_mut().flat_map(Target::take_failures).for_each(|failure| screen::complain(&failure));
    // A scenario file is a case for each kind of validator.
    let offered = cases.iter().position(|case| targets.iter().any(|target| target.offers(case.input.op)));
    let audited = AuditedCase::new(cases.swap_remove(offered.unwrap_or(0)));
    let how: fn(&AuditedCase, &mut Target) -> CaseResult = match finding
        .as_ref()
        .map(|finding| (finding.cause.kind, finding.intermittent))
    {
        Some((_, true)) if audited.case.input.is_for_a_program() => {
            |it, target| planned::examine(&it.case, target, true)
        }
        _ if audited.case.input.is_for_a_program() => |it, target| planned::examine(&it.case, target, false),
        Some((FaultKind::Unstable, _)) => examine_repeatedly,
        Some((FaultKind::Hang, true)) => examine_intermittent,
        Some((FaultKind::Hang, false)) => examine,
        _ => examine_patiently,
    };
    let mut parts = ask(&audited, &mut targets, how);
    if interrupted() {
        return Err(outcome::interruption());
    } else if parts.is_empty() {
        return Err(Error::Usage(format!(
            "the case did not run, since no target offers {}",
            audited.case.input.op
        )));
    }
    let stored = finding.as_ref().and_then(|finding| stored_side(finding, &audited, &parts));
    let mut out = question(&audited, paint);
    if let Some(stored) = &stored {
        out += &format!("\n{} {}\n", paint.bold(&stored.name), detail::reply(&stored.result.reply));
    }
    let mut shows = false;
    for at in 0..parts.len() {
        let (earlier, rest) = parts.split_at_mut(at);
        let part = &mut rest[0];
        let differ = |other: &TargetResult| {
            audited.disagreement(&part.result, (&other.name, &other.result), strictness.equivalent)
        };
        let disagreements: Vec<Fault> = stored.iter().chain(&*earlier).filter_map(differ).collect();
        part.result.judgement.faults.extend(disagreements);
        shows |=
            part.result.judgement.faults.iter().any(|fault| strictness.fails_at(fault.level, fault.kind));
        out += &answer(&audited, part, strictness, paint);
    }
    let firmest = parts.iter().filter_map(|part| part.result.judgement.worst()).max();
    let mut counts: Vec<Counts> = parts.iter().map(|part| part.result.counts()).collect();
    // Another target's answer says nothing about the one that had the fault.
    let had_the_fault =
        |name: &String| finding.as_ref().is_some_and(|finding| finding.implementation == *name);
    let has_dropped_it =
        |target: &Target| had_the_fault(&target.identity.name) && !target.offers(audited.case.input.op);
    counts.extend(targets.iter().any(has_dropped_it).then(Counts::default));
    let has_untested =
        parts.iter().filter_map(|it| it.result.judgement.coverage.as_ref()).any(|it| !it.untested.is_empty());
    let evidence = RunSummary {
        has_failure: shows,
        counts,
        has_untested,
        fail_on_skip: strictness.fail_on_skip,
        interrupted: false,
    };
    let why = match firmest {
        _ if shows => "the fault shows",
        _ if evidence.verdict() != Verdict::Passed => "so the fault may still be there",
        Some(Level::Open) => "only an OPEN point differs (--identical fails on it)",
        Some(_) => "with a warning (--strict fails on it)",
        None => "no fault shows",
    };
    screen::print(&(out + "\n"))?;
    outcome::end(&evidence, why, &targets)
}

fn find(catalog: &'static Catalog, subject: &str, sources: &Sources) -> Result<(Vec<Case>, Option<Finding>)> {
    let path = Path::new(subject);
    if sources.are_built_in() && subject.ends_with(".toml") {
        return Ok((crate::suite::scenarios::parse(catalog, path, &crate::files::read_text(path)?)?, None));
    } else if sources.are_built_in() && (path.exists() || subject.ends_with(".json")) {
        let finding = Finding::read(catalog, &store::locate_finding(path))?;
        let case = Case::of_finding(catalog, &finding).map_err(|problem| Error::file(path, problem))?;
        return Ok((vec![case], Some(finding)));
    }
    let cases = suite::load_from(catalog, sources)?;
    match cases.iter().find(|case| case.id == subject) {
        Some(_) => Ok((cases.into_iter().filter(|case| case.id == subject).collect(), None)),
        None if catalog.rule(subject).is_some() => Err(Error::Usage(format!(
            "`{subject}` is a rule; `synaptest explain {subject}` names a case of it"
        ))),
        None => Err(Error::Usage(format!(
            "`{}` is neither a file nor the id of a case{}",
            excerpt(subject, 300),
            suggestion(subject, cases.iter().map(|case| &*case.id))
        ))),
    }
}

/// Puts the case to each target that offers its operation.
pub fn ask(
    audited: &AuditedCase,
    targets: &mut [Target],
    how: fn(&AuditedCase, &mut Target) -> CaseResult,
) -> Vec<TargetResult> {
    let able = targets.iter_mut().filter(|target| target.offers(audited.case.input.op));
    able.map(|target| TargetResult {
        result: how(audited, target),
        name: target.identity.name.clone(),
        log: target.log(),
    })
    .collect()
}

/// With one target alone, the finding speaks for the other side of a disagreement.
fn stored_side(finding: &Finding, audited: &AuditedCase, parts: &[TargetResult]) -> Option<TargetResult> {
    let ([alone], Some(other)) = (parts, &finding.other) else { return None };
    let (name, reply) = match alone.name == other.implementation {
        true => (&finding.implementation, &finding.actual),
        false => (&other.implementation, &other.reply),
    };
    Some(TargetResult {
        name: format!("{name} (as recorded)"),
        result: audited.judge(reply.clone()),
        log: String::new(),
    })
}

pub fn question(audited: &AuditedCase, paint: Paint) -> String {
    let case = &audited.case;
    let mut out = String::new();
    if !case.id.is_empty() {
        out += &format!("{} {}\n{}", paint.bold("Case"), plain(&case.id), block(&case.why, "  | "));
    }
    out += &format!("{} {}", paint.bold("Request"), case.input.op);
    if !case.prelude.is_empty() {
        out += &format!(", after {} (--request prints them)", count(case.prelude.len(), "other request"));
    }
    for (key, value) in detail::input(&case.input.json) {
        out += &format!("\n  `{key}` {value}");
    }
    let latitude = match audited.audit.expectation() {
        Expectation::Either(note) if case.pinned.is_none() => {
            format!(" (either will do: {} is OPEN)", note.rule.id)
        }
        _ => String::new(),
    };
    out + &format!("\n{}{latitude} {}\n", paint.bold("Expected"), detail::reply(&audited.expected()))
}

pub fn answer(audited: &AuditedCase, part: &TargetResult, strictness: Strictness, paint: Paint) -> String {
    let (mut reply, own) = (part.result.reply.clone(), audited.own_text());
    mask_reply(&mut reply, &own);
    let mut out = format!(
        "\n{} {} {}\n",
        paint.bold("Actual,"),
        paint.bold(&name_in(&part.name, audited.case.input.op)),
        detail::reply(&reply)
    );
    out += &detail::marked(&detail::differences(&audited.expected(), &reply), paint);
    for fault in &part.result.judgement.faults {
        let label = match fault.level {
            level if strictness.fails_at(level, fault.kind) => paint.bad("FAIL"),
            Level::Open => paint.faint("OPEN"),
            _ => paint.doubtful("WARN"),
        };
        let rule = fault.rule;
        out += &format!(
            "  {label} {} ({}): {}\n",
            paint.bold(rule.id),
            fault.level,
            plain(&mask_except(&fault.message, &own))
        );
        out += &format!(
            "       Rule: {}\n       Source: {}\n       Harm: {}\n",
            rule.statement, rule.source, rule.harm
        );
    }
    for (rule, reason) in part.result.judgement.coverage.iter().flat_map(|it| &it.untested) {
        out += &format!("  not tested: {}, since {reason}\n", rule.id);
    }
    if !part.log.is_empty() {
        out += &format!("  Its log:\n{}", block(&part.log, "  | "));
    }
    out
}
