//! `cswon.weights`: which weights are due, and how firmly.

pub mod formula;
mod review;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use formula::FLOOR;
use formula::{Sums, TIE, Window, highest, lowest};
pub use review::review;

use super::constants::Constants;
use super::summation::Summing;
use super::{CORE, adapt, generate, history, rules};
use crate::json::value::Object;
use crate::model::choices::Choices;
use crate::model::compare::TOLERANCE;
use crate::model::rule::weakest;
use crate::model::{Audit, Definition, Deviation, Level, ProfileRole, Relation, Rule};
use crate::subnet;

pub struct CswonWeights<'c>(pub &'c Constants);

#[derive(Deserialize, JsonSchema)]
pub struct WeightsInput {
    miners: Vec<History>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct History {
    uid: i64,
    immune: bool,
    scores: Vec<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct WeightsAnswer {
    uids: Vec<i64>,
    weights: Vec<f64>,
    window_means: Option<Vec<f64>>,
    u16_uids: Option<Vec<i64>>,
    u16_weights: Option<Vec<i64>>,
}

impl Definition for CswonWeights<'_> {
    type Input = WeightsInput;
    type Answer = WeightsAnswer;
    const NAME: &'static str = "cswon.weights";
    const SUMMARY: &'static str =
        "Turn each miner's whole history of scores, oldest first and before warm-up, into weights.";
    const ROLE: ProfileRole = CORE;
    const WEIGHT: usize = 7;

    fn audit(&self, input: &WeightsInput) -> Audit {
        let mut audit = Audit::new(rules::UIDS);
        let mut scores = input.miners.iter().flat_map(|miner| &miner.scores);
        if let Some(stray) = scores.find(|score| !(0.0..=1.0).contains(*score)) {
            audit.breaks(rules::OUT_OF_RANGE, "$.miners", format_args!("a score of {stray}"));
        }
        let miners = input.miners(self.0);
        if miners.windows(2).any(|pair| pair[0].uid == pair[1].uid) {
            audit.breaks(rules::UNUSUAL_INPUT, "$.miners", "a repeated UID");
        } else if miners.is_empty() || miners.iter().any(|miner| u16::try_from(miner.uid).is_err()) {
            audit.limits_acceptance(rules::UNUSUAL_INPUT, "$.miners", "no miners, or an impossible UID");
        }
        audit.unreachable = !audit.notes.is_empty();
        if audit.breach().is_none() {
            expect(self.0, &miners, &mut audit);
        }
        audit
    }

    fn review(&self, input: &WeightsInput, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        // Taking scores that no stage can produce is reported as that, whatever comes of it.
        if audit.unreachable {
            return Vec::new();
        }
        let mut deviations = review(self.0, &|constants| input.miners(constants), audit, answer);
        // Leaving the means out must not hide a wrong window.
        let is_wide = |it: &&mut Deviation| {
            it.key == "weights" && it.level == Level::Should && it.rule != rules::BIT_EXACT
        };
        if answer.get("window_means").is_none_or(Value::is_null)
            && let Some(deviation) = deviations.iter_mut().find(is_wide)
            && let Some(weights) = answer["weights"]
                .as_array()
                .and_then(|all| all.iter().map(Value::as_f64).collect::<Option<Vec<_>>>())
            && let Some(what) = history::wrong_average(self.0, &input.histories(), &weights)
        {
            deviation.blame(rules::WINDOW);
            deviation.set_cause(&format!("each miner {what}"));
        }
        deviations
    }

    fn relations(&self, input: &WeightsInput, audit: &Audit, _: &Object) -> Vec<Relation> {
        if audit.unreachable || input.miners.len() < 2 {
            return Vec::new();
        }
        let input = json!({"miners": input.miners.iter().rev().collect::<Vec<_>>()});
        let change = "with its miners reversed".into();
        vec![Relation { rule: rules::NORMALISE, input, change, expects_same: true }]
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::weights_input(choices)
    }

    fn adapt(&self, input: &mut Value) {
        adapt::histories(self.0, input);
    }
}

pub struct ScoredMiner {
    pub uid: i64,
    pub window: Window,
    /// Whether its mean rests on our reading of the warm-up.
    pub is_immune: bool,
}

impl WeightsInput {
    /// As rounds would have left them, in ascending order of UID.
    fn histories(&self) -> Vec<subnet::history::History> {
        let history = |miner: &History| {
            let age = if miner.immune { 0 } else { i64::MAX };
            let scores = miner.scores.iter().map(|&score| (score, age)).collect();
            subnet::history::History { uid: miner.uid as u16, scores, age, in_last_round: None }
        };
        let mut histories: Vec<_> = self.miners.iter().map(history).collect();
        histories.sort_by_key(|history| history.uid);
        histories
    }

    /// In ascending order of UID.
    fn miners(&self, constants: &Constants) -> Vec<ScoredMiner> {
        let miner = |history: &History| {
            let mut window = Window::default();
            history.scores.iter().for_each(|&score| window.add(score, history.immune, constants));
            ScoredMiner { uid: history.uid, window, is_immune: history.immune }
        };
        let mut miners: Vec<_> = self.miners.iter().map(miner).collect();
        miners.sort_by_key(|miner| miner.uid);
        miners
    }
}

impl ScoredMiner {
    fn rule_for_mean(&self) -> &'static Rule {
        if self.is_immune && !self.window.is_empty() {
            rules::WARM_UP
        } else if self.window.plain_mean(Summing::Plain) <= FLOOR + TOLERANCE {
            rules::FLOOR
        } else {
            rules::WINDOW
        }
    }
}

fn means(miners: &[ScoredMiner], sums: Sums) -> Vec<f64> {
    miners.iter().map(|miner| miner.window.mean(sums.window)).collect()
}

/// The reference's weights. `miners` are in ascending order of UID.
pub fn due(constants: &Constants, miners: &[ScoredMiner]) -> Vec<f64> {
    formula::weights(&means(miners, Sums::OURS), constants.cap, Sums::OURS)
}

/// Adds the answer that is due to the audit, each key with the weakest rule that it depends on.
pub fn expect(constants: &Constants, miners: &[ScoredMiner], audit: &mut Audit) {
    let uids: Vec<i64> = miners.iter().map(|miner| miner.uid).collect();
    let means = means(miners, Sums::OURS);
    let weights = formula::weights(&means, constants.cap, Sums::OURS);
    let (u16_uids, u16_weights) = formula::to_u16(&uids, &weights, f64::round_ties_even);

    let mean_rule = weakest(rules::WINDOW, miners.iter().map(ScoredMiner::rule_for_mean));
    let enough = constants.enough_miners();
    let weight_rule = if means.iter().filter(|&&mean| mean > 0.0).count() < enough {
        let detail = format_args!("fewer than {enough} means above the floor");
        audit.limits_acceptance(rules::FEW_MINERS, "$.miners", detail);
        rules::FEW_MINERS
    } else if highest(&means) - lowest(&means) <= TIE * 10.0 {
        rules::TIES
    } else {
        rules::NORMALISE
    };
    audit.expect("uids", uids, rules::UIDS);
    audit.expect("window_means", means, mean_rule);
    audit.expect("weights", weights, weight_rule);
    audit.expect("u16_uids", u16_uids, weakest(rules::U16, [weight_rule]));
    audit.expect("u16_weights", u16_weights, weakest(rules::U16, [weight_rule]));
    audit.exercises.extend([rules::MONOTONIC, rules::COMPENSATED]);
    audit.exercises.extend((weight_rule != rules::FEW_MINERS).then_some(rules::CAP));
}
