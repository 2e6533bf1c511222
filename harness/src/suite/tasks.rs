//! A file of a team's own tasks, and the cases that come of it.

use std::collections::HashMap;
use std::path::Path;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Case;
use crate::error::{Error, Result};
use crate::files;
use crate::judge::{CaseInput, InputError};
use crate::model::{Request, ShapeError};
use crate::protocols::Catalog;
use crate::subnet::pool::{FaultyTasks, OwnTask, Pool};
use crate::subnet::probe::VALID;
use crate::text::excerpt;

const MAX_TASKS: usize = 10_000;
const REASONS_KEPT: usize = 100;
/// Of one scenario.
const ROUNDS: usize = 20;
const FIRST_BLOCK: usize = 10_000;

#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error("it is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("it has neither a `task_id` nor a `questionId`")]
    OfNoProtocol,
    #[error(transparent)]
    Shape(#[from] ShapeError),
    #[error("its id is repeated from line {0}")]
    Repeated(usize),
}

/// The tasks in a JSON list or in JSON Lines, and a warning for each fault in one.
pub fn read(path: &Path) -> Result<(Pool, Vec<String>)> {
    let text = files::read_text(path)?;
    let entries: Vec<&str> = if text.trim_start().starts_with('[') {
        files::parse_json_part::<Vec<&RawValue>>(path, &text, &text)?.into_iter().map(RawValue::get).collect()
    } else if let Ok(one) = serde_json::from_str::<&RawValue>(&text) {
        vec![one.get()]
    } else {
        text.lines().filter(|line| !line.trim().is_empty()).collect()
    };
    if entries.len() > MAX_TASKS {
        return Err(Error::file(path, format_args!("holds more than the limit of {MAX_TASKS} tasks")));
    }
    let (mut tasks, mut warnings, mut lines_by_id) = (Vec::new(), Vec::new(), HashMap::new());
    let (mut line, mut counted) = (1, 0);
    for &entry in &entries {
        let offset = files::offset_in(&text, entry);
        line += text[counted..offset].matches('\n').count();
        counted = offset;
        let mut warn = |problem: String| warnings.push(format!("{}:{line}: {problem}", path.display()));
        let written = serde_json::from_str::<Value>(entry);
        let name = written.as_ref().map_or("an entry".into(), name_of);
        let read = written.map_err(Unusable::from).and_then(|written| read_task(written, tasks.len()));
        match read
            .and_then(|task| lines_by_id.get(&task.id).map_or(Ok(task), |&at| Err(Unusable::Repeated(at))))
        {
            Ok(task) => {
                task.warnings.iter().for_each(|warning| warn(format!("{name}: {warning}")));
                lines_by_id.insert(task.id.clone(), line);
                tasks.push(task);
            }
            Err(why) => warn(format!("{name} is left out: {why}")),
        }
    }
    if tasks.is_empty() {
        let first = warnings.first().map(|warning| format!(" ({warning})")).unwrap_or_default();
        let expected = "a JSON list, or JSON Lines, of C-SWON tasks or Pelion Questions";
        return Err(Error::file(path, format_args!("holds no task; it has to be {expected}{first}")));
    }
    let faulty = (!warnings.is_empty()).then(|| FaultyTasks {
        entries: entries.len(),
        left_out: entries.len() - tasks.len(),
        not_played: tasks.iter().filter(|task| !task.warnings.is_empty()).count(),
        reasons: warnings.iter().take(REASONS_KEPT).map(|warning| excerpt(warning, 1000)).collect(),
    });
    Ok((Pool { file: path.to_string_lossy().into(), tasks, faulty }, warnings))
}

fn name_of(written: &Value) -> String {
    let id = ["task_id", "questionId", "question_id"].iter().find_map(|key| written[key].as_str());
    id.map_or("an entry".into(), |id| format!("task `{}`", excerpt(id, 80)))
}

fn read_task(written: Value, position: usize) -> std::result::Result<OwnTask, Unusable> {
    let mut scorers = Catalog::published().scorers().map(|(_, scorer)| scorer);
    let scorer = scorers.find(|scorer| scorer.claims(&written)).ok_or(Unusable::OfNoProtocol)?;
    Ok(scorer.read_task(written, position)?)
}

/// Each task's own calls, a probe with each, and scenarios that go through them all.
pub fn cases(catalog: &Catalog) -> Result<Vec<Case>> {
    let Some(pool) = catalog.settings.pool else { return Ok(Vec::new()) };
    let mut requests = Vec::new();
    for task in &pool.tasks {
        for (name, mut request) in task.calls.clone() {
            catalog.operation(&request.op).inspect(|operation| (operation.adapt)(&mut request.input));
            requests.push((format!("tasks/{}/{name}", excerpt(&task.id, 200)), request));
        }
    }
    for subnet in catalog.subnets() {
        let playable: Vec<&OwnTask> = pool.playable(subnet.protocol).collect();
        for task in &playable {
            let probe = Request::new(subnet.miner_op, json!({"probe": VALID, "task": task.task}));
            requests.push((format!("tasks/{}/probe", excerpt(&task.id, 200)), probe));
        }
        for (number, tasks) in (1..).zip(playable.chunks(ROUNDS)) {
            let miners = json!([{"uid": 1}, {"uid": 2}, {"uid": 3, "behaviour": "careless"}]);
            let round = |(block, task): (usize, &&OwnTask)| json!({"block": block, "task": task.task, "miners": miners});
            let rounds: Value = (FIRST_BLOCK..).zip(tasks).map(round).collect();
            let scenario =
                json!({"transport": "sdk10", "timeout_seconds": subnet.timeout_seconds, "rounds": rounds});
            let id = format!("tasks/{}-rounds-{number}", subnet.protocol);
            requests.push((id, Request::new(subnet.round_op, scenario)));
        }
    }
    let case = |(id, request): (String, Request)| {
        let unfit = |error: InputError| {
            Error::file(Path::new(&pool.file), format_args!("for the case `{id}`: {error}"))
        };
        let input = CaseInput::read(catalog, request).map_err(unfit)?;
        Ok(Case { id, why: "It uses the team's own tasks.".into(), ..Case::unnamed(input) })
    };
    requests.into_iter().map(case).collect()
}
