//! `/access`.

use transcript::Access;

use super::Terminal;
use crate::{messages::failure::Failure, tty::console};

impl Terminal<'_, '_> {
    pub(super) fn access(&mut self, level: Option<Access>) -> Result<(), Failure> {
        let current = self.orders.scope.access;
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
        self.orders.scope.access = level;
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
