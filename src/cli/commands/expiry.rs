//! Telling what expired, and `session restore`.

use agent::{Conversation, Restored, Trashed};

use super::table;
use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{clock, count, short, some_of},
    },
    tty::console,
};

pub fn expire(app: &App, opening: &Conversation<'_>) {
    let expired = app.host.sessions(&app.directory).trash().expire(opening);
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
    console::say(&match app.host.sessions(&app.directory).trash().restore(name)? {
        Restored::Session(name) => format!("restored session {name}"),
        Restored::Conversation(id) => format!("restored conversation {}", short(&id)),
    });
    Ok(())
}

pub fn empty_trash(app: &App) -> Result<(), Failure> {
    let removed = app.host.sessions(&app.directory).trash().empty()?;
    console::say(&format!("removed {} for good", count(removed, "item")));
    Ok(())
}

fn list_trash(app: &App) -> Result<(), Failure> {
    let row = |Trashed { item, is_locked, at }| {
        let (name, kind) = match &item {
            Restored::Session(name) => (name.as_str(), "session"),
            Restored::Conversation(id) => (short(id), "conversation"),
        };
        let lock = if is_locked { " (locked)" } else { "" };
        [name.to_owned(), format!("{kind}{lock}"), clock(at, &app.host.now())]
    };
    let rows = app.host.sessions(&app.directory).trash().list()?.into_iter().map(row).collect();
    table::say(["NAME", "KIND", "EXPIRED"], rows, "nothing of this directory is in the trash");
    Ok(())
}
