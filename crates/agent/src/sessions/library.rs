//! Loading and deleting sessions.

use std::path::Path;

use scheduler::Outcome;
use store::{ConversationRow, Park, SessionFile, SessionLink, SessionName, State};
use transcript::Entry;

use crate::{Error, Result, conversation::Conversation, host::Host};

pub struct Sessions<'h> {
    pub(super) host: &'h Host,
    pub(super) directory: &'h Path,
}

/// What went with a deleted session, and what could not.
#[derive(Default)]
pub struct Deleted {
    pub cancelled: Vec<Park>,
    /// Conversations that another chatcli has open, or that are under another key.
    pub kept: Vec<ConversationRow>,
}

impl Host {
    pub fn sessions<'h>(&'h self, directory: &'h Path) -> Sessions<'h> {
        Sessions { host: self, directory }
    }
}

impl<'h> Sessions<'h> {
    pub fn files(&self) -> store::Sessions<'h> {
        self.host.journal.files().sessions(self.directory, self.host.settings.history_limit)
    }

    pub fn read(&self, name: &SessionName) -> Result<SessionFile> {
        self.files().read(name)?.ok_or_else(|| Error::NoSession(name.clone()))
    }

    /// A new conversation with the session's history.
    pub fn load(&self, name: &SessionName) -> Result<Conversation<'h>> {
        self.load_from(name, self.saved_from(name)?.map(|(_, link)| link), false)
    }

    /// For `--session`. A missing session begins empty, and one that is parked goes on in its own
    /// conversation.
    pub fn open(&self, name: &SessionName, saves_itself: bool) -> Result<Conversation<'h>> {
        let (host, saved) = (self.host, self.saved_from(name)?);
        // Only its parks make it worth going on in a conversation that has another environment.
        if let Some((row, link)) = &saved
            && (row.state == State::Parked && link.head == row.head)
            && host.journal.hosts().live_owner(row).is_none()
        {
            let mut conversation = host.conversations().open(row)?;
            conversation.claim()?;
            conversation.saving().set_link(SessionLink { saves_itself, ..link.clone() })?;
            return Ok(conversation);
        }
        match self.load_from(name, saved.map(|(_, link)| link), saves_itself) {
            Err(Error::NoSession(_)) => {
                let mut conversation = host.conversations().begin(self.directory)?;
                conversation.saving().link(name, None, saves_itself)?;
                Ok(conversation)
            }
            loaded => loaded,
        }
    }

    /// Removes the file, and the conversations that were loaded from it or saved to it.
    pub fn delete(&self, name: &SessionName) -> Result<Deleted> {
        if !self.files().remove(name)? {
            let is_go = self.files().names()?.contains(name);
            return Err(if is_go { Error::GoSession } else { Error::NoSession }(name.clone()));
        }
        let mut deleted = Deleted::default();
        for journal in self.host.journals() {
            let mut removed = Vec::new();
            for row in journal.links().linked_to(self.directory, name)? {
                for park in self.parks_to_cancel(&row)? {
                    self.host.parks().end(&park, Outcome::Cancelled, None)?;
                    deleted.cancelled.push(park);
                }
                match self.host.ownership().claim(&row.id) {
                    Ok(_) => removed.push(row.id),
                    Err(_) => deleted.kept.push(row),
                }
            }
            journal.conversations().remove(&removed)?;
        }
        Ok(deleted)
    }

    /// The conversations that hold nothing beyond what they saved under this name, or loaded.
    pub fn saved_whole(&self, name: &SessionName) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for links in self.host.journals().map(|journal| journal.links()) {
            for row in links.linked_to(self.directory, name)? {
                if links.of(&row.id)?.is_some_and(|link| link.head == row.head) {
                    ids.push(row.id);
                }
            }
        }
        Ok(ids)
    }

    /// Damaged ones cannot be cancelled, and are removed here.
    fn parks_to_cancel(&self, row: &ConversationRow) -> Result<Vec<Park>> {
        loop {
            match self.host.journal.parks().open_of(&row.id) {
                Err(store::Error::Locked { .. }) => return Ok(Vec::new()),
                Err(store::Error::DamagedPark { token, .. }) => {
                    self.host.parks().discard(&token)?
                }
                parks => return Ok(parks?),
            }
        }
    }

    /// Where the journal still has the log that the file was saved from, that log is shared: it
    /// takes no more room, and the provider's cache and signatures hold.
    fn load_from(
        &self,
        name: &SessionName,
        saved: Option<SessionLink>,
        saves_itself: bool,
    ) -> Result<Conversation<'h>> {
        let host = self.host;
        let mut conversation = host.conversations().begin(self.directory)?;
        let fingerprint = match saved {
            Some(link) => {
                let head = match conversation.is_on_disk() {
                    true => link.head,
                    false => host.journal.log().copy_to(link.head, host.journal_in_memory()?)?,
                };
                conversation.grow_from(head, Vec::new(), false)?;
                link.fingerprint
            }
            None => {
                let SessionFile { messages, unknown, signed_under, is_go, fingerprint, .. } =
                    self.read(name)?;
                let head = Entry::Loaded { unknown, signed_under };
                let entries = [head].into_iter().chain(messages.into_iter().map(Entry::Imported));
                conversation.record(entries.collect())?;
                conversation.record_state()?;
                (!is_go).then_some(fingerprint)
            }
        };
        conversation.saving().link(name, fingerprint, saves_itself)?;
        Ok(conversation)
    }

    /// The conversation that the file, as it is now, was saved from.
    fn saved_from(&self, name: &SessionName) -> Result<Option<(ConversationRow, SessionLink)>> {
        let links = self.host.journal.links();
        let rows = links.linked_to(self.directory, name)?;
        let fingerprint = if rows.is_empty() { None } else { self.files().fingerprint(name)? };
        for row in rows.into_iter().filter(|row| !row.locked && fingerprint.is_some()) {
            if let Some(link) = links.of(&row.id)?
                && (link.fingerprint == fingerprint && link.head.is_some())
            {
                return Ok(Some((row, link)));
            }
        }
        Ok(None)
    }
}
