//! One kind of case, whether it comes from a vector, a scenario, a finding or the fuzzer.

use std::sync::Arc;

use super::LazyInput;
use crate::judge::{CaseInput, InputError};
use crate::model::Reply;
use crate::protocols::Catalog;
use crate::record::Finding;

#[derive(Clone, Debug)]
pub struct Case {
    /// Empty for a case that the fuzzer made.
    pub id: String,
    pub input: LazyInput,
    pub why: String,
    /// Requests that must come first, on the same process.
    pub prelude: Vec<Arc<CaseInput>>,
    /// A recorded reply that binds in place of the rules.
    pub pinned: Option<Reply>,
}

impl Case {
    pub fn of_finding(catalog: &Catalog, finding: &Finding) -> Result<Case, InputError> {
        let (prelude, input) = finding.inputs(catalog)?;
        let (id, pinned) =
            (finding.case.clone().unwrap_or_default(), finding.pinned.then(|| finding.expected.clone()));
        Ok(Case { id, prelude, pinned, ..Case::unnamed(input) })
    }

    pub fn unnamed(input: Arc<CaseInput>) -> Case {
        Case { id: String::new(), input: input.into(), why: String::new(), prelude: Vec::new(), pinned: None }
    }
}
