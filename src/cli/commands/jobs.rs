//! `jobs`: the audit trail.

use agent::Listed;
use clap::Subcommand;
use scheduler::Work;
use store::Park;

use super::table;
use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{self, clock, short},
    },
    tty::console,
};

#[derive(Subcommand)]
pub enum Action {
    /// List every job, open or ended
    List,
    /// Show one job and its trail
    Show {
        #[arg(value_name = "TOKEN")]
        id: String,
    },
    /// Show what happened to a job
    Logs {
        #[arg(value_name = "TOKEN")]
        id: String,
    },
    /// Cancel a job's park
    Cancel {
        #[arg(value_name = "TOKEN")]
        id: String,
    },
}

impl Action {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        match self {
            Self::List => list(app),
            Self::Show { id } => show(app, app.host.parks().get(id)?),
            Self::Logs { id } => logs(app, &app.host.parks().get(id)?.park),
            Self::Cancel { id } => super::resume::cancel(app, id),
        }
    }
}

fn list(app: &App) -> Result<(), Failure> {
    let now = app.host.now();
    let mut rows = Vec::new();
    for listed in app.host.parks().all()? {
        let park = &listed.park;
        rows.push([
            park.job_id.clone(),
            short(&park.token).to_owned(),
            job_type(park).to_owned(),
            listed.status().to_owned(),
            clock(park.created_at, &now),
            wording::purpose(park, &now),
        ]);
    }
    rows.extend(app.host.parks().unreadable()?.into_iter().map(|park| {
        let (status, reason) = super::parked::why_unreadable(&park);
        [
            park.job_id,
            short(&park.token).to_owned(),
            "-".to_owned(),
            status.to_owned(),
            clock(park.created_at, &now),
            reason,
        ]
    }));
    table::say(["JOB", "TOKEN", "TYPE", "STATUS", "CREATED", "WAIT"], rows, "no jobs");
    Ok(())
}

fn show(app: &App, listed: Listed) -> Result<(), Failure> {
    let park = &listed.park;
    let mut facts = vec![
        ("job", park.job_id.clone()),
        ("type", job_type(park).to_owned()),
        ("status", listed.status().to_owned()),
        ("token", park.token.clone()),
        ("conversation", park.conversation.clone()),
        ("directory", listed.conversation.directory.display().to_string()),
        ("mode", park.plan.wait.mode().to_owned()),
    ];
    facts.extend(park.plan.wait.details(&app.host.zone));
    facts.extend(park.ended.map(|(outcome, _)| ("outcome", outcome.to_string())));
    for (name, value) in facts {
        console::say(&format!("{name:<13} {value}"));
    }
    console::say("");
    logs(app, park)
}

fn logs(app: &App, park: &Park) -> Result<(), Failure> {
    let now = app.host.now();
    for line in app.host.parks().trail(park)? {
        let repeats = match line.count {
            1 => String::new(),
            times => format!(" ({times} times, the last at {})", clock(line.last_at, &now)),
        };
        console::say(&format!("{}  {}{repeats}", clock(line.first_at, &now), line.text));
    }
    Ok(())
}

fn job_type(park: &Park) -> &'static str {
    match park.plan.wait.work() {
        Work::Timer | Work::Signal(_) => "agent_resume",
        Work::Poll(_) | Work::Command(_) => "park_poll",
    }
}
