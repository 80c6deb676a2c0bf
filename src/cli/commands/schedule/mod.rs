//! `schedule`: tasks that begin by themselves.

mod add;
mod listing;

use agent::SlotResult;
use clap::Subcommand;

use super::{Caller, ToContinue};
use crate::{
    app::App,
    messages::{
        failure::{Failure, Place},
        wording::{self, one_line, short},
    },
    tty::console,
};

const TIMES_SHOWN: usize = 3;

#[derive(Subcommand)]
pub enum Schedule {
    /// Have the daemon begin a task at set times
    Add(Box<add::Add>),
    /// List the schedules, with their next run and last result
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Show a schedule in full
    Show {
        name: String,
        /// Print a JSON object
        #[arg(long)]
        json: bool,
    },
    /// Fire a schedule now, if its gate holds, and carry its task on here
    Run {
        name: String,
        /// Fire it even if its gate does not hold
        #[arg(long)]
        force: bool,
    },
    /// Keep a schedule from firing
    Pause { name: String },
    /// Let a paused schedule fire again
    Resume { name: String },
    /// Remove a schedule. Its conversations stay
    Remove { name: String },
}

impl Schedule {
    pub async fn run(&self, app: &App, caller: Caller<'_>) -> Result<Option<ToContinue>, Failure> {
        let (schedules, place) = (app.host.schedules(), caller.place());
        match self {
            Self::Add(add) => {
                let schedule = add.read(app, caller).await?;
                schedules.add(&schedule).await?;
                say_times(app, "added", &schedule)?;
            }
            Self::List { json } => listing::list(app, *json)?,
            Self::Show { name, json } => listing::show(app, &schedules.get(name)?, *json),
            Self::Run { name, force } => return fire(app, name, *force, place).await,
            Self::Pause { name } => {
                schedules.pause(name)?;
                console::say(&format!("paused {name}"));
            }
            Self::Resume { name } => {
                schedules.resume(name)?;
                say_times(app, "resumed", &schedules.get(name)?)?;
            }
            Self::Remove { name } => {
                schedules.remove(name)?;
                console::say(&format!("removed {name}"));
            }
        }
        Ok(None)
    }
}

async fn fire(
    app: &App,
    name: &str,
    force: bool,
    place: Place,
) -> Result<Option<ToContinue>, Failure> {
    let schedule = app.host.schedules().run(name, force).await?;
    let (id, program) = (schedule.conversation.unwrap_or_default(), place.program());
    match schedule.last.map(|slot| slot.result) {
        Some(SlotResult::NotMet(seen)) => {
            let seen = one_line(&seen);
            console::note(&format!("the gate does not hold ({seen}); --force fires it anyway"));
            Ok(None)
        }
        Some(SlotResult::Skipped) => {
            Err(Failure::new(format!("the last run of {name} is unfinished"))
                .hint(format!("`{program}stop {}` ends it", short(&id))))
        }
        Some(SlotResult::Failed(cause)) => Err(Failure::new(format!("{name} failed: {cause}"))),
        _ => {
            let conversation = app.host.conversations().find(&id)?;
            Ok(Some(ToContinue { conversation, needs_this_host: true }))
        }
    }
}

fn say_times(app: &App, verb: &str, schedule: &agent::Schedule) -> Result<(), Failure> {
    let (name, now) = (&schedule.name, app.host.now());
    if schedule.next_run().is_none() {
        console::say(&format!("{verb} {name}, which has no time left"));
        return Ok(());
    }
    console::say(&format!("{verb} {name}, which fires next at"));
    for time in schedule.runs_ahead(&app.host).take(TIMES_SHOWN) {
        let local = listing::local(app, schedule, time);
        console::say(&format!("  {local} ({})", wording::relative(time, &now)));
    }
    if !app.host.schedules().has_daemon()? {
        console::warn(
            "no daemon is running, and only the daemon fires schedules; start it with \
             `chatcli service install` or `chatcli daemon`",
        );
    }
    Ok(())
}
