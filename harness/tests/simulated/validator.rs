//! A made-up validator with a moving average, played with no sockets. Its defaults are honest.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use synaptest::internals::judge::program::{Play, Step, next_step, survey};
use synaptest::internals::model::choices::Choices;
use synaptest::internals::plan::Survey;
use synaptest::internals::subnet::baseline::Baseline;
use synaptest::internals::subnet::outputs::Output;
use synaptest::internals::subnet::scenario::{MinerSpec, Round, Scenario};
use synaptest::internals::subnet::trace::{
    Asked, Conditions, Event, Given, LastWords, Timed, Trace, Weights,
};

const MOST_PASSES: usize = 3000;
pub const TASK: &str = "Task";

#[derive(Clone, Copy)]
pub struct Policy {
    pub pass: Duration,
    /// Its tasks. It pings each miner first, and leaves it alone if that fails.
    pub routes: &'static [&'static str],
    pub alpha: f64,
    pub first_score: f64,
    pub sample: usize,
    /// Out of a hundred, how often it leaves a miner out of any pass but its first two.
    pub skips: usize,
    pub passes_between_weights: usize,
    /// It burns everything for so many passes after each start.
    pub probation: usize,
    /// For so many passes, a reply earns full marks just for having come.
    pub scores_after: usize,
    /// Given the miner, and how many honest ones were asked in this pass.
    pub reward: fn(&MinerSpec, usize) -> f64,
    /// Turns the scores, by UID, into weights.
    pub shape: fn(&mut [f64]),
    pub loses_the_pass_to: &'static str,
    /// Where it dies, given its miners and a number below a hundred.
    pub dies: fn(&[&MinerSpec], usize) -> Option<&'static str>,
    /// It dies after this many passes.
    pub lasts: usize,
    pub follows_the_metagraph: bool,
    pub resets_new_hotkeys: bool,
    pub saves_scores: bool,
    pub submissions: usize,
    pub refusal: Option<&'static str>,
    pub held: fn(usize) -> (usize, u64),
    pub is_real_time: bool,
}

pub const HONEST: Policy = Policy {
    pass: Duration::from_secs(3600),
    routes: &[TASK],
    alpha: 0.2,
    first_score: 0.0,
    sample: usize::MAX,
    skips: 0,
    passes_between_weights: 1,
    probation: 0,
    scores_after: 0,
    reward: |miner, _| worth(miner),
    shape: |_| (),
    loses_the_pass_to: "",
    dies: |_, _| None,
    lasts: usize::MAX,
    follows_the_metagraph: true,
    resets_new_hotkeys: true,
    saves_scores: true,
    submissions: usize::MAX,
    refusal: None,
    held: |_| (20, 100 << 20),
    is_real_time: false,
};

/// Of a reply, to a validator that measures its time and its error and reads nothing else.
pub fn worth(miner: &MinerSpec) -> f64 {
    let is_right = MinerSpec { late: 0.0, nudge: None, set: BTreeMap::new(), ..miner.clone() }.is_honest()
        && !miner.set.contains_key("/answer");
    f64::from(is_right) * (1.0 - 0.2 * miner.late) / (1.0 + miner.nudge.unwrap_or(0.0).abs())
}

struct Simulation {
    policy: Policy,
    choices: Choices<'static>,
    trace: Trace,
    now: Duration,
    passes: usize,
    /// By UID: the hotkey's word, its score, and the rewards that are yet to be known.
    scores: BTreeMap<u16, (String, f64, VecDeque<f64>)>,
    /// How many each miner has been given, by round, UID and route.
    tasks: BTreeMap<(usize, u16, String), usize>,
}

impl Policy {
    pub fn survey(self) -> Survey {
        let scenario = survey::scenario();
        let trace = self.run(&scenario, None, survey::next_step, 0);
        let play = Play::of(&scenario, &trace);
        let (tasks, pause) =
            (self.routes.iter().map(|&it| it.into()).collect(), survey::pause(&play).unwrap_or_default());
        let outputs =
            |route: &&str| ((*route).into(), vec![Output { pointer: "/answer".into(), value: 0.5.into() }]);
        Survey {
            is_real_time: false,
            baseline: survey::baseline(&play, tasks, pause),
            outputs: self.routes.iter().map(outputs).collect(),
            ..Survey::default()
        }
    }

    pub fn play(self, scenario: &Scenario, survey: &Survey, seed: u64) -> Trace {
        self.run(scenario, Some(survey.baseline.clone()), next_step, seed)
    }

    pub fn run(
        self,
        scenario: &Scenario,
        baseline: Option<Baseline>,
        next_step: fn(&Play) -> Step,
        seed: u64,
    ) -> Trace {
        let conditions = Conditions {
            baseline,
            real_patience: Duration::from_secs(90),
            is_real_time: self.is_real_time,
            ..Conditions::default()
        };
        let trace = Trace { conditions: Some(conditions), ..Trace::default() };
        let mut run = Simulation {
            policy: self,
            choices: Choices::seeded(seed, 0),
            trace,
            now: Duration::ZERO,
            passes: 0,
            scores: BTreeMap::new(),
            tasks: BTreeMap::new(),
        };
        let (mut play, mut step) = (Play::of(scenario, &run.trace), Step::NextRound);
        for _ in 0..MOST_PASSES {
            match step {
                Step::Stop => {
                    run.record(Event::Closed);
                    return run.trace;
                }
                Step::Arm(_) => run.record(Event::Armed),
                Step::NextRound => run.begin(&scenario.rounds[play.seen.len()]),
                Step::Wait(_) => run.pass(scenario, play.seen.len() - 1),
            }
            play.catch_up(&run.trace, run.now);
            step = next_step(&play);
        }
        panic!("round {} never ends: {step:?}", play.seen.len());
    }
}

impl Simulation {
    fn record(&mut self, event: Event) {
        self.now += Duration::from_micros(1);
        self.trace.events.push(Timed { at: self.now, event });
    }

    fn begin(&mut self, round: &Round) {
        if round.restart {
            self.passes = 0;
            self.scores.retain(|_, _| self.policy.saves_scores);
        }
        self.record(Event::RoundBegan);
    }

    fn pass(&mut self, scenario: &Scenario, round: usize) {
        let (policy, listed) = (self.policy, &scenario.rounds[round].miners);
        let known = &scenario.rounds[if policy.follows_the_metagraph { round } else { 0 }];
        let miners: Vec<&MinerSpec> =
            listed.iter().filter(|miner| known.miner(miner.uid).is_some()).collect();
        self.record(Event::ReadMetagraph);
        if policy.resets_new_hotkeys {
            self.scores
                .retain(|uid, (hotkey, ..)| miners.iter().any(|it| it.uid == *uid && it.hotkey == *hotkey));
        }
        let mut asked = miners.clone();
        while asked.len() > policy.sample {
            asked.swap_remove(self.choices.uniform(asked.len()));
        }
        asked.retain(|_| policy.skips == 0 || self.passes < 2 || self.choices.uniform(100) >= policy.skips);
        let is_lost = asked.iter().any(|miner| miner.behaviour == policy.loses_the_pass_to);
        let honest = asked.iter().filter(|miner| miner.is_honest()).count();
        for miner in &miners {
            // As in the subnet template, a miner that was not asked earns nothing in this pass.
            let routes = policy.routes.iter().filter(|_| asked.contains(miner));
            let earned: f64 =
                routes.map(|route| (policy.reward)(&self.ask(miner, round, route), honest)).sum();
            let (_, score, unknown) = self.scores.entry(miner.uid).or_insert((
                miner.hotkey.clone(),
                policy.first_score,
                VecDeque::new(),
            ));
            unknown.push_back(earned / policy.routes.len() as f64);
            let known = (unknown.len() > policy.scores_after).then(|| unknown.pop_front()).flatten();
            *score += f64::from(!is_lost)
                * policy.alpha
                * (known.unwrap_or(f64::from(!miner.gives_no_outputs())) - *score);
        }
        if let Some(site) = (policy.dies)(&asked, self.choices.uniform(100))
            .or((self.passes >= policy.lasts).then_some("a.py:9"))
        {
            let last_words =
                LastWords { error: Some("KeyError".into()), site: Some(site.into()), obstacle: None };
            return self.record(Event::Exited { how: "exited with status 1".into(), last_words });
        }
        self.passes += 1;
        let (descriptors, memory) = (policy.held)(self.passes);
        self.record(Event::Held { round, descriptors, memory });
        if self.passes.is_multiple_of(policy.passes_between_weights) && policy.submissions > 0 {
            self.policy.submissions -= 1;
            self.submit();
        }
        self.now += policy.pass;
        if scenario.rounds[round].until.is_some()
            && !matches!(
                self.trace.iter().rfind(|it| matches!(it, Event::Crossed | Event::RoundBegan)),
                Some(Event::Crossed)
            )
        {
            self.record(Event::Crossed);
        }
    }

    /// What the miner is on this route.
    fn ask(&mut self, miner: &MinerSpec, round: usize, route: &str) -> MinerSpec {
        let task =
            *self.tasks.entry((round, miner.uid, route.into())).and_modify(|count| *count += 1).or_insert(1);
        let here = if miner.route.as_ref().is_none_or(|own| own == route) && miner.misbehaves_in(task) {
            miner.clone()
        } else {
            MinerSpec::honest(miner.uid)
        };
        let given = if here.is_honest() { Given::Honest } else { Given::Corrupted };
        if miner.listens() {
            self.record(Event::Asked(Asked {
                round,
                uid: miner.uid,
                route: route.into(),
                deadline: Duration::from_secs(12),
                given,
                ..Asked::default()
            }));
        }
        here
    }

    fn submit(&mut self) {
        let size = self.scores.keys().max().map_or(0, |uid| uid + 2);
        let mut scores: Vec<f64> =
            (0..size).map(|uid| self.scores.get(&uid).map_or(0.0, |it| it.1)).collect();
        (self.policy.shape)(&mut scores);
        if self.passes <= self.policy.probation {
            scores = vec![1.0];
        }
        let most = scores.iter().copied().fold(0.0, f64::max);
        let scaled =
            (0..).zip(scores).map(|(uid, score): (u16, f64)| (uid, (score / most * 65535.0).round() as u16));
        let (uids, weights): (Vec<u16>, Vec<u16>) = scaled.filter(|(_, weight)| *weight > 0).unzip();
        let refusal =
            self.policy.refusal.or(uids.is_empty().then_some("WeightVecLengthIsLow")).map(Into::into);
        self.record(Event::Submitted(Weights { uids, weights, refusal, is_unreadable: false }));
    }
}
