//! `status`: what is unfinished anywhere, and what finished while nobody looked.

use agent::{Error, Overview, Standing};
use clap::Args;
use jiff::ZonedDateTime;
use scheduler::Observation;
use serde_json::{Value, json};
use store::{ConversationRow, Park, State};

use crate::{
    app::App,
    cli::arguments::way_past,
    messages::{
        failure::{Failure, Place},
        wording::{self, one_line, short},
    },
    tty::console,
};

#[derive(Args)]
pub struct Status {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

/// One conversation in the list.
pub struct Item {
    overview: Overview,
    standing: Standing,
}

impl Status {
    pub fn run(&self, app: &App, place: Place) -> Result<(), Failure> {
        super::damage::remind(app);
        let (now, rows) = (app.host.now(), app.host.conversations().needing_attention()?);
        if rows.is_empty() && !self.json {
            console::say("nothing is unfinished");
        }
        let items = rows.into_iter().map(|row| Item::of(app, row));
        if self.json {
            console::say_json(&items.map(|item| item.to_json(&now)).collect());
        } else {
            items.for_each(|item| console::say(&item.describe(app, place, &now)));
        }
        Ok(())
    }
}

impl Item {
    pub fn of(app: &App, row: ConversationRow) -> Self {
        let conversations = app.host.conversations();
        Self { standing: conversations.standing(&row), overview: conversations.overview(row) }
    }

    fn title(&self) -> String {
        wording::first_words(self.overview.title.as_deref().unwrap_or_default())
    }

    fn status(&self) -> &'static str {
        match &self.standing.failure {
            Some(Error::Cancelled) => "cancelled",
            Some(Error::Stopped | Error::Unfinished(transcript::Reason::Timeout)) => "stopped",
            Some(error) if error.is_end_of_task() => "failed",
            _ => wording::state(&self.overview),
        }
    }

    /// The reason for a failure, the pending call, or the answer.
    fn detail(&self) -> Option<String> {
        let Standing { failure, pending, answer, .. } = &self.standing;
        let call = pending.as_ref().map(|approval| one_line(&approval.question.summary));
        failure.as_ref().map(Error::to_string).or(call).or_else(|| answer.clone())
    }

    pub fn describe(&self, app: &App, place: Place, now: &ZonedDateTime) -> String {
        let (row, Standing { parks, warning, usage, .. }) = (&self.overview.row, &self.standing);
        let (state, since) = (self.status().replace('_', " "), wording::age(row.updated_at, now));
        let mut lines = vec![format!("{}  {state} ({since}): {}", short(&row.id), self.title())];
        if row.directory != app.directory {
            lines.push(format!("in {}", one_line(&row.directory.to_string_lossy())));
        }
        lines.extend(self.detail().iter().chain(warning).map(|text| one_line(text.trim())));
        for park in parks {
            lines.push(format!("park {}", wording::park_line(park, now)));
            lines.extend(last_probe(park));
        }
        match (usage.cost_usd, usage.tokens()) {
            (Some(cost), tokens) => lines.push(format!("cost: {cost}, for {tokens} tokens")),
            (None, 0) => {}
            (None, tokens) => lines.push(format!("cost: unknown, for {tokens} tokens")),
        }
        lines.push(self.way_on(place));
        lines.join("\n  ")
    }

    fn way_on(&self, place: Place) -> String {
        let (row, program) = (&self.overview.row, place.program());
        let id = short(&row.id);
        let [wait, go_on] = match place {
            Place::Shell => ["chatcli wait ", "chatcli --continue="],
            Place::Terminal => ["/session open "; 2],
        };
        match (row.state, self.overview.host) {
            _ if row.locked => wording::LOCKED.to_owned(),
            _ if let (Some(cap), Place::Shell) = (self.standing.cap, place) => way_past(cap, id),
            _ if self.standing.failure.as_ref().is_some_and(Error::is_end_of_task) => {
                format!("`{go_on}{id}` goes on from there")
            }
            (State::Done, _) => format!("`{wait}{id}` shows the answer"),
            (State::Blocked, _) if let Some(approval) = &self.standing.pending => {
                let call = wording::naming_call(id, &approval.call.id);
                format!("answer with `{program}approve {call}` or `{program}deny {call}`")
            }
            (State::Blocked | State::Failed, _) => format!("`{wait}{id}` tries again"),
            (_, Some((process, role))) => format!("host: {} (process {process})", role.name()),
            (_, None) => format!("no host has it: `{wait}{id}` carries it on"),
        }
    }

    pub fn to_json(&self, now: &ZonedDateTime) -> Value {
        let Overview { row, host, .. } = &self.overview;
        let park = |park: &Park| {
            json!({
                "token": park.token,
                "mode": park.plan.wait.mode(),
                "description": park.plan.wait.describe(now.time_zone()),
                "note": park.plan.wait.note.as_deref().unwrap_or_default(),
                "resume_at": park.plan.wait.ends_by(),
                "probes": park.probes,
                "last_probe": park.last_probe.as_ref().map(Observation::summary),
                "failed_probes": park.last_probe.as_ref().map_or(0, Observation::refusals),
            })
        };
        json!({
            "conversation": row.id,
            "status": self.status(),
            "since": row.updated_at,
            "directory": row.directory.to_string_lossy(),
            "title": self.title(),
            "host": host.map(|(process, role)| json!({"role": role.name(), "pid": process})),
            "parks": self.standing.parks.iter().map(park).collect::<Value>(),
            "detail": self.detail(),
            "warning": self.standing.warning,
            "usage": self.standing.usage,
            "call": self.standing.pending.as_ref().map(|approval| &approval.call.id),
        })
    }
}

fn last_probe(park: &Park) -> Option<String> {
    let probe = park.last_probe.as_ref().filter(|_| park.probes > 0)?;
    Some(match probe.refusals() {
        0 | 1 => format!("  probe {}: {}", park.probes, probe.summary()),
        failures => format!("  the last {failures} probes have failed: {}", probe.summary()),
    })
}
