//! Simpler forms of a probe or a scenario, which may show the same fault.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::json::value::{decode, encode};
use crate::json::{Document, Tree};
use crate::judge::{CaseInput, CaseKind};
use crate::protocols::AnyOperation;
use crate::subnet::behaviour::HONEST;
use crate::subnet::request::Transport;
use crate::subnet::scenario::{MinerSpec, Round, Scenario};

/// The boldest come first, and each is made only when it is wanted.
pub fn smaller(input: &CaseInput) -> Box<dyn Iterator<Item = Arc<CaseInput>> + '_> {
    match &input.kind {
        CaseKind::Probe(subnet, probe) => Box::new(smaller_documents(&probe.bytes).filter_map(|bytes| {
            let json = json!({"probe": input.json["probe"], "bytes": bytes});
            CaseInput::new(AnyOperation::Probe(subnet), json).ok()
        })),
        CaseKind::Scenario(subnet, scenario) => {
            smaller_inputs(AnyOperation::Scenario(subnet), scenario, subnet.default_task())
        }
        CaseKind::Program(scenario) => smaller_inputs(AnyOperation::Program, scenario, Value::Null),
        _ => Box::new(std::iter::empty()),
    }
}

fn smaller_inputs(
    operation: AnyOperation,
    scenario: &Scenario,
    plainest_task: Value,
) -> Box<dyn Iterator<Item = Arc<CaseInput>> + '_> {
    let different = smaller_scenarios(scenario, plainest_task).filter(move |smaller| smaller != scenario);
    Box::new(different.filter_map(move |it| CaseInput::new(operation, json!(it.compacted())).ok()))
}

/// The list without one half, then without one quarter, and so on down to single items while those are few.
fn without_parts<T: Clone>(items: Vec<T>) -> impl Iterator<Item = Vec<T>> {
    let mut runs: Vec<usize> = [2, 4, 8, 16].map(|parts| items.len().div_ceil(parts).max(1)).into();
    runs.dedup();
    let length = items.len();
    let starts =
        runs.into_iter().flat_map(move |run| (0..length).step_by(run).map(move |start| (start, run)));
    starts.map(move |(start, run)| [&items[..start], &items[(start + run).min(length)..]].concat())
}

/// An object without each of its members in turn, or anything else with parts cut out.
fn smaller_documents(bytes: &[u8]) -> impl Iterator<Item = Value> + use<> {
    let documents: Vec<Vec<u8>> = match Document::parse(bytes).map(|document| Tree::verbatim(document.root()))
    {
        Ok(Tree::Object(members)) => {
            without_parts(members).map(|rest| Tree::Object(rest).compact()).collect()
        }
        _ => without_parts(bytes.into()).collect(),
    };
    documents.into_iter().map(|bytes| encode(&bytes))
}

/// Fewer rounds, then fewer miners, then fewer changes, then less of a generated reply.
fn smaller_scenarios(scenario: &Scenario, plainest_task: Value) -> impl Iterator<Item = Scenario> + '_ {
    let with_round = |at: usize, change: &dyn Fn(&mut Round)| {
        let mut scenario = scenario.clone();
        change(&mut scenario.rounds[at]);
        scenario
    };
    let rounds = || scenario.rounds.iter().enumerate();
    let uids: BTreeSet<u16> = rounds().flat_map(|(_, round)| &round.miners).map(|miner| miner.uid).collect();
    let uids = Vec::from_iter(uids);

    let fewer_rounds =
        without_parts(scenario.rounds.clone()).map(|rounds| Scenario { rounds, ..scenario.clone() });
    // A comparison only makes a program's round longer.
    let plain = scenario.rounds.iter().map(|round| Round { compare: None, control: false, ..round.clone() });
    let fewer_rounds =
        [Scenario { rounds: plain.collect(), ..scenario.clone() }].into_iter().chain(fewer_rounds);
    let fewer_repeats = rounds().flat_map(move |(at, round)| {
        let repeats = BTreeSet::from([1, round.repeat / 2, round.repeat - 1]);
        repeats.into_iter().map(move |repeat| with_round(at, &|round| round.repeat = repeat))
    });
    let plainer_rounds =
        PLAINER_ROUNDS.iter().flat_map(move |plainer| rounds().map(move |(at, _)| with_round(at, plainer)));
    let fewer_miners = without_parts(uids.clone()).filter(|kept| !kept.is_empty()).map(|kept| {
        scenario.map_miners(|miner| kept.binary_search(&miner.uid).is_ok().then(|| miner.clone()))
    });
    let plainer_miners = PLAINER.iter().flat_map(move |plainer| {
        // Every miner at once, and then one at a time.
        let chosen = [None].into_iter().chain(uids.clone().into_iter().take(32).map(Some));
        chosen.map(move |uid| {
            scenario.map_miners(|miner| {
                let mut miner = miner.clone();
                if uid.is_none_or(|uid| uid == miner.uid) {
                    plainer(&mut miner);
                }
                Some(miner)
            })
        })
    });
    let plainer_tasks =
        rounds().map(move |(at, _)| with_round(at, &|round| round.task = plainest_task.clone()));
    let plainer_transport = Scenario { transport: Transport::Sdk10, ..scenario.clone() };
    let shorter_replies = rounds().flat_map(move |(at, round)| {
        round.miners.iter().enumerate().flat_map(move |(place, miner)| {
            let outputs = miner.outputs_base64.as_deref().and_then(|text| decode(&text.into()));
            outputs.into_iter().flat_map(|bytes| smaller_documents(&bytes)).map(move |bytes| {
                with_round(at, &|round| round.miners[place].outputs_base64 = bytes.as_str().map(Into::into))
            })
        })
    });
    let simpler = fewer_rounds
        .chain(fewer_repeats)
        .chain(plainer_rounds)
        .chain(fewer_miners)
        .chain(plainer_miners)
        .chain(plainer_tasks);
    simpler.chain([plainer_transport]).chain(shorter_replies)
}

/// Each takes away one thing that happens to a program.
const PLAINER_ROUNDS: [fn(&mut Round); 7] = [
    |round| (round.restart, round.kill, round.file) = (false, None, None),
    |round| (round.kill, round.file) = (None, None),
    |round| round.chain = None,
    |round| round.chain.iter_mut().for_each(|fault| fault.times = 1),
    |round| round.trim = false,
    |round| round.commit_reveal = false,
    |round| (round.hours, round.until) = (0.0, None),
];

/// Each takes one kind of change or oddity away from a miner.
const PLAINER: [fn(&mut MinerSpec); 8] = [
    |miner| (miner.corruption, miner.value, miner.nudge, miner.output) = (None, None, None, None),
    |miner| miner.set.clear(),
    |miner| (miner.late, miner.right, miner.only_in, miner.stake) = (0.0, None, None, 0),
    |miner| (miner.behaviour, miner.announces, miner.claims) = (HONEST.name.into(), None, None),
    |miner| miner.address.clear(),
    |miner| miner.hotkey.clear(),
    |miner| miner.registered_block = 0,
    |miner| miner.variant = None,
];
