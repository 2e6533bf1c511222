//! Every protocol, operation and rule that a run knows. The command line builds it and passes it down.

use std::sync::LazyLock;

use super::{Protocol, Settings, any, cswon, pelion, wire};
use crate::model::{Definition, Operation, Rule, general};
use crate::subnet::pool::Scorer;
use crate::subnet::{Subnet, chain_probe, chain_rules};

/// It is leaked once, so that nothing below needs a lifetime.
pub struct Catalog {
    pub protocols: &'static [Protocol],
    pub settings: &'static Settings,
}

/// Something that a target can be asked, and which type of case that makes.
#[derive(Clone, Copy)]
pub enum AnyOperation {
    Call(&'static Operation),
    Probe(&'static Subnet),
    ChainProbe,
    Scenario(&'static Subnet),
    Program,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no protocol `{name}`; choose {}", known.join(" or "))]
pub struct UnknownProtocol {
    name: String,
    known: Vec<&'static str>,
}

impl Catalog {
    pub fn new(settings: Settings) -> &'static Catalog {
        let settings: &Settings = Box::leak(Box::new(settings));
        let mut protocols = vec![pelion::protocol(), cswon::protocol(&settings.cswon)];
        if let Some(pool) = settings.pool {
            protocols.iter_mut().for_each(|protocol| protocol.use_tasks(pool));
        }
        protocols.push(wire::protocol(&protocols));
        Box::leak(Box::new(Catalog { protocols: protocols.leak(), settings }))
    }

    /// The protocols as they are published.
    pub fn published() -> &'static Catalog {
        static PUBLISHED: LazyLock<&Catalog> = LazyLock::new(|| Catalog::new(Settings::default()));
        *PUBLISHED
    }

    /// The operations that are calls.
    pub fn operations(&self) -> impl Iterator<Item = &'static Operation> + Clone {
        self.protocols.iter().flat_map(|protocol| &protocol.operations)
    }

    pub fn get<D: Definition>(&self) -> &'static Operation {
        self.operation(D::NAME).expect("each protocol lists all its operations")
    }

    pub fn operation(&self, name: &str) -> Option<&'static Operation> {
        self.operations().find(|operation| operation.name == name)
    }

    /// The calls, then each protocol's scenarios and probes.
    pub fn all_operations(&self) -> impl Iterator<Item = AnyOperation> + Clone {
        let live = self.subnets().flat_map(|it| [AnyOperation::Scenario(it), AnyOperation::Probe(it)]);
        self.operations().map(AnyOperation::Call).chain(live).chain([
            AnyOperation::Probe(&any::SUBNET),
            AnyOperation::ChainProbe,
            AnyOperation::Program,
        ])
    }

    pub fn operation_names(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.all_operations().map(AnyOperation::name)
    }

    pub fn any_operation(&self, name: &str) -> Option<AnyOperation> {
        self.all_operations().find(|operation| operation.name() == name)
    }

    pub fn rules(&self) -> impl Iterator<Item = &'static Rule> + Clone {
        general::ALL
            .iter()
            .chain(self.protocols.iter().flat_map(|protocol| protocol.rules))
            .chain(chain_rules::ALL)
            .copied()
    }

    pub fn rule(&self, id: &str) -> Option<&'static Rule> {
        self.rules().find(|rule| rule.id == id)
    }

    /// Each protocol that can explain a score.
    pub fn scorers(&self) -> impl Iterator<Item = (&'static Subnet, &'static dyn Scorer)> + Clone {
        self.protocols.iter().filter_map(|it| Some((it.subnet.as_ref()?, it.scorer.as_deref()?)))
    }

    pub fn subnets(&self) -> impl Iterator<Item = &'static Subnet> + Clone {
        self.protocols.iter().filter_map(|protocol| protocol.subnet.as_ref())
    }

    pub fn subnet(&self, protocol: &str) -> Result<&'static Subnet, UnknownProtocol> {
        self.subnets().find(|subnet| subnet.protocol == protocol).ok_or_else(|| UnknownProtocol {
            name: protocol.into(),
            known: self.subnets().map(|subnet| subnet.protocol).collect(),
        })
    }
}

impl std::fmt::Debug for Catalog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.protocols.iter().map(|protocol| protocol.name)).finish()
    }
}

impl AnyOperation {
    pub fn name(self) -> &'static str {
        match self {
            AnyOperation::Call(operation) => operation.name,
            AnyOperation::Probe(subnet) => subnet.miner_op,
            AnyOperation::ChainProbe => chain_probe::OPERATION,
            AnyOperation::Scenario(subnet) => subnet.round_op,
            AnyOperation::Program => chain_rules::OP,
        }
    }

    /// Its share of a fuzz run.
    pub fn weight(self) -> usize {
        if let AnyOperation::Call(operation) = self { operation.weight } else { 1 }
    }

    pub fn fits_an_adapter(self) -> bool {
        matches!(self, AnyOperation::Call(_) | AnyOperation::Scenario(_))
    }

    /// Whether only a program that we run can offer it.
    pub fn needs_program(self) -> bool {
        match self {
            AnyOperation::Probe(subnet) => subnet.protocol == any::PROTOCOL,
            _ => matches!(self, AnyOperation::ChainProbe | AnyOperation::Program),
        }
    }

    pub fn is_call(self) -> bool {
        matches!(self, AnyOperation::Call(_))
    }
}
