//! Decides which scenarios a program plays, from the results so far. It plays nothing itself.
//!
//! Starting a program takes seconds, so many hostile miners share a play, and plays may share a process. Where
//! something goes wrong they are tried one by one, and each new cause is confirmed on a fresh process. Plays come in
//! waves, and their results are taken in order, so the outcome does not depend on which copy was quickest.

mod batches;
mod calls;
mod fit;
mod job;
mod likely;
mod pay;

pub use fit::Survey;
pub use job::{Job, rows};

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::judge::program::{Play, Review, Shown, VITAL, review};
use crate::judge::{Cause, Consensus, Coverage, Fault, FaultKind};
use crate::subnet::chain_rules::OP;
use crate::subnet::delivery::Delivery;
use crate::subnet::scenario::{MinerSpec, Round, Scenario, layout};
use crate::subnet::trace::Trace;
use calls::EachCall;
use job::{Purpose, Trial, batch, batches};

/// After the run has failed, the search for further causes gets this many plays.
const PLAYS_AFTER_A_FAILURE: usize = 40;

/// A scenario as it was played.
pub struct Played {
    pub scenario: Scenario,
    pub trace: Arc<Trace>,
    /// The traceback that ended it, or else the end of its log.
    pub log: String,
}

/// What has come of a case.
#[derive(Default)]
pub struct CaseProgress {
    pub faults: Vec<Fault>,
    pub coverage: Coverage,
    /// Why some part of it has no verdict.
    pub undecided: Option<String>,
    /// What a hostile miner earned, as a part of what the honest newcomer beside it did.
    pub pay: Option<f64>,
    /// Those that it had to itself, for the report to draw.
    pub plays: Vec<Arc<Played>>,
    pub consensus: Option<Consensus>,
    parts_left: usize,
}

/// A cause that stands, with the play that shows it best.
pub struct Established {
    pub fault: Fault,
    pub example: Arc<Played>,
    /// The first case that showed it.
    pub case: usize,
    /// It did not show when its scenario was played again.
    pub is_intermittent: bool,
    /// It takes no hostile miner.
    is_unprovoked: bool,
    culprits: usize,
}

/// A fault that has yet to be confirmed.
struct Suspicion {
    case: usize,
    shown: Shown,
    seen_in: Arc<Played>,
    /// The least that should show it.
    replay: Scenario,
    /// The calls that the play did not get to. They are played if the fault does not show again.
    unplayed: Option<EachCall>,
}

pub struct Planner<'p> {
    survey: &'p Survey,
    fails_the_run: &'p dyn Fn(&Fault) -> bool,
    pub cases: Vec<CaseProgress>,
    pub causes: BTreeMap<Cause, Established>,
    suspicions: BTreeMap<Cause, Vec<Suspicion>>,
    /// Faults in groups and in reused processes. One counts only if nothing less turns out to cause it.
    in_groups: Vec<Suspicion>,
    jobs: Vec<Job>,
    /// The plays that are less likely to find a fault. Their wave comes once all that the others found is confirmed.
    later: Vec<Job>,
    /// Groups that wait for a play.
    groups: Vec<Vec<Trial>>,
    plays_after_a_failure: usize,
    /// Hostile miners that were paid, each with its case and its pay.
    earners: Vec<(usize, MinerSpec, f64)>,
    follow_ups: usize,
}

impl CaseProgress {
    pub fn is_over(&self) -> bool {
        self.parts_left == 0
    }
}

impl<'p> Planner<'p> {
    /// Each of the `scenarios` is a case, and has to [apply](Survey::applies).
    pub fn new(
        survey: &'p Survey,
        scenarios: &[&Scenario],
        fails_the_run: &'p dyn Fn(&Fault) -> bool,
    ) -> Planner<'p> {
        let (mut jobs, mut trials, mut cases) = (Vec::new(), Vec::new(), Vec::new());
        for (case, scenario) in scenarios.iter().enumerate() {
            let before = jobs.len() + trials.len();
            match (layout::only_hostile(scenario), EachCall::of(scenario, &survey.baseline.calls)) {
                (_, Some(each)) => jobs.push(Job::new(each.scenario(), Purpose::Calls(case, each))),
                (Some(miner), _) => trials.extend(survey.variants(miner).into_iter().map(|miner| Trial {
                    case,
                    miner,
                    tries: 0,
                })),
                (None, None) => jobs.extend(
                    survey
                        .fitted(scenario)
                        .into_iter()
                        .map(|scenario| Job::new(scenario, Purpose::Whole(case))),
                ),
            }
            cases.push(CaseProgress {
                parts_left: jobs.len() + trials.len() - before,
                ..CaseProgress::default()
            });
        }
        let mut later = Vec::from_iter(jobs.extract_if(.., |job| !likely::is_likely(&job.scenario)));
        // One of each kind, and each in a round of its own, since a death in a group would have to be searched for.
        let mut kinds = BTreeSet::new();
        let is_first_of_its_kind = |it: &mut Trial| {
            likely::is_a_likely_culprit(&it.miner)
                && kinds.insert((it.miner.behaviour.clone(), it.miner.corruption.clone()))
        };
        let groups = trials.extract_if(.., is_first_of_its_kind).map(|trial| vec![trial]).collect();
        if survey.baseline.forgets_old_hotkeys {
            // Most validators warn of these, and a play of its own is cheaper than a start to confirm that.
            let is_likely =
                |it: &mut Trial| it.miner.delivery().floods() || it.miner.delivery() == Delivery::Redirect;
            later.extend(trials.extract_if(.., is_likely).map(|trial| batch(survey, &[vec![trial]])));
        }
        // Each pass with a miner that stalls takes a whole deadline, and only one flood can be told from another.
        let floods =
            trials.extract_if(.., |trial| trial.miner.delivery().floods()).map(|trial| vec![trial]).collect();
        // A round lasts until its rarest route has been asked.
        trials.sort_by_key(|trial| (trial.miner.delivery().stalls(), trial.miner.route.clone()));
        later.extend(batches(
            survey,
            [trials.chunks(survey.slots()).map(Vec::from).collect::<Vec<_>>(), floods].concat(),
        ));
        // Long plays go first, so that no copy is left to play one by itself at the end.
        later.sort_by_key(|job| Reverse(job.scenario.rounds.len()));
        let may_share = |job: &mut Job| {
            job.may_follow = survey.baseline.forgets_old_hotkeys && layout::can_follow(&job.scenario)
        };
        later.iter_mut().for_each(may_share);
        let (causes, suspicions, in_groups) = Default::default();
        Planner {
            survey,
            fails_the_run,
            cases,
            causes,
            suspicions,
            in_groups,
            jobs,
            later,
            groups,
            plays_after_a_failure: 0,
            earners: Vec::new(),
            follow_ups: 0,
        }
    }

    /// The plays that it takes if no fault is found.
    pub fn forecast(mut self) -> Vec<Job> {
        let later = std::mem::take(&mut self.later);
        self.next_wave().into_iter().chain(later).collect()
    }

    /// Plays that some wave to come is sure to hold, whatever the results until then.
    pub fn upcoming(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().chain(&self.later)
    }

    /// The next plays, which may run side by side. There are none once every case is over.
    pub fn next_wave(&mut self) -> Vec<Job> {
        if self.plays_after_a_failure >= PLAYS_AFTER_A_FAILURE {
            let left: Vec<Trial> = self.groups.drain(..).flatten().collect();
            self.leave(&left, "the validator has failed in many ways already, so some miners were not tried");
        }
        self.jobs.extend(batches(self.survey, std::mem::take(&mut self.groups)));
        self.follow_up_the_earners();
        if self.jobs.is_empty() && !self.later.is_empty() {
            return std::mem::take(&mut self.later);
        }
        while self.jobs.is_empty()
            && let Some(suspicion) = self.in_groups.pop()
        {
            if !self.causes.contains_key(&suspicion.shown.fault.cause(OP)) {
                self.suspect(suspicion);
            } else if let Some(rest) = suspicion.unplayed
                && self.cases[suspicion.case]
                    .faults
                    .iter()
                    .all(|it| it.cause(OP) != suspicion.shown.fault.cause(OP))
            {
                self.go_on_with(suspicion.case, rest);
            }
        }
        if self.causes.values().any(|cause| (self.fails_the_run)(&cause.fault)) {
            self.plays_after_a_failure += self.jobs.len();
        }
        std::mem::take(&mut self.jobs)
    }

    /// Takes the result of a job. Those of a wave have to come in the wave's order.
    pub fn record(&mut self, Job { scenario, purpose, .. }: Job, trace: Trace, log: String) {
        let played = Arc::new(Played { scenario, trace: trace.into(), log });
        let play = Play::of(&played.scenario, &played.trace);
        let review = review(&play);
        match purpose {
            _ if play.conditions.is_reused && may_be_inherited(&review) => {
                let job = Job::new(played.scenario.clone(), purpose);
                let (case, deaths) = (job.cases()[0], review.causes().into_iter().filter(|it| it.is_plain));
                self.in_groups.extend(deaths.map(|shown| Suspicion {
                    case,
                    shown: shown.clone(),
                    seen_in: Arc::clone(&played),
                    replay: up_to(&played.scenario, shown.round),
                    unplayed: None,
                }));
                self.jobs.push(job);
            }
            Purpose::Whole(case) => self.record_whole(case, None, &review, &played),
            Purpose::Calls(case, each) => self.record_whole(case, Some(&each), &review, &played),
            Purpose::Batch(groups) => self.record_batch(groups, &play, &review, &played),
            Purpose::Confirm(cause) => self.record_confirmation(&cause, &review, &played),
        }
    }

    fn record_whole(&mut self, case: usize, each: Option<&EachCall>, review: &Review, played: &Arc<Played>) {
        self.cases[case].plays.push(Arc::clone(played));
        self.cases[case].consensus.clone_from(&review.consensus);
        let is_the_end =
            |shown: &&Shown| shown.fault.kind <= FaultKind::Hang || VITAL.contains(&shown.fault.rule);
        let end = review.causes().into_iter().find(is_the_end).filter(|shown| !shown.is_plain);
        for shown in review.causes() {
            let suspicion = |replay| Suspicion {
                case,
                shown: shown.clone(),
                seen_in: Arc::clone(played),
                replay,
                unplayed: None,
            };
            let whole = suspicion(up_to(&played.scenario, shown.round));
            match each.and_then(|each| each.narrowed_to(shown.round)) {
                _ if shown.is_outright() => self.establish(case, shown, played, false),
                Some(narrowed) => {
                    self.suspect(suspicion(narrowed));
                    let has_ended_it = end.is_some_and(|end| std::ptr::eq(end, shown));
                    let unplayed = each.filter(|_| has_ended_it).and_then(|each| each.after(shown.round));
                    self.in_groups.push(Suspicion { unplayed, ..whole });
                }
                None => self.suspect(whole),
            }
        }
        let has_only_exited = review.has_died && review.faults.iter().all(Shown::is_outright);
        if let Some(rest) =
            each.filter(|_| has_only_exited).and_then(|each| each.after_an_exit(review.rounds_over))
        {
            self.go_on_with(case, rest);
        }
        self.close(case, review);
    }

    fn go_on_with(&mut self, case: usize, rest: EachCall) {
        self.cases[case].parts_left += 1;
        self.jobs.push(Job::new(rest.scenario(), Purpose::Calls(case, rest)));
    }

    fn close(&mut self, case: usize, review: &Review) {
        let case = &mut self.cases[case];
        review.coverage.iter().for_each(|round| case.coverage.add(round));
        case.undecided = review.undecided.clone().or(case.undecided.take());
        case.parts_left -= 1;
    }

    fn suspect(&mut self, suspicion: Suspicion) {
        let cause = suspicion.shown.fault.cause(OP);
        let is_least = suspicion.shown.is_outright() && suspicion.replay == suspicion.seen_in.scenario;
        // What has only warned so far needs a replay of its own before it fails.
        if is_least
            || self.causes.get(&cause).is_some_and(|known| known.fault.level >= suspicion.shown.fault.level)
        {
            return self.establish(suspicion.case, &suspicion.shown, &suspicion.seen_in, false);
        }
        self.cases[suspicion.case].parts_left += 1;
        let waiting = self.suspicions.entry(cause.clone()).or_default();
        if waiting.is_empty() {
            self.jobs.push(Job::new(suspicion.replay.clone(), Purpose::Confirm(cause)));
        }
        waiting.push(suspicion);
    }

    fn record_confirmation(&mut self, cause: &Cause, review: &Review, played: &Arc<Played>) {
        let mut waiting = self.suspicions.remove(cause).unwrap_or_default().into_iter();
        let Some(first) = waiting.next() else { return };
        let has_repeated = review.faults.iter().any(|shown| shown.fault.cause(OP) == *cause);
        for mut shown in
            review.causes().into_iter().filter(|it| it.is_plain || it.fault.cause(OP) == *cause).cloned()
        {
            if !shown.is_plain {
                shown.fault.level = shown.fault.level.min(first.shown.fault.level);
            }
            self.establish(first.case, &shown, played, false);
        }
        if !has_repeated && first.shown.is_plain {
            self.establish(first.case, &first.shown, &first.seen_in, true);
        } else if !has_repeated && review.undecided.is_none() {
            let doubt = "it looked broken in one play and not in the next, as chance could make it";
            self.cases[first.case].coverage.leave(first.shown.fault.rule, doubt);
            first.unplayed.into_iter().for_each(|rest| self.go_on_with(first.case, rest));
        }
        self.close(first.case, review);
        for suspicion in waiting {
            self.cases[suspicion.case].parts_left -= 1;
            self.suspect(suspicion);
        }
    }

    /// The case shows this fault. The first play that does so stays its example.
    fn establish(&mut self, case: usize, shown: &Shown, played: &Arc<Played>, is_intermittent: bool) {
        let (fault, cause) = (shown.fault.clone(), shown.fault.cause(OP));
        let example = || Established {
            fault: fault.clone(),
            example: Arc::clone(played),
            case,
            is_intermittent,
            is_unprovoked: false,
            culprits: 0,
        };
        let known = self.causes.entry(cause.clone()).or_insert_with(example);
        // A fault that only warns after a trim may fail elsewhere.
        if fault.level > known.fault.level {
            *known = example();
        }
        known.is_unprovoked |= is_unprovoked(&played.scenario, shown.round);
        if self.cases[case].faults.iter().all(|it| it.cause(OP) != cause) {
            known.culprits += 1;
            self.cases[case].faults.push(fault);
        }
    }
}

/// Whether nothing but time has passed up to the end of this round, among honest miners.
fn is_unprovoked(scenario: &Scenario, round: usize) -> bool {
    let is_calm = |it: &Round| !it.restart && !it.trim && it.chain.is_none() && !it.commit_reveal;
    scenario.rounds[..=round].iter().all(|it| is_calm(it) && it.miners.iter().all(MinerSpec::is_honest))
}

/// Whether the result could come of what the process had played before.
fn may_be_inherited(review: &Review) -> bool {
    let is_doubtful = |shown: &Shown| !shown.is_plain || (shown.round == 0 && !shown.is_outright());
    review.undecided.is_some() || review.faults.iter().any(is_doubtful)
}

/// Without the rounds after this one. A replay has to wait for what went wrong in it.
fn up_to(scenario: &Scenario, round: usize) -> Scenario {
    let mut rounds = scenario.rounds[..=round].to_vec();
    rounds[round].brief = false;
    Scenario::of(rounds)
}
