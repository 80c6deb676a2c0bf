//! Which conversations a host has. Every claim is made here.

use std::{path::Path, ptr};

use jiff::Timestamp;
use store::{ConversationRow, EntryId, Park, Role, State, host_of};

use super::Host;
use crate::{Error, Result};

/// More than a runner drives at once, and few enough that a long backlog is not read each time.
const READY_AT_ONCE: u32 = 64;

pub struct Ownership<'h> {
    pub(super) host: &'h Host,
}

/// A failure that the journal was too busy or too full to take.
pub(super) struct UnrecordedFailure {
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
    pub fn ownership(&self) -> Ownership<'_> {
        Ownership { host: self }
    }
}

impl Ownership<'_> {
    pub fn owns(&self, row: &ConversationRow) -> bool {
        row.owner.as_deref() == Some(self.host.id())
    }

    /// Whether a live host other than this one has it.
    pub fn is_elsewhere(&self, row: &ConversationRow) -> bool {
        !self.owns(row) && self.host.journal.hosts().live_owner(row).is_some()
    }

    /// Becomes the owner. Refused while another host is at work on it.
    pub(crate) fn claim(&self, id: &str) -> Result<ConversationRow> {
        let (host, journal) = (self.host, self.host.journal_of(id));
        let former = journal.hosts().live_owner(&journal.conversations().get(id)?).map(host_of);
        let row = journal.owners().claim(id, &host.lock, host.clock.now())?;
        if let (Some((_, Role::Detached)), false) = (former, host.lock.role.is_background()) {
            host.taken_from_detached.borrow_mut().push(id.to_owned());
        }
        host.reschedule.notify_one();
        Ok(row)
    }

    /// Like [`Self::claim`], but not even a background host gives way.
    pub(crate) fn claim_if_ownerless(&self, id: &str) -> Result<ConversationRow> {
        let journal = &self.host.journal;
        journal.commit(|| match self.is_elsewhere(&journal.conversations().get(id)?) {
            true => Err(store::Error::Owned(id.to_owned()).into()),
            false => self.claim(id),
        })
    }

    /// Takes over the directory's ownerless conversations that are parked, or were cut off after
    /// a wake.
    pub fn adopt_parks_in(&self, directory: &Path) -> Result<Unfinished> {
        let mut unfinished = Unfinished::default();
        for row in self.host.journal.conversations().unfinished_in(directory)? {
            if row.locked || self.owns(&row) {
                continue;
            }
            if row.held || self.is_elsewhere(&row) || !self.is_unattended(&row)? {
                unfinished.left.push(row);
                continue;
            }
            match self.claim(&row.id) {
                Err(Error::Store(store::Error::Owned(_) | store::Error::Locked { .. })) => {}
                claimed => unfinished.adopted.push(claimed?),
            }
        }
        self.host.changes.send_replace(());
        Ok(unfinished)
    }

    /// Says how many it took over.
    pub(crate) fn adopt_ownerless(&self) -> Result<usize> {
        let adopted = self.host.journal.owners().claim_ownerless(&self.host.lock)?;
        if adopted > 0 {
            self.host.reschedule.notify_one();
            self.host.changes.send_replace(());
        }
        Ok(adopted)
    }

    /// The first of this host's conversations that have steps to take.
    pub(crate) fn ready(&self) -> Result<Vec<ConversationRow>> {
        let failures = self.host.unrecorded_failures.borrow();
        let most = READY_AT_ONCE.saturating_add(failures.len() as u32);
        let mut rows = self.host.journal.owners().running_under(&self.host.lock, most)?;
        rows.retain(|row| failures.get(&row.id).is_none_or(|failure| failure.head != row.head));
        Ok(rows)
    }

    pub fn parks(&self) -> Result<Vec<Park>> {
        Ok(self.host.journal.parks().open_under(&self.host.lock)?)
    }

    pub fn has_unfinished(&self) -> Result<bool> {
        let Host { journal, lock, .. } = self.host;
        // The probe of a stopped task may be in its time of grace.
        let is_at_work = || journal.hosts().at_work().any(|work| work.host == lock.id());
        Ok(journal.owners().owns_unfinished(lock)? || is_at_work())
    }

    pub fn has_park_due_by(&self, time: Timestamp) -> Result<bool> {
        Ok(self.host.journal.queue().has_due_by(&self.host.lock, time)?)
    }

    /// This host's conversations that the user expects to go on without them.
    pub fn unattended(&self) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for row in self.host.journal.owners().unfinished_under(&self.host.lock)? {
            let is_asking =
                row.state == State::Blocked && self.host.journal.parks().any_of(&row.id)?;
            if is_asking || self.is_unattended(&row)? {
                ids.push(row.id);
            }
        }
        Ok(ids)
    }

    /// It has an open park, or is at work after a wake.
    fn is_unattended(&self, row: &ConversationRow) -> Result<bool> {
        let parks = self.host.journal.parks();
        Ok(match row.state {
            State::Running => parks.any_of(&row.id)?,
            _ => parks.has_open(&row.id)?,
        })
    }

    /// Leaves them so that nothing probes or fires until the user carries them on.
    pub fn hold(&self, conversations: &[String]) -> Result<()> {
        let hold = |id: &String| self.host.journal_of(id).owners().hold(id, &self.host.lock);
        Ok(self.host.journal.commit(|| conversations.iter().try_for_each(hold))?)
    }

    /// Lets other hosts have a conversation, unless it still has parks or steps for this one.
    pub(crate) fn release(&self, id: &str) -> Result<()> {
        let (host, journal) = (self.host, self.host.journal_of(id));
        host.servers.close_unless(id, || journal.parks().has_open(id).unwrap_or_default());
        // Only a user could go back to one that is in memory, and a background host has none.
        if host.lock.role.is_background() && !ptr::eq(journal, &host.journal) {
            return Ok(journal.conversations().remove(&[id.to_owned()])?);
        }
        Ok(journal.owners().release_if_at_rest(id, &host.lock)?)
    }

    /// Stops a conversation with a reason, so that it is not tried again until its log grows.
    pub(crate) fn mark_failed(&self, id: &str, error: &Error) {
        let (conversations, reason) = (self.host.journal.conversations(), error.to_string());
        if conversations.mark_failed(id, &reason).is_err()
            && let Ok(row) = conversations.get(id)
        {
            // If this host dies first, the conversation counts as cut off, which loses nothing.
            let failure = UnrecordedFailure { head: row.head, reason };
            self.host.unrecorded_failures.borrow_mut().insert(row.id, failure);
        }
    }

    /// Until this succeeds they seem to be running here, and no other host may take them.
    pub(crate) fn record_failures(&self) {
        let journal = &self.host.journal;
        let record = |id: &str, failure: &UnrecordedFailure| -> store::Result<()> {
            let row = journal.conversations().get(id)?;
            if self.owns(&row) && row.head == failure.head {
                journal.conversations().mark_failed(id, &failure.reason)?;
            }
            Ok(())
        };
        let mut failures = self.host.unrecorded_failures.borrow_mut();
        failures.retain(|id, failure| journal.commit(|| record(id, failure)).is_err());
    }
}
