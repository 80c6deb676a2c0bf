//! `session`: what can be done to sessions without having one open.

mod search;
mod show;

use agent::{Conversation, Overview};
use clap::Subcommand;
use store::SessionName;

use super::table;
use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{self, count, short},
    },
    tty::console,
};

pub const RECENT: u32 = 20;

/// The same in the shell and in the terminal.
#[derive(Subcommand)]
pub enum Browse {
    /// List this directory's sessions
    List,
    /// List this directory's latest conversations, saved or not
    Recent,
    /// Print a session as Markdown
    Show {
        #[arg(value_name = "SESSION")]
        name: SessionName,
        /// Print it as plain version 2
        #[arg(long)]
        json: bool,
    },
    /// Find text in sessions and conversations, ignoring case
    Search {
        #[arg(required = true)]
        text: Vec<String>,
        /// In every directory
        #[arg(long)]
        all: bool,
    },
    /// Bring back what expired, or list it
    Restore {
        /// A session's name or a conversation's id
        name: Option<String>,
    },
    /// Remove for good what has expired in this directory
    EmptyTrash,
    /// Remove a session for good, with its conversations
    Delete {
        #[arg(value_name = "SESSION")]
        name: SessionName,
    },
}

#[derive(Subcommand)]
pub enum InShell {
    #[command(flatten)]
    Browse(Browse),
    /// Save a copy of a session or a conversation under a new name
    Fork {
        /// A session's name or a conversation's id
        from: SessionName,
        to: SessionName,
    },
}

impl InShell {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        let (from, to) = match self {
            Self::Browse(browse) => return browse.run(app),
            Self::Fork { from, to } => (from, to),
        };
        let conversations = app.host.conversations();
        let mut original = match app.host.sessions(&app.directory).load(from) {
            Err(agent::Error::NoSession(_)) if let Ok(row) = conversations.find(from.as_str()) => {
                conversations.open(&row)?
            }
            loaded => loaded?,
        };
        fork(&mut original, to).map(drop)
    }
}

impl Browse {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        match self {
            Self::List => list(app),
            Self::Recent => recent(app),
            Self::Show { name, json } => show::run(app, name, *json),
            Self::Search { text, all } => search::run(app, &text.join(" "), *all),
            Self::Restore { name } => super::expiry::restore(app, name.as_deref()),
            Self::EmptyTrash => super::expiry::empty_trash(app),
            Self::Delete { name } => delete(app, name),
        }
    }
}

pub fn fork<'a>(
    original: &mut Conversation<'a>,
    to: &SessionName,
) -> Result<Conversation<'a>, Failure> {
    let fork = original.saving().fork(to)?;
    let unnamed = || format!("conversation {}", short(original.id()));
    let from = original.session_name().map_or_else(unnamed, SessionName::to_string);
    let length = count(fork.transcript().message_count(), "message");
    console::say(&format!("forked {from} to {to}: {length}"));
    Ok(fork)
}

/// This directory's sessions, each with its cells in a list.
pub fn saved(app: &App) -> Result<Vec<(SessionName, [String; 4])>, Failure> {
    let now = app.host.now();
    let mut rows = Vec::new();
    for session in app.host.sessions(&app.directory).files().list()? {
        let (messages, words) = match session.summary {
            Ok((messages, words)) => (messages.to_string(), wording::first_words(&words)),
            Err(error) => ("-".to_owned(), unreadable(&error)),
        };
        let name = format!("{}{}", session.name, if session.is_go { " (Go)" } else { "" });
        rows.push((session.name, [name, messages, wording::age(session.modified, &now), words]));
    }
    Ok(rows)
}

fn list(app: &App) -> Result<(), Failure> {
    let rows = saved(app)?.into_iter().map(|(_, cells)| cells).collect();
    table::say(["NAME", "MESSAGES", "SAVED", "BEGINS"], rows, "no sessions in this directory");
    Ok(())
}

/// The ids of this directory's latest conversations, each with its cells in a list.
pub fn latest(app: &App, most: u32) -> Result<Vec<(String, [String; 5])>, Failure> {
    let now = app.host.now();
    let conversations = app.host.conversations();
    let recent = conversations.recent_in(Some(&app.directory), most)?;
    let row = |it: Overview| {
        [
            short(&it.row.id).to_owned(),
            wording::age(it.row.updated_at, &now),
            wording::state(&it).replace('_', " "),
            it.session.map(|link| link.name.to_string()).unwrap_or_default(),
            it.title.map_or_else(|error| unreadable(&error), |title| wording::first_words(&title)),
        ]
    };
    Ok(recent.into_iter().map(|it| (it.id.clone(), row(conversations.overview(it)))).collect())
}

fn recent(app: &App) -> Result<(), Failure> {
    let rows: Vec<_> = latest(app, RECENT)?.into_iter().map(|(_, cells)| cells).collect();
    let may_be_more = rows.len() >= RECENT as usize;
    let header = ["ID", "CHANGED", "STATE", "SESSION", "BEGINS"];
    table::say(header, rows, "no conversations in this directory");
    if may_be_more {
        console::say("`session search TEXT` finds older ones");
    }
    Ok(())
}

fn unreadable(error: &store::Error) -> String {
    match error {
        store::Error::Locked { .. } => format!("(locked: {})", wording::LOCKED),
        _ => {
            format!("({})", platform::text::reveal_controls(&error.to_string()).replace('\n', " "))
        }
    }
}

fn delete(app: &App, name: &SessionName) -> Result<(), Failure> {
    let deleted = app.host.sessions(&app.directory).delete(name)?;
    console::say(&format!("deleted {name}"));
    for park in &deleted.cancelled {
        let purpose = wording::purpose(park, &app.host.now());
        console::say(&format!("cancelled its park {}: {purpose}", short(&park.token)));
    }
    for row in &deleted.kept {
        let id = short(&row.id);
        console::warn(&format!(
            "conversation {id} stays: it is open elsewhere, or under another key"
        ));
    }
    Ok(())
}
