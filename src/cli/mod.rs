//! The command line, and the commands that start no turn.

pub mod arguments;
pub mod commands;
pub mod manual;
