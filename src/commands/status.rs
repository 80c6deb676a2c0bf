//! `status`: what is unfinished anywhere, and what finished while nobody looked.

use clap::Args;
use jiff::ZonedDateTime;
use serde_json::{Value, json};
use store::{ConversationRow, Park, State, host_of};
use transcript::Call;

use super::{Caller, answer};
use crate::{
    App, console,
    failure::Failure,
    wording::{self, one_line, short},
};

#[derive(Args)]
pub struct Status {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

/// Where one conversation stands.
pub struct Standing {
    row: ConversationRow,
    host: Option<String>,
    title: String,
    parks: Vec<Park>,
    pending: Option<Call>,
    /// The pending call, the reason for a failure, or the answer.
    detail: Option<String>,
    warning: Option<String>,
    /// The status of one that is at rest, and whose task did not get to its end.
    cut_short: Option<&'static str>,
}

impl Status {
    pub fn run(&self, app: &App, caller: Caller<'_>) -> Result<(), Failure> {
        let now = app.host.now();
        super::journal::remind(app);
        let rows = app.host.journal.conversations().needing_attention()?;
        if rows.is_empty() && !self.json {
            console::say("nothing is unfinished");
        }
        let standings = rows.into_iter().map(|row| Standing::of(app, row));
        if self.json {
            console::say_json(&standings.map(|standing| standing.to_json(&now)).collect());
        } else {
            standings.for_each(|standing| console::say(&standing.describe(app, caller, &now)));
        }
        Ok(())
    }
}

impl Standing {
    /// What cannot be read becomes its detail, and hides no other conversation.
    pub fn of(app: &App, row: ConversationRow) -> Self {
        let host = app.host.journal.hosts().live_owner(&row).map(str::to_owned);
        let (title, parks, pending, detail, warning, cut_short) = Default::default();
        let mut standing = Self { row, host, title, parks, pending, detail, warning, cut_short };
        if !standing.row.locked
            && let Err(error) = standing.read(app)
        {
            standing.detail.get_or_insert(error.to_string());
        }
        standing
    }

    fn read(&mut self, app: &App) -> agent::Result<()> {
        let (journal, id) = (&app.host.journal, &self.row.id);
        if self.row.state == State::Failed {
            self.detail = journal.conversations().failure(id)?;
        }
        self.title = wording::first_words(&journal.conversations().title(id)?);
        self.parks = journal.parks().open_of(id)?;
        if matches!(self.row.state, State::Blocked | State::Done) {
            let conversation = app.host.open(&self.row)?;
            let transcript = conversation.transcript();
            let pending = transcript.open_call().filter(|_| self.row.state == State::Blocked);
            let call = pending.map(|(call, _)| wording::pending_line(call, &app.host.now()));
            self.pending = pending.map(|(call, _)| call.clone());
            self.detail = call.or(transcript.answer_text().map(str::to_owned));
            if let (State::Done, Err(error)) = (self.row.state, conversation.conclusion()) {
                let failure = Failure::from(error);
                (self.cut_short, self.detail) = (Some(failure.status()), Some(failure.message));
            }
            self.warning = transcript.warning().map(str::to_owned);
        }
        Ok(())
    }

    fn status(&self) -> &'static str {
        self.cut_short.unwrap_or_else(|| wording::state(&self.row, self.host.is_some()))
    }

    pub fn describe(&self, app: &App, caller: Caller<'_>, now: &ZonedDateTime) -> String {
        let (row, id) = (&self.row, short(&self.row.id));
        let state = self.status().replace('_', " ");
        let since = wording::age(row.updated_at, now);
        let mut lines = vec![format!("{id}  {state} ({since}): {}", self.title)];
        if row.directory != app.directory {
            lines.push(format!("in {}", one_line(&row.directory.to_string_lossy())));
        }
        lines.extend(self.detail.iter().chain(&self.warning).map(|text| one_line(text.trim())));
        lines.extend(
            self.parks.iter().map(|park| format!("park {}", wording::park_line(park, now))),
        );
        lines.push(self.way_on(caller));
        lines.join("\n  ")
    }

    fn way_on(&self, caller: Caller<'_>) -> String {
        let (row, id) = (&self.row, short(&self.row.id));
        let [program, wait, go_on] = match caller {
            Caller::Shell(_) => ["chatcli ", "chatcli wait ", "chatcli --continue="],
            Caller::Terminal(_) => ["/", "/session open ", "/session open "],
        };
        match (row.state, self.host.as_deref().map(host_of)) {
            _ if row.locked => wording::LOCKED.to_owned(),
            _ if self.cut_short.is_some() => format!("`{go_on}{id}` goes on from there"),
            (State::Done, _) => format!("`{wait}{id}` shows the answer"),
            (State::Blocked, _) if let Some(call) = &self.pending => {
                let call = answer::naming(id, call);
                format!("answer with `{program}approve {call}` or `{program}deny {call}`")
            }
            (State::Blocked | State::Failed, _) => format!("`{wait}{id}` tries again"),
            (_, Some((process, role))) => format!("host: {} (process {process})", role.name()),
            (_, None) => format!("no host has it: `{wait}{id}` carries it on"),
        }
    }

    fn to_json(&self, now: &ZonedDateTime) -> Value {
        let host = self.host.as_deref().map(host_of);
        let park = |park: &Park| {
            json!({
                "token": park.token,
                "mode": park.plan.wait.mode(),
                "description": park.plan.wait.describe(now.time_zone()),
                "note": park.plan.wait.note.as_deref().unwrap_or_default(),
                "resume_at": park.plan.wait.ends_by(),
            })
        };
        json!({
            "conversation": self.row.id,
            "status": self.status(),
            "since": self.row.updated_at,
            "directory": self.row.directory.to_string_lossy(),
            "title": self.title,
            "host": host.map(|(process, role)| json!({"role": role.name(), "pid": process})),
            "parks": self.parks.iter().map(park).collect::<Value>(),
            "detail": self.detail,
            "warning": self.warning,
            "call": self.pending.as_ref().map(|call| &call.id),
        })
    }
}
