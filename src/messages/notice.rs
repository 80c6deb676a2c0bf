//! What `CHATCLI_NOTIFY_CMD` is told. Scripts depend on these names.

use agent::{Notice, NoticeKind};
use platform::Worktree;
use serde_json::{Value, json};

use super::wording::{first_words, one_line, short};

/// The event must fit in a variable, and in a chat message.
const LONGEST_TEXT: usize = 2000;

pub fn to_json(notice: &Notice) -> String {
    let (kind, status, what, text) = match notice.kind {
        NoticeKind::Finished { answer } => ("done", "done", "finished", answer.to_owned()),
        NoticeKind::WaitEnded { wait, .. } => {
            ("wait_ended", "done", "ended", wait.report.clone().unwrap_or_default())
        }
        NoticeKind::Refused(warning) => {
            ("warning", "parked", "may wait in vain", warning.to_owned())
        }
        NoticeKind::Paused { cause, .. } => {
            ("schedule_paused", "paused", "keeps failing, and is paused", cause.to_owned())
        }
        NoticeKind::Failed(error) => ("error", "failed", "failed", error.to_string()),
        NoticeKind::Asked(question) => {
            ("approval_needed", "needs_approval", "needs approval", one_line(&question.summary))
        }
    };
    let title = first_words(&notice.title);
    let subject = match notice.kind {
        NoticeKind::Paused { schedule, .. } => &format!("schedule {schedule}"),
        _ => short(notice.conversation),
    };
    let mut event = json!({
        "type": kind,
        "status": status,
        "conversation": notice.conversation,
        "directory": notice.directory.to_string_lossy(),
        "title": title,
        "summary": format!("chatcli {subject} {what}: {title}"),
        "text": text[..text.floor_char_boundary(LONGEST_TEXT)],
        "time": notice.time,
    });
    if let NoticeKind::Asked(question) = notice.kind {
        event["call"] = question.call.as_str().into();
    }
    if let NoticeKind::Failed(error) = notice.kind {
        event["reason"] = error.reason().into();
    }
    if let NoticeKind::Paused { schedule, .. } = notice.kind {
        event["schedule"] = schedule.into();
    }
    if let NoticeKind::WaitEnded { wait, client } = notice.kind {
        event["token"] = wait.park.token.as_str().into();
        event["outcome"] = wait.park.ended.map(|(outcome, _)| outcome.to_string()).into();
        event["client"] = client.name.as_str().into();
        event["thread"] = client.thread.as_deref().into();
    }
    name_worktree(&mut event, notice.worktree.as_ref());
    event.to_string()
}

pub fn name_worktree(event: &mut Value, worktree: Option<&Worktree>) {
    if let Some(worktree) = worktree {
        event["branch"] = worktree.branch().into();
        event["worktree"] = worktree.root.to_string_lossy().into();
    }
}
