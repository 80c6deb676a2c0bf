//! What `CHATCLI_NOTIFY_CMD` is told. Scripts depend on these names.

use std::path::Path;

use agent::{Approval, Conversation};
use jiff::Timestamp;
use serde_json::json;

use crate::{App, console, wording};

/// The event must fit in a variable, and in a chat message.
const LONGEST_TEXT: usize = 2000;

pub enum Notice<'a> {
    Finished { answer: &'a str },
    Failed { reason: &'a str },
    ApprovalNeeded(&'a Approval),
}

impl<'a> Notice<'a> {
    pub fn finished(conversation: &'a Conversation) -> Self {
        Self::Finished { answer: conversation.transcript().answer_text().unwrap_or_default() }
    }

    /// A failure of the command is only a warning.
    pub async fn send(&self, app: &App, conversation: &str, directory: &Path) {
        let Some(notifier) = app.host.notifier(conversation, directory) else { return };
        let title = app.host.journals().find_map(|journal| {
            journal.conversations().title(conversation).ok().filter(|title| !title.is_empty())
        });
        let title = wording::first_words(&title.unwrap_or_default());
        let id = wording::short(conversation);
        let (kind, status, what, detail) = match self {
            Self::Finished { answer } => ("done", "done", "finished", (*answer).to_owned()),
            Self::Failed { reason } => ("error", "failed", "failed", (*reason).to_owned()),
            Self::ApprovalNeeded(approval) => {
                let call = wording::pending_line(&approval.call, &app.host.now());
                ("approval_needed", "needs_approval", "needs approval", call)
            }
        };
        let mut event = json!({
            "type": kind,
            "status": status,
            "conversation": conversation,
            "directory": directory.to_string_lossy(),
            "title": title,
            "summary": format!("chatcli {id} {what}: {title}"),
            "text": detail[..detail.floor_char_boundary(LONGEST_TEXT)],
            "time": Timestamp::now(),
        });
        if let Self::ApprovalNeeded(approval) = self {
            event["call"] = approval.call.id.as_str().into();
        }
        if let Err(error) = notifier.send(event.to_string()).await {
            console::warn(&error.to_string());
        }
    }
}
