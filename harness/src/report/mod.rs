//! The views of a run's record: the terminal, JUnit, HTML and GitHub, and the folder that holds them.

mod chart;
pub mod detail;
mod drawing;
pub mod folder;
pub mod github;
pub mod html;
pub mod incentives;
pub mod junit;
pub mod repeat;
pub mod score;
pub mod store;
pub mod terminal;
