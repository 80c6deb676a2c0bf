//! `approve` and `deny`.

use store::ConversationRow;
use transcript::Decision;

use crate::{App, approval, console, failure::Failure, wording::short};

/// Shows the pending call and answers it. Gives the conversation if no other host will go on.
pub fn run(app: &App, name: &str, decision: Decision) -> Result<Option<ConversationRow>, Failure> {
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
    Ok((host.owns(&row) || host.journal.live_owner(&row).is_none()).then_some(row))
}
