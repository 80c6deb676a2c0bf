//! How far a task may reach without asking. Like the entries, this is a stored format.

use std::{fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    pub access: Access,
    /// The patterns of `--deny`.
    pub deny: Vec<String>,
    /// Absolute folders that the sandbox lets commands write in, besides the project.
    pub writable: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Reading and commands that only look. All else is refused.
    Read,
    /// The same, but all else is asked about.
    #[default]
    Ask,
    /// Also edits in the project, and any command inside the sandbox.
    Project,
}

impl Access {
    pub const ALL: [Self; 3] = [Self::Read, Self::Ask, Self::Project];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Ask => "ask",
            Self::Project => "project",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|access| access.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
