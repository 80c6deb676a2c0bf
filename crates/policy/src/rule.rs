//! A pattern, what to do about it, and who said so.

use std::fmt;

use serde::Deserialize;

use crate::{Pattern, file, pattern::Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Allow,
    Ask,
    Deny,
}

/// In rising order of say between two patterns of the same length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Home,
    /// An answer of "always", which holds in one project.
    Always,
    Flag,
    Project,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub pattern: Pattern,
    pub action: Action,
    pub source: Source,
}

impl Source {
    pub(crate) fn file_name(self) -> &'static str {
        if self == Source::Always { file::BY_PROJECT } else { file::NAME }
    }
}

impl Rule {
    pub(crate) fn allow(pattern: &Pattern, source: Source) -> Rule {
        Rule { pattern: pattern.clone(), action: Action::Allow, source }
    }

    /// Deny and ask rules match generously, and allow rules strictly.
    pub(crate) fn restricts(&self) -> bool {
        self.action != Action::Allow
    }

    /// A deny rule about an argument that rules do not look at can only ask.
    pub(crate) fn denies(&self) -> bool {
        self.action == Action::Deny && !matches!(self.pattern.subject, Subject::Other(_))
    }

    /// Among the rules that match, the greatest decides.
    pub(crate) fn precedence(&self) -> impl Ord + use<> {
        (self.denies(), self.pattern.length(), self.source, self.restricts())
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Action::Allow => "allow",
            Action::Ask => "ask",
            Action::Deny => "deny",
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Source::Home => "home",
            Source::Always => "always",
            Source::Flag => "--allow",
            Source::Project => "project",
        })
    }
}
