//! All tests, in one binary so that they link once.

mod fuzzer;
mod json;
mod manual;
mod reference;
mod rulings;
mod screens;
mod spoiling;
mod wire;
