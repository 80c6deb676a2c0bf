//! Serving conversations with nobody to ask, and saying on stderr what became of them.

use std::time::Duration;

use agent::{End, Event, News, Runner, Turn};
use futures_util::{StreamExt, stream::FuturesUnordered};

use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{self, short},
    },
    tty::{console, signals},
};

/// A host that dies writes nothing to the journal, so others look this often for what it has left.
const TICK: Duration = Duration::from_secs(1);

/// `goes_on` runs after each change and each tick, and learns whether the runner is idle.
pub async fn serve(
    app: &App,
    runner: &Runner<'_>,
    mut goes_on: impl FnMut(bool) -> Result<bool, Failure>,
) -> Result<(), Failure> {
    let log_all = async {
        let (mut turns, mut changes) = (FuturesUnordered::new(), runner.updates());
        loop {
            while let Some(news) = runner.take_news() {
                match news {
                    News::Turn(turn) => turns.push(log_turn(app, turn)),
                    News::Warning(warning) => log(app, &warning),
                }
            }
            if !goes_on(turns.is_empty() && runner.is_idle()?)? {
                return Ok(());
            }
            tokio::select! {
                Some(()) = turns.next() => {}
                _ = changes.changed() => {}
                () = tokio::time::sleep(TICK) => {}
            }
        }
    };
    tokio::select! {
        biased;
        exit = signals::ending() => Ok(exit.map(drop)?),
        served = runner.run(log_all) => served?,
    }
}

/// What was said stays out of the log, which no key protects.
async fn log_turn(app: &App, mut turn: Turn) {
    let id = short(&turn.conversation).to_owned();
    let end = loop {
        match turn.next().await {
            Event::Parked(park) => {
                let end = wording::end_of(&park, &app.host.now());
                log(app, &format!("{id} parked {}; {end}", short(&park.token)));
            }
            Event::Woke(wake) => log(app, &format!("{id} woke: {}", wording::wake_line(&wake))),
            Event::Warning(text) => log(app, &format!("{id}: {text}")),
            Event::LeftWorktree { worktree, is_kept } => {
                log(app, &format!("{id}: {}", wording::left_worktree(&worktree, is_kept)));
            }
            Event::Asked(approval) => turn.answer(&approval.call.id, None),
            Event::Ended(end) => break end,
            _ => {}
        }
    };
    match end {
        Ok(End::Done) => log(app, &format!("{id} finished")),
        Ok(End::Pending(call)) => {
            let call = wording::naming_call(&id, &call);
            log(app, &format!("{id} needs approval: `chatcli approve {call}`"));
        }
        Ok(_) | Err(agent::Error::Store(store::Error::Owned(_))) => {}
        Err(error) => log(app, &format!("{id} stopped: {error}")),
    }
}

pub fn log(app: &App, line: &str) {
    console::note(&format!("{} {line}", app.host.now().strftime("%F %T")));
}
