//! Scenario files: TOML, one scenario each.

use std::collections::HashSet;
use std::path::Path;

use include_dir::{Dir, include_dir};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toml::Spanned;

use super::Case;
use crate::error::{Error, Result};
use crate::files;
use crate::judge::CaseInput;
use crate::model::Side;
use crate::protocols::{Catalog, any};
use crate::subnet::Subnet;
use crate::subnet::behaviour::{self, HONEST};
use crate::subnet::corruption::CORRUPTIONS;
use crate::subnet::request::Transport;
use crate::subnet::scenario::size::Size;
use crate::subnet::scenario::{MinerSpec, Round, Scenario, ScenarioError};
use crate::text::suggestion;

/// The folder of the built-in scenarios that only programs play, and the start of their ids.
const FOR_PROGRAMS: &str = "validator";
/// In a built-in scenario, this stands for each behaviour or corruption in turn.
const EACH: &str = "\"*\"";
static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
/// Past the immunity of a miner that registered at block 0.
const FIRST_BLOCK: u32 = 10_000;
const BLOCKS_PER_HOUR: f64 = 300.0;
pub const RECORDED: &str = "Replies recorded from running miners.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "format")]
    _format: u32,
    /// Without it, the scenario is played under each protocol.
    protocol: Option<Spanned<String>>,
    #[serde(default)]
    why: String,
    #[serde(default)]
    transport: Transport,
    timeout_seconds: Option<Spanned<f64>>,
    #[serde(default)]
    slow: bool,
    task: Option<Spanned<toml::Value>>,
    rounds: Vec<Round>,
    /// For `synaptest incentives`.
    #[serde(rename = "compare")]
    _compare: Option<crate::subnet::strategy::EarningsComparison>,
}

/// A second reading of the same file, for where each round's parts stand in it.
#[derive(Deserialize)]
struct Places {
    rounds: Vec<Spanned<RoundPlaces>>,
}

#[derive(Deserialize)]
struct RoundPlaces {
    block: Option<u32>,
    task: Option<Spanned<toml::Value>>,
    miners: Vec<Spanned<IgnoredAny>>,
}

pub fn is_slow(case: &Case) -> bool {
    case.input.is_slow()
}

/// Those for adapters come first, by protocol and then by name.
pub fn embedded(catalog: &Catalog) -> Result<Vec<Case>> {
    let (mut cases, mut for_programs) = (Vec::new(), Vec::new());
    let folders = EMBEDDED.dirs().flat_map(|folder| folder.dirs().chain([folder]));
    for file in
        folders.flat_map(Dir::files).filter(|file| file.path().extension().is_some_and(|it| it == "toml"))
    {
        let (path, text) =
            (Path::new("scenarios").join(file.path()), file.contents_utf8().unwrap_or_default());
        if !file.path().starts_with(FOR_PROGRAMS) {
            cases.extend(read(catalog, &path, text, false)?);
            continue;
        }
        for (name, about) in names_for_each(catalog, text) {
            let text = text.replace(EACH, &format!("\"{name}\""));
            let case = read(catalog, &path, &text, true)?.pop().expect("a program can play it");
            let id = file.path().with_extension("").join(name).to_string_lossy().trim_end_matches('/').into();
            for_programs.push(Case { id, why: case.why.replace("{}", about), ..case });
        }
    }
    cases.sort_by_cached_key(|case| format!("{}.", case.id));
    Ok([cases, for_programs].concat())
}

/// What [`EACH`] stands for in a file, each with what it does. Protocols may have behaviours of the same name.
fn names_for_each(catalog: &Catalog, text: &str) -> Vec<(&'static str, &'static str)> {
    let mut names = HashSet::from([HONEST.name]);
    if text.contains(&format!("behaviour = {EACH}")) {
        let all = behaviour::shared().chain(catalog.subnets().flat_map(|subnet| subnet.behaviours));
        all.filter(|it| names.insert(it.name)).map(|it| (it.name, it.about)).collect()
    } else if text.contains(EACH) {
        CORRUPTIONS.iter().filter(|it| !it.copies()).map(|it| (it.name, it.about)).collect()
    } else {
        vec![("", "")]
    }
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

/// A case for each kind of validator that can play it: an adapter of each protocol that it fits, and then a program.
pub fn parse(catalog: &Catalog, path: &Path, text: &str) -> Result<Vec<Case>> {
    let for_adapters = read(catalog, path, text, false);
    match (for_adapters, read(catalog, path, text, true)) {
        (Ok(cases), Ok(for_a_program)) => Ok([cases, for_a_program].concat()),
        (Ok(cases), Err(_)) if !cases.is_empty() => Ok(cases),
        // With no protocol named, what no adapter can be told may still suit a program's own replies.
        (Err(_), Ok(cases)) if files::parse_toml::<Written>(path, text)?.protocol.is_none() => Ok(cases),
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

fn read(catalog: &Catalog, path: &Path, text: &str, is_for_a_program: bool) -> Result<Vec<Case>> {
    let written: Written = files::parse_toml(path, text)?;
    let named = written.protocol.as_ref().filter(|name| name.get_ref() != any::PROTOCOL).map(|name| {
        catalog.subnet(name.get_ref()).map_err(|error| files::error_at(path, text, name.span().start, error))
    });
    let named = named.transpose()?;
    let subnets: Vec<&Subnet> = named.map_or_else(|| catalog.subnets().collect(), |subnet| vec![subnet]);
    let case = |protocol: &str, input| Case {
        id: format!("scenario/{protocol}/{}", path.file_stem().unwrap_or_default().to_string_lossy()),
        why: written.why.clone(),
        ..Case::unnamed(input)
    };
    if is_for_a_program {
        let scenario = written.scenario(&subnets, false, path, text)?.without_tasks();
        scenario.check_for_a_program().map_err(|problem| Error::file(path, problem))?;
        return Ok(vec![case(
            named.map_or(any::PROTOCOL, |it| it.protocol),
            CaseInput::for_a_program(scenario),
        )]);
    }
    let for_adapters =
        subnets.into_iter().filter_map(|subnet| match written.scenario(&[subnet], true, path, text) {
            Ok(scenario) if scenario.needs_a_program() => None,
            read => Some(read.map(|scenario| case(subnet.protocol, CaseInput::scenario(subnet, scenario)))),
        });
    for_adapters.collect()
}

impl Written {
    /// Its miners may have the behaviours of any of `subnets`, and its tasks are the first one's.
    fn scenario(&self, subnets: &[&Subnet], has_tasks: bool, path: &Path, text: &str) -> Result<Scenario> {
        let subnet = subnets[0];
        let at = |span: std::ops::Range<usize>| {
            move |problem: ScenarioError| files::error_at(path, text, span.start, problem)
        };
        let read_task = |written: &Option<Spanned<toml::Value>>, otherwise: Value| match written {
            _ if !has_tasks => Ok(Value::Null),
            Some(written) => task(subnet, written.get_ref()).map_err(at(written.span())),
            None => Ok(otherwise),
        };
        let shared_task = read_task(&self.task, subnet.default_task())?;
        let timeout_seconds =
            self.timeout_seconds.as_ref().map_or(subnet.timeout_seconds, |seconds| *seconds.get_ref());
        Scenario::check_timeout(timeout_seconds)
            .map_err(at(self.timeout_seconds.as_ref().map_or(0..0, Spanned::span)))?;
        let mut scenario =
            Scenario { transport: self.transport, timeout_seconds, slow: self.slow, rounds: Vec::new() };
        let mut size = Size::default();
        for (round, spanned) in self.rounds.iter().zip(files::parse_toml::<Places>(path, text)?.rounds) {
            let RoundPlaces { block, task, miners } = spanned.get_ref();
            let next_block = scenario.rounds.last().map_or(FIRST_BLOCK, |last| {
                last.block.saturating_add(u32::from(last.repeat).max((last.hours * BLOCKS_PER_HOUR) as u32))
            });
            let (block, task) = (block.unwrap_or(next_block), read_task(task, shared_task.clone())?);
            let round = Round { block, task, ..round.clone() };
            size.add(subnet, &round).map_err(at(spanned.span()))?;
            round
                .check_miners(subnets)
                .map_err(|(position, problem)| at(miners[position].span())(problem))?;
            scenario.rounds.push(round);
        }
        size.check_any().map_err(|problem| Error::file(path, problem)).map(|()| scenario)
    }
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
