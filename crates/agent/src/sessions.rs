//! Conversations under a name: save, load, fork and delete.

use std::path::Path;

use scheduler::Outcome;
use store::{
    ConversationRow, Journal, Park, Replace, SessionFile, SessionLink, SessionName, Sessions, State,
};

use crate::{Conversation, Error, Host, Result};

/// What went with a deleted session, and what could not.
#[derive(Default)]
pub struct Deleted {
    pub cancelled: Vec<Park>,
    /// Conversations that another chatcli has open, or that are under another key.
    pub kept: Vec<ConversationRow>,
}

impl Host {
    pub fn sessions<'a>(&'a self, directory: &'a Path) -> Sessions<'a> {
        self.journal.files().sessions(directory, self.settings.history_limit)
    }

    pub fn read_session(&self, directory: &Path, name: &SessionName) -> Result<SessionFile> {
        self.sessions(directory).read(name)?.ok_or_else(|| Error::NoSession(name.clone()))
    }

    /// A new conversation with the session's history.
    pub fn load_session(&self, directory: &Path, name: &SessionName) -> Result<Conversation<'_>> {
        self.load(directory, name, self.saved_from(directory, name)?.map(|(_, link)| link))
    }

    /// For `--session`. A missing session begins empty, and one that is saved in full goes on in
    /// its own conversation, with its parks.
    pub fn open_session(
        &self,
        directory: &Path,
        name: &SessionName,
        saves_itself: bool,
    ) -> Result<Conversation<'_>> {
        let mut conversation = match self.saved_from(directory, name)? {
            Some((row, link)) if self.is_parked_with_no_host(&row) && link.head == row.head => {
                let mut conversation = self.open(&row)?;
                conversation.claim(&mut |_| {})?;
                conversation
            }
            saved => match self.load(directory, name, saved.map(|(_, link)| link)) {
                Err(Error::NoSession(_)) => self.new_conversation(directory)?,
                loaded => loaded?,
            },
        };
        let unsaved =
            SessionLink { name: name.clone(), fingerprint: None, head: None, saves_itself };
        let link = conversation.session.take().unwrap_or(unsaved);
        conversation.link(SessionLink { saves_itself, ..link })?;
        Ok(conversation)
    }

    /// Removes the file, and the conversations that were loaded from it or saved to it.
    pub fn delete_session(&self, directory: &Path, name: &SessionName) -> Result<Deleted> {
        if !self.sessions(directory).remove(name)? {
            let is_go = self.sessions(directory).names()?.contains(name);
            return Err(if is_go { Error::GoSession } else { Error::NoSession }(name.clone()));
        }
        let mut deleted = Deleted::default();
        for journal in self.journals() {
            self.remove_linked(journal, journal.links().linked_to(directory, name)?, &mut deleted)?;
        }
        Ok(deleted)
    }

    fn remove_linked(
        &self,
        journal: &Journal,
        rows: Vec<ConversationRow>,
        deleted: &mut Deleted,
    ) -> Result<()> {
        let mut removed = Vec::new();
        for row in rows {
            if row.locked {
                deleted.kept.push(row);
                continue;
            }
            for park in journal.parks().open_of(&row.id)? {
                self.end_park(&park, Outcome::Cancelled, None)?;
                deleted.cancelled.push(park);
            }
            if journal.owners().claim(&row.id, &self.lock, jiff::Timestamp::now()).is_ok() {
                removed.push(row.id);
            } else {
                deleted.kept.push(row);
            }
        }
        Ok(journal.conversations().remove(&removed)?)
    }

    /// Where the journal still has the log that the file was saved from, that log is shared: it
    /// takes no more room, and the provider's cache and signatures hold.
    fn load(
        &self,
        directory: &Path,
        name: &SessionName,
        saved: Option<SessionLink>,
    ) -> Result<Conversation<'_>> {
        let (mut conversation, fingerprint) = match saved {
            Some(link) if self.settings.autosave => {
                let mut conversation = self.new_conversation(directory)?;
                conversation.grow_from(link.head, Vec::new(), false)?;
                (conversation, link.fingerprint)
            }
            _ => {
                let file = self.read_session(directory, name)?;
                let imported =
                    self.import(directory, file.messages, file.unknown, file.signed_under)?;
                (imported, (!file.is_go).then_some(file.fingerprint))
            }
        };
        let head = conversation.head;
        conversation.link(SessionLink {
            name: name.clone(),
            fingerprint,
            head,
            saves_itself: false,
        })?;
        Ok(conversation)
    }

    fn saved_from(
        &self,
        directory: &Path,
        name: &SessionName,
    ) -> Result<Option<(ConversationRow, SessionLink)>> {
        let rows = self.journal.links().linked_to(directory, name)?;
        if rows.is_empty() {
            return Ok(None);
        }
        let Some(fingerprint) = self.sessions(directory).fingerprint(name)? else {
            return Ok(None);
        };
        for row in rows {
            if let Some(link) = self.journal.links().of(&row.id)?
                && link.fingerprint.as_ref() == Some(&fingerprint)
                && link.head.is_some()
                && !row.locked
            {
                return Ok(Some((row, link)));
            }
        }
        Ok(None)
    }

    /// Only its parks make it worth going on in a conversation that has another environment.
    fn is_parked_with_no_host(&self, row: &ConversationRow) -> bool {
        row.state == State::Parked && self.journal.hosts().live_owner(row).is_none()
    }
}

impl Conversation<'_> {
    pub fn session_name(&self) -> Option<&SessionName> {
        self.session.as_ref().map(|link| &link.name)
    }

    /// Whether it holds anything that its session's file does not.
    pub fn is_unsaved(&self) -> bool {
        let is_saved = self.session.as_ref().is_some_and(|link| link.head == self.head);
        !is_saved && !self.transcript.messages().is_empty()
    }

    /// Without `force`, it replaces no file but the one that it last loaded or saved.
    pub fn save_as(&mut self, name: &SessionName, force: bool) -> Result<()> {
        self.conclude_cut_off_save()?;
        let own = self.session.clone().filter(|link| link.name == *name);
        let replace = match own.as_ref().and_then(|link| link.fingerprint.as_deref()) {
            _ if force => Replace::Anything,
            Some(fingerprint) => Replace::Version(fingerprint),
            None => Replace::Nothing,
        };
        let announce = |fingerprint: &str| self.journal.links().begin_save(&self.id, fingerprint);
        let sessions = self.host.sessions(&self.directory);
        let fingerprint = sessions.write_announced(name, &self.transcript, replace, announce)?;
        self.keep_for_good()?;
        if force || own.is_none() {
            // What the name stood for before must not go when this session is deleted.
            for journal in self.host.journals() {
                for row in journal.links().linked_to(&self.directory, name)? {
                    journal.links().unlink(&row.id)?;
                }
            }
        }
        self.link(SessionLink {
            name: name.clone(),
            fingerprint: Some(fingerprint),
            head: self.head,
            saves_itself: own.is_some_and(|link| link.saves_itself),
        })
    }

    /// A file that it wrote just before a crash is its own, and not somebody else's change.
    fn conclude_cut_off_save(&mut self) -> Result<()> {
        let Some(link) = self.session.clone() else { return Ok(()) };
        let begun = self.journal.links().unfinished_save(&self.id)?;
        let sessions = self.host.sessions(&self.directory);
        if begun.is_some() && sessions.fingerprint(&link.name).is_ok_and(|found| found == begun) {
            self.link(SessionLink { fingerprint: begun, head: None, ..link })?;
        }
        Ok(())
    }

    /// Saves a conversation that was begun with `--session` and `-p`.
    pub fn save_back(&mut self) -> Result<()> {
        match self.session.clone() {
            Some(link) if link.saves_itself && self.owned && self.is_unsaved() => {
                // If the save fails, the journal is the only copy.
                self.keep_for_good()?;
                self.save_as(&link.name, false)
            }
            _ => Ok(()),
        }
    }

    /// A copy without the parks, saved under a name that is not taken.
    pub fn fork(&self, name: &SessionName) -> Result<Self> {
        if self.host.sessions(&self.directory).names()?.contains(name) {
            return Err(Error::SessionTaken(name.clone()));
        }
        let mut fork = self.branch(self.head, Vec::new())?;
        if let Err(error) = fork.save_as(name, false) {
            // Else `--continue` would go on in it. The first error is the one to tell.
            let _ = fork.journal.conversations().remove(&[fork.id]);
            return Err(error);
        }
        Ok(fork)
    }

    /// Lets `branch` save over this conversation's session.
    pub(crate) fn pass_session_to(&self, branch: &mut Self) -> Result<()> {
        self.session.clone().map_or(Ok(()), |link| branch.link(link))
    }

    fn link(&mut self, link: SessionLink) -> Result<()> {
        if self.head.is_some() {
            self.journal.links().link(&self.id, &link)?;
        }
        self.session = Some(link);
        Ok(())
    }
}
