//! A pattern, what to do about it, and who said so.

use platform::Worktree;
use serde::Deserialize;

use crate::{
    path::Places,
    pattern::{Flaw, Pattern, Subject},
};

pub const RULES_FILE: &str = "coder_policy.json";
/// Rules for one project are in a file of their own, because a build that does not know the
/// `project` field would apply them everywhere.
pub(crate) const PROJECT_RULES_FILE: &str = "project_rules.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Allow,
    Ask,
    Deny,
}

/// Where a rule comes from. Between two patterns of the same length, the later variant decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Home,
    /// An answer of "always", which holds in one project.
    Always,
    #[strum(to_string = "--allow")]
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
        if self == Source::Always { PROJECT_RULES_FILE } else { RULES_FILE }
    }
}

impl Rule {
    /// A deny or ask rule that names a path in the checkout holds for the worktree's copy too.
    pub(crate) fn for_counterpart(&self, places: &Places, worktree: &Worktree) -> Option<Rule> {
        let Subject::Path(path) = &self.pattern.subject else { return None };
        let mut twin = Some(self).filter(|it| it.restricts())?.clone();
        twin.pattern.subject =
            Subject::Path(worktree.counterpart_of(&places.locate_named(path).real)?);
        Some(twin)
    }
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

impl Pattern {
    /// Parses the pattern of a new allow rule.
    pub fn to_allow(text: &str) -> Result<Pattern, Flaw> {
        let pattern: Pattern = text.parse()?;
        pattern.flaw(Action::Allow).map_or(Ok(pattern), Err)
    }

    /// Parses the pattern of a new deny rule.
    pub fn to_deny(text: &str) -> Result<Pattern, Flaw> {
        let pattern: Pattern = text.parse()?;
        pattern.flaw(Action::Deny).map_or(Ok(pattern), Err)
    }

    /// What keeps a rule with this pattern and `action` from doing what it says.
    pub fn flaw(&self, action: Action) -> Option<Flaw> {
        self.flaw_in_rule(action != Action::Allow)
    }
}
