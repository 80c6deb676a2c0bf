//! `approve` and `deny`.

use clap::Args;
use transcript::Decision;

use super::ToContinue;
use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{call_mark, naming_call, short},
    },
    tty::{approval, console, keyboard::Keyboard},
};

/// Which call an answer is for.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Pending {
    /// A conversation's id, a park's token or a job's id; a unique prefix will do
    #[arg(value_name = "ID")]
    id: String,
    /// Answer only this call, as `status` names it, and fail if another is pending
    #[arg(long, value_name = "CALL")]
    call: Option<String>,
}

impl Pending {
    /// Shows the call and answers it, once it is certain that the user means this one.
    pub async fn answer(
        &self,
        app: &App,
        decision: Decision,
        keyboard: Option<&mut Keyboard>,
    ) -> Result<ToContinue, Failure> {
        let conversations = app.host.conversations();
        let row = conversations.find(&self.id)?;
        let (mut conversation, id) = (conversations.open(&row)?, short(&row.id));
        let refusal = |cause: &str| {
            Failure::new(format!("conversation {id} {cause}"))
                .hint_with(|program| Some(format!("`{program}status` shows where it stands")))
        };
        let nothing_pending = || refusal("has no call that waits for approval");
        let pending = conversation.approval()?.ok_or_else(nothing_pending)?;
        let is_pending =
            |named: &String| *named == pending.call.id || *named == call_mark(&pending.call.id);
        if !self.call.as_ref().is_none_or(is_pending) {
            return Err(refusal("waits on another call, which stays unanswered"));
        }
        approval::show(&pending).await?;
        let (command, question, verdict) = match decision {
            Decision::Approve | Decision::GrantProject => ("approve", "Approve it?", "approved"),
            Decision::Refuse { .. } => ("deny", "Deny it?", "denied"),
        };
        match keyboard {
            _ if self.call.is_some() => {}
            Some(keyboard) => {
                if keyboard.confirm(question, Some(false)).await? != Some(true) {
                    return Err(refusal("still waits for an answer"));
                }
            }
            None if conversation.transcript().earlier_questions() == 0 => {}
            None => {
                let call = naming_call(id, &pending.call.id);
                return Err(Failure::usage(format!(
                    "this is not the first question in conversation {id}, so it stays unanswered"
                ))
                .hint_with(|program| {
                    Some(format!("if you mean this call, run `{program}{command} {call}`"))
                }));
            }
        }
        if !conversation.decide(&pending.call.id, decision)? {
            return Err(nothing_pending());
        }
        console::note(verdict);
        let row = conversations.find(&row.id)?;
        let needs_this_host = !app.host.ownership().is_elsewhere(&row);
        Ok(ToContinue { conversation: row, needs_this_host })
    }
}
