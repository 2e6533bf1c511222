//! Scores logged replies, one at a time.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::bad_entry::BadEntry;
use super::beside;
use super::log::LogEntry;
use crate::json::Document;
use crate::judge::CaseInput;
use crate::model::Audit;
use crate::protocols::Catalog;
use crate::subnet::Subnet;
use crate::subnet::pool::{LoggedReply, OwnTask, Pool, Scorer};
use crate::text::{excerpt, suggestion};

/// How many ids an unknown one is compared with.
const MAX_SUGGESTED: usize = 200;

/// Who sent a reply.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sender {
    Uid(u16),
    Hotkey(String),
    Unnamed,
}

pub struct Scored {
    pub line: usize,
    pub task: &'static OwnTask,
    pub miner: Sender,
    pub is_immune: bool,
    /// The keys beside the reply that play no part in its score.
    pub other_keys: Vec<String>,
    pub subnet: &'static Subnet,
    pub scorer: &'static dyn Scorer,
    /// The call that admits and scores it, and the reference's account of that.
    pub call: Arc<CaseInput>,
    pub audit: Audit,
}

pub struct Scoring {
    catalog: &'static Catalog,
    pool: &'static Pool,
    tasks: HashMap<&'static str, &'static OwnTask>,
}

impl Scoring {
    pub fn new(catalog: &'static Catalog, pool: &'static Pool) -> Scoring {
        Scoring { catalog, pool, tasks: pool.tasks.iter().map(|task| (task.id.as_str(), task)).collect() }
    }

    pub fn score(&self, entry: &LogEntry) -> Result<Scored, BadEntry> {
        let bytes = entry.bytes.as_ref().ok_or(BadEntry::TooLarge)?;
        let outer = Document::parse(bytes.trim_ascii_end())
            .map_err(|error| BadEntry::NotJson(error.problem.to_string()))?;
        let root = outer.root();
        let (body, beside, other_keys) = match root.get("reply") {
            Some(reply) => {
                let text = reply.string();
                let body = text.map_or_else(|| reply.raw().to_vec(), |text| text.as_bytes().to_vec());
                (body, beside::read(root)?, beside::other_keys(root))
            }
            None => beside::check_bare(root).map(|()| (root.raw().to_vec(), Value::Null, Vec::new()))?,
        };
        // A body that is not JSON is the miner's fault, and is discarded, if the log says whose it is.
        let inner = Document::parse(&body).ok();
        let reply = inner.as_ref().map(Document::root);
        let field = |key: &str| beside.get(key).cloned().or_else(|| reply?.get(key)?.to_value(1));

        let mut ids = self.catalog.scorers().filter_map(|(_, scorer)| field(scorer.id_key()));
        let task =
            self.task(ids.find(Value::is_string).as_ref().and_then(Value::as_str).ok_or(BadEntry::NoTask)?)?;
        let mut scorers = self.catalog.scorers();
        let (subnet, scorer) =
            scorers.find(|(it, _)| it.protocol == task.protocol).ok_or(BadEntry::NoTask)?;
        let call = CaseInput::read(
            self.catalog,
            scorer.score_call(&LoggedReply { task, body: &body, beside: &beside }),
        )?;

        let uid = beside.get("uid").cloned().or_else(|| field(subnet.uid_field?));
        let hotkey = || Some(excerpt(&reply?.get("axon")?.get("hotkey")?.string()?, 64));
        let miner = match uid.as_ref().and_then(beside::uid) {
            Some(uid) => Sender::Uid(uid),
            None => hotkey().map_or(Sender::Unnamed, Sender::Hotkey),
        };
        let (is_immune, audit) = (beside["immune"] == true, call.audit());
        Ok(Scored { line: entry.line, task, miner, is_immune, other_keys, subnet, scorer, call, audit })
    }

    fn task(&self, id: &str) -> Result<&'static OwnTask, BadEntry> {
        // Letter case means nothing in a hexadecimal id.
        let in_any_case = || {
            self.pool.tasks.iter().find(|task| task.id.starts_with("0x") && task.id.eq_ignore_ascii_case(id))
        };
        self.tasks.get(id).copied().or_else(in_any_case).ok_or_else(|| BadEntry::UnknownTask {
            id: id.into(),
            file: self.pool.file.clone(),
            hint: suggestion(id, self.pool.tasks.iter().take(MAX_SUGGESTED).map(|task| task.id.as_str())),
        })
    }
}

impl Scored {
    pub fn is_admitted(&self) -> bool {
        self.audit.breach().is_none()
    }

    /// `None` if the reply is discarded, or its protocol publishes no formula.
    pub fn score(&self) -> Option<f64> {
        let term = self.audit.term(self.scorer.score_key())?;
        term.value.as_f64().filter(|_| self.is_admitted() && !self.subnet.has_own_formula)
    }
}

impl std::fmt::Display for Sender {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Sender::Uid(uid) => write!(f, "UID {uid}"),
            Sender::Hotkey(hotkey) => f.write_str(hotkey),
            Sender::Unnamed => f.write_str("an unnamed miner"),
        }
    }
}
