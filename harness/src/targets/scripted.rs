//! A target for unit tests: the reference in process, with some of its replies replaced. No real time passes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::judge::CaseInput;
use crate::model::Reply;

/// Given an input and the requests that its process had before it, a reply in place of the reference's.
/// `Hang` stands for the right reply after that many seconds, and `Crash` ends the process.
pub type ReplyScript = Arc<dyn Fn(&CaseInput, &[Arc<CaseInput>]) -> Option<Reply> + Send + Sync>;

pub struct Scripted {
    script: ReplyScript,
    pub unanswered: VecDeque<Arc<CaseInput>>,
    answered: Vec<Arc<CaseInput>>,
    pub is_lost: bool,
}

impl Scripted {
    pub fn new(script: ReplyScript) -> Scripted {
        Scripted { script, unanswered: VecDeque::new(), answered: Vec::new(), is_lost: true }
    }

    pub fn another(&self) -> Scripted {
        Scripted::new(Arc::clone(&self.script))
    }

    pub fn receive(&mut self, timeout: Duration) -> Reply {
        if self.is_lost {
            self.answered.clear();
        }
        let input = self.unanswered.pop_front().expect("something was asked");
        let reply = match (self.script)(&input, &self.answered) {
            Some(Reply::Hang(seconds)) if seconds > timeout.as_secs_f64() => {
                Reply::Hang(timeout.as_secs_f64())
            }
            None | Some(Reply::Hang(_)) => Reply::from_audit(&input.audit()),
            Some(reply) => reply,
        };
        self.is_lost = matches!(reply, Reply::Hang(_) | Reply::Crash { .. } | Reply::Unjudged(_));
        self.answered.push(input);
        reply
    }

    pub fn history(&self) -> Vec<Arc<CaseInput>> {
        self.answered[..self.answered.len().saturating_sub(1)].to_vec()
    }
}
