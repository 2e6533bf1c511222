//! A lane: one stream of inputs, with its own choices and its own corpus. A run is a fixed number of lanes, and
//! jobs and shards only decide who runs which, so a seed means the same inputs on any machine.

use std::sync::Arc;

use serde_json::Value;

use super::live;
use super::mutate_input::mutate;
use crate::json::value::size;
use crate::judge::{CaseInput, CaseKind};
use crate::model::choices::Choices;
use crate::model::hash::StableHash;
use crate::model::{Audit, Expectation, Operation, Reply, Side};
use crate::plan::Survey;
use crate::protocols::AnyOperation;
use crate::subnet::scenario::layout;

pub const LANES: usize = 32;
/// For each operation. A full corpus replaces entries at random, so memory does not grow with the run.
const CORPUS_ENTRIES: usize = 8;
const MAX_KEPT_SIZE: usize = 6 * 1024;
const USUAL_SIZE: usize = 8 * 1024;
const MAX_SENT_SIZE: usize = 512 * 1024;
const SIGNATURE_BITS: usize = 1 << 16;

pub struct Lane {
    pub number: usize,
    choices: Choices<'static>,
    corpus: Vec<(AnyOperation, Vec<Arc<CaseInput>>)>,
    /// A position in `corpus` for each unit of an operation's weight.
    shares: Vec<usize>,
    seen: Vec<u64>,
    /// The last input with one change, to be sent right after it: a cache with too short a key gives itself away.
    twin: Option<(Arc<CaseInput>, Audit)>,
    program: Survey,
}

impl Lane {
    pub fn new(seed: u64, number: usize, operations: &[AnyOperation]) -> Lane {
        Lane {
            number,
            choices: Choices::seeded(seed, number as u64),
            corpus: operations.iter().map(|&operation| (operation, Vec::new())).collect(),
            shares: operations
                .iter()
                .enumerate()
                .flat_map(|(at, operation)| std::iter::repeat_n(at, operation.weight()))
                .collect(),
            seen: vec![0; SIGNATURE_BITS / 64],
            twin: None,
            program: Survey::default(),
        }
    }

    pub fn for_a_program(seed: u64, number: usize, program: &Survey) -> Lane {
        Lane { program: program.clone(), ..Lane::new(seed, number, &[AnyOperation::Program]) }
    }

    pub fn is_for_a_program(&self) -> bool {
        self.operations().any(|operation| matches!(operation, AnyOperation::Program))
    }

    pub fn operations(&self) -> impl Iterator<Item = AnyOperation> {
        self.corpus.iter().map(|(operation, _)| *operation)
    }

    /// Whether its cases are played against live peers.
    pub fn is_live(&self) -> bool {
        self.operations().any(|operation| !operation.is_call())
    }

    pub fn next_input(&mut self) -> (Arc<CaseInput>, Audit) {
        if let Some(twin) = self.twin.take() {
            return twin;
        }
        self.choices.unbias();
        let (operation, kept) = &self.corpus[self.choices.pick("operation", &self.shares)];
        let AnyOperation::Call(operation) = *operation else {
            return live::generate(&mut self.choices, *operation, &self.program, kept);
        };
        let (input, audit) = draw(&mut self.choices, operation, kept);
        if self.choices.one_in("twin", 8) && audit.breach().is_none() {
            let mut twin = input.clone();
            mutate(&mut self.choices, &operation.input, &mut twin);
            self.twin =
                audit_if_fair(operation, &twin).map(|audit| (CaseInput::call(operation, twin), audit));
        }
        (CaseInput::call(operation, input), audit)
    }

    /// Keeps the request if it touches a new combination of rules, or a target took it in a new way.
    pub fn learn<'r>(
        &mut self,
        request: &Arc<CaseInput>,
        audit: &Audit,
        replies: impl Iterator<Item = &'r Reply>,
    ) {
        self.keep_if_new(request, signature(request.op, audit, replies));
    }

    /// Keeps a hostile miner that earned something, if no change to the same places has earned about as much for as
    /// little work.
    pub fn learn_pay(&mut self, request: &Arc<CaseInput>, reply: &Reply) {
        let (Reply::Ok(answer), CaseKind::Program(scenario)) = (reply, &request.kind) else { return };
        let pay = answer.get("pay").and_then(Value::as_f64).filter(|pay| *pay > 0.0);
        if let Some((pay, miner)) =
            pay.zip(layout::only_hostile(scenario).filter(|miner| miner.edits_its_reply()))
        {
            let places = miner
                .output
                .iter()
                .chain(miner.set.keys())
                .fold(StableHash::of(format!("{pay:.1}")), StableHash::bytes);
            let signature = places.bytes([u8::from(miner.is_worthless())]).finish();
            self.keep_if_new(request, signature);
            // One that beats honest work gets a second place, and so is drawn twice as often.
            if pay > 1.0 {
                self.keep_if_new(request, !signature);
            }
        }
    }

    fn keep_if_new(&mut self, request: &Arc<CaseInput>, signature: u64) {
        let bit = (signature % SIGNATURE_BITS as u64) as usize;
        if self.seen[bit / 64] >> (bit % 64) & 1 == 0 {
            self.seen[bit / 64] |= 1 << (bit % 64);
            self.keep(request);
        }
    }

    pub fn keep(&mut self, request: &Arc<CaseInput>) {
        let kept = self.corpus.iter_mut().find(|(operation, _)| operation.name() == request.op);
        match kept
            .filter(|_| (request.is_call() || request.is_for_a_program()) && request.size() <= MAX_KEPT_SIZE)
        {
            Some((_, kept)) if kept.len() < CORPUS_ENTRIES => kept.push(Arc::clone(request)),
            Some((_, kept)) => kept[self.choices.uniform(CORPUS_ENTRIES)] = Arc::clone(request),
            None => {}
        }
    }

    pub fn kept(&self) -> impl Iterator<Item = &Arc<CaseInput>> {
        self.corpus.iter().flat_map(|(_, kept)| kept)
    }
}

/// A fresh input, a fresh one with a few changes, or a kept one with a few changes.
pub fn draw(choices: &mut Choices, operation: &Operation, kept: &[Arc<CaseInput>]) -> (Value, Audit) {
    loop {
        choices.unbias();
        let origin = choices.below("origin", 10);
        choices.begin_case();
        let mut input = match origin {
            9 if !kept.is_empty() => kept[choices.below("kept input", kept.len())].json.clone(),
            _ => (operation.generate)(choices),
        };
        choices.unbias();
        for _ in 0..if origin < 8 { 0 } else { choices.pick("mutations", &[1, 1, 1, 1, 2, 2, 3]) } {
            mutate(choices, &operation.input, &mut input);
        }
        // A large input takes as long as many small ones, so the larger it is, the less often it is sent.
        let is_affordable =
            size(&input) <= USUAL_SIZE + choices.uniform(4 * USUAL_SIZE) || choices.word().is_multiple_of(6);
        if let Some(audit) = is_affordable.then(|| audit_if_fair(operation, &input)).flatten() {
            return (input, audit);
        }
    }
}

/// The audit of an input that we may send: one that keeps to the schema, that an honest implementation
/// gets through quickly, and that either can really occur or has a rule of its own.
pub fn audit_if_fair(operation: &Operation, input: &Value) -> Option<Audit> {
    let fits = size(input) <= MAX_SENT_SIZE && operation.input.check(input, Side::Input).is_ok();
    let audit = fits.then(|| (operation.audit)(input))?;
    (!audit.heavy && (!audit.unreachable || matches!(audit.expectation(), Expectation::Refuse(_))))
        .then_some(audit)
}

fn signature<'r>(op: &str, audit: &Audit, replies: impl Iterator<Item = &'r Reply>) -> u64 {
    let mut rules: Vec<&str> = audit
        .notes
        .iter()
        .map(|note| note.rule.id)
        .chain(audit.terms.iter().map(|term| term.rule.id))
        .collect();
    rules.sort_unstable();
    rules.dedup();
    let hash = rules.iter().fold(StableHash::of(op), StableHash::bytes);
    let with_reply = |hash: StableHash, reply: &Reply| match reply {
        Reply::Ok(_) => hash.bytes("ok"),
        // The first words name the check that refused; later ones tend to quote the input.
        Reply::Reject(reason) => {
            let letters: Vec<u8> = reason.bytes().filter(u8::is_ascii_alphabetic).take(16).collect();
            hash.bytes("reject").bytes(letters)
        }
        Reply::Crash { site, .. } => hash.bytes("crash").bytes(site.as_deref().unwrap_or_default()),
        _ => hash.bytes("other"),
    };
    replies.fold(hash, with_reply).finish()
}
