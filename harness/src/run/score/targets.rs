//! What a target makes of a logged reply, and where it first parts from the reference.

use std::sync::Arc;

use super::scoring::Scored;
use crate::json::Path;
use crate::judge::{CaseInput, Fault};
use crate::model::compare::difference;
use crate::model::{Level, Reply};
use crate::targets::Target;

pub struct Opinion {
    pub target: String,
    /// To the call that scores the reply.
    pub reply: Reply,
    /// Whether it decided on that call or on any stage.
    pub is_judged: bool,
    pub parting: Option<Parting>,
    /// The firmest rule that it broke on the way.
    pub fault: Option<Fault>,
}

pub struct Parting {
    pub stage: &'static str,
    pub how: String,
}

pub fn ask(target: &mut Target, scored: &Scored) -> Opinion {
    let mut opinion = Opinion {
        target: target.identity.name.clone(),
        reply: Reply::Skip(format!("it does not offer {}", scored.call.op)),
        is_judged: false,
        parting: None,
        fault: None,
    };
    let mut of_score = None;
    if let Some((reply, how)) = opinion.put(target, &scored.call) {
        // With no formula to hold it to, another score is no parting.
        let is_own_score = scored.subnet.has_own_formula && scored.is_admitted() && reply.is_decision();
        of_score = how.filter(|_| !is_own_score).map(|how| Parting { stage: "score", how });
        opinion.reply = reply;
        if opinion.is_judged && of_score.is_none() {
            return opinion;
        }
    }
    for (stage, request) in scored.scorer.stages(&scored.call.json) {
        let Ok(call) = CaseInput::read(target.catalog, request) else { continue };
        if let Some((_, Some(how))) = opinion.put(target, &call) {
            return Opinion { parting: Some(Parting { stage, how }), ..opinion };
        }
    }
    Opinion { parting: of_score, ..opinion }
}

impl Opinion {
    /// The target's reply and how it differs from the reference's, if the target offers the operation.
    fn put(&mut self, target: &mut Target, call: &Arc<CaseInput>) -> Option<(Reply, Option<String>)> {
        let reply = target.offers(call.op).then(|| target.ask(call))?;
        let audit = call.audit();
        let faults = self.fault.take().into_iter().chain(call.judge(&audit, &reply).faults);
        self.fault = faults.max_by_key(|fault| fault.level);
        self.is_judged |= !matches!(reply, Reply::Skip(_) | Reply::Unjudged(_));
        let ours = Reply::from_audit(&audit);
        let how = match (&ours, &reply) {
            (_, Reply::Skip(_) | Reply::Unjudged(_)) | (Reply::Reject(_), Reply::Reject(_)) => None,
            (Reply::Ok(_), Reply::Ok(theirs)) => audit.terms.iter().find_map(|term| {
                let given = theirs.get(term.key).filter(|value| !value.is_null())?;
                let found = difference(&term.value, given, &Path::Root.field(term.key))?;
                (!found.only_last_bits).then_some(found.description)
            }),
            _ => Some(format!("it {reply}, and the reference {ours}")),
        };
        Some((reply, how))
    }

    pub fn breaks_a_must(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.level == Level::Must)
    }
}
