//! Fires a host's timers and runs its probes.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use futures_util::{
    StreamExt,
    future::{AbortHandle, abortable},
    stream::FuturesUnordered,
};
use jiff::Timestamp;
use policy::{Policy, Verdict};
use scheduler::{Next, Outcome, Poll};
use store::Park;

use crate::{Error, Host, Result, calls::park_act};

/// The longest sleep. Each waking reads the wall clock and the journal's version, which covers
/// a laptop's sleep, a change of clock, and whatever other processes ask for.
const TICK: Duration = Duration::from_secs(1);

impl Host {
    /// Runs for as long as the host's parks should fire. Dropping it stops the running probes.
    pub async fn keep_time(&self) -> Result<Infallible> {
        let mut probes = FuturesUnordered::new();
        let mut probing = HashMap::<String, AbortHandle>::new();
        let mut version = self.journal.version()?;
        loop {
            let latest = self.journal.version()?;
            if latest != version {
                version = latest;
                self.changes.send_replace(());
            }
            for (token, probe) in &probing {
                if !self.journal.is_probing(token, &self.lock)? {
                    probe.abort();
                }
            }
            let mut sleep = TICK;
            if let Some((token, due_at)) = self.journal.next_due(&self.lock)? {
                sleep = Timestamp::now().duration_until(due_at).try_into().unwrap_or_default();
                if sleep.is_zero() {
                    let park = self.journal.find_park(&token)?;
                    if let Some(poll) = park.plan.wait.poll().cloned() {
                        self.journal.begin_probe(&token)?;
                        let (probe, handle) = abortable(self.probe(park, poll));
                        probing.insert(token.clone(), handle);
                        probes.push(async { (token, probe.await) });
                    } else {
                        self.end_park(&park, Outcome::Elapsed, None)?;
                    }
                }
            }
            tokio::select! {
                Some((token, outcome)) = probes.next() => {
                    probing.remove(&token);
                    outcome.unwrap_or(Ok(()))?;
                    self.changes.send_replace(());
                }
                () = self.reschedule.notified() => {}
                () = tokio::task::yield_now(), if sleep.is_zero() => {}
                () = tokio::time::sleep(sleep.min(TICK)) => {}
            }
        }
    }

    async fn probe(&self, park: Park, poll: Poll) -> Result<()> {
        let directory = self.journal.conversation(&park.conversation)?.directory;
        if !directory.is_dir() {
            return self.abandon(&park, &Error::DirectoryGone(directory).to_string());
        }
        let verdict = Policy::load(&self.settings.home, &directory, &[])
            .map(|policy| policy.judge(park_act(&park.plan.wait)));
        let now = Timestamp::now();
        match verdict {
            Ok(Verdict::Allow { .. } | Verdict::Ask { .. }) => {}
            Ok(Verdict::Deny { reason }) => {
                return self.abandon(&park, &format!("the probe is now denied. {reason}"));
            }
            // Rules that cannot be read may hold a deny, and may be in the middle of an edit.
            Err(error) if now < poll.deadline => {
                let due = poll.due_after(now);
                return Ok(self.journal.skip_probe(&park.token, &error.to_string(), due, now)?);
            }
            Err(error) => return self.abandon(&park, &error.to_string()),
        }
        let environment = self.environment(&park.conversation, &directory)?;
        let workplace = environment.workplace(&directory, &park.plan.provider);
        let (mut observation, next) = poll.probe(&workplace).await;
        observation.redact(|output| environment.redact(output));
        let now = Timestamp::now();
        match next {
            Next::ProbeAt(due) => {
                Ok(self.journal.record_probe(&park.token, &observation, due, now)?)
            }
            Next::End(outcome) => {
                self.journal.record_probe(&park.token, &observation, now, now)?;
                self.end_park(&self.journal.find_park(&park.token)?, outcome, None).map(drop)
            }
        }
    }

    fn abandon(&self, park: &Park, reason: &str) -> Result<()> {
        self.end_park(park, Outcome::Error, Some(reason)).map(drop)
    }
}
