//! Telling what expired, and `session restore`.

use agent::{Conversation, Restored};

use super::table;
use crate::{
    App, console,
    failure::Failure,
    wording::{clock, count, short, some_of},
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
        let days = app.host.settings.days_in_trash().map(|days| format!(" for {days} days"));
        let days = days.unwrap_or_default();
        console::note(&format!(
            "expired: {}; `chatcli session restore` undoes that{days}",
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

pub fn empty_trash(app: &App) -> Result<(), Failure> {
    let removed = app.host.empty_trash(&app.directory)?;
    console::say(&format!("removed {} for good", count(removed, "item")));
    Ok(())
}

fn list_trash(app: &App) -> Result<(), Failure> {
    let (now, journal) = (app.host.now(), &app.host.journal);
    let mut rows = Vec::new();
    let mut add = |name: &str, kind: &str, is_locked, time| {
        let kind = if is_locked { format!("{kind} (locked)") } else { kind.to_owned() };
        rows.push([name.to_owned(), kind, clock(time, &now)]);
    };
    let sessions = app.host.sessions(&app.directory);
    for copy in sessions.trashed() {
        add(copy.name.as_str(), "session", sessions.is_locked(&copy), copy.trashed_at);
    }
    for (id, time) in journal.trash().list(&app.directory)? {
        add(short(&id), "conversation", journal.conversations().get(&id)?.locked, time);
    }
    table::say(["NAME", "KIND", "EXPIRED"], rows, "nothing of this directory is in the trash");
    Ok(())
}
