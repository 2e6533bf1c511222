//! `synaptest verify`

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use super::targets::TargetOptions;
use super::{Exit, certify, help, outcome, screen};
use crate::certificate::{Certificate, Grade, Profile, ProfileResult, Suite};
use crate::error::Result;
use crate::record::{OF_THE_REFERENCE, Report, RunSummary, Strictness, Verdict, merge};
use crate::suite;
use crate::suite::Case;
use crate::text::output::plain;

const DIFFERENCES_SHOWN: usize = 3;

#[derive(clap::Args)]
#[command(mut_args(help::hide(&["tasks"])))]
pub struct VerifyArguments {
    /// The certificate.json that `certify` wrote. Name a target too, and everything is run again
    certificate: PathBuf,
    /// Where the further cases come from, to repeat an earlier verification [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    targets: TargetOptions,
}

pub fn run(VerifyArguments { certificate, mut seed, mut targets }: VerifyArguments) -> Result<Exit> {
    let path = if certificate.is_dir() { certificate.join("certificate.json") } else { certificate };
    let catalog = targets.project.for_certificate(Certificate::constants_in(&path)?)?;
    let has_target = targets.are_given()?;
    if has_target {
        seed = seed.or(targets.configure()?.seed);
    }
    let cases = suite::load(catalog, &[])?;
    let ours = Suite::of(catalog, &cases);
    let certificate = match Certificate::read(catalog, &path, &ours)? {
        Ok(certificate) => certificate,
        Err(objection) => return refuse(&objection.to_string()),
    };
    screen::print(&(certify::grades(&certificate) + "\n"))?;
    let is_current = certificate.suite == ours;
    if !is_current {
        let Suite { version, digest } = &certificate.suite;
        screen::print(&format!(
            "Its digest matches its content. It is of another suite, as from an earlier release.\n  its suite:  {}\n  this suite: {} {}\n",
            plain(&format!("{version} {digest}")),
            ours.version,
            ours.digest
        ))?;
    }
    if certificate.grade.is_none() {
        refuse("it records a run that earned no grade")
    } else if has_target {
        targets.default_timeout(Duration::from_secs_f64(certificate.timeout));
        run_again(
            &certificate,
            is_current,
            &cases,
            &targets,
            seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 11),
        )
    } else if !is_current {
        refuse("it is of another suite; name the target to see whether it earns these grades today")
    } else {
        screen::print(
            "The digest is no signature: a forger can recompute it. Name the target to run everything again.\n",
        )?;
        holds("its digest matches, and it is of this suite; no case was run")
    }
}

fn holds(why: &str) -> Result<Exit> {
    screen::print(&format!("{}: {}\n", screen::paint().good("HOLDS"), plain(why))).map(|()| Exit::Passed)
}

fn refuse(why: &str) -> Result<Exit> {
    screen::print(&format!("{}: {}\n", screen::paint().bad("DOES NOT HOLD"), plain(why)))
        .map(|()| Exit::Failed)
}

/// Runs the certificate's own cases, and then some that its target cannot have seen. Of a certificate of
/// another suite, only the grades can be compared.
fn run_again(
    certificate: &Certificate,
    is_current: bool,
    cases: &[Case],
    targets: &TargetOptions,
    seed: u64,
) -> Result<Exit> {
    let names: Vec<String> = certificate.profiles.iter().map(|profile| profile.name.clone()).collect();
    let profiles = Profile::named(targets.catalog()?, &names)?;
    let mut target = targets.start_one("verify")?;
    let subject = certify::subject(&target);
    if subject != certificate.implementation {
        return refuse(&format!(
            "it is not about this target, which is {} {}",
            subject.name, subject.version
        ));
    }
    screen::print(&format!("seed {seed}\n"))?;
    let strictness = Strictness::default();
    let (same, first) = certify::grade_each(&profiles, &mut target, strictness, |it| it.run(cases))?;
    let (fresh, second) = certify::grade_each(&profiles, &mut target, strictness, |it| it.run_fresh(seed))?;
    let timeout = targets.timeout().map(|timeout| timeout.as_secs_f64());
    let report = Report { timeout, ..merge::sum([second, first]) };
    if !report.complete {
        return Err(outcome::interruption());
    }

    let mut differences = Vec::new();
    for ((claimed, same), fresh) in certificate.profiles.iter().zip(&same).zip(&fresh) {
        let found = if is_current { claimed.overstatements(same) } else { claimed.missed_by(same) };
        differences.extend(difference("run again", same, found));
        differences.extend(difference(
            &format!("on cases from seed {seed}"),
            fresh,
            claimed.missed_by(fresh),
        ));
    }
    let claimed_timeout = Duration::from_secs_f64(certificate.timeout);
    if is_current && !certificate.command_fits(&certify::settings(&profiles, claimed_timeout)) {
        differences.push("it was edited: its command is not the one that repeats it".into());
    }
    let evidence = report.evidence();
    let evidence = RunSummary { has_failure: evidence.has_failure || !differences.is_empty(), ..evidence };
    match evidence.verdict() {
        Verdict::Undecided => outcome::end(&evidence, "the certificate may or may not hold", &[target]),
        Verdict::Failed => {
            screen::print(&outcome::findings(&report, None))?;
            differences.extend(differences.is_empty().then(|| report.explanation()));
            refuse(&differences.join("; "))
        }
        Verdict::Passed => {
            let is_better =
                certificate.profiles.iter().zip(&same).any(|(claimed, now)| now.grade > claimed.grade);
            let grades = if is_better { "the same grades or better" } else { "the same grades again" };
            let mut clauses = vec![
                format!("the target earned {grades}, on this suite and with seed {seed}"),
                evidence.extent(),
            ];
            clauses.extend(
                (!is_current).then(|| "it is of another suite, so only its grades were compared".into()),
            );
            if target.timeout > claimed_timeout {
                clauses.push(format!("its time limit of {} s was not tested", certificate.timeout));
            }
            clauses.extend(target.spec.is_reference().then(|| OF_THE_REFERENCE.into()));
            holds(&clauses.join("; "))
        }
    }
}

/// A run that we left unfinished contradicts nothing, though a rule that it saw broken still fails.
fn difference(run: &str, now: &ProfileResult, found: Vec<String>) -> Option<String> {
    let shown = found[..found.len().min(DIFFERENCES_SHOWN)].join(", ");
    (!found.is_empty() && now.cases.unjudged == 0)
        .then(|| format!("{run}, the target is {} for {}: {shown}", Grade::word(now.grade), now.name))
}
