//! Why an entry of a log cannot be scored at all.

use super::log::MAX_ENTRY_MIB;
use crate::judge::InputError;
use crate::text::excerpt;

#[derive(Debug, thiserror::Error)]
pub enum BadEntry {
    #[error("it is larger than the limit of {MAX_ENTRY_MIB} MiB")]
    TooLarge,
    #[error("it is not JSON: {0}")]
    NotJson(String),
    #[error("it names no task: a reply has a `task_id` or a `question_id`")]
    NoTask,
    #[error("there is no task `{}` in {file}{hint}", excerpt(id, 80))]
    UnknownTask { id: String, file: String, hint: String },
    #[error("its `{0}` nests too deep")]
    TooDeep(String),
    #[error("it has an unknown key `{}`; did you mean `{meant}`?", excerpt(key, 40))]
    Misspelt { key: String, meant: &'static str },
    #[error("it has `{0}` more than once")]
    Repeated(String),
    #[error("its `{key}` is {found}, expected {expected}")]
    WrongType { key: String, found: String, expected: &'static str },
    #[error("it has `{}`, but no `reply`; put the reply's body under that key", excerpt(.0, 40))]
    NoReply(String),
    #[error(transparent)]
    Input(#[from] InputError),
}
