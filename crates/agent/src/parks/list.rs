//! Listing parks, ending them, and tidying up after them.

use jiff::Timestamp;
use scheduler::{Observation, Outcome, Progress, Wake, Work};
use store::{ConversationRow, Park, State, TrailLine, UnreadablePark};
use transcript::Transcript;

use crate::{Result, host::Host};

pub struct Parks<'h> {
    pub(super) host: &'h Host,
}

/// A park with what its conversation adds to the picture.
pub struct Listed {
    pub park: Park,
    pub conversation: ConversationRow,
    pub has_host: bool,
}

impl Host {
    pub fn parks(&self) -> Parks<'_> {
        Parks { host: self }
    }
}

impl Listed {
    pub fn status(&self) -> &'static str {
        match self.park.ended {
            Some((outcome, _)) => outcome.job_status(),
            None if self.conversation.held => "held",
            None if self.park.probing && self.has_host => "running",
            None if self.park.supervisor.is_some() => "running",
            None => "queued",
        }
    }
}

impl Parks<'_> {
    /// By its job's id or a prefix of its token.
    pub fn get(&self, name: &str) -> Result<Listed> {
        self.listed(self.host.journal.parks().find(name)?)
    }

    pub fn all(&self) -> Result<Vec<Listed>> {
        self.host.journal.parks().all()?.into_iter().map(|park| self.listed(park)).collect()
    }

    pub fn open(&self) -> Result<Vec<Listed>> {
        self.host.journal.parks().open()?.into_iter().map(|park| self.listed(park)).collect()
    }

    pub fn open_in(&self, conversation: &str) -> Result<Vec<Park>> {
        Ok(self.host.journal.parks().open_of(conversation)?)
    }

    pub fn unreadable(&self) -> Result<Vec<UnreadablePark>> {
        Ok(self.host.journal.parks().unreadable()?)
    }

    pub fn unreadable_open(&self) -> Result<Vec<UnreadablePark>> {
        Ok(self.host.journal.parks().unreadable_open()?)
    }

    pub fn damaged(&self) -> Result<Vec<UnreadablePark>> {
        Ok(self.unreadable()?.into_iter().filter(|park| park.damage.is_some()).collect())
    }

    /// Removes a damaged park with its files. If it is open, the model is told.
    pub fn discard(&self, token: &str) -> Result<()> {
        self.host.journal.parks().discard(token, self.host.clock.now())?;
        self.host.changes.send_replace(());
        self.discard_files(token).map(drop)
    }

    /// Says whether there was a snapshot.
    fn discard_files(&self, token: &str) -> Result<bool> {
        self.host.journal.files().progress().remove(token)?;
        Ok(self.host.snapshots().discard(token)?)
    }

    pub fn trail(&self, park: &Park) -> Result<Vec<TrailLine>> {
        Ok(self.host.journal.trail().of(&park.token)?)
    }

    fn listed(&self, park: Park) -> Result<Listed> {
        let conversation = self.host.journal.conversations().get(&park.conversation)?;
        let has_host = self.host.journal.hosts().live_owner(&conversation).is_some();
        Ok(Listed { park, conversation, has_host })
    }

    /// Says whether this was the one caller that ended it. The owner of its conversation finds
    /// the outcome in the log.
    pub fn end(&self, park: &Park, outcome: Outcome, remark: Option<&str>) -> Result<bool> {
        let ended = self.record_end(park, outcome, remark, None);
        ended.inspect(|_| self.tidy_after(park))
    }

    /// Like [`Self::end`], at the user's wish. Their words follow the wake.
    pub fn resume(&self, park: &Park, words: Option<&str>) -> Result<bool> {
        if words.is_some() {
            self.host.journal.conversations().check_words_are_encrypted(&park.conversation)?;
        }
        self.record_end(park, Outcome::Manual, None, words).inspect(|_| self.tidy_after(park))
    }

    /// The part of [`Self::end`] that may be inside a larger transaction.
    pub(crate) fn record_end(
        &self,
        park: &Park,
        outcome: Outcome,
        remark: Option<&str>,
        words: Option<&str>,
    ) -> Result<bool> {
        let (journal, mut report) = (&self.host.journal, self.report(park, outcome, remark));
        if journal.conversations().get(&park.conversation)?.served {
            report = scheduler::as_record(&report);
        }
        if outcome == Outcome::Signalled {
            report = scheduler::with_signal_data(report, &self.host.signals().data_for(park)?);
        }
        if outcome != Outcome::Cancelled && self.host.snapshots().exists(park) {
            // If the log is damaged the park stays open, as its snapshot is the only sound copy.
            let head = journal.conversations().get(&park.conversation)?.head;
            journal.log().read(None, head, |_, _| {})?;
        }
        let (words, now) = (words.map(str::to_owned), self.host.clock.now());
        journal.commit(|| {
            let has_ended = journal.parks().end(park, outcome, report, words, now)?;
            if outcome != Outcome::Cancelled {
                self.drop_overtaken_question(&park.conversation)?;
            }
            Ok(has_ended)
        })
    }

    /// Lets a host take up a conversation whose question no longer holds up its wake.
    fn drop_overtaken_question(&self, id: &str) -> Result<()> {
        let conversations = self.host.journal.conversations();
        let row = conversations.get(id)?;
        if row.state == State::Blocked && self.transcript_of(&row)?.is_question_overtaken() {
            conversations.record_state(id, row.head, State::Running)?;
        }
        Ok(())
    }

    fn transcript_of(&self, row: &ConversationRow) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        self.host.journal.log().read(None, row.head, |_, entry| transcript.push(entry))?;
        Ok(transcript)
    }

    /// Ends a timer or a wait for a signal that is due.
    pub(crate) fn record_due(&self, park: &Park) -> Result<()> {
        self.host.journal.commit(|| {
            let outcome = if self.host.signals().has_come(park)? {
                Outcome::Signalled
            } else {
                park.plan.wait.timer_outcome(self.host.clock.now())
            };
            self.record_end(park, outcome, None, None).map(drop)
        })
    }

    /// Comes after the commit, because a park whose end is rolled back still needs its files.
    pub(crate) fn tidy_after(&self, ended: &Park) {
        // What cannot be removed now is left for `prune`, which reports why.
        let _ = self.remove_snapshot(ended);
        if let Work::Command(_) = ended.plan.wait.work() {
            let _ = self.host.journal.files().progress().remove(&ended.token);
        }
        self.host.changes.send_replace(());
        self.host.reschedule.notify_one();
    }

    fn remove_snapshot(&self, ended: &Park) -> store::Result<bool> {
        self.host.journal.parks().remove_snapshot(&self.host.snapshots(), ended)
    }

    /// What the model is told of a park that ends now.
    pub(crate) fn report(&self, park: &Park, outcome: Outcome, remark: Option<&str>) -> String {
        let last = park.last_probe.clone().or_else(|| self.fate_of_command(park));
        let wake = Wake {
            wait: &park.plan.wait,
            outcome,
            parked_at: park.created_at,
            now: &self.host.now(),
            probes: park.probes.into(),
            last: last.as_ref(),
            remark,
        };
        wake.to_string()
    }

    /// A new report for a wake that has waited for its turn. `None` if its own is still fresh.
    pub(crate) fn report_again(&self, wake: &transcript::Wake) -> Option<String> {
        let restamped = scheduler::restamped(&wake.report, &self.host.now())?;
        Some(match self.host.journal.parks().find(&wake.token) {
            // Its deadline may have passed meanwhile.
            Ok(park) if matches!(park.ended, Some((Outcome::Elapsed, _))) => {
                self.report(&park, park.plan.wait.timer_outcome(self.host.clock.now()), None)
            }
            _ => restamped,
        })
    }

    /// What has become of the park's command, if the park is ended now by another than its
    /// supervisor. `None` if it has no command.
    pub fn fate_of_command(&self, park: &Park) -> Option<Observation> {
        let Work::Command(_) = park.plan.wait.work() else { return None };
        let Some(supervisor) = &park.supervisor else {
            let reason = "not started on this machine, and never will be";
            return Some(Observation::unfinished(None, reason));
        };
        // The supervisor saves the command's end before it exits, so its life is checked first.
        let reason = if self.host.journal.hosts().is_alive(supervisor) {
            "it had not finished, and is now stopped with SIGTERM"
        } else {
            "its supervisor is gone, as after a reboot, so it may or may not have finished; \
             it is not started again"
        };
        Some(match self.progress_of(park) {
            Some(Progress { outcome: Some(_), seen }) => seen,
            progress => Observation::unfinished(progress.map(|progress| progress.seen), reason),
        })
    }

    /// Its last probe, or how far its command has come.
    pub fn latest_of(&self, park: &Park) -> Option<Observation> {
        park.last_probe.clone().or_else(|| Some(self.progress_of(park)?.seen))
    }

    /// A file that cannot be read tells as little as none.
    pub(super) fn progress_of(&self, park: &Park) -> Option<Progress> {
        self.host.journal.files().progress().read(&park.token).ok()?
    }

    /// Writes an open park's snapshot again if it is missing.
    pub fn mend_snapshot(&self, Listed { park, conversation, .. }: &Listed) -> Result<()> {
        if !conversation.served && !self.host.snapshots().exists(park) {
            self.host.snapshots().write(park, self.transcript_of(conversation)?.messages())?;
        }
        Ok(())
    }

    /// For a park that has learnt its baseline since its snapshot was written.
    pub(super) fn renew_snapshot(&self, token: &str) -> Result<()> {
        let Listed { park, conversation, .. } = self.get(token)?;
        if park.ended.is_none() && self.host.snapshots().exists(&park) {
            self.host.snapshots().write(&park, self.transcript_of(&conversation)?.messages())?;
        }
        Ok(())
    }

    /// Removes the snapshots of parks that have ended, and counts them.
    pub fn prune_snapshots(&self) -> Result<usize> {
        let mut removed = 0;
        let sound = self.host.journal.parks().all()?.into_iter();
        let sound = sound.filter(|park| park.ended.is_some()).map(|park| park.token);
        let damaged = self.damaged()?.into_iter().filter(|park| !park.is_open);
        for token in sound.chain(damaged.map(|park| park.token)) {
            removed += usize::from(self.discard_files(&token)?);
        }
        Ok(removed)
    }

    /// Removes the parks made before `cutoff`, and gives them as they were. Open ones are
    /// cancelled first.
    pub fn remove_before(&self, cutoff: Timestamp) -> Result<Vec<Park>> {
        let mut parks = self.host.journal.parks().all()?;
        parks.retain(|park| park.created_at < cutoff && !self.is_kept_by_go(park));
        for park in &parks {
            self.end(park, Outcome::Cancelled, None)?;
            self.remove_snapshot(park)?;
            self.host.journal.parks().forget(&park.token)?;
        }
        Ok(parks)
    }

    /// The Go program's folder is only read, so its snapshot of a forgotten park would be listed
    /// as foreign again.
    fn is_kept_by_go(&self, park: &Park) -> bool {
        let Host { settings, journal, .. } = self.host;
        let folder = settings.go_park_folder.as_deref().filter(|it| *it != settings.park_folder);
        park.ended.is_some()
            && folder.is_some_and(|go| {
                journal.files().snapshots(go, self.host.settings.history_limit).exists(park)
            })
    }
}
