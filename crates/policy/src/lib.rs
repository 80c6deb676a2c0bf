//! Which calls may run unasked.
//!
//! Rules guard against a model's mistakes. They are no sandbox: an allowed program can do anything.

mod danger;
mod file;
mod flaw;
mod judge;
mod named;
mod path;
mod pattern;
mod rule;
mod shell;
mod spelling;

use std::path::Path;

pub use file::{Error, allow_in_project, forget_rule, save_rule};
pub use flaw::Flaw;
pub use path::may_hold_secrets;
pub use pattern::Pattern;
pub use rule::{Action, Rule, Source};
pub use shell::is_contained;

use judge::Judge;
use path::Places;

/// Something that the model wants done. Paths are relative to the project, and `~` is literal.
#[derive(Clone, Copy, Debug)]
pub enum Act<'a> {
    Exec(&'a str),
    Read(&'a str),
    Search(&'a str),
    Write(&'a str),
    /// Rules call this `@coder patch`.
    Edit(&'a str),
    Park {
        /// `delay`, `until`, `for_url`, `for_cmd` or `for_exit`.
        mode: &'a str,
        /// The URL, or the command, which is also judged as [`Act::Exec`].
        target: Option<&'a str>,
    },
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

#[derive(Clone, Debug)]
pub struct Policy {
    rules: Vec<Rule>,
    places: Places,
}

impl Policy {
    /// Reads the rules in the home that hold in this project, and the deny and ask rules in the project.
    /// `allowed` are the patterns of `--allow`.
    pub fn load(home: &Path, project: &Path, allowed: &[Pattern]) -> Result<Policy, Error> {
        let places = Places::new(home, project);
        let mut rules = file::read_rules(home, Source::Home, &places.project)?;
        rules.extend(file::read_rules(home, Source::Always, &places.project)?);
        if places.project != places.home {
            let brought = file::read_rules(project, Source::Project, &places.project)?;
            rules.extend(brought.into_iter().filter(Rule::restricts));
        }
        rules.extend(allowed.iter().map(|pattern| Rule::allow(pattern, Source::Flag)));
        Ok(Policy { rules, places })
    }

    pub fn judge(&self, act: Act<'_>) -> Verdict {
        let mut verdict = Judge { rules: &self.rules, places: &self.places }.act(act);
        if let Verdict::Ask { rules, .. } = &mut verdict
            && !self.would_allow(act, rules)
        {
            rules.clear();
        }
        verdict
    }

    /// Like [`Self::judge`] at half the cost, for a caller that will ask nobody: it suggests no
    /// rules.
    pub fn judge_unasked(&self, act: Act<'_>) -> Verdict {
        match (Judge { rules: &self.rules, places: &self.places }).act(act) {
            Verdict::Ask { reason, .. } => Verdict::Ask { reason, rules: Vec::new() },
            verdict => verdict,
        }
    }

    /// Whether a search of `root`, once allowed, may show what is in this file.
    pub fn may_search(&self, root: &Path, file: &Path) -> bool {
        Judge { rules: &self.rules, places: &self.places }.may_search(root, file)
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether `act` would be allowed once [`allow_in_project`] had saved each of `patterns`.
    fn would_allow(&self, act: Act<'_>, patterns: &[Pattern]) -> bool {
        if patterns.is_empty() || patterns.iter().any(|it| it.flaw(Action::Allow).is_some()) {
            return false;
        }
        let mut rules = self.rules.clone();
        rules.extend(patterns.iter().map(|pattern| Rule::allow(pattern, Source::Always)));
        matches!(Judge { rules: &rules, places: &self.places }.act(act), Verdict::Allow { .. })
    }
}
