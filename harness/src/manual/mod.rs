//! What the product says of its own rules and operations.

pub mod example;
#[cfg(feature = "internals")]
pub mod pages;
