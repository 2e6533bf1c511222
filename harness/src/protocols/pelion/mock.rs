//! Pelion's sample questions, and what mock miners make of them.

use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::documents::Policy;
use super::schema;
use crate::model::choices::Choices;
use crate::subnet::MinerContext;
use crate::text::snake_case;

const RESOLUTION_TIME: i64 = 1_767_225_600;
/// However many a policy asks for.
const MAX_SOURCES: i64 = 64;

fn task(text: &str, criteria: &str, outcome: i64) -> Value {
    let question = json!({
        "version": "0.1", "questionId": format!("0x{}", hex::encode(Sha256::digest(text))),
        "requester": format!("0x{}", "11".repeat(20)), "text": text, "resolutionCriteria": criteria,
        "resolutionTime": RESOLUTION_TIME, "expirationTime": RESOLUTION_TIME + 86_400,
        "evidencePolicy": {
            "allowedSourceCategories": ["government_official", "major_news_outlets"],
            "allowedDomains": ["example.org", "example.com"], "maxAgeHours": 48, "minSourceCount": 2,
        },
        "subnetRouting": [6, 28], "reward": "1000000", "bondAmount": "500000", "submittedAt": RESOLUTION_TIME - 86_400,
    });
    json!({"question": question, "deadline": RESOLUTION_TIME + 3600, "outcome": outcome})
}

pub fn sample_tasks() -> Vec<(&'static str, Value)> {
    vec![
        ("yes", task("Did the bridge open in 2025?", "YES if it carried traffic that year.", 1)),
        ("no", task("Did the dam fail in 2025?", "YES if the operator reported a breach.", 0)),
        ("unresolvable", task("Was the play good?", "UNRESOLVABLE if critics differ.", -1)),
        ("awkward-text", task("Did \"Zoë's\" café\tre-open? 🙂", "YES if so;\nelse NO \\ never both.", 1)),
    ]
}

/// A sample question. A change keeps the id, so that whatever is remembered under it goes stale.
pub fn vary_task(choices: &mut Choices, before: Option<&Value>) -> Value {
    let mut task = choices.pick("sample task", &sample_tasks()).1;
    if let Some(before) = before.filter(|_| choices.one_in("same id", 2)) {
        task["question"]["questionId"] = before["question"]["questionId"].clone();
    }
    if choices.one_in("other policy", 2) {
        let policy = &mut task["question"]["evidencePolicy"];
        policy["minSourceCount"] = choices.between("sources", 1, 4).into();
        policy["allowedDomains"] =
            json!(choices.pick("domains", &[["example.org", "example.com"], ["example.net", "example.edu"]]));
    }
    task
}

/// Each variant has evidence and reasoning of its own, so that no honest miner looks like a copy of another.
pub fn answer(request: &Value, context: &MinerContext) -> Value {
    let sent = &request["evidence_policy"];
    let in_camel_case = |field: &schema::DocumentField| {
        (field.key, sent.get(field.key).unwrap_or(&sent[snake_case(field.key)]).clone())
    };
    let policy: Value = schema::POLICY.fields.iter().map(in_camel_case).collect();
    let (domains, count) = match Policy::deserialize(&policy) {
        Ok(policy) => (policy.allowed_domains, policy.min_source_count.0.min(MAX_SOURCES)),
        Err(_) => (Vec::new(), 0),
    };
    let source = |at: i64| {
        let domain = domains.get(at as usize % domains.len().max(1)).map_or("example.org", String::as_str);
        let url = format!("https://{domain}/report/{}/{at}", context.variant);
        json!({
            "url": url, "contentHash": format!("sha256:{}", hex::encode(Sha256::digest(&url))),
            "retrievedAt": request["resolution_time"].as_f64().map_or(0, |time| time as i64), "relevantExcerpt": format!("Report {} settles it.", context.variant),
        })
    };
    let outcome = context.task["outcome"].as_i64().unwrap_or(1);
    json!({
        "evidence_policy": policy, "outcome": outcome,
        "outcome_label": schema::label_of(outcome.into()).unwrap_or("OTHER"),
        "confidence": 9700 - 450 * (context.variant % 20) - context.variant / 20 % 450,
        "evidence": {"sources": (0..count).map(source).collect::<Value>()},
        "reasoning_text": format!("The sources agree, on reading {}.", context.variant),
    })
}
