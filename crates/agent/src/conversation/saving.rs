//! Saving a conversation under a name.

use store::{Replace, SessionLink, SessionName, Sessions};

use super::Conversation;
use crate::{Error, Result};

pub struct Saving<'c, 'h>(&'c mut Conversation<'h>);

impl<'h> Conversation<'h> {
    pub fn saving(&mut self) -> Saving<'_, 'h> {
        Saving(self)
    }
}

impl<'h> Saving<'_, 'h> {
    fn files(&self) -> Sessions<'_> {
        self.0.host.journal.files().sessions(&self.0.directory, self.0.host.settings.history_limit)
    }

    /// Without `force`, it replaces no file but the one that it last loaded or saved.
    pub fn save_as(&mut self, name: &SessionName, force: bool) -> Result<()> {
        self.conclude_cut_off_save()?;
        let Conversation { journal, id, transcript, session, .. } = &*self.0;
        let own = session.clone().filter(|link| link.name == *name);
        let replace = match own.as_ref().and_then(|link| link.fingerprint.as_deref()) {
            _ if force => Replace::Anything,
            Some(fingerprint) => Replace::Version(fingerprint),
            None => Replace::Nothing,
        };
        let announce = |fingerprint: &str| journal.links().begin_save(id, fingerprint);
        let fingerprint = self.files().write_announced(name, transcript, replace, announce)?;
        // This finds the log that it was loaded from by that one's link, so it comes first.
        self.0.keep_for_good()?;
        let Conversation { host, directory, .. } = &*self.0;
        if force || own.is_none() {
            // What the name stood for before must not go when this session is deleted.
            for links in host.journals().map(|journal| journal.links()) {
                links
                    .linked_to(directory, name)?
                    .iter()
                    .try_for_each(|row| links.unlink(&row.id))?;
            }
        }
        self.link(name, Some(fingerprint), own.is_some_and(|link| link.saves_itself))
    }

    /// A file that it wrote just before a crash is its own, and not somebody else's change.
    fn conclude_cut_off_save(&mut self) -> Result<()> {
        let Some(link) = self.0.session.clone() else { return Ok(()) };
        let begun = self.0.journal.links().unfinished_save(&self.0.id)?;
        if begun.is_some() && self.files().fingerprint(&link.name).is_ok_and(|it| it == begun) {
            self.set_link(SessionLink { fingerprint: begun, head: None, ..link })?;
        }
        Ok(())
    }

    /// Saves a conversation that was begun with `--session` and `-p`.
    pub(crate) fn save_back(&mut self) -> Result<()> {
        match self.0.session.clone() {
            Some(link) if link.saves_itself && self.0.is_unsaved() => {
                // If the save fails, the journal is the only copy.
                self.0.keep_for_good()?;
                self.save_as(&link.name, false)
            }
            _ => Ok(()),
        }
    }

    /// A copy without the parks, saved under a name that is not taken.
    pub fn fork(&self, name: &SessionName) -> Result<Conversation<'h>> {
        if self.files().names()?.contains(name) {
            return Err(Error::SessionTaken(name.clone()));
        }
        let mut fork = self.0.branch(self.0.head, Vec::new())?;
        if let Err(error) = fork.saving().save_as(name, false) {
            // Else `--continue` would go on in it. The first error is the one to tell.
            let _ = fork.journal.conversations().remove(&[fork.id]);
            return Err(error);
        }
        Ok(fork)
    }

    /// Records that the session's file, with this fingerprint, holds the log as it is now.
    pub(crate) fn link(
        &mut self,
        name: &SessionName,
        fingerprint: Option<String>,
        saves_itself: bool,
    ) -> Result<()> {
        let (name, head) = (name.clone(), self.0.head);
        self.set_link(SessionLink { name, fingerprint, head, saves_itself })
    }

    pub(crate) fn set_link(&mut self, link: SessionLink) -> Result<()> {
        if self.0.head.is_some() {
            self.0.journal.links().link(&self.0.id, &link)?;
        }
        self.0.session = Some(link);
        Ok(())
    }
}
