//! `synaptest certify`

use std::path::PathBuf;
use std::time::Duration;

use super::progress::Progress;
use super::targets::{DEFAULT_TIMEOUT, TargetOptions};
use super::{Exit, help, outcome, screen};
use crate::certificate::{Certificate, Grade, Grading, Profile, ProfileResult, Subject, Suite, badge};
use crate::error::Result;
use crate::files::FORMAT;
use crate::record::{Report, RunSummary, Strictness, Verdict, merge};
use crate::report::folder;
use crate::report::store::{self, BADGE, CERTIFICATE};
use crate::run::Criteria;
use crate::suite;
use crate::targets::Target;
use crate::text::output;
use crate::text::output::{count, plain, shell_line};

#[derive(clap::Args)]
#[command(mut_args(help::hide(&["tasks"])))]
pub struct CertifyArguments {
    /// Write certificate.json, badge.svg and the report here
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Such as pelion/offline or cswon/validator [default: every profile that the target offers]
    #[arg(long, value_name = "PROTOCOL/ROLE")]
    profile: Vec<String>,
    /// Exit with 1 unless the grade is interoperable
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    targets: TargetOptions,
}

pub fn run(arguments: CertifyArguments) -> Result<Exit> {
    outcome::record("certify", Some(&arguments.out.clone()), &[CERTIFICATE, BADGE], || certify(arguments))
}

fn certify(CertifyArguments { out, profile, strict, mut targets }: CertifyArguments) -> Result<Exit> {
    let catalog = targets.project.for_certificate(targets.project.team()?.cswon)?;
    targets.configure()?;
    let named = Profile::named(catalog, &profile)?;
    let cases = suite::load(catalog, &[])?;
    let mut target = targets.start_one("certify")?;
    let profiles = if named.is_empty() { Profile::offered_by(&target)? } else { named };
    let strictness = Strictness { strict, ..Strictness::default() };
    let (results, mut report) =
        grade_each(&profiles, &mut target, strictness, |grading| grading.run(&cases))?;
    report.timeout = targets.timeout().map(|timeout| timeout.as_secs_f64());
    report.strictness.fail_on_skip = results.iter().any(ProfileResult::has_gap_of_its_own);
    store::write(&report, &out)?;
    if !report.complete {
        return Err(outcome::interruption());
    }
    let evidence = report.evidence();
    let has_failure = evidence.has_failure || report.strictness.fail_on_skip;
    let evidence = RunSummary { has_failure, fail_on_skip: false, ..evidence };
    let mut command = vec!["synaptest".into(), "certify".into()];
    command.extend(target.spec.arguments());
    command.extend(catalog.settings.config.iter().flat_map(|file| ["--config".into(), file.clone()]));
    command.extend(settings(&profiles, target.timeout));
    command.extend(["--out".into(), out.to_string_lossy().into()]);
    let certificate = Certificate {
        format: FORMAT,
        grade: Grade::lowest(&results),
        implementation: subject(&target),
        suite: Suite::of(catalog, &cases),
        constants: catalog.settings.own_constants(),
        command: shell_line(command),
        timeout: target.timeout.as_secs_f64(),
        profiles: results,
    };
    let mut text = outcome::findings(&report, Some(&out)) + &grades(&certificate) + "\n";
    let why = if evidence.verdict() == Verdict::Undecided {
        "no certificate was written"
    } else {
        let path = out.join(CERTIFICATE);
        folder::write(&out.join(BADGE), &badge(&certificate))?;
        folder::write(&path, &output::json(&certificate.sealed()))?;
        text +=
            &format!("Certificate: {}, beside badge.svg and index.html\n", plain(&path.to_string_lossy()));
        Grade::word(certificate.grade)
    };
    screen::print(&text)?;
    outcome::end(&evidence, why, &[target])
}

/// The flags that choose the profiles and the time limit.
pub fn settings(profiles: &[Profile], timeout: Duration) -> Vec<String> {
    let limit = (timeout != DEFAULT_TIMEOUT).then(|| ["--timeout".into(), timeout.as_secs_f64().to_string()]);
    profiles.iter().map(|profile| ["--profile".into(), profile.name.clone()]).chain(limit).flatten().collect()
}

pub fn subject(target: &Target) -> Subject {
    Subject { name: target.identity.name.clone(), version: target.identity.version.clone() }
}

/// There is at least one profile.
pub fn grade_each(
    profiles: &[Profile],
    target: &mut Target,
    strictness: Strictness,
    run: impl Fn(&mut Grading) -> Result<(ProfileResult, Report)>,
) -> Result<(Vec<ProfileResult>, Report)> {
    let criteria = &Criteria { strictness, known: Vec::new() };
    let run_one = |profile: &Profile| {
        let bar = Progress::start(&profile.name);
        run(&mut Grading { profile, target, criteria, progress: &|done, total| bar.cases(done, total) })
    };
    let (results, reports): (Vec<_>, Vec<_>) = profiles.iter().map(run_one).collect::<Result<_>>()?;
    Ok((results, merge::sum(reports)))
}

pub fn grades(certificate: &Certificate) -> String {
    let (paint, Subject { name, version }) = (screen::paint(), &certificate.implementation);
    let mut out = format!("Grades of {} {}\n", paint.bold(name), plain(version));
    out.extend(certificate.constants.iter().map(|own| format!("  under {}\n", plain(&own.to_string()))));
    for profile in &certificate.profiles {
        let word = format!("{:13}", Grade::word(profile.grade));
        let word = if profile.grade.is_some() { paint.good(&word) } else { paint.bad(&word) };
        let (rules, open) =
            (count(profile.rules.len(), "rule"), count(profile.open_points.len(), "OPEN point"));
        out += &format!("  {word} {}: {} ({rules}, {open})\n", paint.bold(&profile.name), profile.cases);
        for (transport, &grade) in &profile.transports {
            out += &format!("{:16}on {}: {}\n", "", plain(transport), Grade::word(grade));
        }
        out.extend(profile.gaps.iter().map(|gap| format!("{:16}no grade, since {}\n", "", plain(gap))));
    }
    out
}
