//! Ten times the work should take about ten times as long, and no more memory.

use std::path::Path;

use serde_json::{Value, json};
use synaptest::internals::benchmark;
use synaptest::internals::suite::vectors::{self, Vector};

use crate::measure::{PYTHON, SYNAPTEST, best, row, run};

pub fn cases(folder: &Path) {
    let round = |miners| best(|| benchmark::round("cswon", miners).unwrap().as_secs_f64());
    row("a round of 2,560 miners, beside 256", round(2560), round(256), "s", "at most 12");

    let read = |(name, text): (String, String)| vectors::read(Path::new(&name), &text, Ok).unwrap().1;
    let sample: Vec<Vector> = vectors::embedded_files().flat_map(read).step_by(3).take(3000).collect();
    let check = |copies: usize| {
        let renamed = |copy| {
            sample.iter().map(move |vector| Vector { id: format!("{}/{copy}", vector.id), ..vector.clone() })
        };
        let file = folder.join("vectors.json");
        std::fs::write(&file, vectors::render("", &(0..copies).flat_map(renamed).collect::<Vec<_>>()))
            .unwrap();
        best(|| run(&format!("{SYNAPTEST} check --vectors {}", file.display())).seconds)
    };
    row("30,000 vectors, beside 3,000", check(10), check(1), "s", "at most 12");

    let [long, short] =
        [500_000, 50_000].map(|cases| run(&format!("{SYNAPTEST} fuzz --seed 1 --cases {cases} --jobs 2")));
    row("a fuzz run of 500,000 cases, beside 50,000", long.seconds, short.seconds, "s", "at most 12");
    row("the same, peak memory", long.peak_megabytes, short.peak_megabytes, "MB", "the same");
}

pub fn score(folder: &Path) {
    let (tasks, log) = (folder.join("tasks.json"), folder.join("replies.jsonl"));
    let task = json!({"task_id": "merge", "task_type": "code", "description": "Merge two sorted lists.",
        "constraints": {"max_budget_tao": 0.02, "max_latency_seconds": 15, "allowed_subnets": ["sn1"]},
        "reference": {"expected_patterns": ["def merge", "while"]}});
    std::fs::write(&tasks, json!([task]).to_string()).unwrap();
    let entry = |number: usize| {
        let node = json!({"id": "a", "subnet": "sn1", "action": "code", "estimated_cost": 0.003, "estimated_latency": 1.2});
        let reply = json!({"task_id": "merge", "miner_uid": number % 256, "scoring_version": "1.0.0", "confidence": 0.8,
            "reasoning": "One step.", "total_estimated_cost": 0.003, "total_estimated_latency": 1.2,
            "workflow_plan": {"nodes": [node], "edges": []}});
        let attempt = json!({"status": "success", "cost": 0.003, "latency_seconds": number % 15,
            "output": {"artifacts": {"code": "def merge(a, b):\n    while a and b: ..."}}});
        format!("{}\n", json!({"reply": reply, "node_results": {"a": [attempt]}}))
    };
    let [long, short] = [100_000, 10_000].map(|lines| {
        std::fs::write(&log, (0..lines).map(entry).collect::<String>()).unwrap();
        run(&format!("{SYNAPTEST} score --tasks {} {}", tasks.display(), log.display()))
    });
    let work = "our processor time for `score` on 100,000 lines, beside 10,000";
    row(work, long.processor_seconds, short.processor_seconds, "s", "at most 12");
    row("the same, peak memory", long.peak_megabytes, short.peak_megabytes, "MB", "the same");
}

pub fn program(folder: &Path) {
    let file = folder.join("program.json");
    let [many, few] = [256, 26].map(|count| {
        let miners: Vec<Value> = (2..2 + count).map(|uid| json!({"uid": uid})).collect();
        let input = json!({"rounds": [{"miners": miners, "repeat": 5}]});
        let vector = json!({"id": "honest", "op": "validator.chain", "input": input, "expect": {"ok": {}}});
        std::fs::write(&file, json!({"format": 1, "about": "", "vectors": [vector]}).to_string()).unwrap();
        let neuron = |role| format!("--run-{role} '{PYTHON} harness/tests/subnet/{role}.py {{flags}}'");
        run(&format!(
            "{SYNAPTEST} check --vectors {} {} {}",
            file.display(),
            neuron("validator"),
            neuron("miner")
        ))
    });
    let work = "our processor time for a program's run with 256 miners, beside 26";
    row(work, many.processor_seconds, few.processor_seconds, "s", "at most 12");
}
