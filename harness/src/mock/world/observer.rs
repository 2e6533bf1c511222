//! What a validator's calls to the chain leave in the trace.

use std::sync::Mutex;

use super::metagraph::Names;
use super::{Recorder, lock};
use crate::subnet::chain::{Call, ChainEvent, Refusal, Submission, SubtensorError};
use crate::subnet::trace::{Event, Weights};
use crate::text::excerpt;

pub fn observer(recorder: Recorder, names: Names) -> impl Fn(&str, ChainEvent) + Send + Sync + 'static {
    let last_read = Mutex::new(None);
    move |client, event| {
        // Each further validator's port is named by its number.
        if let Ok(validator) = client.parse() {
            let ChainEvent::Submitted(submission) = event else { return };
            return weights(submission, &lock(&names))
                .into_iter()
                .for_each(|weights| recorder.record(Event::OtherSubmitted { validator, weights }));
        }
        let event = match event {
            ChainEvent::Submitted(submission) => {
                weights(submission, &lock(&names)).map_or(Event::ReadChain, Event::Submitted)
            }
            ChainEvent::Metagraph { .. } => Event::ReadMetagraph,
            ChainEvent::Unsupported { method } => Event::Unsupported { item: excerpt(&method, 100) },
            ChainEvent::Read { .. } => Event::ReadChain,
        };
        // One read in a minute is enough to show that it still runs.
        let minute = Some(recorder.elapsed().as_secs() / 60);
        if event != Event::ReadChain || std::mem::replace(&mut *lock(&last_read), minute) != minute {
            recorder.record(event);
        }
    }
}

/// `None` for any other call. Trying too soon does no harm, and the mock has only one mechanism.
fn weights(
    Submission { call, result, weights, has_unreadable_commit, .. }: Submission,
    names: &[u16],
) -> Option<Weights> {
    use SubtensorError::{CommittingWeightsTooFast, SettingWeightsTooFast};
    let outcome = result.and(weights.as_ref().map_or(Ok(()), |it| it.outcome));
    let refusal = match outcome {
        Err(Refusal::Outdated) => return None,
        Err(Refusal::Pool(error) | Refusal::Dispatch(error))
            if [SettingWeightsTooFast, CommittingWeightsTooFast].contains(&error) =>
        {
            return None;
        }
        Err(refusal) if result.is_ok() && matches!(call, Some(Call::CommitWeights { .. })) => {
            Some(format!("{refusal} at the reveal, of which a real chain tells nobody"))
        }
        _ => outcome.err().map(|refusal| refusal.to_string()),
    };
    let (uids, weights) = match (weights, call?) {
        (Some(proposed), _) if proposed.mechanism == 0 => (proposed.uids, proposed.weights),
        (None, Call::SetWeights { uids, weights, mechanism: 0, .. }) => (uids, weights),
        _ if has_unreadable_commit => Default::default(),
        _ => return None,
    };
    let uids = uids.into_iter().map(|uid| names.get(usize::from(uid)).copied().unwrap_or(uid)).collect();
    Some(Weights { uids, weights, refusal, is_unreadable: has_unreadable_commit })
}
