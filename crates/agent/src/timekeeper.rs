//! Fires a host's timers and starts its probes. A turn costs what is due, whatever else waits.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, Aborted, LocalBoxFuture, abortable},
    stream::FuturesUnordered,
};
use jiff::Timestamp;
use store::{Due, Park, Queue};

use crate::{Error, Host, Result};

/// The longest sleep. Each waking reads the wall clock and the journal's version, which covers
/// a laptop's sleep, a change of clock, and whatever other processes ask for.
const TICK: Duration = Duration::from_secs(1);
const MOST_PROBES: usize = 64;
/// Bounds how long one transaction keeps other writers, and this host's other work, waiting.
const MOST_TIMERS_AT_ONCE: u32 = 256;

struct Timekeeper<'h> {
    host: &'h Host,
    version: Option<i64>,
    /// Probes, and checks on `for_exit` commands. Each gives its park's token.
    tasks: FuturesUnordered<LocalBoxFuture<'h, Result<String, Aborted>>>,
    running: HashMap<String, (Queue, AbortHandle)>,
}

impl Host {
    /// Runs for as long as the host's parks should fire. Dropping it stops the running probes.
    /// It fails only once a later build has migrated the journal.
    pub async fn keep_time(&self) -> Result<Infallible> {
        let (tasks, running) = Default::default();
        let mut keeper = Timekeeper { host: self, version: None, tasks, running };
        loop {
            let sleep = match self.journal.without_waiting(|| keeper.turn()) {
                Ok(sleep) => sleep,
                Err(error @ Error::Store(store::Error::NewerSchema { .. })) => return Err(error),
                Err(_) => TICK,
            };
            tokio::select! {
                biased;
                Some(ended) = keeper.tasks.next() => if let Ok(token) = ended {
                    keeper.running.remove(&token);
                    self.changes.send_replace(());
                },
                () = tokio::task::yield_now(), if sleep.is_zero() => {}
                () = self.reschedule.notified() => {}
                () = tokio::time::sleep(sleep) => {}
            }
        }
    }

    /// Tries `work` again at each tick for as long as the journal is busy or full.
    pub(crate) async fn persist<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match self.journal.without_waiting(&mut work) {
                Err(Error::Store(error)) if error.is_passing() => tokio::time::sleep(TICK).await,
                outcome => return outcome,
            }
        }
    }

    /// Fails with the recorded reason if the timekeeper has given up on one of its parks.
    pub(crate) fn check_parks_of(&self, conversation: &str) -> Result<()> {
        if self.journal.queue().has_stuck(conversation)? {
            return Err(Error::Elsewhere(
                self.journal.conversations().failure(conversation)?.unwrap_or_default(),
            ));
        }
        Ok(())
    }

    /// Stops the park's conversation, and no other. Nobody waits on it in a background host, so
    /// there it gets a turn, in which it fails with the reason and the user is told.
    fn give_up_on(&self, due: &Due, error: &Error) -> Result<()> {
        self.journal.commit(|| {
            // It may have ended, or been removed, since it was due.
            if self.journal.parks().is_open(&due.token)? {
                self.journal.queue().mark_stuck(&due.token)?;
                self.set_aside(&due.conversation, error);
                if self.lock.role.is_background() {
                    self.journal.owners().make_ready(&due.conversation)?;
                }
                self.changes.send_replace(());
            }
            Ok(())
        })
    }

    /// Passes on only the errors that are not the park's own.
    fn contain<T>(&self, due: &Due, outcome: Result<T, store::Error>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is_passing() => Err(error.into()),
            Err(error) => self.give_up_on(due, &error.into()).map(|()| None),
        }
    }

    fn end_timers(&self, timers: &[(Due, Park)]) -> Result<()> {
        let end = |park: &Park| {
            let now = Timestamp::now();
            let outcome = park.plan.wait.timer_outcome(now);
            self.journal.parks().end(park, outcome, self.report(park, outcome, None), now).map(drop)
        };
        match self.journal.commit(|| timers.iter().try_for_each(|(_, park)| end(park))) {
            Ok(()) => timers.iter().for_each(|(_, park)| self.tidy_after(park)),
            Err(error) if error.is_passing() => return Err(error.into()),
            // Alone, the one at fault shows itself.
            Err(_) => {
                for (due, park) in timers {
                    if self.contain(due, end(park))?.is_some() {
                        self.tidy_after(park);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Timekeeper<'_> {
    /// Does what is due, and says how long to sleep.
    fn turn(&mut self) -> Result<Duration> {
        let Host { journal, lock, changes, .. } = self.host;
        let version = journal.version()?;
        if self.version != Some(version) {
            journal.check_schema()?;
            self.version = Some(version);
            changes.send_replace(());
        }
        self.host.record_stalls();
        let is_unwanted =
            |token: &String| matches!(journal.queue().is_probing(token, lock), Ok(false));
        for (_, (_, task)) in self.running.extract_if(|token, _| is_unwanted(token)) {
            task.abort();
        }
        journal.queue().follow_clock_back(lock, Timestamp::now())?;
        self.serve(Queue::Timers, MOST_TIMERS_AT_ONCE)?;
        if self.has_place() {
            // One a turn, since to start a process takes a while and a timer may fall due.
            self.serve(Queue::Polls, 1)?;
        }
        let mut next = Timestamp::now() + TICK;
        for queue in [Queue::Timers].into_iter().chain(self.has_place().then_some(Queue::Polls)) {
            next = journal.queue().due_by(lock, queue, next, 1)?.first().map_or(next, |due| due.at);
        }
        Ok(Timestamp::now().duration_until(next).try_into().unwrap_or_default())
    }

    fn has_place(&self) -> bool {
        self.running.values().filter(|(queue, _)| *queue == Queue::Polls).count() < MOST_PROBES
    }

    fn serve(&mut self, queue: Queue, most: u32) -> Result<()> {
        let (host, mut timers) = (self.host, Vec::new());
        for due in host.journal.queue().due_by(&host.lock, queue, Timestamp::now(), most)? {
            let Some(park) = host.contain(&due, host.journal.parks().find(&due.token))? else {
                continue;
            };
            if matches!(park.plan.wait.work(), scheduler::Work::Timer) {
                timers.push((due, park));
            } else if host.contain(&due, host.journal.queue().begin_probe(&due.token))?.is_some() {
                self.start(queue, due, park);
            }
        }
        if timers.is_empty() { Ok(()) } else { host.end_timers(&timers) }
    }

    fn start(&mut self, queue: Queue, due: Due, park: Park) {
        let (host, token) = (self.host, due.token.clone());
        let (task, handle) = abortable(async move {
            let outcome = match park.plan.wait.work() {
                scheduler::Work::Poll(poll) => host.probe(&park, poll).await,
                _ => host.look_after_command(&park).await,
            };
            if let Err(error) = outcome {
                // If this fails too the park stays marked as probing, which also keeps it still.
                let _ = host.persist(|| host.give_up_on(&due, &error)).await;
            }
            due.token
        });
        self.running.insert(token, (queue, handle));
        self.tasks.push(task.boxed_local());
    }
}
