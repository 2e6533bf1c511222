//! One job of the search: it keeps its own process of each target busy with batches from its lanes.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use super::campaign::{Budget, Campaign};
use super::generator::Generator;
use crate::fuzz::lane::{LANES, Lane};
use crate::model::{Level, Reply};
use crate::protocols::AnyOperation;
use crate::run::driver::{Driver, GIVEN_UP};
use crate::run::tally::Tally;
use crate::run::{AuditedCase, CaseResult, Class};
use crate::targets::Target;

/// A lane learns from one batch before it makes the next, whoever runs it.
const BATCH: usize = 64;
/// A live case takes long, and what is generated ahead may never be played.
const LIVE_BATCH: usize = 1;
/// Batches sent ahead, so that a target has work while we judge and generate.
const IN_FLIGHT: usize = 4;
/// Batches ordered beyond those, so that the generator has work too.
const AHEAD: usize = 4;
/// Of the answers that depart from the reference's with permission, one in this many is followed up.
const FOLLOWED_UP: usize = 8;

/// One for each target; `None` where it does not offer the operation.
type Results = Vec<Option<CaseResult>>;

struct Batch {
    lane: Lane,
    cases: Vec<AuditedCase>,
    /// If set, the last case is one of the lane's previous batch, and these were its results then.
    earlier: Option<Results>,
    /// By target and then by case, whether it was given up and not sent.
    withheld: Vec<Vec<bool>>,
}

pub struct Worker<'s> {
    campaign: &'s Campaign<'s>,
    operations: Vec<AnyOperation>,
    /// A lane goes from here to the generator, then into flight, and back.
    idle: VecDeque<Lane>,
    generator: Generator,
    /// How many cases each lane has been asked for, by its number.
    ordered: [u64; LANES],
    /// By lane, a case of its last batch.
    to_ask_again: HashMap<usize, (AuditedCase, Results)>,
    drivers: Vec<Driver>,
    in_flight: VecDeque<Batch>,
    tally: Tally,
}

impl<'s> Worker<'s> {
    pub fn new(campaign: &'s Campaign<'s>, lanes: Vec<Lane>, targets: Vec<Target>) -> Self {
        Worker {
            campaign,
            operations: lanes.iter().take(1).flat_map(Lane::operations).collect(),
            idle: lanes.into(),
            generator: Generator::start(),
            ordered: [0; LANES],
            to_ask_again: HashMap::new(),
            tally: Tally::new(&targets, campaign.plan.criteria.strictness.equivalent),
            drivers: targets
                .into_iter()
                .zip(&campaign.supervisors)
                .map(|(target, it)| Driver::new(target, it))
                .collect(),
            in_flight: VecDeque::new(),
        }
    }

    pub fn run(mut self) -> (Tally, Vec<Lane>) {
        // A run of fixed length goes on even so, to account for the rest of its cases.
        while !(self.campaign.is_over() || (self.campaign.end.is_some() && self.has_given_up())) {
            while self.in_flight.len() + self.generator.pending() < IN_FLIGHT + AHEAD && self.order_batch() {}
            while self.in_flight.len() < IN_FLIGHT && self.send_batch() {}
            let Some(mut batch) = self.in_flight.pop_front() else { break };
            let results = self.receive_batch(&mut batch);
            self.count_batch(batch, results);
        }
        let mut lanes = Vec::from(self.idle);
        lanes.extend(self.in_flight.into_iter().map(|batch| batch.lane));
        lanes.extend(self.generator.map(|(lane, _)| lane));
        lanes.sort_by_key(|lane| lane.number);
        (self.tally, lanes)
    }

    fn has_given_up(&self) -> bool {
        let is_idle =
            |it: &Driver, op| !it.target.offers(op) || it.supervisor.has_given_up(Class::deciding(op));
        self.drivers.iter().all(|it| self.operations.iter().all(|operation| is_idle(it, operation.name())))
    }

    /// Orders the batch of the lane whose turn it is. False if none is idle, or the run has no more cases for it.
    fn order_batch(&mut self) -> bool {
        let Some(lane) = self.idle.front() else { return false };
        let size = if lane.is_live() { LIVE_BATCH } else { BATCH };
        let count = match self.campaign.plan.budget {
            Budget::Cases(total) => {
                // Each lane has an equal share, so that shards are of equal size.
                let share = total / LANES as u64 + u64::from((lane.number as u64) < total % LANES as u64);
                share.saturating_sub(self.ordered[lane.number]).min(size as u64) as usize
            }
            Budget::Time(_) => size,
        };
        self.ordered[lane.number] += count as u64;
        self.idle.pop_front_if(|_| count > 0).map(|lane| self.generator.order(lane, count)).is_some()
    }

    /// Sends the oldest batch that was ordered. False if there is none.
    fn send_batch(&mut self) -> bool {
        let Some((lane, mut cases)) = self.generator.next() else { return false };
        let (again, earlier) = self.to_ask_again.remove(&lane.number).unzip();
        cases.extend(again);
        let withheld = self.drivers.iter_mut().map(|driver| send(driver, &cases)).collect();
        self.in_flight.push_back(Batch { lane, cases, earlier, withheld });
        true
    }

    /// The results of each case, until the search is over.
    fn receive_batch(&mut self, batch: &mut Batch) -> Vec<Results> {
        let campaign = self.campaign;
        let in_time = (0..batch.cases.len()).take_while(|_| !campaign.is_over());
        in_time
            .map(|at| (0..self.drivers.len()).map(|target| self.receive(batch, target, at)).collect())
            .collect()
    }

    fn receive(&mut self, batch: &mut Batch, position: usize, at: usize) -> Option<CaseResult> {
        let (audited, driver) = (&batch.cases[at], &mut self.drivers[position]);
        let (input, counted) = (&audited.case.input, &mut self.tally.by_target[position]);
        if !driver.target.offers(input.op) {
            return None;
        } else if batch.withheld[position][at] {
            return Some(audited.unjudged(GIVEN_UP));
        }
        let earlier = batch.earlier.as_ref().filter(|_| at + 1 == batch.cases.len());
        let earlier = earlier.and_then(|results| results[position].as_ref());
        let (began, mut result) =
            (Instant::now(), audited.judge(driver.target.receive(driver.target.timeout)));
        if let Some(earlier) = earlier {
            result = audited.compare_with_earlier(&earlier.reply, result);
        } else if at.is_multiple_of(FOLLOWED_UP) && audited.needs_relations(&result) {
            // One reply cannot show that related inputs get related answers, or that it holds still.
            let aside = driver.target.aside();
            audited.test_relations(&mut result, aside);
            let again = audited.compare_with_earlier(&result.reply, audited.judge(aside.ask(input)));
            result.judgement.faults.extend(again.judgement.faults);
        }
        let result = driver.file(audited, result, began, counted);
        if let (Some(earlier), Some(Level::Must)) = (earlier, result.judgement.worst()) {
            counted.escalate(input.op, earlier.judgement.worst(), result.judgement.faults[0].rule);
        }
        if driver.target.was_lost() {
            driver.target.restart();
            batch.withheld[position].splice(at + 1.., send(driver, &batch.cases[at + 1..]));
            self.in_flight.iter_mut().for_each(|later| later.withheld[position] = send(driver, &later.cases));
        }
        Some(result)
    }

    fn count_batch(&mut self, batch: Batch, results: Vec<Results>) {
        let fresh = results.len().min(batch.cases.len() - usize::from(batch.earlier.is_some()));
        let mut lane = batch.lane;
        for (audited, results) in batch.cases.into_iter().zip(results).take(fresh) {
            self.tally.count(&audited, &results);
            let replies = results.iter().flatten().map(|result| &result.reply);
            if !replies
                .clone()
                .any(|reply| matches!(reply, Reply::Hang(_) | Reply::Skip(_) | Reply::Unjudged(_)))
            {
                lane.learn(&audited.case.input, &audited.audit, replies);
                if !lane.is_live() {
                    self.to_ask_again.entry(lane.number).or_insert((audited, results));
                }
            }
        }
        self.idle.push_back(lane);
        self.campaign.publish(fresh as u64, &self.tally);
    }
}

/// Sends the cases that the target offers, and says of each whether it was given up instead.
fn send(driver: &mut Driver, cases: &[AuditedCase]) -> Vec<bool> {
    let send = |audited: &AuditedCase| {
        let is_given_up = driver.supervisor.has_given_up(Class::of(audited));
        if !is_given_up && driver.target.offers(audited.case.input.op) {
            driver.target.send(&audited.case.input);
        }
        is_given_up
    };
    cases.iter().map(send).collect()
}
