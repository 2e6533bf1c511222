//! Scored replies as text for a person, and as lines of JSON.

use serde_json::{Value, json};

use crate::json::value::{as_float, write_ascii};
use crate::model::Reply;
use crate::run::score::{BadEntry, Opinion, Scored, Standings};
use crate::subnet::pool::Remark;
use crate::text::excerpt;
use crate::text::output::{Paint, plain};

/// One reply, with what else there is to show beside it.
pub struct ScoreRow {
    pub scored: Scored,
    /// The same reply under the constants that it is compared with.
    pub before: Option<Scored>,
    pub opinions: Vec<Opinion>,
}

fn figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.4}"))
}

impl ScoreRow {
    pub fn text(&self, paint: Paint) -> String {
        let Scored { line, task, miner, audit, scorer, call, .. } = &self.scored;
        let outcome = match self.scored.score() {
            Some(score) => format!("scores {score:.4}"),
            None if self.scored.is_admitted() => "is admitted".into(),
            None => "is discarded".into(),
        };
        let mut remarks = match audit.breach() {
            Some(note) => {
                let why =
                    format!("no: {}: {} ({}, {})", note.path, note.detail, note.rule.id, note.rule.level);
                vec![Remark::new("admitted", why)]
            }
            None => [Remark::new("admitted", "yes")].into_iter().chain(scorer.explain(&call.json)).collect(),
        };
        remarks.extend(self.before.as_ref().map(|before| Remark::new("before", figure(before.score()))));
        remarks.extend(self.opinions.iter().flat_map(|opinion| self.remarks_on(opinion)));
        let width = remarks.iter().map(|remark| remark.label.chars().count()).max().unwrap_or(0);
        let heading = format!("Line {line}: the reply of {miner} to {} {outcome}", excerpt(&task.id, 80));
        let lines = remarks
            .iter()
            .map(|Remark { label, text }| plain(&format!("  {label:width$}  {}", excerpt(text, 500))));
        [paint.bold(&heading)].into_iter().chain(lines).map(|line| line + "\n").collect::<String>() + "\n"
    }

    fn score_of(&self, opinion: &Opinion) -> Option<f64> {
        let Reply::Ok(answer) = &opinion.reply else { return None };
        as_float(answer.get(self.scored.scorer.score_key())?)
    }

    fn remarks_on(&self, opinion: &Opinion) -> Vec<Remark> {
        let theirs =
            self.score_of(opinion).map_or(opinion.reply.to_string(), |score| format!("scores {score:.4}"));
        let name = excerpt(&opinion.target, 40);
        let mut remarks = match &opinion.parting {
            Some(parting) => {
                vec![Remark::new(name, format!("{theirs}, and parts at {}: {}", parting.stage, parting.how))]
            }
            None if opinion.is_judged && !self.scored.subnet.has_own_formula => {
                vec![Remark::new(name, format!("{theirs}, and agrees"))]
            }
            None => vec![Remark::new(name, theirs)],
        };
        let broken = opinion.fault.iter().filter(|_| opinion.parting.is_some() || opinion.breaks_a_must());
        remarks.extend(
            broken.map(|fault| Remark::new("", format!("it breaks {} ({})", fault.rule.id, fault.level))),
        );
        remarks
    }

    pub fn json(&self) -> String {
        let Scored { line, task, miner, audit, scorer, call, subnet, .. } = &self.scored;
        let mut row = json!({"line": line, "task_id": task.id, "admitted": self.scored.is_admitted()});
        row["miner"] = miner.to_string().into();
        let answer = audit.answer();
        if subnet.has_own_formula {
            row[scorer.id_key()] = task.id.as_str().into();
            row["explanation"] =
                scorer.explain(&call.json).into_iter().map(|it| (it.label, it.text)).collect();
        } else {
            for key in call.as_call().into_iter().flat_map(|operation| operation.answer.keys()) {
                row[key] = answer.as_ref().ok().and_then(|answer| answer.get(key)).cloned().into();
            }
        }
        if let Err(rejection) = answer {
            row["reason"] = rejection.to_string().into();
        }
        if let Some(before) = &self.before {
            row["before"] = before.score().into();
        }
        if !self.opinions.is_empty() {
            let of_target = |opinion: &Opinion| {
                let (parting, fault) = (opinion.parting.as_ref(), opinion.fault.as_ref());
                json!({
                    "name": opinion.target, "score": self.score_of(opinion), "reply": opinion.reply,
                    "parts_at": parting.map(|it| it.stage), "how": parting.map(|it| &it.how),
                    "breaks": fault.map(|it| json!({"rule": it.rule.id, "level": it.level})),
                })
            };
            row["targets"] = self.opinions.iter().map(of_target).collect();
        }
        json_line(&row)
    }
}

pub fn bad_entry_json(line: usize, problem: &BadEntry) -> String {
    json_line(&json!({"line": line, "task_id": null, "admitted": false, "error": problem.to_string()}))
}

fn json_line(row: &Value) -> String {
    let mut bytes = Vec::new();
    write_ascii(&mut bytes, row);
    String::from_utf8_lossy(&bytes).replace("##[", "##\\u005b") + "\n"
}

/// A row for each miner. `before` are the standings under the constants that these are compared with.
pub fn summary(now: &Standings, before: Option<&Standings>, paint: Paint) -> String {
    let (weights, weights_before) = (now.weights(), before.map(Standings::weights).unwrap_or_default());
    let mut rows = vec![["Miner", "Replies", "Discarded", "Mean score", "Weight"].map(String::from)];
    for (miner, standing) in &now.miners {
        let (mut mean, mut weight) = (figure(standing.mean()), figure(weights.get(miner).copied()));
        if let Some(earlier) = before.and_then(|before| before.miners.get(miner)) {
            mean = format!("{} -> {mean}", figure(earlier.mean()));
            weight = format!("{} -> {weight}", figure(weights_before.get(miner).copied()));
        }
        rows.push([
            plain(&miner.to_string()),
            standing.replies.to_string(),
            standing.discarded.to_string(),
            mean,
            weight,
        ]);
    }
    let has_scores = now.miners.values().any(|standing| standing.mean().is_some());
    let columns = if has_scores { 0..5 } else { 0..3 };
    let widths: Vec<_> =
        columns.map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0)).collect();
    let line = |row: &[String; 5]| {
        let cell = |(at, &width): (usize, &usize)| match at {
            0 => format!("{:width$}", row[at]),
            _ => format!("  {:>width$}", row[at]),
        };
        widths.iter().enumerate().map(cell).collect::<String>()
    };
    [paint.bold(&line(&rows[0]))]
        .into_iter()
        .chain(rows[1..].iter().map(line))
        .map(|line| line + "\n")
        .collect()
}
