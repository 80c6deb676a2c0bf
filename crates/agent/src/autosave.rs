//! With autosave off, a conversation is on disk only while another process may need it.

use std::ptr;

use store::{ConversationRow, Journal};

use crate::{Conversation, Host, Result};

impl Host {
    /// The one in memory, if there is one, and the one on disk.
    pub fn journals(&self) -> impl Iterator<Item = &Journal> {
        self.scratch.get().into_iter().chain([&self.journal])
    }

    pub fn find_conversation(&self, name: &str) -> Result<ConversationRow> {
        let in_memory =
            self.scratch.get().and_then(|scratch| scratch.conversations().find(name).ok());
        Ok(in_memory.map_or_else(|| self.journal.conversations().find(name), Ok)?)
    }

    pub(crate) fn journal_of(&self, conversation: &str) -> &Journal {
        self.scratch_holding(conversation).unwrap_or(&self.journal)
    }

    pub(crate) fn scratch_holding(&self, conversation: &str) -> Option<&Journal> {
        self.scratch.get().filter(|scratch| scratch.conversations().get(conversation).is_ok())
    }

    pub(crate) fn journal_for_new(&self) -> Result<&Journal> {
        if self.settings.autosave { Ok(&self.journal) } else { self.scratch() }
    }

    fn scratch(&self) -> Result<&Journal> {
        if let Some(scratch) = self.scratch.get() {
            return Ok(scratch);
        }
        let scratch = self.journal.in_memory()?;
        Ok(self.scratch.get_or_init(|| scratch))
    }
}

impl<'h> Conversation<'h> {
    pub fn is_on_disk(&self) -> bool {
        ptr::eq(self.journal, &self.host.journal)
    }

    /// For a park, a pending approval or a detach.
    pub fn keep_until_done(&mut self) -> Result<()> {
        if self.is_on_disk() { Ok(()) } else { self.move_to(&self.host.journal, true) }
    }

    pub(crate) fn keep_for_good(&mut self) -> Result<()> {
        if self.is_on_disk() {
            Ok(self.journal.conversations().set_transient(&self.id, false)?)
        } else {
            self.move_to(&self.host.journal, false)
        }
    }

    /// For a task that ended outside the loop, as when a rewind cancels its park.
    pub fn leave_disk_if_done(&mut self) -> Result<()> {
        let is_done = !self.has_steps() && self.open_parks()?.is_empty();
        if is_done { self.leave_disk_if_transient() } else { Ok(()) }
    }

    /// A session that is still to be saved keeps it on disk, in case that fails.
    pub(crate) fn leave_disk_if_transient(&mut self) -> Result<()> {
        let is_to_be_saved = self.session.as_ref().is_some_and(|link| link.saves_itself);
        if !is_to_be_saved && self.journal.conversations().get(&self.id)?.transient {
            self.move_to(self.host.scratch()?, false)?;
        }
        Ok(())
    }

    fn move_to(&mut self, journal: &'h Journal, is_transient: bool) -> Result<()> {
        if self.head.is_some() {
            self.journal.conversations().move_to(&self.id, journal, is_transient)?;
            self.head = journal.conversations().get(&self.id)?.head;
            self.session = journal.links().of(&self.id)?;
        }
        self.journal = journal;
        Ok(())
    }
}
