//! `synaptest inspect`

use std::path::{Path, PathBuf};

use super::options::VerdictOptions;
use super::targets::TargetOptions;
use super::{Exit, help, outcome, repro, screen};
use crate::bittensor::capture;
use crate::bittensor::capture::CapturedMessage;
use crate::error::{Error, Result};
use crate::files;
use crate::judge::{CaseInput, FaultKind};
use crate::model::{Capture, DetectedType, Effect, Expectation, Level, Note, Reply};
use crate::protocols::Catalog;
use crate::record::{Counts, RunSummary, Strictness};
use crate::report::detail;
use crate::run::AuditedCase;
use crate::run::hangs::examine_patiently;
use crate::suite::Case;
use crate::targets::Target;
use crate::text::output::{count, plain};
use crate::text::{excerpt, suggestion};

/// Twice what a validator reads of a reply.
const MAX_BYTES: usize = 8 << 20;
const NOTES_SHOWN: usize = 40;

#[derive(clap::Args)]
#[command(mut_args(help::hide_programs_and_miners), mut_args(help::hide(&["equivalent", "tasks"])))]
pub struct InspectArguments {
    /// A JSON document of either protocol, JSON Lines, HAR or a captured HTTP exchange; - for standard input
    file: PathBuf,
    /// Read it as this type, such as Verdict or WorkflowSynapse [default: the one whose keys it has]
    #[arg(long = "as", value_name = "TYPE")]
    kind: Option<String>,
    #[command(flatten)]
    targets: TargetOptions,
    #[command(flatten)]
    verdict: VerdictOptions,
}

struct Inspection<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    targets: Vec<Target>,
    strictness: Strictness,
    out: String,
    failed: bool,
    /// The titles of the parts that were meant as documents, and could not be judged.
    unread: Vec<String>,
    /// The document itself, and each request to a target.
    counts: Counts,
}

pub fn run(
    InspectArguments { file: path, kind, mut targets, mut verdict }: InspectArguments,
) -> Result<Exit> {
    let catalog = targets.catalog()?;
    let bytes = files::read_bytes(if path == Path::new("-") { Path::new("/dev/stdin") } else { &path })?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::file(&path, format_args!("is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    } else if kind.is_none()
        && encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(it, _)| it != encoding_rs::UTF_8)
    {
        return Err(Error::file(
            &path,
            "is UTF-16, and documents are judged byte for byte; save it as UTF-8",
        ));
    }
    let messages = capture::split(&bytes).map_err(|problem| Error::file(&path, problem))?;
    let readings: Vec<_> =
        messages
            .iter()
            .map(|it| {
                if it.problem.is_some() {
                    Ok(None)
                } else {
                    recognise(catalog, &it.capture(), kind.as_deref())
                }
            })
            .collect::<Result<_>>()?;
    if readings.iter().all(Option::is_none) && messages.iter().all(|it| it.problem.is_none()) {
        return Err(Error::file(
            &path,
            "holds no document with the keys of a known type. If one is inside other JSON, save it alone; \
             otherwise name its type with --as",
        ));
    }
    let started = targets.start_for_calls()?;
    verdict.configure(targets.configured());
    let (strictness, out) = (verdict.strictness(), String::new());
    let mut inspection = Inspection {
        path: &path,
        bytes: &bytes,
        targets: started,
        strictness,
        out,
        failed: false,
        unread: Vec::new(),
        counts: Counts { passed: 1, ..Counts::default() },
    };
    messages.iter().zip(readings).for_each(|(message, reading)| inspection.message(message, reading));
    if crate::interrupt::interrupted() {
        return Err(outcome::interruption());
    }
    let Inspection { mut out, failed, mut counts, unread, .. } = inspection;
    if let Some(first) = unread.first() {
        counts.unjudged += unread.len() as u64;
        let more = if unread.len() > 1 { format!(", and {} more", unread.len() - 1) } else { String::new() };
        out += &plain(&format!("Not judged: {first}{more}."));
    }
    let evidence = RunSummary {
        has_failure: failed,
        counts: vec![counts],
        fail_on_skip: strictness.fail_on_skip,
        interrupted: false,
        has_untested: false,
    };
    screen::print(&format!("{}\n", out.trim_end())).map(|()| evidence.verdict().into())
}

fn recognise(catalog: &Catalog, capture: &Capture, kind: Option<&str>) -> Result<Option<DetectedType>> {
    let readings: Vec<DetectedType> =
        catalog.protocols.iter().flat_map(|protocol| (protocol.readings)(catalog, capture)).collect();
    let kinds: Vec<&str> = readings.iter().map(|reading| reading.kind).collect();
    let mut reading = match kind {
        Some(kind) => {
            Some(readings.into_iter().find(|it| it.kind.eq_ignore_ascii_case(kind)).ok_or_else(|| {
                Error::Usage(format!(
                    "--as `{kind}` is none of {}{}",
                    kinds.join(", "),
                    suggestion(kind, kinds.clone())
                ))
            })?)
        }
        None => readings
            .into_iter()
            .filter(|it| it.keys.0 > 0)
            .min_by_key(|it| (usize::MAX - it.keys.0, it.keys.1)),
    };
    reading
        .iter_mut()
        .for_each(|reading| crate::protocols::wire::inspect::add_envelope(catalog, capture, reading));
    Ok(reading)
}

impl Inspection<'_> {
    fn message(&mut self, message: &CapturedMessage, reading: Option<DetectedType>) {
        let paint = screen::paint();
        let title =
            if message.title.is_empty() { self.path.to_string_lossy() } else { (&message.title).into() };
        let Some(DetectedType { kind, keys: (present, absent), requests, facts }) = reading else {
            // An exchange may well hold other bodies, such as an error message.
            if message.problem.is_some() || message.is_line {
                self.unread.push(title.to_string());
            }
            let problem = message.problem.unwrap_or("is no document that we know");
            return self.out += &format!("{} {problem}.\n\n", plain(&title));
        };
        let keys = count(present + absent, "key");
        self.out +=
            &format!("{} reads as {}, having {present} of its {keys}.\n\n", plain(&title), paint.bold(kind));
        let prepare = |(operation, input): (&'static crate::model::Operation, _)| {
            AuditedCase::new(Case::unnamed(CaseInput::call(operation, input)))
        };
        let all: Vec<AuditedCase> = requests.into_iter().map(prepare).collect();
        self.notes(message, &all);
        for audited in &all {
            if let Expectation::Refuse(note) = audited.audit.expectation() {
                self.failed |= self.strictness.fails_at(note.level, FaultKind::Lenient);
            }
            self.out += &format!("\n{}\n", paint.bold(audited.case.input.op));
            self.out += &match audited.expected() {
                Reply::Ok(answer) if !answer.is_empty() => detail::whole(&answer),
                other => format!("  the reference {}\n", detail::reply(&other)),
            };
            for part in repro::ask(audited, &mut self.targets, examine_patiently) {
                self.counts += part.result.counts();
                let faults = &part.result.judgement.faults;
                self.failed |= faults.iter().any(|fault| self.strictness.fails_at(fault.level, fault.kind));
                self.out += &match part.result.reply == audited.expected() {
                    true => format!("  == {} does the same\n", paint.bold(&part.name)),
                    false => repro::answer(audited, &part, self.strictness, paint),
                };
            }
        }
        self.out += "\n";
        self.out
            .extend(facts.iter().map(|(label, fact)| format!("{label}: {}\n", plain(&excerpt(fact, 500)))));
        self.out += if facts.is_empty() { "" } else { "\n" };
    }

    /// Every breach, and every point that is not settled, firmest first and then in the order of the file.
    fn notes(&mut self, message: &CapturedMessage, all: &[AuditedCase]) {
        let is_breach = |note: &Note| note.effect == Effect::Breaks;
        let mut notes: Vec<&Note> = all.iter().flat_map(|audited| &audited.audit.notes).collect();
        notes.retain(|note| is_breach(note) || note.level < Level::Must);
        notes.sort_by_key(|note| {
            (!is_breach(note), std::cmp::Reverse(note.level), note.offset, note.rule.id, &note.path)
        });
        notes.dedup_by_key(|note| (note.offset, note.rule.id, &note.path));
        let paint = screen::paint();
        if !notes.iter().any(|note| is_breach(note)) {
            self.out += &format!("{}\n", paint.good("It breaks no rule."));
        }
        for note in notes.iter().take(NOTES_SHOWN) {
            let (line, column) =
                files::line_and_column(self.bytes, message.offset_in_file(note.offset.unwrap_or(0)));
            let verb = match note.level {
                _ if !is_breach(note) => paint.doubtful("rests on"),
                Level::Open => paint.doubtful("may break"),
                _ => paint.bad("breaks"),
            };
            let place = plain(&format!("in {}:{line}:{column}", self.path.display()));
            let what = plain(&excerpt(&format!("{}: {}", note.path, note.detail), 300));
            self.out += &format!("{verb} {} ({}) {place}: {what}\n", paint.bold(note.rule.id), note.level);
        }
        if notes.len() > NOTES_SHOWN {
            self.out += &format!("… and {}\n", count(notes.len() - NOTES_SHOWN, "more place"));
        }
    }
}
