//! Which conversations a host has, and which of them need it now.

use std::path::Path;

use store::{ConversationRow, Park, State};
use tokio::sync::watch;

use crate::{Error, Host, Result};

impl Host {
    /// Changes whenever [`Self::ready`] may give another answer.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// This host's conversations that have steps to take.
    pub fn ready(&self) -> Result<Vec<ConversationRow>> {
        let mut rows = self.journal.running_under(&self.lock)?;
        rows.retain(|row| self.stalled.borrow().get(&row.id) != Some(&row.head));
        Ok(rows)
    }

    pub fn own_parks(&self) -> Result<Vec<Park>> {
        Ok(self.journal.open_parks_under(&self.lock)?)
    }

    pub fn owns(&self, conversation: &ConversationRow) -> bool {
        conversation.owner.as_deref() == Some(self.lock.id())
    }

    /// Takes over the directory's ownerless conversations that are parked, or were cut off after
    /// a wake.
    pub fn adopt_parks_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        let mut adopted = Vec::new();
        for row in self.journal.unfinished_in(directory)?.into_iter().filter(|row| !row.locked) {
            let waits = match row.state {
                State::Running => self.journal.has_ever_parked(&row.id)?,
                _ => !self.journal.open_parks_of(&row.id)?.is_empty(),
            };
            if waits && !row.held {
                match self.journal.claim(&row.id, &self.lock) {
                    Err(store::Error::Owned(_) | store::Error::Locked { .. }) => {}
                    claimed => adopted.push(claimed?),
                }
            }
        }
        self.reschedule.notify_one();
        Ok(adopted)
    }

    /// Stops a conversation with a reason, so that it is not tried again until its log grows.
    pub fn set_aside(&self, id: &str, error: &Error) {
        if self.journal.record_failure(id, &error.to_string()).is_err()
            && let Ok(row) = self.journal.conversation(id)
        {
            // On disk it counts as cut off, which loses nothing.
            self.stalled.borrow_mut().insert(row.id, row.head);
        }
    }
}
