//! Finding conversations, opening them, and saying where they stand.

use std::{path::Path, ptr};

use platform::Worktree;
use store::{ConversationRow, Finding, Journal, Matches, Park, Role, SessionLink, State, host_of};
use transcript::{Dollars, Entry, Reason, Transcript, Usage};

use super::{Activity, Conversation};
use crate::{Error, Result, calls::Approval, host::Host, settings::Environment};

pub struct Conversations<'h> {
    pub(super) host: &'h Host,
}

/// What a list shows of a conversation. Its log is not read for this.
pub struct Overview {
    pub row: ConversationRow,
    /// The process id and the role of its live owner.
    pub host: Option<(u32, Role)>,
    /// The first words that the user said.
    pub title: store::Result<String>,
    pub session: Option<SessionLink>,
}

/// What a conversation waits for, or how it ended.
#[derive(Default)]
pub struct Standing {
    pub parks: Vec<Park>,
    pub pending: Option<Approval>,
    pub answer: Option<String>,
    /// Why it failed, or cannot be read.
    pub failure: Option<Error>,
    pub warning: Option<String>,
    /// What its latest task has used.
    pub usage: Usage,
    pub max_cost: Option<Dollars>,
    /// The cap that ended that task, if one did.
    pub cap: Option<Reason>,
    pub activity: Activity,
    /// Where its work is, if not in its directory.
    pub worktree: Option<Worktree>,
}

impl Host {
    pub fn conversations(&self) -> Conversations<'_> {
        Conversations { host: self }
    }
}

impl<'h> Conversations<'h> {
    pub fn begin(&self, directory: &Path) -> Result<Conversation<'h>> {
        let (host, mut environment) = (self.host, Environment::capture(&self.host.settings)?);
        environment.mask_for_servers(&host.settings, directory);
        let journal =
            if host.settings.autosave { &host.journal } else { host.journal_in_memory()? };
        Ok(Conversation::empty(host, journal, store::random_id(8)?, directory, environment))
    }

    /// Reads a conversation without taking it from its owner.
    pub fn open(&self, row: &ConversationRow) -> Result<Conversation<'h>> {
        let (host, journal) = (self.host, self.host.journal_of(&row.id));
        let environment = host.environment(&row.id, &row.directory)?;
        let mut it =
            Conversation::empty(host, journal, row.id.clone(), &row.directory, environment);
        journal.log().read(None, row.head, |_, entry| it.transcript.push(entry))?;
        (it.head, it.session, it.is_owned) = (row.head, journal.links().of(&row.id)?, false);
        it.transcript.active_terms().inspect(|terms| it.environment.enter(terms.shell));
        Ok(it)
    }

    /// Searches all that was said in them, also where a summary has replaced it. `may_match` sees
    /// each entry's JSON first. Those that hold nothing are left out.
    pub fn search<'r>(
        &self,
        rows: &'r [ConversationRow],
        may_match: impl Fn(&[u8]) -> bool,
        search: impl Fn(&Entry) -> Option<Matches>,
    ) -> Result<Vec<(&'r ConversationRow, Finding)>> {
        let mut found = Vec::new();
        for journal in self.host.journals() {
            let is_here = |row: &&ConversationRow| ptr::eq(self.host.journal_of(&row.id), journal);
            let rows: Vec<_> = rows.iter().filter(is_here).collect();
            let heads = rows.iter().filter_map(|row| row.head).collect();
            let findings = journal.log().search(heads, &may_match, &search)?;
            let with_finding =
                |row: &'r ConversationRow| Some((row, findings.get(&row.head?)?.clone()));
            found.extend(rows.into_iter().filter_map(with_finding));
        }
        Ok(found)
    }

    /// By its id or the token of one of its parks; a unique prefix of either will do.
    pub fn find(&self, name: &str) -> Result<ConversationRow> {
        let mut found = self.host.journals().map(|journal| journal.conversations().find(name));
        let in_any = found.find(Result::is_ok);
        Ok(in_any.unwrap_or_else(|| self.host.journal.conversations().find(name))?)
    }

    pub fn latest_in(&self, directory: &Path) -> Result<Option<ConversationRow>> {
        Ok(self.host.journal.conversations().latest_in(directory)?)
    }

    pub fn unfinished_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        Ok(self.host.journal.conversations().unfinished_in(directory)?)
    }

    pub fn finished_unseen_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        Ok(self.host.journal.conversations().finished_unseen_in(directory)?)
    }

    pub fn needing_attention(&self) -> Result<Vec<ConversationRow>> {
        Ok(self.host.journal.conversations().needing_attention()?)
    }

    /// The latest comes first. `None` stands for every directory.
    pub fn recent_in(&self, directory: Option<&Path>, most: u32) -> Result<Vec<ConversationRow>> {
        let recent = |journal: &Journal| journal.conversations().recent_in(directory, most);
        Ok(self.host.journals().map(recent).collect::<store::Result<Vec<_>>>()?.concat())
    }

    pub fn mark_seen(&self, id: &str) -> Result<()> {
        Ok(self.host.journal.conversations().mark_seen(id)?)
    }

    pub fn overview(&self, row: ConversationRow) -> Overview {
        let journal = self.host.journal_of(&row.id);
        Overview {
            host: journal.hosts().live_owner(&row).map(host_of),
            title: journal.conversations().title(&row.id),
            session: journal.links().of(&row.id).ok().flatten(),
            row,
        }
    }

    /// What cannot be read becomes its failure, so that it hides no other conversation.
    pub fn standing(&self, row: &ConversationRow) -> Standing {
        let (mut standing, journal) = (Standing::default(), &self.host.journal);
        let mut read = || {
            if row.state == State::Failed {
                standing.failure = journal.conversations().failure(&row.id)?.map(Error::Recorded);
            }
            standing.parks = journal.parks().open_of(&row.id)?;
            let mut transcript = Transcript::default();
            journal.log().read(None, row.head, |_, entry| {
                standing.activity.note(&entry, &transcript);
                transcript.push(entry)
            })?;
            standing.cap = transcript.ended_at_cap();
            standing.usage = transcript.task_usage();
            standing.max_cost = transcript.active_terms().and_then(|terms| terms.caps.max_cost);
            let environment = self.host.environment(&row.id, &row.directory)?;
            standing.worktree =
                environment.worktree(&self.host.settings).filter(|it| it.root.exists());
            if matches!(row.state, State::Blocked | State::Done) {
                let conversation = self.open(row)?;
                standing.pending = conversation.approval()?;
                standing.answer = transcript.answer_text().map(str::to_owned);
                standing.warning = transcript.warning().map(str::to_owned);
                standing.failure =
                    conversation.conclusion().err().filter(|_| row.state == State::Done);
            }
            Ok(())
        };
        if let (false, Err(error)) = (row.locked, read()) {
            standing.failure.get_or_insert(error);
        }
        standing
    }
}
