//! The flags that say how far a task may reach.

use std::path::PathBuf;

use clap::{
    Args,
    builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser},
};
use policy::Pattern;
use transcript::{Access, Scope};

use super::first_given;

#[derive(Clone, Args)]
#[command(about = None, long_about = None)]
pub struct ScopeFlags {
    /// What runs unasked. read: only looking, and the rest is refused; ask: only looking; project: also edits here, and commands in a sandbox [default: ask]
    #[arg(long, value_name = "LEVEL", ignore_case = true, value_parser = access_parser(), hide_possible_values = true)]
    pub access: Option<Access>,

    /// Never run this, such as 'git push'; repeatable
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::to_deny)]
    pub deny: Vec<Pattern>,

    /// Let commands in the sandbox write in this folder too; repeatable
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    pub writable: Vec<PathBuf>,

    /// Work in a git worktree and on a branch of its own, and leave this checkout alone
    #[arg(long)]
    pub worktree: bool,
}

impl ScopeFlags {
    pub fn scope(&self) -> Scope {
        Scope {
            access: self.access.unwrap_or_default(),
            deny: self.deny.iter().map(Pattern::to_string).collect(),
            writable: self.writable.clone(),
        }
    }

    pub fn first_given(&self) -> Option<&'static str> {
        first_given([
            ("--access", self.access.is_some()),
            ("--deny", !self.deny.is_empty()),
            ("--writable", !self.writable.is_empty()),
            ("--worktree", self.worktree),
        ])
    }

    /// These flags, together with those that stood before the command.
    pub fn over(&self, before: &Self) -> Self {
        Self {
            access: self.access.or(before.access),
            deny: [&before.deny[..], &self.deny].concat(),
            writable: [&before.writable[..], &self.writable].concat(),
            worktree: self.worktree || before.worktree,
        }
    }
}

pub fn access_parser() -> impl TypedValueParser<Value = Access> {
    PossibleValuesParser::new(Access::ALL.map(Access::name))
        .map(|name| Access::named(&name).unwrap_or_default())
}

/// Links are resolved now, so that a command cannot later point one somewhere else.
fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    path.canonicalize()
        .ok()
        .filter(|it| it.is_dir())
        .ok_or("there is no such folder; create it first")
}
