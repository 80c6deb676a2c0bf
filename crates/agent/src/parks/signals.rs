//! Sending a signal, which any process may do, and ending the parks that it reaches.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use scheduler::{Outcome, Work};
use store::{Audience, ConversationRow, Park, State};

use crate::{Error, Result, host::Host, repository::Repository, settings::Environment};

const UNREADABLE: &str = "(lost: it is encrypted with a key that this task lacks)";

pub struct Signals<'h> {
    host: &'h Host,
}

impl Host {
    pub fn signals(&self) -> Signals<'_> {
        Signals { host: self }
    }
}

impl Signals<'_> {
    pub fn to_project_of(&self, directory: &Path) -> Audience {
        Audience::Project(self.project_of(directory))
    }

    /// By a conversation's id, a park's token or a job's id.
    pub fn to_task(&self, name: &str) -> Result<Audience> {
        match self.host.journal.conversations().find(name)? {
            row if row.state == State::Done => Err(Error::NobodyToSignal(row.id)),
            row => Ok(Audience::Conversation(row.id)),
        }
    }

    /// Counts the tasks that were waiting for it. `directory` is the sender's.
    pub fn send(
        &self,
        name: &str,
        data: &str,
        audience: &Audience,
        directory: &Path,
    ) -> Result<usize> {
        let Host { journal, settings, clock, .. } = self.host;
        // Many conversations share a directory, and to find its project reads files.
        let mut verdicts = HashMap::new();
        let mut includes = |row: &ConversationRow| match audience {
            Audience::Project(_) => *verdicts
                .entry(row.directory.clone())
                .or_insert_with(|| self.includes(audience, row)),
            _ => self.includes(audience, row),
        };
        if !data.is_empty()
            && let Some(row) = journal.signals().locked_tasks()?.into_iter().find(&mut includes)
        {
            return Err(Error::SignalNeedsKey(row.id));
        }
        let data = Environment::default().to_hide(settings, directory).hide(data);
        let reached = journal.signals().send(name, &data, audience, includes, clock.now())?;
        self.host.reschedule.notify_one();
        for token in &reached {
            // The signal is safe, and the next host ends a park that cannot be ended here.
            let _ = self.end_if_hostless(token);
        }
        Ok(reached.len())
    }

    /// Belongs in one transaction with the park's insertion.
    pub(crate) fn catch_up(
        &self,
        park: &Park,
        prompted_at: Option<Timestamp>,
    ) -> store::Result<()> {
        let since = prompted_at.unwrap_or(Timestamp::MIN);
        self.host.journal.signals().catch_up(park, since, |to, row| self.includes(to, row))
    }

    pub(crate) fn has_come(&self, park: &Park) -> Result<bool> {
        let listens = matches!(park.plan.wait.work(), Work::Signal(_));
        Ok(listens && self.host.journal.signals().has_come(&park.token)?)
    }

    /// What the park's signal carried, with the task's secrets hidden.
    pub(super) fn data_for(&self, park: &Park) -> Result<String> {
        let data = match self.host.journal.signals().data_for(&park.token) {
            Err(store::Error::Locked { .. }) => return Ok(UNREADABLE.to_owned()),
            data => data?,
        };
        let row = self.host.journal.conversations().get(&park.conversation)?;
        let mut environment = self.host.environment(&row.id, &row.directory)?;
        environment.enter(park.plan.shell);
        let secrets = environment.to_hide(&self.host.settings, &row.directory);
        Ok(secrets.hide(&data).into_owned())
    }

    /// So that lists show at once that the wait is over. A process that lacks some of the task's
    /// secrets could not hide them, and leaves it to a host.
    fn end_if_hostless(&self, token: &str) -> Result<()> {
        let listed = self.host.parks().get(token)?;
        let (park, row) = (&listed.park, &listed.conversation);
        if !listed.has_host && self.host.environment(&row.id, &row.directory)?.has_every_secret() {
            self.host.parks().end(park, Outcome::Signalled, None)?;
        }
        Ok(())
    }

    fn includes(&self, audience: &Audience, conversation: &ConversationRow) -> bool {
        match audience {
            Audience::Project(project) => {
                let own = self.project_of(&conversation.directory);
                // A repository is a project of its own, whatever folder it lies in.
                let is_repository = || project.ancestors().find_map(Repository::at).is_some();
                *project == own || project.starts_with(own) && !is_repository()
            }
            Audience::Conversation(id) => *id == conversation.id,
            Audience::Everyone => true,
        }
    }

    /// The git folder that all of a repository's working trees share, or else the directory.
    fn project_of(&self, directory: &Path) -> PathBuf {
        let directory = platform::project_of(&self.host.settings.home, directory);
        directory.ancestors().find_map(Repository::at).map_or(directory.clone(), |it| it.common)
    }
}
