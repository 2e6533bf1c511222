//! Generates scenarios: one round of generated replies, or a history in which the subnet changes.

use std::sync::Arc;

use serde_json::Value;

use super::corruptions::{OutputPlace, bolder, claiming, corrupt};
use crate::json::value::encode;
use crate::judge::trace::suits_honest_miners;
use crate::judge::{CaseInput, CaseKind};
use crate::model::Side;
use crate::model::choices::Choices;
use crate::plan::Survey;
use crate::protocols::any;
use crate::subnet::Subnet;
use crate::subnet::behaviour::HONEST;
use crate::subnet::corruption::CORRUPTIONS;
use crate::subnet::outputs::with_inner_values;
use crate::subnet::request::Transport;
use crate::subnet::scenario::{
    ChainCall, ChainFault, Edge, FailureMode, Kill, MinerSpec, Round, Scenario, layout,
};

const FIRST_BLOCK: u32 = 10_000;
/// The chain's usual immunity, after which a scoring rule is likeliest to change.
const IMMUNITY_BLOCKS: u32 = 5000;
const TEMPO: u32 = 360;
/// Honest answers of every quality come round again after this many variants.
const QUALITIES: usize = 60;
/// Of requests in one scenario: usually, and at most. Ten small scenarios find more than one large one.
const USUAL_EXCHANGES: usize = 120;
const MOST_EXCHANGES: usize = 1500;
/// A program's history takes a start of its own, and about as long as this many hostile miners.
const MINERS_PER_HISTORY: usize = 40;
const MOST_PLACES: usize = 200;

pub fn generate(choices: &mut Choices, subnet: &'static Subnet) -> Scenario {
    let transport = if choices.one_in("btauth", 4) { Transport::Btauth } else { Transport::Sdk10 };
    let rounds = match choices.one_in("generated replies", 3) {
        true => vec![generated_replies(choices, subnet)],
        false => History::new(choices, subnet).rounds(choices),
    };
    Scenario { transport, timeout_seconds: subnet.timeout_seconds, slow: false, rounds }
}

/// Mostly one hostile miner, since many of those can share a play. Those that were kept have earned something, and it may build on one.
pub fn for_a_program(choices: &mut Choices, program: &Survey, kept: &[Arc<CaseInput>]) -> Scenario {
    const TIMES: [(f64, Option<Edge>); 4] =
        [(0.0, Some(Edge::Epoch)), (0.0, Some(Edge::Hour)), (0.0, Some(Edge::Midnight)), (20.0, None)];
    const KILLS: [Kill; 3] = [Kill::Writing, Kill::WaitingForMiner, Kill::WaitingForChain];
    let subnet = program.protocol.unwrap_or(&any::SUBNET);
    if choices.one_in("history", MINERS_PER_HISTORY) {
        let mut rounds = History::new(choices, subnet).rounds(choices);
        for round in rounds.iter_mut().skip(1) {
            round.restart = choices.one_in("restart", 8);
            if round.restart && choices.one_in("kill", 2) {
                round.kill =
                    Some(choices.pick("moment", &KILLS[usize::from(program.written_files.is_empty())..]));
            }
            round.trim = !program.has_fixed_uids && choices.one_in("trim", 16);
            if !program.is_real_time && !program.baseline.calls.is_empty() && choices.one_in("chain fails", 4)
            {
                round.chain = Some(chain_fault(choices, &program.baseline.calls));
            }
            if !program.is_real_time && choices.one_in("time passes", 8) {
                (round.hours, round.until) = choices.pick("time", &TIMES);
            }
        }
        let commits = program.commit_reveal.is_none() && choices.one_in("commit-reveal", 4);
        rounds.iter_mut().for_each(|round| round.commit_reveal = commits);
        return Scenario::of(rounds).without_tasks().compacted();
    }
    let on_route = |(route, outputs): (&String, &Vec<_>)| -> Vec<OutputPlace> {
        let route = (program.outputs.len() > 1).then(|| route.clone());
        with_inner_values(outputs, MOST_PLACES).into_iter().map(|output| (route.clone(), output)).collect()
    };
    let mut places: Vec<OutputPlace> = program.outputs.iter().flat_map(on_route).collect();
    if !kept.is_empty()
        && choices.one_in("kept input", 2)
        && let CaseKind::Program(scenario) = &choices.pick("kept", kept).kind
        && let Some(earner) = layout::only_hostile(scenario)
    {
        match &earner.output {
            Some(output) if choices.one_in("same output", 2) => {
                places.retain(|(_, place)| place.pointer.starts_with(output))
            }
            _ => return layout::with_newcomers(&[vec![bolder(choices, earner, &places)]]),
        }
    } else if choices.one_in("claim", 6) {
        return layout::with_newcomers(&[vec![claiming(choices, MinerSpec::honest(0), &places)]]);
    }
    // Most behaviours keep the outputs from being read at all.
    let misbehaves = places.is_empty() || choices.one_in("misbehaves", 8);
    let mut miner = MinerSpec::new(0, if misbehaves { any_behaviour(choices, subnet) } else { HONEST.name });
    if !places.is_empty() {
        let place = choices.pick("output", &places);
        miner = corrupt(choices, miner, place);
    }
    layout::with_newcomers(&[vec![miner]])
}

fn chain_fault(choices: &mut Choices, calls: &[ChainCall]) -> ChainFault {
    let (mode, call) = (choices.pick("failure", &FailureMode::ALL), choices.pick("call", calls));
    let any = ChainFault { times: choices.pick("times", &[1, 1, 2, 6]), ..ChainFault::at(mode, None) };
    if any.is_for(&call) { ChainFault { call: Some(call.name), after: Some(call.after), ..any } } else { any }
}

/// One round in which an honest miner stands beside some that send generated replies.
fn generated_replies(choices: &mut Choices, subnet: &Subnet) -> Round {
    let (mut task, reply) = (subnet.generate)(choices);
    if !is_playable(subnet, &task) {
        task = subnet.default_task();
    }
    let mut replies = vec![reply];
    replies.extend((0..choices.below("more replies", 6)).map(|_| (subnet.generate)(choices).1));
    let sending = |reply: &Vec<u8>| MinerSpec {
        outputs_base64: encode(reply).as_str().map(Into::into),
        ..MinerSpec::new(0, HONEST.name)
    };
    let mut miners: Vec<MinerSpec> = replies.iter().map(sending).collect();
    miners.extend([HONEST.name, any_behaviour(choices, subnet)].map(|name| MinerSpec::new(0, name)));
    let mut uid = 0;
    for miner in &mut miners {
        miner.uid = uid;
        uid += choices.size("gap between UIDs", 1, 50) as u16;
    }
    choices.shuffle("miners", &mut miners);
    Round { block: FIRST_BLOCK, task, ..Round::of(miners) }
}

fn is_playable(subnet: &Subnet, task: &Value) -> bool {
    subnet.task.check(task, Side::Input).is_ok() && suits_honest_miners(subnet, task)
}

/// Those that make the validator wait cost a deadline, so they are rare.
fn any_behaviour(choices: &mut Choices, subnet: &Subnet) -> &'static str {
    let stalls = choices.uniform(40) == 0;
    let names = subnet.all_behaviours().filter(|it| it.delivery.stalls() == stalls).map(|it| it.name);
    // A connection that closes by the clock races with the next round's request.
    let names: Vec<_> = names.filter(|name| *name != "closes-idle").collect();
    choices.pick("behaviour", &names)
}

/// A subnet as it is between two rounds.
struct History {
    subnet: &'static Subnet,
    block: u32,
    task: Value,
    miners: Vec<MinerSpec>,
    gone: Vec<MinerSpec>,
    /// How many miners and addresses there have been, so that each gets a name and an answer of its own.
    names: usize,
}

impl History {
    fn new(choices: &mut Choices, subnet: &'static Subnet) -> History {
        let block =
            choices.pick("first block", &[FIRST_BLOCK, FIRST_BLOCK, 7 * TEMPO - 1, 65_534, 6_500_000]);
        let task = (subnet.vary_task)(choices, None);
        let mut history = History { subnet, block, task, miners: Vec::new(), gone: Vec::new(), names: 0 };
        // Weights tell most where enough miners are above the floor and below the cap.
        let count = match choices.uniform(40) {
            0 => choices.between("crowd", 60, 300),
            1..=3 => choices.between("many miners", 17, 40),
            4..=13 => choices.between("few miners", 1, 7),
            _ => choices.between("miners", 10, 16),
        };
        let (mut uid, is_sparse) =
            (choices.pick("first UID", &[0, 0, 0, 1, 95, 250, 1020]), choices.one_in("sparse", 4));
        for _ in 0..count {
            let miner = history.newcomer(choices, uid);
            history.miners.push(miner);
            uid += if is_sparse { choices.size("gap between UIDs", 1, 20) as u16 } else { 1 };
        }
        choices.reorder("order of miners", &mut history.miners);
        history
    }

    fn newcomer(&mut self, choices: &mut Choices, uid: u16) -> MinerSpec {
        self.names += 1;
        let age = match choices.uniform(12) {
            0 => 0,
            1 => IMMUNITY_BLOCKS - choices.below("blocks of immunity left", 4) as u32,
            2 => choices.size("age", 1, 20_000) as u32,
            _ => self.block,
        };
        let variant = Some(((self.names % 1000) * QUALITIES + choices.uniform(QUALITIES)) as u16);
        MinerSpec {
            variant,
            registered_block: self.block.saturating_sub(age),
            ..MinerSpec::new(uid, HONEST.name)
        }
    }

    fn rounds(mut self, choices: &mut Choices) -> Vec<Round> {
        let is_long = choices.uniform(16) == 0;
        let mut left = (if is_long { MOST_EXCHANGES } else { USUAL_EXCHANGES }).max(2 * self.miners.len());
        let mut rounds = Vec::new();
        for _ in 0..choices.between("rounds", 2, 8) {
            let affordable = left / self.miners.len();
            if affordable == 0 {
                break;
            }
            let stalls = self.miners.iter().any(|miner| miner.behaviour_in(self.subnet).delivery.stalls());
            let repeats: &[usize] =
                if is_long { &[1, 2, 19, 20, 21, 50, 99, 100] } else { &[1, 1, 1, 1, 2, 3, 5] };
            let repeat = if stalls { 1 } else { choices.pick("repeat", repeats).min(affordable) };
            let (task, mut miners) = (self.task.clone(), self.miners.clone());
            if choices.one_in("nobody earns", 12) {
                let behaviour = choices.pick("way of earning nothing", &["worthless", "refuses", "absent"]);
                miners.iter_mut().for_each(|miner| miner.behaviour = behaviour.into());
            }
            rounds.push(Round { block: self.block, repeat: repeat as u16, task, ..Round::of(miners) });
            left -= repeat * self.miners.len();
            self.block += repeat as u32
                + choices.pick("blocks between rounds", &[0, 0, 0, 1, TEMPO, IMMUNITY_BLOCKS - 1, 50_000]);
            self.recover(choices);
            (0..choices.pick("changes", &[1, 1, 2, 2, 3, 6])).for_each(|_| self.change(choices));
        }
        rounds
    }

    /// Most misbehaviour passes.
    fn recover(&mut self, choices: &mut Choices) {
        for miner in &mut self.miners {
            (miner.announces, miner.claims, miner.corruption) = (None, None, None);
            if miner.behaviour_in(self.subnet).delivery.stalls() || !choices.one_in("misbehaviour lasts", 3) {
                miner.behaviour = HONEST.name.into();
            }
        }
    }

    fn change(&mut self, choices: &mut Choices) {
        let (at, other) = (choices.position("miner", self.miners.len()), choices.uniform(self.miners.len()));
        let (uid, other_uid) = (self.miners[at].uid, self.miners[other].uid);
        // A miner that another points at has to stay as it is.
        if self.miners.iter().any(|miner| {
            miner.announces.or(miner.claims).is_some_and(|it| it == uid || miner.uid == other_uid)
        }) {
            return;
        }
        match choices.below("change", 15) {
            0 => {
                let taken = |uid: &u16| self.miners.iter().any(|miner| miner.uid == *uid);
                let lowest = if choices.one_in("joins at a low UID", 3) { 0 } else { uid };
                let free = (lowest..).find(|uid| !taken(uid)).unwrap_or(u16::MAX);
                let miner =
                    MinerSpec { hotkey: format!("joiner {}", self.names), ..self.newcomer(choices, free) };
                self.miners.insert(self.miners.partition_point(|it| it.uid < free), miner);
            }
            1 if self.miners.len() > 1 => self.gone.push(self.miners.remove(at)),
            2 => {
                let back =
                    self.gone.pop().filter(|back| self.miners.iter().all(|miner| miner.uid != back.uid));
                self.miners.extend(back.map(|back| MinerSpec { announces: None, claims: None, ..back }));
            }
            3 => {
                self.names += 1;
                self.miners[at].address = format!("address {}", self.names);
            }
            4 | 5 => {
                let hotkey = format!("holder {}", self.names);
                let address = if choices.one_in("same address", 2) {
                    self.miners[at].address.clone()
                } else {
                    hotkey.clone()
                };
                let behaviour =
                    choices.pick("new holder", &[HONEST.name, HONEST.name, "careless", "absent"]).into();
                self.miners[at] = MinerSpec { hotkey, address, behaviour, ..self.newcomer(choices, uid) };
            }
            6 => self.miners[at].behaviour = choices.pick("silence", &["absent", "refuses", "reset"]).into(),
            7 => self.miners[at].behaviour = choices.pick("decline", &["careless", "worthless"]).into(),
            8 => self.miners[at].behaviour = any_behaviour(choices, self.subnet).into(),
            9 | 10 => self.task = (self.subnet.vary_task)(choices, Some(&self.task)),
            11 if at != other && choices.one_in("announces", 2) => {
                self.miners[at].announces = Some(other_uid)
            }
            11 if at != other => self.miners[at].claims = Some(other_uid),
            14 => {
                self.miners[at].corruption =
                    Some(CORRUPTIONS[choices.below("corruption", CORRUPTIONS.len())].name.into())
            }
            12 => choices.reorder("order of miners", &mut self.miners),
            _ => {
                let own = self.miners[at].variant.unwrap_or_default() / QUALITIES as u16 * QUALITIES as u16;
                self.miners[at].variant = Some(own + choices.uniform(QUALITIES) as u16);
            }
        }
    }
}
