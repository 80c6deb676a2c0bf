//! `approve` and `deny`.

use clap::Args;
use transcript::{Call, Decision};

use super::Nudged;
use crate::{App, approval, console, failure::Failure, keyboard::Keyboard, wording::short};

/// Which call an answer is for.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Pending {
    /// A conversation's id or one of its park tokens; a unique prefix will do
    #[arg(value_name = "ID")]
    id: String,
    /// Answer only this call, as `status` names it, and fail if another is pending
    #[arg(long, value_name = "CALL")]
    call: Option<String>,
}

/// The arguments of `approve` and `deny` that mean this call, and no later one.
pub fn naming(conversation: &str, call: &Call) -> String {
    format!("{} --call {}", short(conversation), mark(call))
}

/// A call's id is the provider's text, and may be neither short nor safe to paste into a shell.
fn mark(call: &Call) -> String {
    short(&tools::fingerprint(call.id.as_bytes())).to_owned()
}

impl Pending {
    /// Shows the call and answers it, once it is certain that the user means this one.
    pub async fn answer(
        &self,
        app: &App,
        decision: Decision,
        keyboard: Option<&mut Keyboard>,
    ) -> Result<Nudged, Failure> {
        let host = &app.host;
        let row = host.journal.conversations().find(&self.id)?;
        let (mut conversation, id) = (host.open(&row)?, short(&row.id));
        let refusal = |cause: &str| {
            Failure::new(format!("conversation {id} {cause}"))
                .hint("`chatcli status` shows where it stands")
        };
        let nothing_pending = || refusal("has no call that waits for approval");
        let pending = conversation.pending_approval()?.ok_or_else(nothing_pending)?;
        let is_pending =
            |named: &String| *named == pending.call.id || *named == mark(&pending.call);
        if !self.call.as_ref().is_none_or(is_pending) {
            return Err(refusal("waits on another call, which stays unanswered"));
        }
        approval::show(app, &pending);
        let (command, question, verdict) = match decision {
            Decision::Approve => ("approve", "Approve it?", "approved"),
            Decision::Refuse { .. } => ("deny", "Deny it?", "denied"),
        };
        match keyboard {
            _ if self.call.is_some() => {}
            Some(keyboard) => {
                if keyboard.confirm(question, Some(false)).await? != Some(true) {
                    return Err(refusal("still waits for an answer"));
                }
            }
            None if conversation.transcript().decisions() == 0 => {}
            None => {
                let call = naming(id, &pending.call);
                return Err(Failure::usage(format!(
                    "this is not the first question in conversation {id}, so it stays unanswered"
                ))
                .hint(format!("if you mean this call, run `chatcli {command} {call}`")));
            }
        }
        if !conversation.decide(&pending.call.id, decision, &mut |_| {})? {
            return Err(nothing_pending());
        }
        console::note(verdict);
        let row = host.journal.conversations().get(&row.id)?;
        let needs_this_host = host.owns(&row) || host.journal.hosts().live_owner(&row).is_none();
        Ok(Nudged { conversation: row, needs_this_host })
    }
}
