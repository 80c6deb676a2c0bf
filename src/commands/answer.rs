//! `approve` and `deny`.

use transcript::Decision;

use super::Nudged;
use crate::{App, approval, console, failure::Failure, wording::short};

/// Shows the pending call and answers it.
pub fn run(app: &App, name: &str, decision: Decision) -> Result<Nudged, Failure> {
    let host = &app.host;
    let row = host.journal.find_conversation(name)?;
    let (mut conversation, id) = (host.open(&row)?, short(&row.id));
    let nothing_pending = || {
        Failure::new(format!("conversation {id} has no call that waits for approval"))
            .hint("`chatcli status` shows where it stands")
    };
    let pending = conversation.pending_approval()?.ok_or_else(nothing_pending)?;
    approval::show(app, &pending);
    let verdict = if decision == Decision::Approve { "approved" } else { "denied" };
    if !conversation.decide(&pending.call.id, decision, &mut |_| {})? {
        return Err(nothing_pending());
    }
    console::note(verdict);
    let row = host.journal.conversation(&row.id)?;
    let needs_this_host = host.owns(&row) || host.journal.live_owner(&row).is_none();
    Ok(Nudged { conversation: row, needs_this_host })
}
