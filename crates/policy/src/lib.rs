//! Which calls may run unasked.
//!
//! Rules guard against a model's mistakes. They are no sandbox: an allowed program can do anything.
//! To judge a `git` command, the policy asks git about the repository. It runs nothing else.

mod act;
mod file;
mod grant;
mod judge;
mod operation;
mod path;
mod pattern;
mod rule;
mod shell;

use std::path::{Path, PathBuf};

pub use act::{Act, Park, Verdict};
pub use file::{Error, allow_in_project, forget_rule, save_rule};
pub use grant::Grant;
pub use path::{START_UP_FILES, may_hold_secrets};
pub use pattern::{Flaw, Pattern};
pub use rule::{Action, RULES_FILE, Rule, Source};
pub use shell::is_contained;

use judge::Judge;
use path::Places;

#[derive(Clone, Debug)]
pub struct Policy {
    rules: Vec<Rule>,
    places: Places,
    grant: Grant,
}

impl Policy {
    /// Reads the home's rules that hold in this project, and the project's own deny and ask rules.
    pub fn load(home: &Path, project: &Path, grant: &Grant) -> Result<Policy, Error> {
        let places = Places::new(home, project);
        let mut rules = file::read_rules(home, Source::Home, &places.project)?;
        let checkout = platform::project_of(home, &places.project);
        rules.extend(file::read_rules(home, Source::Always, &checkout)?);
        if checkout != places.home {
            let in_project = file::read_rules(&checkout, Source::Project, &checkout)?;
            rules.extend(in_project.into_iter().filter(Rule::restricts));
        }
        rules.extend(grant.allow.iter().map(|pattern| Rule::allow(pattern, Source::Flag)));
        rules.extend(
            grant
                .deny
                .iter()
                .map(|pattern| Rule { action: Action::Deny, ..Rule::allow(pattern, Source::Flag) }),
        );
        if let Some(worktree) = platform::Worktree::around(home, &places.project) {
            let twins = rules.iter().filter_map(|rule| rule.for_counterpart(&places, &worktree));
            rules.extend(twins.collect::<Vec<_>>());
        }
        Ok(Policy { rules, places, grant: grant.clone() })
    }

    /// The strictest verdict on the acts of one call. A call with no acts is allowed.
    pub fn judge(&self, acts: &[Act<'_>]) -> Verdict {
        let mut verdict = self.as_judge().acts(acts);
        if let Verdict::Ask { rules, .. } = &mut verdict
            && !self.would_allow(acts, rules)
        {
            rules.clear();
        }
        verdict
    }

    /// Like [`Self::judge`] at half the cost, for a caller that will ask nobody: it suggests no
    /// rules.
    pub fn judge_unasked(&self, acts: &[Act<'_>]) -> Verdict {
        match self.as_judge().acts(acts) {
            Verdict::Ask { reason, .. } => Verdict::Ask { reason, rules: Vec::new() },
            verdict => verdict,
        }
    }

    /// Whether this task's `--allow`s cover every command of the call, which may then run outside
    /// the sandbox. Not even `cd` rides along: it could lead to hooks that the model wrote.
    pub fn flags_cover(&self, acts: &[Act<'_>]) -> bool {
        self.as_judge().flags_cover(acts)
    }

    /// Whether a deny or ask rule guards reading this path, or a folder that it is in.
    pub fn guards_reading(&self, path: &Path) -> bool {
        self.as_judge().guards_reading(&self.places.locate(path))
    }

    /// The places that deny and ask rules about reading name, with links resolved. A rule about
    /// every read names the project. A longer allow rule may open a part of one again.
    pub fn guarded_reads(&self) -> Vec<PathBuf> {
        self.as_judge().guarded_reads()
    }

    /// Whether a search of `root`, once allowed, may show what is in this file.
    pub fn may_search(&self, root: &Path, file: &Path) -> bool {
        self.as_judge().may_search(root, file)
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    fn as_judge(&self) -> Judge<'_> {
        Judge::new(&self.rules, &self.places, &self.grant)
    }

    /// Whether `acts` would be allowed once [`allow_in_project`] had saved each of `patterns`.
    fn would_allow(&self, acts: &[Act<'_>], patterns: &[Pattern]) -> bool {
        if patterns.is_empty() || patterns.iter().any(|it| it.flaw(Action::Allow).is_some()) {
            return false;
        }
        let mut rules = self.rules.clone();
        rules.extend(patterns.iter().map(|pattern| Rule::allow(pattern, Source::Always)));
        matches!(Judge::new(&rules, &self.places, &self.grant).acts(acts), Verdict::Allow { .. })
    }
}
