//! The front end for when nobody is there: the daemon, and a detached process.

pub mod daemon;
pub mod detached;

use std::{collections::HashSet, time::Duration};

use agent::{Approval, Conversation, Event, Pause};
use futures_util::{StreamExt, stream::FuturesUnordered};
use store::ConversationRow;

use crate::{
    App,
    commands::answer,
    console,
    failure::Failure,
    notice::Notice,
    signals,
    wording::{self, short},
};

/// Conversations beyond these wait for a place.
const AT_ONCE: usize = 32;
/// No commit announces that another host has died.
const TICK: Duration = Duration::from_secs(1);

/// Drives the host's conversations as they become ready. `look` runs after each change and each
/// tick, learns whether nothing is being driven, and says whether to go on.
async fn serve(
    app: &App,
    mut look: impl FnMut(bool) -> Result<bool, Failure>,
) -> Result<(), Failure> {
    let host = &app.host;
    let drive_all = async {
        let (mut turns, mut driven) = (FuturesUnordered::new(), HashSet::new());
        let mut changes = host.changes();
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            for row in host.ready()? {
                if driven.len() < AT_ONCE && driven.insert(row.id.clone()) {
                    turns.push(take_turn(app, row));
                }
            }
            if !look(driven.is_empty())? {
                return Ok(());
            }
            tokio::select! {
                Some(id) = turns.next() => drop(driven.remove(&id)),
                _ = changes.changed() => {}
                _ = ticks.tick() => {}
            }
        }
    };
    tokio::select! {
        biased;
        exit = signals::ending() => exit.map(drop).map_err(Failure::from),
        Err(error) = host.keep_time() => Err(error.into()),
        served = drive_all => served,
    }
}

/// A failure stops this conversation and no other.
async fn take_turn(app: &App, row: ConversationRow) -> String {
    let host = &app.host;
    let turn = async {
        let mut conversation = host.open(&row)?;
        let pause = drive(app, &mut conversation).await?;
        let notice = match &pause {
            Pause::Done if conversation.conclusion().is_err() => return Ok(()),
            Pause::Done => Notice::finished(&conversation),
            Pause::Blocked(approval) => Notice::ApprovalNeeded(approval),
            Pause::Parked | Pause::Ready => return Ok(()),
        };
        let id = short(&row.id);
        log(
            app,
            &match notice {
                Notice::ApprovalNeeded(Approval { call, .. }) => {
                    format!("{id} needs approval: `chatcli approve {}`", answer::naming(id, call))
                }
                _ => format!("{id} finished"),
            },
        );
        notice.send(app, &row.id, &row.directory).await;
        Ok(())
    };
    match turn.await {
        Ok(()) | Err(agent::Error::Store(store::Error::Owned(_))) => {}
        Err(error) => {
            // A task that the model could not finish has ended, and there is nothing to try again.
            if !matches!(error, agent::Error::Unfinished(_)) {
                host.set_aside(&row.id, &error);
            }
            log(app, &format!("{} stopped: {error}", short(&row.id)));
            Notice::Failed { reason: &error.to_string() }.send(app, &row.id, &row.directory).await;
        }
    }
    if let Err(error) = host.release(&row.id) {
        log(app, &error.to_string());
    }
    row.id
}

async fn drive(app: &App, conversation: &mut Conversation<'_>) -> agent::Result<Pause> {
    let id = short(conversation.id()).to_owned();
    // What was said stays out of the log, which no key protects.
    let mut show = |event: Event<'_>| match event {
        Event::Parked(park) => {
            log(
                app,
                &format!(
                    "{id} parked {}; {}",
                    short(&park.token),
                    wording::end_of(park, &app.host.now())
                ),
            );
        }
        Event::Woke(wake) => log(app, &format!("{id} woke: {}", wording::wake_line(wake))),
        Event::Warning(text) => log(app, &format!("{id}: {text}")),
        _ => {}
    };
    conversation.claim(&mut show)?;
    let pause = conversation.carry_on(&mut show).await;
    let saved = conversation.save_back();
    pause.and_then(|pause| saved.map(|()| pause))
}

fn log(app: &App, line: &str) {
    console::note(&format!("{} {line}", app.host.now().strftime("%F %T")));
}
