//! A case's input, which may be made only when it is read.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::judge::{CaseInput, CaseKind};

type Make = Arc<dyn Fn() -> Arc<CaseInput> + Send + Sync>;

/// It tells what kind it is without being made. Reading a clone leaves the original unmade, so a run holds
/// only the inputs of the batch in hand.
#[derive(Clone)]
pub struct LazyInput {
    pub op: &'static str,
    kind: Kind,
    made: OnceLock<Arc<CaseInput>>,
    make: Option<Make>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Call,
    Probe,
    ChainProbe,
    Scenario { is_slow: bool },
    Program,
}

impl LazyInput {
    /// Lets go of the input. `make` has to give the same one.
    pub fn made_again_by(self, make: impl Fn() -> Arc<CaseInput> + Send + Sync + 'static) -> LazyInput {
        LazyInput { made: OnceLock::new(), make: Some(Arc::new(make)), ..self }
    }

    pub fn is_call(&self) -> bool {
        self.kind == Kind::Call
    }

    pub fn is_probe(&self) -> bool {
        self.kind == Kind::Probe
    }

    pub fn is_slow(&self) -> bool {
        self.kind == Kind::Scenario { is_slow: true }
    }

    pub fn is_for_a_program(&self) -> bool {
        self.kind == Kind::Program
    }
}

impl From<Arc<CaseInput>> for LazyInput {
    fn from(input: Arc<CaseInput>) -> LazyInput {
        let kind = match &input.kind {
            CaseKind::Call(_) => Kind::Call,
            CaseKind::Probe(..) => Kind::Probe,
            CaseKind::ChainProbe(_) => Kind::ChainProbe,
            CaseKind::Scenario(_, scenario) => Kind::Scenario { is_slow: scenario.slow },
            CaseKind::Program(_) => Kind::Program,
        };
        LazyInput { op: input.op, kind, made: input.into(), make: None }
    }
}

impl Deref for LazyInput {
    type Target = Arc<CaseInput>;

    fn deref(&self) -> &Arc<CaseInput> {
        self.made.get_or_init(|| self.make.as_ref().expect("it is made, or can be")())
    }
}

impl PartialEq for LazyInput {
    fn eq(&self, other: &LazyInput) -> bool {
        **self == **other
    }
}

impl fmt::Debug for LazyInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
