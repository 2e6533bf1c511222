use std::time::Duration;

use synaptest::internals::judge::program::{Play, shortcuts, survey};
use synaptest::internals::plan::Survey;

use super::built_in;
use super::validator::{HONEST, Policy};

const STRIDE: Duration = Duration::from_mins(20);
/// It asks every five minutes, sets weights every twenty and scores an hour later.
const SLOW: Policy =
    Policy { pass: Duration::from_mins(5), passes_between_weights: 4, scores_after: 12, ..HONEST };
const IN_STRIDES: Policy = Policy { pass: STRIDE, scores_after: 3, ..HONEST };

fn surveyed(usual: Policy, in_strides: Policy) -> Survey {
    let (scenario, found) = (survey::scenario(), usual.survey());
    let traces = [
        usual.run(&scenario, None, survey::next_step, 0),
        in_strides.run(&scenario, None, shortcuts::next_step, 0),
    ];
    let [calm, again] = traces.each_ref().map(|trace| Play::of(&scenario, trace));
    let stride = shortcuts::stride(&calm, &found.baseline);
    Survey { in_strides: stride.zip(shortcuts::in_strides(&again, &calm, &found.baseline)), ..found }
}

#[test]
fn a_slow_validator_takes_strides_unless_the_play_is_to_stand_or_is_about_time() {
    let survey = surveyed(SLOW, IN_STRIDES);
    let pace = |name, is_fine| survey.pace(built_in(name)[0].1, is_fine);
    let (stride, baseline) = pace("pay/garbage", false);
    assert!(stride == STRIDE && baseline.lag.passes <= 4.0, "{baseline:?}");
    for (name, is_fine) in [("pay/garbage", true), ("pay/every-pass", false), ("time/hour", false)] {
        let (stride, baseline) = pace(name, is_fine);
        assert!(stride.is_zero() && baseline.lag.passes >= 12.0, "{name}: {baseline:?}");
    }
}

#[test]
fn a_validator_that_strides_would_change_gets_none() {
    let never_scores = Policy { scores_after: usize::MAX, ..IN_STRIDES };
    for changed in
        [never_scores, Policy { lasts: 6, ..IN_STRIDES }, Policy { reward: |_, _| 1.0, ..IN_STRIDES }]
    {
        assert!(surveyed(SLOW, changed).in_strides.is_none());
    }
}

#[test]
fn a_validator_that_is_quick_or_rests_for_long_gets_no_strides() {
    for usual in [
        Policy { pass: Duration::from_secs(5), ..SLOW },
        Policy { pass: Duration::from_mins(60), scores_after: 4, ..SLOW },
    ] {
        assert!(surveyed(usual, IN_STRIDES).in_strides.is_none());
    }
}
