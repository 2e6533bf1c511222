//! Exit codes.

use crate::record::Verdict;

/// The exit code of a command that ran to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    NoVerdict = 2,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Exit {
        match verdict {
            Verdict::Passed => Exit::Passed,
            Verdict::Failed => Exit::Failed,
            Verdict::Undecided => Exit::NoVerdict,
        }
    }
}

impl Exit {
    pub fn failed_if(failed: bool) -> Exit {
        if failed { Exit::Failed } else { Exit::Passed }
    }
}

pub const NO_VERDICT: u8 = Exit::NoVerdict as u8;
