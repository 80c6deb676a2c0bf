//! `/access`.

use transcript::Access;

use super::Terminal;
use crate::{cli::arguments::granted_access, messages::failure::Failure, tty::console};

impl Terminal<'_, '_> {
    /// What the next prompt gets.
    pub(super) fn access_level(&self) -> Access {
        if self.has_named_access {
            self.orders.scope.access
        } else {
            granted_access(&self.orders, &self.conversation)
        }
    }

    pub(super) fn access(&mut self, level: Option<Access>) -> Result<(), Failure> {
        let current = self.access_level();
        let Some(level) = level else {
            for level in Access::ALL {
                let mark = if level == current { '*' } else { ' ' };
                console::say(&format!("{mark} {:<8} {}", level.name(), meaning(level)));
            }
            console::say("switch with /access LEVEL");
            return Ok(());
        };
        let widens = level != current && (current == Access::Read || level == Access::Project);
        if widens && self.input.keyboard().is_none() {
            return Err(Failure::usage("piped input approves nothing, so it cannot widen access")
                .hint(format!("start chatcli with --access {level}")));
        }
        (self.orders.scope.access, self.has_named_access) = (level, true);
        console::say(&format!("from the next prompt on, {level}: {}", meaning(level)));
        Ok(())
    }
}

fn meaning(level: Access) -> &'static str {
    match level {
        Access::Read => "reads and looks; all else is refused",
        Access::Ask => "reads and looks; all else is asked about",
        Access::Project => "also edits here, and runs commands in a sandbox",
    }
}
