//! Ending a conversation's tasks for good, with its parks. Any process may do that.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use scheduler::Outcome;
use store::{State, host_of};
use transcript::{Halt, Transcript};

use crate::{Error, Result, host::Host};

/// Work that ends writes nothing to the journal, so whoever waits for that looks this often.
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// Three times the longest grace that a command gets.
const PATIENCE: Duration = Duration::from_secs(30);

/// A halt, and the tokens of the parks that it leaves open.
type Verdict = (Halt, Vec<String>);

pub struct Stops<'h> {
    host: &'h Host,
}

impl Host {
    pub fn stops(&self) -> Stops<'_> {
        Stops { host: self }
    }
}

impl Stops<'_> {
    /// From here on nothing of the conversation starts. False if it had no unfinished task.
    pub fn stop(&self, id: &str) -> Result<bool> {
        let conversations = self.host.journal_of(id).conversations();
        let is_unfinished = || conversations.get(id).map(|row| row.state != State::Done);
        self.halt_if(id, || Ok(is_unfinished()?.then_some((Halt::Stop, Vec::new()))))
    }

    /// Ends a task that has run out of time, and otherwise corrects the time to look again.
    pub(crate) fn time_out(&self, id: &str) -> Result<()> {
        let (journal, mut overdue) = (self.host.journal_of(id), Vec::new());
        let judge = || {
            let (head, mut transcript) =
                (journal.conversations().get(id)?.head, Transcript::default());
            journal.log().read(None, head, |_, entry| transcript.push(entry))?;
            let (now, timeout) = (self.host.clock.now(), transcript.next_timeout());
            let (past, ahead): (Vec<_>, Vec<_>) =
                transcript.park_deadlines().partition(|(time, _)| *time <= now);
            overdue.extend(past.into_iter().map(|(_, token)| token.to_owned()));
            let next = ahead.iter().map(|it| it.0).chain(timeout.map(|it| it.0)).min();
            journal.conversations().set_deadline(id, next)?;
            let due = timeout.filter(|(time, _)| *time <= now);
            Ok(due.map(|(_, halt)| (halt, transcript.parks_spared_by(halt))))
        };
        if !self.halt_if(id, judge)? && !overdue.is_empty() {
            // The halt waits for another task's turn, but probes and jobs must not run on. It
            // comes before these wakes would reach the model.
            for park in journal.parks().open_of(id)?.iter().filter(|it| overdue.contains(&it.token))
            {
                self.host.parks().end(park, Outcome::Timeout, Some("its task ran out of time"))?;
            }
        }
        Ok(())
    }

    /// After a halt: waits for its work to end, and stops what finished commands left running.
    pub async fn clear_away(&self, id: &str) -> Result<()> {
        let rest = self.await_rest(id).await;
        platform::process::stop_leftovers(id).await;
        rest
    }

    /// The processes at work on a task that they keep off the disk, where no stop reaches it.
    pub fn out_of_reach(&self) -> BTreeSet<u32> {
        let is_unknown = |id: &str| {
            let row = self.host.journal_of(id).conversations().get(id);
            matches!(row, Err(store::Error::Unknown { .. }))
        };
        let work = self.host.journal.hosts().at_work().collect::<Vec<_>>();
        work.iter()
            .filter(|it| is_unknown(&it.conversation))
            .map(|it| host_of(&it.host).0)
            .collect()
    }

    /// Returns once no request, command or probe of the conversation runs, in any host.
    pub async fn await_rest(&self, id: &str) -> Result<()> {
        let (hosts, start) = (self.host.journal.hosts(), Instant::now());
        loop {
            let Some(work) = hosts.at_work().find(|it| it.conversation == id) else {
                return Ok(());
            };
            if start.elapsed() > PATIENCE {
                return Err(Error::StillAtWork(host_of(&work.host).0));
            }
            tokio::time::sleep(LOOK_INTERVAL).await;
        }
    }

    /// Reads no log and discards damaged parks, so that a task can be stopped whatever its state.
    fn halt_if(&self, id: &str, judge: impl FnOnce() -> Result<Option<Verdict>>) -> Result<bool> {
        let (host, journal) = (self.host, self.host.journal_of(id));
        let mut damaged = Vec::new();
        let halt = || -> Result<_> {
            let Some((cause, spared)) = judge()? else { return Ok(None) };
            let mut parks = loop {
                match journal.parks().open_of(id) {
                    Err(store::Error::DamagedPark { token, .. }) => {
                        journal.parks().discard(&token, host.clock.now())?;
                        damaged.push(token);
                    }
                    parks => break parks?,
                }
            };
            parks.retain(|park| !spared.contains(&park.token));
            for park in &parks {
                host.parks().record_end(park, Outcome::Cancelled, None, None)?;
            }
            journal.log().halt(id, cause, host.clock.now())?;
            Ok(Some(parks))
        };
        let Some(parks) = journal.commit(halt)? else { return Ok(false) };
        parks.iter().for_each(|park| host.parks().tidy_after(park));
        host.changes.send_replace(());
        // Their snapshots would be listed as foreign ones, which can be resumed.
        damaged.iter().try_for_each(|token| host.parks().discard(token))?;
        Ok(true)
    }
}
