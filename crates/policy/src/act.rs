//! What rules are asked about, and what they answer.

use crate::pattern::Pattern;

/// Something that the model wants done. Paths are relative to the project, and `~` is literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act<'a> {
    Exec(&'a str),
    Read(&'a str),
    Search(&'a str),
    Write(&'a str),
    Edit(&'a str),
    Park(Park<'a>),
}

/// A wait, with its URL or its command. A command is also judged as [`Act::Exec`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Park<'a> {
    Delay,
    Until,
    ForUrl(&'a str),
    ForCmd(&'a str),
    ForExit(&'a str),
}

impl Park<'_> {
    /// Its name in calls and in rules.
    pub fn mode(self) -> &'static str {
        match self {
            Self::Delay => "delay",
            Self::Until => "until",
            Self::ForUrl(_) => "for_url",
            Self::ForCmd(_) => "for_cmd",
            Self::ForExit(_) => "for_exit",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow {
        /// ``rule `…` `` or `default`.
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
