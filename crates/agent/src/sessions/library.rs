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
                let parks =
                    if row.locked { Vec::new() } else { journal.parks().open_of(&row.id)? };
                for park in parks {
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

    /// Where the journal still has the log that the file was saved from, that log is shared: it
    /// takes no more room, and the provider's cache and signatures hold.
    fn load_from(
        &self,
        name: &SessionName,
        saved: Option<SessionLink>,
        saves_itself: bool,
    ) -> Result<Conversation<'h>> {
        let mut conversation = self.host.conversations().begin(self.directory)?;
        let fingerprint = match saved {
            Some(link) if self.host.settings.autosave => {
                conversation.grow_from(link.head, Vec::new(), false)?;
                link.fingerprint
            }
            _ => {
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
