//! A hostile miner costs the honest ones nothing: an honest miner that registers beside it is paid.
//!
//! The control is the baseline, in which a newcomer registered among honest miners alone.

use super::Status;
use super::play::SubmittedWeights;
use super::round::{PlayedRound, SOURCE_FAILS, in_words};
use super::thresholds::{LEAST_PASSES, LESS};
use crate::subnet::baseline::{Paid, Span};
use crate::subnet::scenario::MinerSpec;

pub fn is_paid(round: &PlayedRound) -> Option<Status> {
    let (newcomer, calm) = (round.spec.honest().max_by_key(|it| it.uid)?, &round.play.baseline);
    match calm.paid {
        Paid::Each => {}
        Paid::Unknown => {
            return Some(Status::Untested("the validator was not seen to pay a new miner among honest ones"));
        }
        _ => return Some(Status::Untested("even among honest miners, the validator does not pay each one")),
    }
    let heard = round.first_heard(newcomer)?;
    let submissions = round.submissions_after(heard);
    let least = Span::passes(LEAST_PASSES.max(4.0 * calm.passes_between_weights)) + round.time_to_pay();
    let never_paid = |outcome: String, when_calm: &str| {
        round.never_did(format!(
            "UID {} gave {} good replies in {} {}, and {outcome}; among honest miners, {when_calm} after {}",
            newcomer.uid,
            round.tasks(newcomer).count(),
            in_words(round.since(heard).time),
            round.occasion(),
            match calm.lag.passes.round() {
                ..2.0 => "one pass".into(),
                passes => format!("{passes} passes"),
            }
        ))
    };
    if let Some(paid) = submissions.iter().find(|submission| round.pays(submission, newcomer.uid)) {
        // Being paid shows nothing then, but earning more than another newcomer does.
        let is_ahead = |it: &SubmittedWeights| {
            round.awaited().any(|other| it.share(other.uid) < LESS * it.share(newcomer.uid))
        };
        if calm.pays_before_scoring && !submissions.iter().any(is_ahead) {
            let refuses = |it: &&MinerSpec| {
                **it == MinerSpec::new(it.uid, "refuses") && round.first_heard(it).is_some()
            };
            if let Some(refuser) = round.awaited().filter(|_| calm.needs_a_refuser()).find(refuses) {
                return Some(match round.has_waited(heard, least) {
                    _ if round.source_is_failing() => Status::Undecided(SOURCE_FAILS.into()),
                    true => never_paid(
                        format!("earned no more than UID {}, which refused each request", refuser.uid),
                        "it would have",
                    ),
                    false => Status::Pending("pay a new miner"),
                });
            }
            let is_too_soon =
                round.awaited().any(|it| !it.is_honest()) && !round.since(heard).covers(calm.lag * 2);
            let reason = "the validator pays a new miner before it has scored it";
            return Some(if is_too_soon { Status::Pending("set weights") } else { Status::Untested(reason) });
        }
        // It may have been paid for a pass that left a hostile miner out.
        let asked = |miner| round.tasks(miner).filter(|request| request.at < paid.at).count();
        let was_spared = |miner| round.requests_to(miner).len() < asked(newcomer);
        return Some(match round.awaited().any(was_spared) {
            true => Status::Untested("the validator does not ask every miner in each pass"),
            false => Status::Holds,
        });
    } else if round.source_is_failing() {
        return Some(Status::Undecided(SOURCE_FAILS.into()));
    } else if submissions.iter().any(|submission| submission.refusal.is_some()) {
        return Some(Status::Untested("the chain refused the validator's weights"));
    }
    Some(match round.has_waited(heard, least) && !submissions.is_empty() {
        true => never_paid("was paid nothing".into(), "a newcomer was paid"),
        false => Status::Pending("pay a new miner"),
    })
}
