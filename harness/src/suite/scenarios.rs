//! Scenario files: TOML, one scenario each.

use std::path::Path;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toml::Spanned;

use super::Case;
use crate::error::{Error, Result};
use crate::files;
use crate::judge::CaseInput;
use crate::model::Side;
use crate::protocols::Catalog;
use crate::subnet::Subnet;
use crate::subnet::request::Transport;
use crate::subnet::scenario::size::Size;
use crate::subnet::scenario::{MinerSpec, Round, Scenario, ScenarioError, one};
use crate::text::suggestion;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
/// Past the immunity of a miner that registered at block 0.
const FIRST_BLOCK: u32 = 10_000;
pub const RECORDED: &str = "Replies recorded from running miners.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "format")]
    _format: u32,
    protocol: Spanned<String>,
    #[serde(default)]
    why: String,
    #[serde(default)]
    transport: Transport,
    timeout_seconds: Option<Spanned<f64>>,
    #[serde(default)]
    slow: bool,
    task: Option<Spanned<toml::Value>>,
    rounds: Vec<Spanned<WrittenRound>>,
    /// For `synaptest incentives`.
    #[serde(rename = "compare")]
    _compare: Option<crate::subnet::strategy::Comparison>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRound {
    block: Option<u32>,
    #[serde(default = "one")]
    repeat: u16,
    task: Option<Spanned<toml::Value>>,
    miners: Vec<Spanned<MinerSpec>>,
}

pub fn is_slow(case: &Case) -> bool {
    case.input.is_slow()
}

pub fn embedded(catalog: &Catalog) -> Result<Vec<Case>> {
    let files = EMBEDDED
        .dirs()
        .flat_map(Dir::files)
        .filter(|file| file.path().extension().is_some_and(|found| found == "toml"));
    files
        .map(|file| {
            parse(
                catalog,
                &Path::new("scenarios").join(file.path()),
                file.contents_utf8().unwrap_or_default(),
            )
        })
        .collect()
}

/// A sample's name, or a table. A table with `like = "name"` holds changes to that sample.
fn task(subnet: &Subnet, written: &toml::Value) -> std::result::Result<Value, ScenarioError> {
    let sample = |name: &str| subnet.sample_task(Some(name)).map(|(_, task)| task);
    let task = match json!(written) {
        Value::String(name) => sample(&name)?,
        Value::Object(mut table) => {
            let like = table.shift_remove("like");
            let keys = || subnet.task.keys();
            if let Some(key) = table.keys().find(|key| !keys().any(|known| known == *key)) {
                let hint = suggestion(key, keys().chain(["like"]));
                return Err(ScenarioError::TaskKey { key: key.clone(), place: "the task".into(), hint });
            }
            for part in ["constraints", "reference"] {
                let known = || subnet.task.child(part).keys();
                let mut given =
                    table.get(part).and_then(Value::as_object).into_iter().flat_map(|map| map.keys());
                if let Some(key) =
                    given.find(|key| known().next().is_some() && known().all(|known| known != *key))
                {
                    let (place, hint) = (format!("the task's {part}"), suggestion(key, known()));
                    return Err(ScenarioError::TaskKey { key: key.clone(), place, hint });
                }
            }
            let mut task = like.map_or(Ok(json!({})), |like| sample(like.as_str().unwrap_or_default()))?;
            merge(&mut task, table.into());
            task
        }
        _ => return Err(ScenarioError::TaskForm),
    };
    subnet.task.check(&task, Side::Input)?;
    Ok(task)
}

fn merge(base: &mut Value, changes: Value) {
    match changes {
        Value::Object(members) if base.is_object() => {
            members.into_iter().for_each(|(key, value)| merge(&mut base[key], value))
        }
        value => *base = value,
    }
}

pub fn parse(catalog: &Catalog, path: &Path, text: &str) -> Result<Case> {
    let written: Written = files::parse_toml(path, text)?;
    let at = |span: std::ops::Range<usize>| {
        move |problem: ScenarioError| files::error_at(path, text, span.start, problem)
    };
    let subnet = catalog
        .subnet(written.protocol.get_ref())
        .map_err(|error| files::error_at(path, text, written.protocol.span().start, error))?;
    let read_task =
        |written: &Spanned<toml::Value>| task(subnet, written.get_ref()).map_err(at(written.span()));
    let shared_task = written.task.as_ref().map_or_else(|| Ok(subnet.default_task()), read_task)?;
    let timeout_seconds =
        written.timeout_seconds.as_ref().map_or(subnet.timeout_seconds, |seconds| *seconds.get_ref());
    Scenario::check_timeout(timeout_seconds)
        .map_err(at(written.timeout_seconds.map_or(0..0, |seconds| seconds.span())))?;
    let mut scenario =
        Scenario { transport: written.transport, timeout_seconds, slow: written.slow, rounds: Vec::new() };
    let mut size = Size::default();
    for spanned in &written.rounds {
        let WrittenRound { block, repeat, task, miners } = spanned.get_ref();
        let next_block =
            scenario.rounds.last().map_or(FIRST_BLOCK, |last| last.block.saturating_add(last.repeat.into()));
        let task = task.as_ref().map_or_else(|| Ok(shared_task.clone()), read_task)?;
        let specs = miners.iter().map(|miner| miner.get_ref().clone()).collect();
        let round = Round { block: block.unwrap_or(next_block), repeat: *repeat, task, miners: specs };
        size.add(subnet, &round).map_err(at(spanned.span()))?;
        let mut uids = std::collections::HashSet::new();
        for miner in miners {
            miner.get_ref().check(subnet, &round.task, &mut uids).map_err(at(miner.span()))?;
            miner.get_ref().check_target(&round.miners).map_err(at(miner.span()))?;
        }
        scenario.rounds.push(round);
    }
    size.check_any().map_err(|problem| Error::file(path, problem))?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let case = Case::unnamed(CaseInput::scenario(subnet, scenario));
    Ok(Case { id: format!("scenario/{}/{name}", subnet.protocol), why: written.why, ..case })
}

/// The scenario of one round, on the sample task named.
pub fn render(subnet: &Subnet, transport: Transport, task: &Value, miners: &[MinerSpec]) -> Result<String> {
    #[derive(Serialize)]
    struct Recorded<'a> {
        format: u32,
        protocol: &'a str,
        why: &'a str,
        transport: Transport,
        task: &'a Value,
        rounds: [std::collections::BTreeMap<&'a str, &'a [MinerSpec]>; 1],
    }
    let recorded = Recorded {
        format: files::FORMAT,
        protocol: subnet.protocol,
        why: RECORDED,
        transport,
        task,
        rounds: [[("miners", miners)].into()],
    };
    toml::to_string(&recorded)
        .map_err(|error| Error::Usage(format!("the replies cannot be written as TOML: {error}")))
}
