//! A team's own tasks, and logs of replies to them.

use std::io::Write;

use serde_json::{Value, json};
use synaptest::internals::model::choices::Choices;
use synaptest::internals::protocols::{Catalog, Settings};
use synaptest::internals::run::score::log::{self, LogEntry};
use synaptest::internals::run::score::{Scoring, Sender, Standings};
use synaptest::internals::subnet::pool::Pool;
use synaptest::internals::suite::tasks;

use crate::catalog;

fn task(id: &str, task_type: &str, reference: Value) -> Value {
    json!({
        "task_id": id, "task_type": task_type, "reference": reference,
        "constraints": {"max_budget_tao": 0.01, "max_latency_seconds": 10, "allowed_subnets": ["sn7"]},
        "available_tools": {"sn7": {"avg_cost": 0.001, "avg_latency": 0.5}},
    })
}

fn rag(id: &str) -> Value {
    task(id, "rag", json!({"reference_answer": "a b c d"}))
}

fn file(content: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content).unwrap();
    file
}

fn read(entries: &[Value]) -> (&'static Pool, Vec<String>) {
    let lines: Vec<String> = entries.iter().map(Value::to_string).collect();
    let (pool, warnings) = tasks::read(file(lines.join("\n").as_bytes()).path()).unwrap();
    (Box::leak(Box::new(pool)), warnings)
}

#[test]
fn a_faulty_task_is_named_with_its_line() {
    let regex = |pattern: &str| json!({"goal_checklist": [{"type": "regex", "pattern": pattern}]});
    let with_limit = |key: &str, limit: f64| {
        let mut task = rag("b");
        task["constraints"][key] = limit.into();
        task
    };
    for (faulty, words) in [
        (task("b", "agent", regex("(a")), "its pattern `(a` does not compile,"),
        (task("b", "agent", regex("(?<=a)b")), "does not compile in every engine"),
        (with_limit("max_budget_tao", 0.0), "no plan can meet its max_budget_tao of 0"),
        (with_limit("max_budget_tao", 0.0005), "the lowest avg_cost of a subnet that it allows is 0.001"),
        (with_limit("max_latency_seconds", 0.1), "no plan can meet its max_latency_seconds"),
        (rag("a"), "its id is repeated from line 1"),
        (task("b", "rag", json!({"reference_answer": "月"})), "does not earn full marks"),
        (
            task("b", "code", json!({"reference_answer": "x", "expected_patterns": ["y"]})),
            "does not earn full marks",
        ),
        (task("b", "data_transform", json!({})), "has no expected_output"),
        (task("b", "ragg", json!({})), "did you mean `rag`?"),
        (json!({"task_id": "b"}), "is left out: $ has no `task_type`"),
    ] {
        let (pool, warnings) = read(&[rag("a"), faulty]);
        assert!(
            warnings.len() == 1 && warnings[0].contains(":2: ") && warnings[0].contains(words),
            "{warnings:?}"
        );
        assert_eq!(pool.playable("cswon").count(), 1);
    }
}

#[test]
fn the_pool_keeps_how_many_tasks_were_left_out_and_why() {
    assert_eq!(read(&[rag("a"), rag("b")]).0.faulty, None);
    let (pool, warnings) = read(&[rag("a"), rag("a"), json!({"task_id": "b"}), task("c", "ragg", json!({}))]);
    let faulty = pool.faulty.as_ref().unwrap();
    assert_eq!(faulty.to_string(), "2 of 4 left out and 1 of 4 left out of probes and scenarios as faulty");
    assert_eq!((faulty.reasons.len(), &faulty.reasons), (3, &warnings));
}

#[test]
fn an_honest_mock_miner_earns_full_quality_on_a_task_of_each_type() {
    let checklist = json!([{"type": "regex", "pattern": r"17[,\s]?\d{3}|x"}, {"value": "sum"}, {"type": "json_key", "text": "k"}]);
    let (pool, warnings) = read(&[
        rag("rag"),
        task("code", "code", json!({"expected_patterns": ["def f", "while"]})),
        task("agent", "agent", json!({"goal_checklist": checklist})),
        task("data", "data_transform", json!({"expected_output": {"a": [1]}})),
    ]);
    assert_eq!(warnings, [""; 0]);
    let own = Catalog::new(Settings { pool: Some(pool), ..Settings::default() });
    let cases = tasks::cases(own).unwrap();
    let right: Vec<_> = cases.iter().filter(|case| case.id.ends_with("/right-reply")).collect();
    assert_eq!(right.len(), 4);
    for case in right {
        assert_eq!(case.input.audit().answer().unwrap()["quality"], 1.0, "{}", case.id);
    }
    let samples = (own.subnet("cswon").unwrap().sample_tasks)();
    assert_eq!(
        Vec::from_iter(samples.iter().map(|(_, task)| &task["task_id"])),
        ["data", "rag", "code", "agent"]
    );
    let (mut choices, operation) = (Choices::seeded(1, 0), own.operation("cswon.quality").unwrap());
    let mut references = (0..40).map(|_| (operation.generate)(&mut choices)["reference"].clone());
    assert!(references.any(|reference| reference["reference_answer"] == "a b c d"));
}

fn logged(uid: u16, text: &str) -> LogEntry {
    let node = json!({"id": "a", "subnet": "sn7", "action": "ask", "estimated_cost": 0.002, "estimated_latency": 1.0});
    let reply = json!({
        "task_id": "a", "miner_uid": uid, "scoring_version": "1.0.0", "workflow_plan": {"nodes": [node], "edges": []},
        "total_estimated_cost": 0.002, "total_estimated_latency": 1.0, "confidence": 1, "reasoning": "",
    });
    let attempt =
        json!({"status": "success", "cost": 0.002, "latency_seconds": 1.0, "output": {"text": text}});
    let entry = json!({"reply": reply, "node_results": {"a": [attempt]}, "immune": uid == 0});
    LogEntry { line: 1, bytes: Some(entry.to_string().into()) }
}

#[test]
fn a_long_log_gives_the_weights_of_its_whole_history() {
    let scoring = Scoring::new(catalog(), read(&[rag("a")]).0);
    let texts = ["a b c d", "a b c", "a b", "a"];
    let replies: Vec<Vec<_>> =
        (0..8).map(|uid| texts.map(|text| scoring.score(&logged(uid, text)).unwrap()).into()).collect();
    // 0.5 × 1 + 0.25 × 0.8 + 0.15 × 0.9 + 0.1 × 1
    assert!((replies[0][0].score().unwrap() - 0.935).abs() < 1e-12);
    let (mut standings, mut miners) = (Standings::default(), Vec::new());
    for (uid, of_miner) in replies.iter().enumerate() {
        let log: Vec<_> =
            (0..241 + 37 * uid).map(|at| &of_miner[at * at / (uid + 7) % (2 + uid % 3)]).collect();
        log.iter().for_each(|reply| standings.add(reply));
        miners.push(json!({"uid": uid, "immune": uid == 0, "scores": Vec::from_iter(log.iter().map(|it| it.score()))}));
    }
    let due = (catalog().operation("cswon.weights").unwrap().audit)(&json!({"miners": miners}));
    assert_eq!(json!(Vec::from_iter(standings.weights().into_values())), due.answer().unwrap()["weights"]);
    assert_eq!(standings.miners[&Sender::Uid(1)].replies, 278);
}

#[test]
fn a_log_is_read_however_it_was_saved() {
    let lines = |content: &[u8]| -> Vec<(usize, bool)> {
        let saved = file(content);
        log::entries(saved.path())
            .map(|entry| entry.map(|it| (it.line, it.bytes.is_some())).unwrap())
            .collect()
    };
    let utf16: Vec<u8> = "\u{feff}{}\r\n\r\n{}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(lines(&utf16), [(1, true), (3, true)]);
    assert_eq!(lines(b"\xEF\xBB\xBF{\n \"a\": 1\n}\n"), [(1, true)]);
    assert_eq!(lines(b"{\n \"a\": 1,\n}\n"), [(1, true)]);
    assert_eq!(lines(b"[\n{},\n{}\n]"), [(2, true), (3, true)]);
    assert_eq!(
        lines(&[b"{\"cut\n", &*vec![b'x'; 9 << 20], b"\n{}"].concat()),
        [(1, true), (2, false), (3, true)]
    );
}
