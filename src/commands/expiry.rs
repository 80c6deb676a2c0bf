//! Telling what expired, and `session restore`.

use agent::{Conversation, DAYS_IN_TRASH, Restored};

use super::table;
use crate::{
    App, console,
    failure::Failure,
    wording::{clock, short, some_of},
};

pub fn expire(app: &App, opening: &Conversation<'_>) {
    let expired = app.host.expire(&app.directory, opening);
    for problem in expired.problems {
        console::warn(&format!("cannot expire old sessions: {problem}"));
    }
    let sessions = expired.sessions.iter().map(|name| format!("session {name}"));
    let conversations =
        expired.conversations.iter().map(|id| format!("conversation {}", short(id)));
    let names: Vec<_> = sessions.chain(conversations).collect();
    if !names.is_empty() {
        console::note(&format!(
            "expired: {}; `chatcli session restore` undoes that for {DAYS_IN_TRASH} days",
            some_of(names.iter())
        ));
    }
}

pub fn restore(app: &App, name: Option<&str>) -> Result<(), Failure> {
    let Some(name) = name else { return list_trash(app) };
    console::say(&match app.host.restore(&app.directory, name)? {
        Restored::Session(name) => format!("restored session {name}"),
        Restored::Conversation(id) => format!("restored conversation {}", short(&id)),
    });
    Ok(())
}

fn list_trash(app: &App) -> Result<(), Failure> {
    let now = app.host.now();
    let row = |name: &str, kind: &str, time| [name.into(), kind.into(), clock(time, &now)];
    let sessions = app.host.sessions(&app.directory).trashed();
    let conversations = app.host.journal.trashed_conversations(&app.directory)?;
    let sessions = sessions.iter().map(|copy| row(copy.name.as_str(), "session", copy.trashed_at));
    let conversations =
        conversations.iter().map(|(id, time)| row(short(id), "conversation", *time));
    let rows: Vec<_> = sessions.chain(conversations).collect();
    table::say(["NAME", "KIND", "EXPIRED"], rows, "nothing of this directory is in the trash");
    Ok(())
}
