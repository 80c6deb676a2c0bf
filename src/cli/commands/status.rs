//! `status`: what is unfinished anywhere, and what finished while nobody looked.

use agent::{Activity, Error, Label, Overview, Standing};
use clap::Args;
use jiff::ZonedDateTime;
use scheduler::Observation;
use serde_json::{Value, json};
use store::{ConversationRow, Park, Role, State};

use crate::{
    app::App,
    cli::arguments::way_past,
    messages::{
        failure::{Failure, Place},
        notice::name_worktree,
        wording::{self, count, one_line, short},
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
            for (number, item) in items.enumerate() {
                let gap = if number == 0 { "" } else { "\n" };
                console::say(&format!("{gap}{}", item.describe(app, place, &now)));
            }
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
        let (row, Standing { parks, warning, worktree, .. }) = (&self.overview.row, &self.standing);
        let (state, since) = (self.status().replace('_', " "), wording::age(row.updated_at, now));
        let mut lines = vec![format!("{}  {state} ({since}): {}", short(&row.id), self.title())];
        if row.directory != app.directory {
            lines.push(format!("in {}", one_line(&row.directory.to_string_lossy())));
        }
        let in_a_row = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        // A pending call keeps its line breaks, which are part of what is approved.
        let detail = match self.standing.pending {
            Some(_) => self.detail(),
            None => self.detail().as_ref().map(in_a_row),
        };
        lines.extend(detail.iter().chain(warning).map(|text| one_line(text.trim())));
        for park in parks {
            let purpose = one_line(&wording::purpose(park, now));
            lines.push(format!("park {}: {purpose}", short(&park.token)));
            lines.push(format!("  {}", wording::end_of(park, now)));
            if let Some(seen) = app.host.parks().latest_of(park) {
                lines.extend(latest(park, &seen, place).into_iter().map(|it| format!("  {it}")));
            }
        }
        lines.extend(self.calls(now));
        let edited = self.edited();
        if !edited.is_empty() {
            lines.push(format!("edited: {}", wording::some_of(edited.iter())));
        }
        lines.extend(worktree.iter().map(|it| format!("branch: {}", it.branch())));
        lines.extend(self.cost());
        lines.extend(self.spent_cap());
        lines.push(self.way_on(place));
        lines.join("\n  ")
    }

    fn calls(&self, now: &ZonedDateTime) -> Option<String> {
        let Activity { calls, latest_call, .. } = &self.standing.activity;
        let label = one_line(&Label::of(latest_call.as_ref()?, now).to_string());
        Some(format!("ran: {}, the latest `{label}`", count(*calls, "call")))
    }

    /// Named from the folder that it works in.
    fn edited(&self) -> Vec<String> {
        let worktree = self.standing.worktree.as_ref();
        let root = worktree.map_or(&self.overview.row.directory, |it| &it.root);
        let paths = self.standing.activity.edited.iter();
        paths.map(|path| path.strip_prefix(root).unwrap_or(path).display().to_string()).collect()
    }

    fn cost(&self) -> Option<String> {
        let Standing { usage, max_cost, .. } = &self.standing;
        let cost = match (usage.cost_usd, max_cost) {
            (Some(cost), Some(cap)) => format!("{cost} of {cap}"),
            (Some(cost), None) => cost.to_string(),
            (None, _) if usage.tokens() == 0 => return None,
            (None, _) => "unknown".to_owned(),
        };
        Some(format!("cost: {cost}, for {} tokens", wording::rounded(usage.tokens())))
    }

    /// A cap is looked at only before a request, so a task may wait for days and then end at it.
    fn spent_cap(&self) -> Option<String> {
        let (row, Standing { usage, max_cost, .. }) = (&self.overview.row, &self.standing);
        let is_spent = row.state == State::Parked && usage.cost_usd? >= (*max_cost)?;
        let raise = format!("chatcli wait {} --max-cost USD --detach", short(&row.id));
        is_spent.then(|| format!("it will end at that cap when it wakes; `{raise}` raises it"))
    }

    fn way_on(&self, place: Place) -> String {
        let (row, program) = (&self.overview.row, place.program());
        let id = short(&row.id);
        let wait = match place {
            Place::Shell => "chatcli wait ",
            Place::Terminal => "/session open ",
        };
        match (row.state, self.overview.host) {
            _ if row.locked => wording::LOCKED.to_owned(),
            _ if let (Some(cap), Place::Shell) = (self.standing.cap, place) => way_past(cap, id),
            _ if self.standing.failure.as_ref().is_some_and(Error::is_end_of_task) => {
                format!("`{program}tell {id} TEXT` goes on from there")
            }
            (State::Done, _) => format!("`{wait}{id}` shows the answer, and marks it as seen"),
            (State::Blocked, _) if let Some(approval) = &self.standing.pending => {
                let call = wording::naming_call(id, &approval.call.id);
                format!("answer with `{program}approve {call}` or `{program}deny {call}`")
            }
            (State::Blocked | State::Failed, _) => format!("`{wait}{id}` tries again"),
            (_, Some((process, role))) => format!("in {} (process {process})", whereabouts(role)),
            (_, None) => format!("no process has it: `{wait}{id}` carries it on"),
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
        let mut item = json!({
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
            "calls": self.standing.activity.calls,
            "edited": self.edited(),
        });
        name_worktree(&mut item, self.standing.worktree.as_ref());
        item
    }
}

/// What a park's probe saw last, or its command wrote.
fn latest(park: &Park, seen: &Observation, place: Place) -> Vec<String> {
    match (park.probes, seen.refusals()) {
        (0, _) => {
            let line = seen.output().lines().last();
            line.map(|line| format!("latest output: {}", one_line(line))).into_iter().collect()
        }
        (probes, 0 | 1) => vec![format!("probe {probes}: {}", seen.summary())],
        (_, failures) => {
            let resume = format!("{}resume {}", place.program(), short(&park.token));
            let advice = format!("perhaps on the sandbox; `{resume}` tells the model so");
            let failed = format!("the last {failures} probes have failed: {}", seen.summary());
            [failed].into_iter().chain(seen.failed_on_sandbox().then_some(advice)).collect()
        }
    }
}

fn whereabouts(role: Role) -> &'static str {
    match role {
        Role::Terminal => "a terminal",
        Role::Run => "the foreground",
        Role::Detached => "the background",
        Role::Daemon => "the daemon",
    }
}
