//! What rules are asked about, and what they answer.

use crate::pattern::Pattern;

/// Something that the model wants done. A path means what [`platform::path::find`] makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act<'a> {
    Exec(&'a str),
    Read(&'a str),
    Search(&'a str),
    Write(&'a str),
    Edit(&'a str),
    Park(Park<'a>),
    /// A call of a server's tool. With no tool, it starts the server and lists its tools.
    Mcp {
        server: &'a str,
        tool: Option<&'a str>,
    },
}

impl<'a> Act<'a> {
    /// The shell line that it would run.
    pub fn command(self) -> Option<&'a str> {
        match self {
            Self::Exec(line) | Self::Park(Park::ForCmd(line) | Park::ForExit(line)) => Some(line),
            _ => None,
        }
    }
}

/// A wait, with its URL or its command. A command is also judged as [`Act::Exec`].
/// Converts into the name of its mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Park<'a> {
    Delay,
    Until,
    ForUrl(&'a str),
    ForCmd(&'a str),
    ForExit(&'a str),
    ForSignal,
    ForMcp { server: &'a str, tool: &'a str },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow {
        /// ``rule `…` ``, `default`, the level of access, or [`Verdict::BY_LOOKING`].
        by: String,
    },
    Ask {
        reason: String,
        /// Narrow patterns that, saved as allow rules, allow this act. Empty if none can.
        rules: Vec<Pattern>,
    },
    Deny {
        /// Names the rule and its file.
        reason: String,
    },
}

impl Verdict {
    /// What allows a line whose commands all only look.
    pub const BY_LOOKING: &str = "default, as it only looks";
}

/// Text in backticks for the reason of a verdict, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
