//! The timekeeper's work on schedules. A round costs what is due, however many there are.

use std::collections::HashSet;

use futures_util::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use jiff::Timestamp;

use super::{Notice, NoticeKind, Runner, notices::Delivery};
use crate::{
    Error, Result,
    schedules::{Schedule, SlotResult},
};

/// Bounds the gates that run at once.
const MOST_AT_ONCE: u32 = 64;

#[derive(Default)]
pub(super) struct DueSchedules<'r> {
    /// Each gives its schedule's name, unless that is not to be tried again.
    tasks: FuturesUnordered<LocalBoxFuture<'r, Option<String>>>,
    in_hand: HashSet<String>,
}

impl<'r> DueSchedules<'r> {
    /// Begins one that is due, since a timer may fall due meanwhile. Says when to come back, which
    /// is at `latest` or before.
    pub(super) fn serve(&mut self, runner: &'r Runner, latest: Timestamp) -> Result<Timestamp> {
        let (host, in_hand) = (runner.host, self.in_hand.len() as u32);
        let Some(until) = runner.fires_until.get().filter(|_| in_hand < MOST_AT_ONCE) else {
            return Ok(latest);
        };
        let due = host.schedules().due_by(latest.min(until), in_hand + 1)?;
        let Some((name, at)) = due.into_iter().find(|(name, _)| !self.in_hand.contains(name))
        else {
            return Ok(latest);
        };
        let now = host.clock.now();
        if at <= now {
            self.in_hand.insert(name.clone());
            self.tasks.push(attend_or_give_up(runner, name, now.min(until)).boxed_local());
        }
        Ok(at)
    }

    /// Returns when one has been dealt with, or with `None` at once if there is none in hand.
    pub(super) async fn next(&mut self) -> Option<()> {
        self.tasks.next().await?.inspect(|name| _ = self.in_hand.remove(name));
        Some(())
    }
}

async fn attend_or_give_up(runner: &Runner<'_>, name: String, time: Timestamp) -> Option<String> {
    let host = runner.host;
    match attend_to(runner, &name, time).await {
        // It was removed meanwhile.
        Ok(()) | Err(Error::Store(store::Error::Unknown { .. })) => {}
        Err(error) => {
            runner.warn(format!("schedule {name} will not fire again: {error}"));
            let give_up = || Ok(host.journal.schedules().take_out_of_queue(&name)?);
            host.retry_while_busy(give_up).await.ok()?;
        }
    }
    Some(name)
}

async fn attend_to(runner: &Runner<'_>, name: &str, time: Timestamp) -> Result<()> {
    let (host, schedules) = (runner.host, runner.host.schedules());
    let result = schedules.attend_to(name, time).await?;
    let schedule = host.retry_while_busy(|| schedules.get(name)).await?;
    // A cause may quote the gate's output, which stays out of the log as no key protects that.
    match result {
        Some(SlotResult::Started) => runner.warn(format!("schedule {name} fired")),
        Some(SlotResult::Failed(_)) => runner.warn(format!("schedule {name} could not fire")),
        _ => {}
    }
    if let Some(cause) = &schedule.owed_notice {
        runner.warn(format!("schedule {name} keeps failing, and is paused"));
        if let Some(delivery) = notice_of_pause(runner, &schedule, cause) {
            delivery.send(host).await.unwrap_or_else(|error| runner.warn(error.to_string()));
        }
        let mark_sent = |schedule: &mut Schedule| Ok(schedule.owed_notice.take());
        host.retry_while_busy(|| schedules.change(name, mark_sent)).await?;
    }
    Ok(())
}

fn notice_of_pause(runner: &Runner, schedule: &Schedule, cause: &str) -> Option<Delivery> {
    let (host, directory) = (runner.host, &schedule.task.directory());
    let text = (runner.options.format_notice)(&Notice {
        conversation: schedule.conversation.as_deref().unwrap_or_default(),
        directory,
        worktree: None,
        title: schedule.task.text.clone(),
        time: host.clock.now(),
        kind: NoticeKind::Paused { schedule: &schedule.name, cause },
    });
    Delivery::of_schedule(host, schedule.task.environment(host), directory, text)
}
