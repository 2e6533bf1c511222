//! What a play of many hostile miners says of each, and which of them are to be tried again.

use std::sync::Arc;

use super::job::{Job, Purpose, Trial, miners};
use super::{Established, Planner, Played, Suspicion, is_unprovoked, pay, up_to};
use crate::bittensor::rules::SIZE_CAP;
use crate::judge::Coverage;
use crate::judge::program::{Play, Review, SOURCE_FAILS, Shown, audit};
use crate::subnet::baseline::Paid;
use crate::subnet::chain_rules::{IDLE_UIDS, LIES, OP, OWN_CONNECTION};
use crate::subnet::scenario::{Scenario, layout};
use crate::subnet::trace::Given;

/// Once a cause that fails the run has this many culprits, further ones are not worth a start each.
const ENOUGH_CULPRITS: usize = 5;
/// For a group that keeps meeting a death which is none of its doing.
const MOST_TRIES: usize = 2;
/// For the hostile miners that seem to earn more than they should.
const MOST_FOLLOW_UPS: usize = 4;

impl Planner<'_> {
    pub(super) fn record_batch(
        &mut self,
        groups: Vec<Vec<Trial>>,
        play: &Play,
        review: &Review,
        played: &Arc<Played>,
    ) {
        let suspicion = |trial: &Trial, shown: &Shown, replay: Scenario| Suspicion {
            case: trial.case,
            shown: shown.clone(),
            seen_in: Arc::clone(played),
            replay,
            unplayed: None,
        };
        let survey = self.survey;
        let alone = |trial: &Trial| survey.seated(&[vec![trial.miner.clone()]]);
        let in_calm: Vec<&Shown> = review.causes().into_iter().filter(|shown| shown.round == 0).collect();
        in_calm
            .iter()
            .for_each(|shown| self.suspect(suspicion(&groups[0][0], shown, up_to(&played.scenario, 0))));
        // Where honest miners alone bring on a fallback to equal weights, it says nothing of these.
        let is_a_habit =
            |it: &&Established| it.is_unprovoked && !it.is_intermittent && it.fault.rule == IDLE_UIDS;
        let habits = self.causes.values().filter(is_a_habit).map(|it| &it.fault);
        let old = Vec::from_iter(in_calm.iter().map(|it| &it.fault).chain(habits).map(|it| it.cause(OP)));
        // Any other fault may have left its mark on the validator, so the rounds after it do not count.
        let is_new = |shown: &&Shown| !old.contains(&shown.fault.cause(OP));
        // Its own threads collide by chance, whoever its miners are.
        let (collisions, others): (Vec<_>, Vec<_>) =
            review.faults.iter().filter(is_new).partition(|it| it.fault.rule == OWN_CONNECTION);
        collisions.into_iter().for_each(|shown| self.establish(groups[0][0].case, shown, played, false));
        let harm = others.into_iter().find(|shown| shown.uid.is_none());
        let last_counted = harm.map_or(review.rounds_over, |shown| shown.round.min(review.rounds_over));

        for (group, round) in groups.into_iter().zip(1..) {
            for shown in review.faults.iter().filter(|shown| shown.round == round && !is_new(shown)) {
                let reason = "the validator breaks it with no hostile miner too";
                group
                    .iter()
                    .for_each(|trial| self.cases[trial.case].coverage.leave(shown.fault.rule, reason));
            }
            for shown in review.faults.iter().filter(is_new).filter(|shown| shown.round == round) {
                let culprit = shown.uid.and_then(|uid| group.get(layout::slot_of(uid)?));
                culprit.into_iter().for_each(|trial| self.suspect(suspicion(trial, shown, alone(trial))));
            }
            match (harm.filter(|shown| shown.round == round), &review.undecided) {
                _ if round < last_counted => self.pass(&group, play, round, &review.coverage[round]),
                (Some(shown), _) if self.is_explained(&group, shown) => {}
                (Some(shown), _) if group.len() == 1 => {
                    self.suspect(suspicion(&group[0], shown, alone(&group[0])));
                    self.cases[group[0].case].parts_left -= 1;
                }
                (Some(shown), _) => {
                    let together = survey.seated(&miners(std::slice::from_ref(&group)));
                    self.in_groups.push(suspicion(&group[0], shown, together));
                    self.groups.extend(group.into_iter().map(|trial| vec![trial]));
                }
                (None, Some(reason)) if round == last_counted || last_counted == 0 => {
                    self.leave(&group, reason)
                }
                (None, _) if last_counted == 0 || (harm.is_none() && round == last_counted) => {
                    self.try_again(group, "the validator keeps failing among honest miners")
                }
                (None, _) => self.groups.push(group),
            }
        }
    }

    fn pass(&mut self, group: &[Trial], play: &Play, round: usize, coverage: &Coverage) {
        let played = play.rounds().nth(round).expect("it was seen to its end");
        for miner in &played.spec.miners {
            let Some(trial) = layout::slot_of(miner.uid).and_then(|slot| group.get(slot)) else { continue };
            let (case, own) =
                (&mut self.cases[trial.case], audit(&layout::with_newcomers(&[vec![trial.miner.clone()]])));
            case.parts_left -= 1;
            if miner.listens() && played.first_heard(miner).is_none() {
                case.coverage.leave(own.accept_rule, "the validator does not ask every miner on every route");
                continue;
            }
            let gave = |given| played.requests_to(miner).iter().any(|request| request.given == given);
            if miner.listens() && !gave(Given::Corrupted) {
                case.coverage
                    .leave(own.accept_rule, "the honest replies give nothing to get wrong in this way");
                case.undecided = case.undecided.take().or(gave(Given::Failed).then(|| SOURCE_FAILS.into()));
                continue;
            }
            let (last, newcomer) =
                (played.seen.submissions.last(), played.spec.miners.last().map_or(0, |it| it.uid));
            case.pay = last.map(|it| it.share(miner.uid) / it.share(newcomer)).filter(|pay| pay.is_finite());
            // Beside a newcomer that a sample left out, any miner would seem to gain.
            let has_equals = !self.survey.baseline.samples() && self.survey.baseline.paid == Paid::Each;
            self.earners.extend(
                case.pay
                    .filter(|_| has_equals && miner.edits_its_reply())
                    .map(|pay| (trial.case, trial.miner.clone(), pay)),
            );
            coverage
                .tested
                .iter()
                .filter(|rule| own.exercises.contains(rule))
                .for_each(|rule| case.coverage.test(rule));
            let is_own =
                |rule: &&_| own.exercises.contains(rule) && (*rule != SIZE_CAP || miner.delivery().floods());
            coverage
                .untested
                .iter()
                .filter(|it| is_own(&it.0))
                .for_each(|(rule, why)| case.coverage.leave(rule, why));
        }
    }

    /// Deals with a group whose fault has a cause that needs no further search, and says whether it did.
    fn is_explained(&mut self, group: &[Trial], shown: &Shown) -> bool {
        let cause = shown.fault.cause(OP);
        let (known, suspected) = (self.causes.get(&cause), self.suspicions.get(&cause).into_iter().flatten());
        let what = cause.site.as_ref().map_or(cause.rule.clone(), |site| format!("{} at {site}", cause.rule));
        let needs_no_culprit =
            suspected.clone().any(|it| is_unprovoked(&it.seen_in.scenario, it.shown.round));
        if needs_no_culprit || known.is_some_and(|known| known.is_unprovoked || known.is_intermittent) {
            self.try_again(
                group.into(),
                &format!("the validator kept breaking {what}, which takes no hostile miner"),
            );
        } else if known.is_some_and(|it| it.culprits >= ENOUGH_CULPRITS && (self.fails_the_run)(&it.fault)) {
            self.leave(
                group,
                &format!("the validator kept breaking {what}, so some miners were not tried apart"),
            );
        } else {
            return false;
        }
        true
    }

    fn try_again(&mut self, mut group: Vec<Trial>, reason: &str) {
        group.iter_mut().for_each(|trial| trial.tries += 1);
        if group[0].tries < MOST_TRIES { self.groups.push(group) } else { self.leave(&group, reason) }
    }

    pub(super) fn leave(&mut self, trials: &[Trial], reason: &str) {
        for trial in trials {
            self.cases[trial.case].undecided = Some(reason.into());
            self.cases[trial.case].parts_left -= 1;
        }
    }

    /// Those that do no work come first, and then those that earned the most.
    pub(super) fn follow_up_the_earners(&mut self) {
        let mut earners = std::mem::take(&mut self.earners);
        earners.sort_by(|a, b| b.1.is_worthless().cmp(&a.1.is_worthless()).then(b.2.total_cmp(&a.2)));
        let plays = earners.iter().flat_map(|(case, miner, pay)| {
            pay::follow_up(miner, *pay).into_iter().map(move |it| (*case, it))
        });
        for (case, scenario) in plays {
            if self.follow_ups == MOST_FOLLOW_UPS {
                self.cases[case]
                    .coverage
                    .leave(LIES, "so many hostile miners earned more that only the first were compared");
                continue;
            }
            (self.cases[case].parts_left, self.follow_ups) =
                (self.cases[case].parts_left + 1, self.follow_ups + 1);
            self.jobs.push(Job::new(scenario, Purpose::Whole(case)));
        }
    }
}
