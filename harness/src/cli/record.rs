//! `synaptest record`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use super::progress::Progress;
use super::targets::TargetOptions;
use super::{Exit, help, outcome, screen};
use crate::error::{Error, Result};
use crate::interrupt::interrupted;
use crate::model::Reply;
use crate::record::mask_reply;
use crate::run::{AuditedCase, CircuitBreaker, Class, examine};
use crate::suite::vectors::Vector;
use crate::suite::{Case, Selection, vectors};
use crate::targets::Target;
use crate::text::output::{count, plain, shell_line};
use crate::{files, suite};

#[derive(clap::Args)]
#[command(mut_args(help::hide_programs_and_miners), mut_args(help::hide(&["tasks"])))]
pub struct RecordArguments {
    /// The vector file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Only operations that match, such as 'pelion.*'
    #[arg(long, value_name = "GLOB")]
    op: Vec<String>,
    /// Only cases whose id matches
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Take the requests from this vector file or folder, not from the built-in vectors
    #[arg(long, value_name = "PATH")]
    vectors: Vec<PathBuf>,
    #[command(flatten)]
    targets: TargetOptions,
}

pub fn run(mut arguments: RecordArguments) -> Result<Exit> {
    let catalog = arguments.targets.catalog()?;
    let out = &arguments.out;
    if out.symlink_metadata().is_ok() && !arguments.force {
        return Err(Error::file(out, "exists already; pass --force to replace it"));
    }
    let all = if arguments.vectors.is_empty() {
        vectors::embedded(catalog, &[])
    } else {
        suite::load(catalog, &arguments.vectors)
    }?;
    let mut cases = Selection::new(catalog, &arguments.op, &arguments.only)?.apply(all)?;
    if arguments.targets.configure_for_calls()? {
        let problem =
            "record pins an adapter's answers, and synaptest.toml has none; name one with --adapter";
        return Err(Error::Usage(problem.into()));
    }
    let mut target = arguments.targets.start_one("record")?;
    cases.retain(|case| target.offers(case.input.op) && case.input.is_call());
    let source = format!("{} {}", target.identity.name, target.identity.version);
    let (total, progress) = (cases.len(), Progress::start("recording"));
    let (mut pinned, mut breaker) = (Vec::new(), CircuitBreaker::default());
    for (done, case) in cases.into_iter().enumerate() {
        if let Some(mut reply) = ask(&case, &mut target, &mut breaker) {
            mask_reply(&mut reply, &AuditedCase::new(case.clone()).own_text());
            pinned.push(pin(case, reply, &source));
        }
        if interrupted() {
            return Err(outcome::interruption());
        }
        progress.cases(done, total);
    }
    drop(progress);
    if pinned.is_empty() {
        return Err(Error::Usage(format!("{source} answered none of the selected cases")));
    }
    files::write_atomically(out, &vectors::render(&format!("The answers of {source}."), &pinned))?;
    let mut replay =
        vec![screen::program(), "check".into(), "--vectors".into(), out.to_string_lossy().into()];
    replay.extend(target.spec.arguments());
    let left_out = match total - pinned.len() {
        0 => String::new(),
        cases => format!(", leaving out {} without an answer to pin", count(cases, "case")),
    };
    let (answers, source) = (count(pinned.len(), "answer"), plain(&source));
    screen::print(&format!(
        "Pinned {answers} of {source}{left_out}. Replay them with:\n  $ {}\n",
        shell_line(replay)
    ))?;
    Ok(Exit::Passed)
}

/// A crash is behaviour that can be pinned; silence and skips are not.
fn ask(case: &Case, target: &mut Target, breaker: &mut CircuitBreaker) -> Option<Reply> {
    let audited = AuditedCase::new(case.clone());
    let (class, began) = (Class::of(&audited), Instant::now());
    let reply = if breaker.has_given_up(class) {
        return None;
    } else if case.prelude.is_empty() {
        target.send(&case.input);
        target.receive(target.timeout).reply
    } else {
        target.restart();
        examine(&audited, target).reply
    };
    breaker.note(class, &reply, target.was_lost().then(|| began.elapsed()));
    let stored = serde_json::json!(reply);
    let can_be_pinned = reply.is_decision() || matches!(reply, Reply::Crash { .. });
    (can_be_pinned && files::clipped(stored.clone()) == stored).then_some(reply)
}

fn pin(case: Case, expect: Reply, source: &str) -> Vector {
    Vector {
        id: case.id,
        op: case.input.op.to_owned(),
        why: case.why,
        source: source.into(),
        level: None,
        levels: BTreeMap::new(),
        pinned: true,
        prelude: case.prelude.iter().map(|input| input.to_request()).collect(),
        input: case.input.json.clone(),
        expect,
    }
}
