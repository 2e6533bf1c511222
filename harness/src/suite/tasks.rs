//! A file of a team's own tasks, and the cases that come of it.

use std::collections::HashMap;
use std::path::Path;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Case;
use crate::error::{Error, Result};
use crate::files;
use crate::judge::CaseInput;
use crate::model::{Request, ShapeError};
use crate::protocols::Catalog;
use crate::subnet::Subnet;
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
pub fn cases(catalog: &'static Catalog) -> Result<Vec<Case>> {
    let Some(pool) = catalog.settings.pool else { return Ok(Vec::new()) };
    let mut cases = Vec::new();
    for own in &pool.tasks {
        for call in own.calls {
            let id = format!("tasks/{}/{}", excerpt(&own.id, 200), call.name);
            cases.push(case(catalog, pool, id, move || {
                let mut input = (call.input)(&own.task);
                catalog.operation(call.op).inspect(|operation| (operation.adapt)(&mut input));
                Request::new(call.op, input)
            })?);
        }
    }
    for subnet in catalog.subnets() {
        let playable: Vec<&OwnTask> = pool.playable(subnet.protocol).collect();
        for &own in &playable {
            let probe =
                move || Request::new(subnet.miner_op, json!({"probe": VALID, "task": own.for_scenario()}));
            cases.push(case(catalog, pool, format!("tasks/{}/probe", excerpt(&own.id, 200)), probe)?);
        }
        for (number, tasks) in (1..).zip(playable.chunks(ROUNDS).map(<[_]>::to_vec)) {
            let id = format!("tasks/{}-rounds-{number}", subnet.protocol);
            cases.push(case(catalog, pool, id, move || scenario(subnet, &tasks))?);
        }
    }
    Ok(cases)
}

fn scenario(subnet: &Subnet, tasks: &[&OwnTask]) -> Request {
    let miners = json!([{"uid": 1}, {"uid": 2}, {"uid": 3, "behaviour": "careless"}]);
    let round = |(block, own): (usize, &&OwnTask)| json!({"block": block, "task": own.for_scenario(), "miners": miners});
    let rounds: Value = (FIRST_BLOCK..).zip(tasks).map(round).collect();
    let scenario = json!({"transport": "sdk10", "timeout_seconds": subnet.timeout_seconds, "rounds": rounds});
    Request::new(subnet.round_op, scenario)
}

/// A task's inputs are a hundred times its size, so each is checked now, and made again when it is run.
fn case(
    catalog: &'static Catalog,
    pool: &Pool,
    id: String,
    request: impl Fn() -> Request + Send + Sync + 'static,
) -> Result<Case> {
    let read = move || CaseInput::read(catalog, request());
    let unfit = |error| Error::file(Path::new(&pool.file), format_args!("for the case `{id}`: {error}"));
    let case = Case::unnamed(read().map_err(unfit)?);
    let input = case.input.made_again_by(move || read().expect("it was read once"));
    Ok(Case { id, input, why: "It uses the team's own tasks.".into(), ..case })
}
