//! Which conversations a host has, and which of them need it now.

use std::path::Path;

use jiff::Timestamp;
use store::{ConversationRow, EntryId, Park, State};
use tokio::sync::watch;

use crate::{Error, Host, Result};

/// More than any front end drives at once, and few enough that a backlog costs no more per look.
const READY_AT_ONCE: u32 = 64;

/// A failure that the journal has not yet taken.
pub(crate) struct Stall {
    /// The entry that the conversation stopped at.
    head: Option<EntryId>,
    reason: String,
}

/// A directory's unfinished conversations that were not yet this host's.
#[derive(Default)]
pub struct Unfinished {
    pub adopted: Vec<ConversationRow>,
    /// Another host has them, or they wait for the user.
    pub left: Vec<ConversationRow>,
}

impl Host {
    /// Changes whenever [`Self::ready`] may give another answer.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// The first of this host's conversations that have steps to take.
    pub fn ready(&self) -> Result<Vec<ConversationRow>> {
        let most = READY_AT_ONCE.saturating_add(self.stalled.borrow().len() as u32);
        let mut rows = self.journal.owners().running_under(&self.lock, most)?;
        let stalled = self.stalled.borrow();
        rows.retain(|row| stalled.get(&row.id).is_none_or(|stall| stall.head != row.head));
        Ok(rows)
    }

    pub fn own_parks(&self) -> Result<Vec<Park>> {
        Ok(self.journal.parks().open_under(&self.lock)?)
    }

    pub fn owns(&self, conversation: &ConversationRow) -> bool {
        conversation.owner.as_deref() == Some(self.lock.id())
    }

    /// Takes over the directory's ownerless conversations that are parked, or were cut off after
    /// a wake.
    pub fn adopt_parks_in(&self, directory: &Path) -> Result<Unfinished> {
        let mut unfinished = Unfinished::default();
        for row in self.journal.conversations().unfinished_in(directory)? {
            if row.locked || self.owns(&row) {
                continue;
            }
            if row.held
                || self.journal.hosts().live_owner(&row).is_some()
                || !self.is_unattended(&row)?
            {
                unfinished.left.push(row);
                continue;
            }
            match self.journal.owners().claim(&row.id, &self.lock, jiff::Timestamp::now()) {
                Err(store::Error::Owned(_) | store::Error::Locked { .. }) => {}
                claimed => unfinished.adopted.push(claimed?),
            }
        }
        self.reschedule.notify_one();
        Ok(unfinished)
    }

    /// What a daemon does. Says how many it took over.
    pub fn adopt_ownerless(&self) -> Result<usize> {
        let adopted = self.journal.owners().claim_ownerless(&self.lock)?;
        if adopted > 0 {
            self.reschedule.notify_one();
        }
        Ok(adopted)
    }

    /// This host's conversations that the user expects to go on without them.
    pub fn unattended(&self) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for row in self.journal.owners().unfinished_under(&self.lock)? {
            let is_asking = row.state == State::Blocked && self.journal.parks().any_of(&row.id)?;
            if is_asking || self.is_unattended(&row)? {
                ids.push(row.id);
            }
        }
        Ok(ids)
    }

    /// There is no moment at which they have no owner, so no daemon takes them by mistake.
    pub fn hand_over(&self, conversations: &[String], to: &str) -> Result<()> {
        let hand_over = |id: &String| self.journal.owners().hand_over(id, &self.lock, to);
        Ok(self.journal.commit(|| conversations.iter().try_for_each(hand_over))?)
    }

    /// Leaves them so that nothing probes or fires until the user carries them on.
    pub fn hold(&self, conversations: &[String]) -> Result<()> {
        let hold = |id: &String| self.journal_of(id).owners().hold(id, &self.lock);
        Ok(self.journal.commit(|| conversations.iter().try_for_each(hold))?)
    }

    /// Lets other hosts have a conversation, unless it still has parks or steps for this one.
    pub fn release(&self, id: &str) -> Result<()> {
        match self.scratch_holding(id) {
            // Only a user could go back to one that is in memory, and a background host has none.
            Some(scratch) if self.lock.role.is_background() => {
                scratch.conversations().remove(&[id.to_owned()])?
            }
            scratch => {
                scratch.unwrap_or(&self.journal).owners().release_if_at_rest(id, &self.lock)?
            }
        }
        Ok(())
    }

    pub fn has_unfinished(&self) -> Result<bool> {
        Ok(self.journal.owners().owns_unfinished(&self.lock)?)
    }

    pub fn has_park_due_by(&self, time: Timestamp) -> Result<bool> {
        Ok(self.journal.queue().has_due_by(&self.lock, time)?)
    }

    /// It has an open park, or is at work after a wake.
    fn is_unattended(&self, row: &ConversationRow) -> Result<bool> {
        Ok(match row.state {
            State::Running => self.journal.parks().any_of(&row.id)?,
            _ => !self.journal.parks().open_of(&row.id)?.is_empty(),
        })
    }

    /// Stops a conversation with a reason, so that it is not tried again until its log grows.
    pub fn set_aside(&self, id: &str, error: &Error) {
        let reason = error.to_string();
        if self.journal.conversations().mark_failed(id, &reason).is_err()
            && let Ok(row) = self.journal.conversations().get(id)
        {
            // On disk it counts as cut off, which loses nothing.
            self.stalled.borrow_mut().insert(row.id, Stall { head: row.head, reason });
        }
    }

    /// Until this succeeds they seem to be running here, and no other host may take them.
    pub(crate) fn record_stalls(&self) {
        let record = |id: &str, stall: &Stall| -> store::Result<()> {
            let row = self.journal.conversations().get(id)?;
            if self.owns(&row) && row.head == stall.head {
                self.journal.conversations().mark_failed(id, &stall.reason)?;
            }
            Ok(())
        };
        self.stalled
            .borrow_mut()
            .retain(|id, stall| self.journal.commit(|| record(id, stall)).is_err());
    }
}
