//! The front ends, which give the runner commands and show its events.

pub mod background;
pub mod lending;
pub mod script;
pub mod terminal;
