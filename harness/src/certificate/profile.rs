//! What can be certified: a protocol in a role.

use super::{FuzzRun, ProfileResult};
use crate::error::{Error, Result};
use crate::model::{Operation, ProfileRole};
use crate::protocols::{AnyOperation, Catalog, Protocol, any};
use crate::suite::Case;
use crate::targets::Target;
use crate::text::suggestion;

const VALIDATOR: &str = "validator";
const OFFLINE_FUZZ: FuzzRun = FuzzRun { seed: 1, cases: 10_000 };
/// A live case takes whole exchanges over HTTP.
const LIVE_FUZZ: FuzzRun = FuzzRun { seed: 1, cases: 200 };

pub struct Profile {
    /// Such as `pelion/offline`.
    pub name: String,
    pub protocol: &'static Protocol,
    pub operations: Vec<AnyOperation>,
    catalog: &'static Catalog,
}

impl Profile {
    pub fn all(catalog: &'static Catalog) -> Vec<Profile> {
        let mut profiles = Vec::new();
        for protocol in catalog.protocols {
            let mut add = |role: &str, operations: Vec<_>| {
                profiles.push(Profile {
                    name: format!("{}/{role}", protocol.name),
                    protocol,
                    operations,
                    catalog,
                });
            };
            let is_core =
                |it: &&Operation| matches!(it.role, ProfileRole::Core(of) if of.contains(&protocol.name));
            add("offline", catalog.operations().filter(is_core).map(AnyOperation::Call).collect());
            if let Some(subnet) = &protocol.subnet {
                add("miner", vec![AnyOperation::Probe(subnet)]);
                add(VALIDATOR, vec![AnyOperation::Scenario(subnet)]);
            }
        }
        // These judge a program that we run by the wire and the chain alone, whatever its protocol.
        if let Some(wire) = catalog.protocols.iter().find(|protocol| protocol.subnet.is_none()) {
            for (name, operation) in [
                (format!("{}/{VALIDATOR}", any::PROTOCOL), AnyOperation::Program),
                (format!("{}/miner", any::PROTOCOL), AnyOperation::Probe(&any::SUBNET)),
                ("chain/miner".into(), AnyOperation::ChainProbe),
            ] {
                profiles.push(Profile { name, protocol: wire, operations: vec![operation], catalog });
            }
        }
        profiles.retain(|profile| !profile.operations.is_empty());
        profiles
    }

    pub fn named(catalog: &'static Catalog, names: &[String]) -> Result<Vec<Profile>> {
        let mut profiles = Profile::all(catalog);
        let known: Vec<&str> = profiles.iter().map(|profile| &*profile.name).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
            let hint = Some(suggestion(name, known.iter().copied()))
                .filter(|hint| !hint.is_empty() && name.contains('/'));
            let hint = hint.unwrap_or_else(|| format!("; there are {}", known.join(", ")));
            return Err(Error::Usage(format!("there is no profile `{name}`{hint}")));
        }
        profiles.retain(|profile| names.contains(&profile.name));
        Ok(profiles)
    }

    /// Every profile whose operations the target offers.
    pub fn offered_by(target: &Target) -> Result<Vec<Profile>> {
        let (offered, others): (Vec<_>, Vec<_>) =
            Profile::all(target.catalog).into_iter().partition(|profile| profile.missing(target).is_empty());
        let nearest = others.iter().min_by_key(|profile| {
            let missing = profile.missing(target).len();
            (missing == profile.operations.len(), missing)
        });
        match nearest.filter(|_| offered.is_empty()) {
            Some(nearest) => Err(Error::Usage(format!(
                "{} offers no whole profile; for {} it lacks {}",
                target.identity.name,
                nearest.name,
                nearest.missing(target).join(", ")
            ))),
            None => Ok(offered),
        }
    }

    pub fn missing(&self, target: &Target) -> Vec<&'static str> {
        self.operations.iter().map(|operation| operation.name()).filter(|name| !target.offers(name)).collect()
    }

    /// An operation that protocols share has cases about each one's synapse; the others' are not ours.
    pub fn takes(&self, case: &Case) -> bool {
        let class = case.input.json["synapse"].as_str();
        self.operations.iter().any(|operation| operation.name() == case.input.op)
            && class.is_none_or(|class| {
                self.protocol.subnet.as_ref().is_some_and(|ours| ours.synapse.name == class)
            })
    }

    /// The fuzzer cannot be told whose synapse to generate, so shared operations rest on their vectors.
    pub fn fuzzes(&self, op: &str) -> bool {
        let is_shared = |it: &AnyOperation| {
            matches!(it, AnyOperation::Call(Operation { role: ProfileRole::Core([_, _, ..]), .. }))
        };
        // The probes of the chain have no input to vary.
        let is_fixed = |it: &AnyOperation| matches!(it, AnyOperation::ChainProbe);
        self.operations.iter().any(|it| it.name() == op && !is_shared(it) && !is_fixed(it))
    }

    pub fn fuzz_run(&self) -> Option<FuzzRun> {
        let fuzzed = self.operations.iter().find(|it| self.fuzzes(it.name()))?;
        Some(if fuzzed.is_call() { OFFLINE_FUZZ } else { LIVE_FUZZ })
    }

    /// What every certificate says of this profile, whoever holds it.
    pub fn blank_result(&self) -> ProfileResult {
        let operations: Vec<String> = self.operations.iter().map(|it| it.name().into()).collect();
        let theirs = self.layers().flat_map(|layer| &layer.operations).map(|operation| operation.name);
        let outside = theirs.filter(|op| !operations.iter().any(|ours| ours == op));
        let untestable = self.layers().flat_map(|layer| layer.untestable);
        ProfileResult {
            name: self.name.clone(),
            fuzz: self.fuzz_run(),
            assumptions: self.layers().flat_map(|layer| layer.assumptions).map(|&it| it.into()).collect(),
            not_covered: outside
                .map(|op| format!("{op}: outside this profile."))
                .chain(untestable.map(|it| format!("{}: {}", it.point, it.reason)))
                .collect(),
            operations,
            ..ProfileResult::default()
        }
    }

    /// The protocol's own, and those of the layers that every protocol stands on.
    fn layers(&self) -> impl Iterator<Item = &'static Protocol> {
        self.catalog.protocols.iter().filter(|it| it.name == self.protocol.name || it.subnet.is_none())
    }
}
