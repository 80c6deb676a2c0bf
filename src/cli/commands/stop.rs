//! `stop`: ending tasks for good.

use clap::{ArgGroup, Args};

use crate::{
    app::App,
    messages::{
        failure::{Failure, Place},
        wording::{count, left_worktree, short},
    },
    tty::console,
};

#[derive(Args)]
#[command(group = ArgGroup::new("which").args(["id", "all"]).required(true))]
pub struct Stop {
    /// A conversation's id, a park's token or a job's id; a unique prefix will do
    id: Option<String>,
    /// Stop every unfinished task, in any directory
    #[arg(long)]
    all: bool,
}

impl Stop {
    pub async fn run(&self, app: &App, place: Place) -> Result<(), Failure> {
        let Some(name) = &self.id else { return stop_all(app, place).await };
        let (row, stops) = (app.host.conversations().find(name)?, app.host.stops());
        let was_unfinished = stops.stop(&row.id)?;
        // Also if it had ended: an earlier stop may have been cut off before this.
        stops.clear_away(&row.id).await?;
        let (id, program) = (short(&row.id), place.program());
        if was_unfinished {
            announce(app, &row.id).await;
            // With autosave off it has left the disk.
            if !row.transient && !row.served {
                console::note(&format!("`{program}tell {id} TEXT` goes on from there"));
            }
        } else {
            console::say(&format!("{id} had already ended"));
        }
        Ok(())
    }
}

async fn announce(app: &App, id: &str) {
    console::say(&format!("stopped {}", short(id)));
    if let Some((worktree, is_kept)) = app.host.leave_worktree(id).await {
        console::note(&left_worktree(&worktree, is_kept));
    }
}

/// All are stopped before any is waited for, and one that fails keeps no other running.
async fn stop_all(app: &App, place: Place) -> Result<(), Failure> {
    let (rows, stops) = (app.host.conversations().needing_attention()?, app.host.stops());
    let mut outcomes: Vec<_> = rows.iter().map(|row| (&row.id, stops.stop(&row.id))).collect();
    outcomes.retain(|(_, outcome)| !matches!(outcome, Ok(false)));
    for (id, outcome) in outcomes.iter_mut().filter(|(_, outcome)| outcome.is_ok()) {
        *outcome = stops.clear_away(id).await.map(|()| true);
    }
    let out_of_reach = stops.out_of_reach();
    if outcomes.is_empty() && out_of_reach.is_empty() {
        console::say("nothing is unfinished");
    }
    for process in &out_of_reach {
        let failure = format!("process {process} keeps its task off the disk, as autosave is off");
        console::report(
            &Failure::new(failure).hint("press Ctrl-C there, or end that process"),
            place,
        );
    }
    let mut failures = out_of_reach.len();
    for (id, outcome) in outcomes {
        match outcome {
            Ok(_) => announce(app, id).await,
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
