//! What a host knows of a conversation, who owns it, and which journal holds it.

use std::{
    path::{Path, PathBuf},
    ptr,
};

use platform::{Secrets, Workplace};
use store::{EntryId, Journal, Park, SessionLink, SessionName, State};
use tokio::sync::watch;
use transcript::{CutShort, Step, Terms, Transcript};

use super::Listener;
use crate::{Error, Result, host::Host, settings::Environment};

pub struct Conversation<'h> {
    pub(crate) host: &'h Host,
    /// Where its log is: on disk, or with autosave off in memory.
    pub(super) journal: &'h Journal,
    pub(super) id: String,
    pub(super) directory: PathBuf,
    pub(super) environment: Environment,
    pub(super) transcript: Transcript,
    /// `None` until the first entry, and so far nothing of it is stored.
    pub(super) head: Option<EntryId>,
    pub(super) session: Option<SessionLink>,
    pub(crate) is_owned: bool,
    /// It was taken over from another host, which may have had secrets that this one lacks.
    pub(super) may_lack_secrets: bool,
    /// Another host was seen driving it.
    pub(super) was_followed: bool,
    /// Until the provider refuses a request, no further summary is tried unasked.
    pub(super) summary_failed: bool,
    /// A step has something to write, and the journal is locked or full.
    pub(crate) waits_for_journal: bool,
    pub(super) changes: watch::Receiver<()>,
    pub(crate) listener: Option<Listener>,
}

impl<'h> Conversation<'h> {
    pub(super) fn empty(
        host: &'h Host,
        journal: &'h Journal,
        id: String,
        directory: &Path,
        environment: Environment,
    ) -> Self {
        Self {
            host,
            journal,
            id,
            directory: directory.to_owned(),
            environment,
            transcript: Transcript::default(),
            head: None,
            session: None,
            is_owned: true,
            may_lack_secrets: false,
            was_followed: false,
            summary_failed: false,
            waits_for_journal: false,
            changes: host.changes.subscribe(),
            listener: None,
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    pub fn session_name(&self) -> Option<&SessionName> {
        self.session.as_ref().map(|link| &link.name)
    }

    pub fn attached_contexts(&self) -> &[String] {
        &self.environment.contexts
    }

    /// Whether it holds anything that its session's file does not.
    pub fn is_unsaved(&self) -> bool {
        let is_saved = self.session.as_ref().is_some_and(|link| link.head == self.head);
        !is_saved && !self.transcript.messages().is_empty()
    }

    pub fn is_owned(&self) -> bool {
        self.is_owned
    }

    pub fn is_on_disk(&self) -> bool {
        ptr::eq(self.journal, &self.host.journal)
    }

    pub fn open_parks(&self) -> Result<Vec<Park>> {
        Ok(self.journal.parks().open_of(&self.id)?)
    }

    pub fn state(&self) -> State {
        match self.transcript.next_step() {
            Step::Idle => State::Done,
            Step::Wait => State::Parked,
            _ if self.transcript.question().is_some() => State::Blocked,
            _ => State::Running,
        }
    }

    /// Whether a turn would do anything.
    pub fn has_steps(&self) -> bool {
        matches!(self.state(), State::Running | State::Blocked)
    }

    /// For a conversation that is done: whether the model finished its task by itself.
    pub(crate) fn conclusion(&self) -> Result<()> {
        match self.transcript.cut_short() {
            None => Ok(()),
            Some(CutShort::Stopped) => Err(Error::Stopped),
            Some(CutShort::Failed(reason)) => Err(Error::unfinished(reason, &self.transcript)),
            Some(CutShort::Cancelled) => Err(Error::Cancelled),
        }
    }

    /// Where the task at work runs, which is where its prompt was typed.
    pub(crate) fn working_directory(&self) -> PathBuf {
        self.environment.directory(&self.directory)
    }

    pub(super) fn secrets(&self) -> Secrets {
        self.environment.to_hide(&self.host.settings, &self.working_directory())
    }

    /// They name what `--allow` covers, which may hold a secret.
    pub(super) fn instructions(&self, terms: &Terms) -> String {
        let text = crate::prompt::instructions(terms, &self.host.now());
        if terms.allow.is_empty() { text } else { self.secrets().hide(&text).into_owned() }
    }

    pub(super) fn workplace(&self, terms: &Terms) -> Workplace {
        self.environment
            .workplace(&self.host.settings, &self.directory, &terms.model.provider)
            .of_conversation(&self.id)
    }

    /// Becomes the owner, and takes in what the last one did.
    pub(crate) fn claim(&mut self) -> Result<()> {
        if self.is_owned {
            return Ok(());
        }
        self.directory = self.host.ownership().claim(&self.id)?.directory;
        (self.is_owned, self.may_lack_secrets) = (true, true);
        self.environment = self.host.environment(&self.id, &self.directory)?;
        self.catch_up()?;
        self.write_snapshots()
    }

    /// Stores what the log has come to, so that lists need not read it. False if it has grown.
    pub(crate) fn record_state(&self) -> Result<bool> {
        Ok(self.journal.conversations().record_state(&self.id, self.head, self.state())?)
    }

    /// With autosave off, it is on disk only while another process may need it: for a park, a
    /// question or a detach.
    pub(crate) fn keep_until_done(&mut self) -> Result<()> {
        if self.is_on_disk() { Ok(()) } else { self.move_to(&self.host.journal, true) }
    }

    pub(super) fn keep_for_good(&mut self) -> Result<()> {
        if self.is_on_disk() {
            Ok(self.journal.conversations().set_transient(&self.id, false)?)
        } else {
            self.move_to(&self.host.journal, false)
        }
    }

    /// A session that is still to be saved keeps it on disk, in case that fails.
    pub(crate) fn leave_disk_if_done(&mut self) -> Result<()> {
        let is_to_be_saved = self.session.as_ref().is_some_and(|link| link.saves_itself);
        let may_leave = self.state() == State::Done && !is_to_be_saved;
        if may_leave && self.journal.conversations().get(&self.id)?.transient {
            self.move_to(self.host.journal_in_memory()?, false)?;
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
