//! The tools that the model works with. Each says what it needs permission for, and `policy`
//! decides. To add one, see `toolbox.rs`.

mod arguments;
mod change;
mod diff;
mod encoding;
mod excerpt;
mod failure;
mod go_calls;
mod ignored;
mod limits;
pub mod patch;
mod placeholder;
mod replace;
mod tool;
mod toolbox;

use transcript::{Call, ToolSpec};

pub use crate::{
    arguments::ArgumentError,
    change::{Plan, fingerprint, fingerprint_of, read_if_present, swap},
    limits::OUTPUT_LIMIT,
    tool::{Change, Context, Finished, Outcome, Running, Tool},
};
use crate::{arguments::Arguments, tool::Definition, toolbox::TOOLS};

/// The tools as the model is told of them.
pub fn specs() -> Vec<ToolSpec> {
    TOOLS.iter().map(Definition::spec).collect()
}

/// Reads a call, in our form or in the Go program's.
pub fn read(call: &Call) -> Result<Box<dyn Tool>, ArgumentError> {
    let (name, arguments) = go_calls::translate(call)?;
    let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
        let known = TOOLS.iter().map(|tool| tool.name).collect();
        return Err(ArgumentError::UnknownTool { name: name.into(), known });
    };
    let arguments = Arguments::new(&arguments)?;
    arguments.check_known(&[tool.required, tool.optional].concat())?;
    (tool.from_arguments)(&arguments)
}
