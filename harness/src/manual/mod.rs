//! What the product says of its own rules and operations.

pub mod example;
pub mod pages;
