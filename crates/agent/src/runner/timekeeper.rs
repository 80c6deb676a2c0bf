//! Fires a host's timers and starts its probes. A round costs what is due, whatever else waits.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use futures_util::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};
use jiff::Timestamp;
use platform::{process::unless_interrupted, wakeup};
use scheduler::Work;
use store::{Due, Park, Queue};
use tokio::sync::oneshot;

use super::{Runner, schedules::DueSchedules};
use crate::{Error, Result, host::Host, parks};

/// The longest sleep. Each round reads the wall clock and the journal's version, which covers a
/// laptop's sleep, a change of clock, and a wake-up from another process that did not arrive.
const TICK: Duration = Duration::from_secs(1);
const MOST_PROBES: usize = 64;
/// Bounds how long one transaction keeps other writers, and this host's other work, waiting.
const MOST_TIMERS_AT_ONCE: u32 = 256;
/// Fewer failed rounds in a row are only another process's long commit.
const FAILURES_BEFORE_WARNING: u32 = 3;

struct Timekeeper<'r, 'h> {
    runner: &'r Runner<'h>,
    host: &'h Host,
    version: Option<i64>,
    /// Probes, and checks on `for_exit` commands. Each gives its park's token, unless it was stopped.
    tasks: FuturesUnordered<LocalBoxFuture<'r, Option<String>>>,
    /// To drop a sender stops its task.
    running: HashMap<String, (Queue, oneshot::Sender<Infallible>)>,
    schedules: DueSchedules<'r>,
}

/// Dropping it stops the running probes. It fails only once a later build has migrated the journal.
pub(super) async fn keep_time(runner: &Runner<'_>) -> Result<Infallible> {
    let host = runner.host;
    let (tasks, running, schedules, mut failures) = <(_, _, _, u32)>::default();
    let mut keeper = Timekeeper { runner, host, version: None, tasks, running, schedules };
    let mut wakeups = wakeup::Listener::start();
    loop {
        let round = host.journal.without_waiting(|| keeper.round());
        failures = if round.is_ok() { 0 } else { failures.saturating_add(1) };
        let sleep = match round {
            Ok(sleep) => sleep,
            Err(error @ Error::Store(store::Error::NewerSchema { .. })) => return Err(error),
            Err(error) if failures == FAILURES_BEFORE_WARNING => {
                runner.warn(format!(
                    "parks cannot wake for now, and are tried every second: {error}"
                ));
                TICK
            }
            Err(_) => TICK,
        };
        tokio::select! {
            biased;
            Some(ended) = keeper.tasks.next() => {
                if let Some(token) = ended {
                    keeper.running.remove(&token);
                }
                host.changes.send_replace(());
            }
            Some(()) = keeper.schedules.next() => host.changes.send_replace(()),
            () = tokio::task::yield_now(), if sleep.is_zero() => {}
            () = host.reschedule.notified() => {}
            () = wakeups.next() => {}
            () = host.clock.sleep(sleep) => {}
        }
    }
}

impl Timekeeper<'_, '_> {
    /// Does what is due, and says how long to sleep.
    fn round(&mut self) -> Result<Duration> {
        let Host { journal, lock, changes, clock, .. } = self.host;
        let (queues, version) = (journal.queue(), journal.version()?);
        if self.version != Some(version) {
            journal.check_schema()?;
            self.version = Some(version);
            changes.send_replace(());
        }
        self.host.ownership().record_failures();
        // Before any park is served, so that nothing of an overdue task runs after a takeover.
        let deadline = self.time_out_overdue()?;
        self.running.retain(|token, _| !matches!(queues.is_probing(token, lock), Ok(false)));
        queues.follow_clock_back(lock, clock.now())?;
        self.serve(Queue::Timers, MOST_TIMERS_AT_ONCE)?;
        if self.has_place() {
            // One a round, since to start a process takes a while and a timer may fall due.
            self.serve(Queue::Polls, 1)?;
        }
        let mut next = self.schedules.serve(self.runner, deadline.min(clock.now() + TICK))?;
        for queue in [Queue::Timers].into_iter().chain(self.has_place().then_some(Queue::Polls)) {
            next = queues.due_by(lock, queue, next, 1)?.first().map_or(next, |due| due.at);
        }
        Ok(clock.now().duration_until(next).try_into().unwrap_or_default())
    }

    /// Gives the next deadline.
    fn time_out_overdue(&self) -> Result<Timestamp> {
        let (host, mut next) = (self.host, Timestamp::MAX);
        for journal in host.journals() {
            while let Some(row) = journal.owners().first_to_time_out(&host.lock)? {
                if let Some(deadline) = row.deadline.filter(|&it| it > host.clock.now()) {
                    next = next.min(deadline);
                    break;
                }
                match host.stops().time_out(&row.id) {
                    Ok(()) => {}
                    Err(Error::Store(error)) if error.is_passing() => return Err(error.into()),
                    Err(error) => {
                        journal.conversations().set_deadline(&row.id, None)?;
                        host.ownership().mark_failed(&row.id, &error);
                    }
                }
            }
        }
        Ok(next)
    }

    fn has_place(&self) -> bool {
        self.running.values().filter(|(queue, _)| *queue == Queue::Polls).count() < MOST_PROBES
    }

    fn serve(&mut self, queue: Queue, most: u32) -> Result<()> {
        let (host, journal, mut timers) = (self.host, &self.host.journal, Vec::new());
        for due in journal.queue().due_by(&host.lock, queue, host.clock.now(), most)? {
            let Some(park) = contain(host, &due, || Ok(journal.parks().find(&due.token)?))? else {
                continue;
            };
            if let Work::Timer | Work::Signal(_) = park.plan.wait.work() {
                timers.push((due, park));
            } else if contain(host, &due, || Ok(journal.queue().begin_probe(&due.token)?))?
                .is_some()
            {
                self.start(queue, due, park);
            }
        }
        if timers.is_empty() { Ok(()) } else { end_timers(host, &timers) }
    }

    fn start(&mut self, queue: Queue, due: Due, park: Park) {
        let (runner, host, token) = (self.runner, self.host, due.token.clone());
        let (handle, unwanted) = oneshot::channel();
        let task = async move {
            let outcome = async {
                let mark = || Ok(host.journal.hosts().mark_work(&due.conversation, &host.lock)?);
                let _at_work = host.retry_while_busy(mark).await?;
                unless_interrupted(unwanted, attend_to(runner, &park)).await.transpose()
            };
            match outcome.await {
                Ok(finished) => finished?,
                // If this fails too, the park stays marked as probing, and so is not started again.
                Err(error) => _ = host.retry_while_busy(|| give_up_on(host, &due, &error)).await,
            }
            Some(due.token)
        };
        self.running.insert(token, (queue, handle));
        self.tasks.push(task.boxed_local());
    }
}

async fn attend_to(runner: &Runner<'_>, park: &Park) -> Result<()> {
    let host = runner.host;
    // A stop may have come since it was due.
    if !host.retry_while_busy(|| Ok(host.journal.parks().is_open(&park.token)?)).await? {
        return Ok(());
    }
    match park.plan.wait.work() {
        Work::Timer | Work::Signal(_) => Ok(()),
        Work::Poll(poll) => {
            parks::probe(host, park, poll, |warning| runner.warn_of_refusals(park, warning)).await
        }
        Work::Command(_) => parks::look_after_command(host, park).await,
    }
}

fn end_timers(host: &Host, timers: &[(Due, Park)]) -> Result<()> {
    let parks = host.parks();
    let end = |park: &Park| parks.record_due(park);
    match host.journal.commit(|| timers.iter().try_for_each(|(_, park)| end(park))) {
        Ok(()) => timers.iter().for_each(|(_, park)| parks.tidy_after(park)),
        Err(Error::Store(error)) if error.is_passing() => return Err(error.into()),
        // One of them failed the whole transaction, so each gets one of its own.
        Err(_) => {
            for (due, park) in timers {
                if contain(host, due, || end(park))?.is_some() {
                    parks.tidy_after(park);
                }
            }
        }
    }
    Ok(())
}

/// Gives up on the park if `work` fails by the park's own fault, and passes on any other error.
fn contain<T>(host: &Host, due: &Due, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    match work() {
        Ok(value) => Ok(Some(value)),
        Err(Error::Store(error)) if error.is_passing() => Err(error.into()),
        Err(error) => give_up_on(host, due, &error).map(|()| None),
    }
}

/// Stops the park's conversation, and no other. Nobody waits on it in a background host, so there
/// it gets a turn, in which it fails with the reason and the user is told.
fn give_up_on(host: &Host, due: &Due, error: &Error) -> Result<()> {
    host.journal.commit(|| {
        // It may have ended, or been removed, since it was due.
        if host.journal.parks().is_open(&due.token)? {
            host.journal.queue().mark_stuck(&due.token)?;
            host.ownership().mark_failed(&due.conversation, error);
            if host.lock.role.is_background() {
                host.journal.owners().make_ready(&due.conversation)?;
            }
            host.changes.send_replace(());
        }
        Ok(())
    })
}
