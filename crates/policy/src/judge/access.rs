//! What a task's level of access adds to the rules, and takes from them.

use std::{ffi::OsStr, path::PathBuf};

use transcript::Access;

use super::{Judge, danger, looking::Look};
use crate::{
    Act, Action, Rule, Source, Verdict,
    act::quoted,
    operation::Operation,
    path::Location,
    pattern::Subject,
    shell::{Command, Line},
};

/// How far the judge trusts a command that no rule of this task names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// A rule may allow it.
    Rules,
    /// It runs in the sandbox, so only a reason to hold it back counts.
    Sandbox,
    /// It runs unconfined where the model edits unasked, so a saved rule is not enough.
    Flags,
    /// Only `--allow` allows it, even if it only looks.
    FlagsAlone,
}

impl Judge<'_> {
    pub fn flags_cover(&self, acts: &[Act<'_>]) -> bool {
        let judge = Judge { trust: Trust::FlagsAlone, ..*self };
        acts.iter().any(|act| act.command().is_some())
            && matches!(judge.acts(acts), Verdict::Allow { .. })
    }

    pub fn guards_reading(&self, location: &Location) -> bool {
        self.file_rule(Operation::Read, location, &[]).is_some_and(Rule::restricts)
    }

    pub fn guarded_reads(&self) -> Vec<PathBuf> {
        let guards = |rule: &&Rule| rule.restricts() && rule.pattern.is_about(Operation::Read);
        (self.rules.iter().filter(guards))
            .map(|rule| match (&rule.pattern.subject, &self.places.user) {
                (Subject::Path(path), user) => match (path.strip_prefix("~"), user) {
                    (Ok(below), Some(user)) => self.places.locate(&user.join(below)).real,
                    _ => self.places.locate(path).real,
                },
                _ => self.places.project.clone(),
            })
            .collect()
    }

    /// Whether it makes a difference which of the line's commands only look.
    pub(super) fn needs_looks(&self, line: &Line) -> bool {
        matches!(self.trust, Trust::Rules | Trust::Flags)
            && (self.grant.access == Access::Read
                || line.commands().any(|command| self.command_rule(command).is_none()))
    }

    /// The refusal of a line that does more than look, if the task may only read.
    pub(super) fn refusal_at_read(
        &self,
        text: &str,
        line: &Line,
        looks: &[Option<Look>],
    ) -> Option<Verdict> {
        if self.grant.access != Access::Read {
            return None;
        }
        match looks.iter().find(|look| **look != Some(Ok(()))) {
            Some(Some(Err(Verdict::Ask { reason, .. } | Verdict::Deny { reason }))) => {
                Some(only_reads(reason))
            }
            None if !line.writes() => None,
            _ => Some(does_more(text)),
        }
    }

    /// A task that may only read is asked about nothing, except for what an ask rule adds.
    pub(super) fn unless_refused(&self, act: Act<'_>, verdict: Verdict) -> Verdict {
        if self.grant.access != Access::Read || !matches!(verdict, Verdict::Ask { .. }) {
            return verdict;
        }
        let rules: Vec<_> =
            self.rules.iter().filter(|it| it.action != Action::Ask).cloned().collect();
        match (Judge { rules: &rules, ..*self }).act(act) {
            Verdict::Ask { reason, .. } => only_reads(&reason),
            _ => verdict,
        }
    }

    /// Whether `rule` has a say about commands.
    pub(super) fn heeds(&self, rule: &Rule) -> bool {
        matches!(self.trust, Trust::Rules | Trust::Sandbox)
            || rule.restricts()
            || rule.source == Source::Flag
    }

    /// Whether the level allows a write here, given that the place is not protected.
    pub(super) fn edits_unasked(&self, location: &Location) -> bool {
        let is_gits =
            |name: &OsStr| [".git", ".husky"].iter().any(|it| name.eq_ignore_ascii_case(it));
        let below = location.real.strip_prefix(&self.places.project).unwrap_or(&location.real);
        self.grant.access == Access::Project
            && !below.iter().any(is_gits)
            && !self.guards_reading(location)
            && !self.git_controls().iter().any(|control| self.places.restricts(control, location))
    }

    /// A line that cannot be judged from its text runs in the sandbox, unless any of its words
    /// start a command that would be asked about.
    pub(super) fn doubt(&self, reason: &str, text: &str) -> Verdict {
        let is_held_back = |command: &Command| {
            danger::despite_sandbox(&command.words()).is_some()
                || self.command_rule(command).is_some_and(Rule::restricts)
        };
        if self.trust == Trust::Sandbox && !Command::candidates(text).iter().any(is_held_back) {
            return by_level();
        }
        Verdict::Ask { reason: reason.to_owned(), rules: Vec::new() }
    }
}

pub(super) fn by_level() -> Verdict {
    Verdict::Allow { by: "--access project".to_owned() }
}

/// The refusal of what would change something at [`Access::Read`].
pub(super) fn only_reads(what: &str) -> Verdict {
    Verdict::Deny {
        reason: format!(
            "This task may only read (--access read): {what}. Go on with reading and with commands \
             that only look, then answer with a plan of the changes"
        ),
    }
}

pub(super) fn does_more(line: &str) -> Verdict {
    only_reads(&format!("{} is not known to only look", quoted(line)))
}
