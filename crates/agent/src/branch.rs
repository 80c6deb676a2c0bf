//! New conversations that begin with a history.

use std::path::Path;

use store::{EntryId, State};
use transcript::{Entry, Message, Unknown};

use crate::{Conversation, Host, Result};

impl Host {
    /// A conversation at rest that holds a file's messages.
    pub fn import(
        &self,
        directory: &Path,
        messages: Vec<Message>,
        unknown: Unknown,
        signed_under: Option<String>,
    ) -> Result<Conversation<'_>> {
        let mut conversation = self.new_conversation(directory)?;
        let head = Entry::Loaded { unknown, signed_under };
        let entries = [head].into_iter().chain(messages.into_iter().map(Entry::Imported));
        conversation.record(entries.collect(), &mut |_| {})?;
        conversation.journal.conversations().record_state(
            &conversation.id,
            conversation.head,
            State::Done,
        )?;
        Ok(conversation)
    }
}

impl<'h> Conversation<'h> {
    /// A new conversation that shares this one's log up to `at`, and takes over these parks.
    pub(crate) fn branch(&self, at: Option<EntryId>, kept_parks: Vec<String>) -> Result<Self> {
        let mut branch =
            self.host.blank(store::random_id(8)?, &self.directory, self.environment.clone());
        (branch.journal, branch.owned) = (self.journal, true);
        let is_transient =
            self.journal.conversations().get(&self.id).is_ok_and(|row| row.transient);
        branch.grow_from(at, kept_parks, is_transient)?;
        Ok(branch)
    }

    /// Gives a conversation that is still empty the log up to `at`.
    pub(crate) fn grow_from(
        &mut self,
        at: Option<EntryId>,
        kept_parks: Vec<String>,
        is_transient: bool,
    ) -> Result<()> {
        self.journal.log().read(None, at, |_, entry| self.transcript.push(entry))?;
        self.head = at;
        let create = |branch: &Self| {
            // With no log to share, the first entry has made the row.
            if at.is_some() {
                branch.create_row(branch.transcript.prompts().next())?;
            }
            branch.journal.conversations().set_transient(&branch.id, is_transient)?;
            kept_parks
                .iter()
                .try_for_each(|token| branch.journal.parks().move_to(token, &branch.id))
        };
        let branched = Entry::Branched { kept_parks: kept_parks.clone() };
        self.record_with(vec![branched], create, &mut |_| {})?;
        self.rest()
    }
}
