//! `stop`: ending tasks for good.

use clap::Args;

use crate::{
    app::App,
    messages::{
        failure::{Failure, Place},
        wording::{count, short},
    },
    tty::console,
};

#[derive(Args)]
pub struct Stop {
    /// A conversation's id, a park's token or a job's id; a unique prefix will do
    #[arg(required_unless_present = "all")]
    id: Option<String>,
    /// Stop every unfinished task, in any directory
    #[arg(long, conflicts_with = "id")]
    all: bool,
}

impl Stop {
    pub async fn run(&self, app: &App, place: Place) -> Result<(), Failure> {
        let Some(name) = &self.id else { return stop_all(app, place).await };
        let (id, stops) = (app.host.conversations().find(name)?.id, app.host.stops());
        let was_unfinished = stops.stop(&id)?;
        // An earlier stop may have been cut off while it waited for this.
        stops.await_rest(&id).await?;
        let (id, program) = (short(&id), place.program());
        if was_unfinished {
            console::say(&format!("stopped {id}"));
            console::note(&format!("`{program}tell {id} TEXT` goes on from there"));
        } else {
            console::say(&format!("{id} had already ended"));
        }
        Ok(())
    }
}

/// All are stopped before any is waited for, and one that fails keeps no other running.
async fn stop_all(app: &App, place: Place) -> Result<(), Failure> {
    let (rows, stops) = (app.host.conversations().needing_attention()?, app.host.stops());
    let mut outcomes: Vec<_> = rows.iter().map(|row| (&row.id, stops.stop(&row.id))).collect();
    for (id, outcome) in outcomes.iter_mut().filter(|(_, outcome)| outcome.is_ok()) {
        if let Err(error) = stops.await_rest(id).await {
            *outcome = Err(error);
        }
    }
    outcomes.retain(|(_, outcome)| !matches!(outcome, Ok(false)));
    if outcomes.is_empty() {
        console::say("nothing is unfinished");
    }
    let mut failures = 0;
    for (id, outcome) in outcomes {
        match outcome {
            Ok(_) => console::say(&format!("stopped {}", short(id))),
            Err(error) => {
                failures += 1;
                console::report(&error.into(), place);
            }
        }
    }
    match failures {
        0 => Ok(()),
        _ => Err(Failure::new(format!("{} may still be at work", count(failures, "task")))),
    }
}
