//! The list of tools. A new one is a file in `toolbox/`, with a `mod` line and an entry here.

pub mod edit;
pub mod exec;
pub mod read;
pub mod search;
pub mod write;

use crate::tool::Definition;

/// In the order in which the model is told of them.
pub const TOOLS: &[Definition] =
    &[exec::DEFINITION, read::DEFINITION, write::DEFINITION, edit::DEFINITION, search::DEFINITION];
