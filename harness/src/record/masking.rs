//! What a target said, as it enters the record: without its keys.

use serde_json::Value;

use super::{Finding, Implementation};
use crate::model::Reply;
use crate::text::secrets::mask_except;

/// `own` is the text of the request, and of the answer that is due.
pub fn mask_reply(reply: &mut Reply, own: &str) {
    let mask = |text: &mut String| *text = mask_except(text, own);
    match reply {
        Reply::Ok(answer) => mask_members(answer, own),
        Reply::Crash { message, site } => site.iter_mut().chain([message]).for_each(mask),
        Reply::Reject(text) | Reply::Skip(text) | Reply::Unjudged(text) | Reply::Malformed(text) => {
            mask(text)
        }
        Reply::Hang(_) => {}
    }
}

fn mask_members(members: &mut serde_json::Map<String, Value>, own: &str) {
    for (key, mut value) in std::mem::take(members) {
        mask_value(&mut value, own);
        members.insert(mask_except(&key, own), value);
    }
}

fn mask_value(value: &mut Value, own: &str) {
    match value {
        Value::String(text) => *text = mask_except(text, own),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(item, own)),
        Value::Object(members) => mask_members(members, own),
        _ => {}
    }
}

impl Implementation {
    /// A program names its own routes, outputs, files and calls.
    pub(super) fn mask(&mut self) {
        let mask = |text: &mut String| *text = mask_except(text, "");
        for play in &mut self.plays {
            play.history.groups.iter_mut().for_each(|group| mask(&mut group.conduct));
            play.history.marks.iter_mut().for_each(|mark| mask(&mut mark.what));
        }
        self.consensus.iter_mut().flat_map(|it| &mut it.parted_on).for_each(|it| mask(&mut it.conduct));
    }
}

impl Finding {
    /// Its input stays as it is, since `repro` sends it again. Its log was masked when it was read.
    pub(super) fn mask(&mut self) {
        let own = serde_json::json!([self.input, self.expected]).to_string();
        let texts = [&mut self.message, &mut self.cause.path].into_iter();
        let places = self.location.own_line.iter_mut().chain(&mut self.location.former_site);
        for text in texts.chain(&mut self.likely_cause).chain(&mut self.cause.site).chain(places) {
            *text = mask_except(text, &own);
        }
        mask_reply(&mut self.actual, &own);
        let mut trace = serde_json::json!(self.trace);
        mask_value(&mut trace, &own);
        // By way of text, so that a trace too deep to be read again is left out now.
        self.trace =
            serde_json::from_str(&serde_json::json!([trace]).to_string()).ok().and_then(|[it]: [_; 1]| it);
        self.other.iter_mut().for_each(|other| mask_reply(&mut other.reply, &own));
    }
}
