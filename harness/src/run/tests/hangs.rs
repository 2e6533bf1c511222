//! The time-out policy.

use super::*;
use crate::record::Verdict;

const CASES: (u64, Budget) = (1, Budget::Cases(2000));
const TIMED: (u64, Budget) = (1, Budget::Time(Duration::from_millis(500)));

/// The reports of `check` and of both kinds of fuzz run, each on a new script.
fn every_way<S>(run: &Run, script: impl Fn() -> S) -> [Report; 3]
where
    S: Fn(&[i64], &[Arc<CaseInput>]) -> Option<Reply> + Send + Sync + 'static,
{
    [run.check(script()), run.fuzz(CASES, script()), run.fuzz(TIMED, script())]
}

#[test]
fn one_stall_breaks_no_rule_even_in_strict_mode() {
    let mut run = Run::new();
    run.criteria.strictness.strict = true;
    // The 260th request of `check` is one that is asked for the second time.
    for stalling in [1, 20, 260] {
        let script = || {
            let next = counter();
            move |_: &[i64], _: &[_]| FOR_EVER.filter(|_| next() == stalling)
        };
        let reports = every_way(&run, script);
        for report in &reports {
            assert_eq!((report.verdict(), rules_broken(report)), (Verdict::Passed, vec![]));
            assert_eq!(report.implementations[0].counts.skipped, 0);
        }
        assert!(reports[0].explanation().contains("1 stall"));
    }
}

#[test]
fn a_stall_does_not_hide_the_wrong_answer_that_follows_it() {
    let next = counter();
    let report = Run::new().check(move |netuids, _| match netuids {
        [7] if next() == 1 => FOR_EVER,
        [7] => wrong(),
        _ => None,
    });
    assert_eq!(rules_broken(&report), ["pelion.bitmap.bits"]);
}

#[test]
fn stalls_that_keep_coming_leave_no_verdict_and_break_no_rule() {
    let script = || {
        let late = std::sync::Mutex::new(Vec::new());
        move |netuids: &[i64], _: &[_]| {
            let mut late = late.lock().unwrap();
            let is_new = late.len() < 5 && !late.contains(&netuids.to_vec());
            late.extend(is_new.then(|| netuids.to_vec()));
            FOR_EVER.filter(|_| is_new)
        }
    };
    let report = Run::new().check(script());
    assert_eq!((report.verdict(), rules_broken(&report)), (Verdict::Undecided, vec![]));
    assert_eq!((report.implementations[0].stalls, report.implementations[0].counts.unjudged), (5, 3));
    for report in every_way(&Run::new(), script) {
        assert_eq!(rules_broken(&report), [""; 0]);
    }
}

#[test]
fn one_stall_after_a_failed_start_is_no_hang() {
    let next = counter();
    let report = Run::new().check(move |_, _| match next() {
        1 => Some(Reply::Unjudged("cannot start".into())),
        count => FOR_EVER.filter(|_| count == 2),
    });
    assert_eq!((report.verdict(), report.implementations[0].stalls), (Verdict::Passed, 1));
}

#[test]
fn a_hang_keeps_only_the_earlier_request_that_it_needs() {
    let is_primed = |before: &[Arc<CaseInput>]| before.iter().any(|input| netuids(input) == [200]);
    let report =
        Run::new().check(move |netuids, before| FOR_EVER.filter(|_| netuids[0] < 100 && is_primed(before)));
    let [finding] = &report.findings[..] else { panic!("{:?}", report.findings) };
    assert_eq!(finding.prelude, [Request::new(BITMAP, json!({"netuids": [200]}))]);
    assert!(!finding.intermittent);
}

#[test]
fn a_fuzzed_hang_is_shrunk() {
    let report = Run::new().fuzz(CASES, |netuids, _| FOR_EVER.filter(|_| netuids.contains(&7)));
    assert_eq!(report.findings[0].input, json!({"netuids": [7]}));
}

#[test]
fn a_target_inside_its_limit_is_waited_for() {
    for one_in in [1, 10] {
        let script = || {
            move |netuids: &[i64], _: &[_]| {
                Some(Reply::Hang(4.9)).filter(|_| netuids.len() % one_in == 1 % one_in)
            }
        };
        for report in every_way(&Run::new(), script) {
            assert_eq!(report.verdict(), Verdict::Passed, "{}", report.explanation());
            assert_eq!(report.implementations[0].counts.skipped, 0);
        }
    }
}

#[test]
fn a_target_that_answers_nothing_fails_and_is_given_up() {
    for reply in [FOR_EVER, crash()] {
        let report = Run::new().check(move |_, _| reply.clone());
        let counts = report.implementations[0].counts;
        assert_eq!(report.verdict(), Verdict::Failed);
        assert!(counts.failed <= 16 && counts.failed + counts.unjudged == 256, "{counts}");
    }
}

#[test]
fn a_known_crash_or_hang_hides_no_other_failure() {
    for (rule, loss) in [("general.no-crash", crash()), ("general.no-hang", FOR_EVER)] {
        let run = Run { start_up_time: Duration::from_secs(3), ..Run::knowing(rule) };
        for hidden in [1, 65, 255] {
            let loss = loss.clone();
            let report = run.check(move |netuids, _| match netuids[0] {
                netuid if netuid == hidden => wrong(),
                netuid => loss.clone().filter(|_| netuid % 4 == 0),
            });
            assert_eq!(rules_broken(&report), [rule, "pelion.bitmap.bits"]);
        }
        let report = run.check(move |netuids, _| loss.clone().filter(|_| netuids[0] % 4 == 0));
        assert_eq!(report.verdict(), Verdict::Passed, "{}", report.explanation());
        assert_eq!(report.implementations[0].counts.failed, 64);
    }
}

#[test]
fn the_fuzzer_holds_nothing_back_behind_a_known_failure() {
    for (rule, loss) in [("general.no-crash", crash()), ("general.no-hang", FOR_EVER)] {
        let run = Run { start_up_time: Duration::from_millis(100), ..Run::knowing(rule) };
        for budget in [CASES, TIMED] {
            let loss = loss.clone();
            let report = run.fuzz(budget, move |netuids, _| loss.clone().filter(|_| netuids.len() > 30));
            assert_eq!(report.verdict(), Verdict::Passed, "{}", report.explanation());
            assert_eq!(report.implementations[0].counts.skipped, 0);
        }
    }
}

#[test]
fn a_known_crash_that_costs_too_much_to_get_past_leaves_no_verdict() {
    let run = Run { start_up_time: Duration::from_secs(30), ..Run::knowing("general.no-crash") };
    let report = run.check(|netuids, _| crash().filter(|_| netuids[0] % 2 == 0));
    assert_eq!(report.verdict(), Verdict::Undecided);
    assert!(report.implementations[0].remarks()[0].contains("kept dying"));
}
