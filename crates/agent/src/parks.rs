//! What any process can do to parks: list them, end them, and tidy up after them.

use jiff::Timestamp;
use scheduler::{Outcome, Wake};
use store::{ConversationRow, Park};

use crate::{Host, Result};

/// A park with what its conversation adds to the picture.
pub struct Listed {
    pub park: Park,
    pub conversation: ConversationRow,
    pub has_host: bool,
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

impl Host {
    /// Says whether this was the one caller that ended it. The owner of its conversation finds
    /// the outcome in the log.
    pub fn end_park(&self, park: &Park, outcome: Outcome, remark: Option<&str>) -> Result<bool> {
        let report = self.report(park, outcome, remark);
        let won = self.journal.parks().end(park, outcome, report, Timestamp::now())?;
        self.tidy_after(park);
        self.reschedule.notify_one();
        Ok(won)
    }

    pub(crate) fn tidy_after(&self, ended: &Park) {
        // What cannot be removed now is left for `prune`, which reports why.
        let _ = self.journal.parks().remove_snapshot(&self.snapshots(), ended);
        if matches!(ended.plan.wait.work(), scheduler::Work::Command(_)) {
            let _ = self.journal.files().progress().remove(&ended.token);
        }
        self.changes.send_replace(());
    }

    /// What the model is told of a park that ends now.
    pub(crate) fn report(&self, park: &Park, outcome: Outcome, remark: Option<&str>) -> String {
        let last = park.last_probe.clone().or_else(|| self.fate_of_command(park));
        let wake = Wake {
            wait: &park.plan.wait,
            outcome,
            parked_at: park.created_at,
            now: &self.now(),
            probes: park.probes.into(),
            last: last.as_ref(),
            remark,
        };
        wake.to_string()
    }

    pub fn listed(&self, park: Park) -> Result<Listed> {
        let conversation = self.journal.conversations().get(&park.conversation)?;
        let has_host = self.journal.hosts().live_owner(&conversation).is_some();
        Ok(Listed { park, conversation, has_host })
    }

    /// Writes an open park's snapshot again if it is missing.
    pub fn mend_snapshot(&self, listed: &Listed) -> Result<()> {
        if !self.snapshots().exists(&listed.park) {
            let conversation = self.open(&listed.conversation)?;
            self.snapshots().write(&listed.park, conversation.transcript().messages())?;
        }
        Ok(())
    }

    /// Removes the snapshots of parks that have ended, and counts them.
    pub fn prune_snapshots(&self) -> Result<usize> {
        let mut removed = 0;
        for park in self.journal.parks().all()?.iter().filter(|park| park.ended.is_some()) {
            self.journal.files().progress().remove(&park.token)?;
            removed += usize::from(self.journal.parks().remove_snapshot(&self.snapshots(), park)?);
        }
        Ok(removed)
    }

    /// Removes the parks made before `cutoff`, and gives them as they were. Open ones are
    /// cancelled first.
    pub fn remove_parks_before(&self, cutoff: Timestamp) -> Result<Vec<Park>> {
        let mut parks = self.journal.parks().all()?;
        parks.retain(|park| park.created_at < cutoff && !self.is_kept_by_go(park));
        for park in &parks {
            self.end_park(park, Outcome::Cancelled, None)?;
            self.journal.parks().remove_snapshot(&self.snapshots(), park)?;
            self.journal.parks().forget(&park.token)?;
        }
        Ok(parks)
    }

    /// The Go program's folder is only read, so to forget an ended park there would revive it.
    fn is_kept_by_go(&self, park: &Park) -> bool {
        let folder = self.settings.go_park_folder.as_deref();
        let folder = folder.filter(|folder| *folder != self.settings.park_folder);
        park.ended.is_some()
            && folder.is_some_and(|go| self.journal.files().snapshots(go).exists(park))
    }
}
