//! What one task was given, beside the saved rules.

use std::path::PathBuf;

use platform::Variables;
use transcript::Access;

use crate::{Act, Park, Pattern, Policy, path::Protection};

#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub access: Access,
    /// The patterns of `--allow`.
    pub allow: Vec<Pattern>,
    /// The patterns of `--deny`.
    pub deny: Vec<Pattern>,
    /// Whether the call would run in a sandbox at [`Access::Project`].
    pub has_sandbox: bool,
    /// Nobody can be asked, so an ask rule refuses what it covers.
    pub refuses_asks: bool,
    /// The environment of the task's commands. Without its `PATH`, no command counts as only
    /// looking, since its name could stand for any program.
    pub variables: Variables,
    /// The folders of skills, with links followed. They are read as if they were in the project.
    pub skills: Vec<PathBuf>,
}

impl Policy {
    /// Whether these acts touch only files that a command in the sandbox could touch too.
    pub fn is_within_sandbox(&self, acts: &[Act<'_>], writable: &[PathBuf]) -> bool {
        acts.iter().all(|act| {
            let (path, writes) = match *act {
                Act::Read(path) | Act::Search(path) => (path, false),
                Act::Write(path) | Act::Edit(path) => (path, true),
                Act::Mcp { .. } | Act::Park(Park::ForMcp { .. }) => return false,
                Act::Exec(_) | Act::Park(_) => {
                    return !act.command().is_some_and(|it| self.as_judge().prints_hidden_file(it));
                }
            };
            let location = self.places.locate_named(path.as_ref());
            let is = |protection| self.places.is_protected(&location, protection);
            let is_hidden = is(Protection::Home)
                || is(Protection::Secret)
                || self.guards_reading(&location.real);
            let is_writable = !is(Protection::Controls)
                && !location.real.iter().any(|name| name.eq_ignore_ascii_case(".git"))
                && (!is(Protection::Outside)
                    || writable.iter().any(|it| location.real.starts_with(it)));
            !is_hidden && (is_writable || !writes)
        })
    }
}
