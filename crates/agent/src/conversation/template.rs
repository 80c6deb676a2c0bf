//! A task that is put aside with its terms, and begins any number of conversations later.

use std::path::PathBuf;

use platform::{Workplace, path};
use serde::{Deserialize, Serialize};
use transcript::{Entry, Prompt, Terms};

use super::{
    Conversation, Orders,
    prompting::{checked_terms, prefix_for},
};
use crate::{
    Error, Result,
    host::Host,
    prompt::{PROMPT_LIMIT, Protocol},
    settings::Environment,
};

/// A stored format. Like a conversation, it keeps only hashes of secrets.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Template {
    pub text: String,
    pub terms: Terms,
    pub worktree: bool,
    calls_as_text: bool,
    directory: Vec<u8>,
    environment: Environment,
}

/// A conversation of which nothing is stored yet.
pub(crate) struct Draft<'h> {
    conversation: Conversation<'h>,
    entries: Vec<Entry>,
}

impl Template {
    /// Refuses what a prompt with these orders would be refused for.
    pub fn new(host: &Host, text: &str, orders: &Orders) -> Result<Self> {
        if text.len() as u64 > PROMPT_LIMIT {
            return Err(Error::PromptTooLarge);
        }
        let conversation = host.conversations().begin(&orders.directory)?;
        if orders.worktree {
            conversation.checkout_for_worktree(&orders.directory)?;
        }
        Ok(Self {
            text: conversation.secrets().hide(text).into_owned(),
            terms: checked_terms(&conversation, orders)?,
            worktree: orders.worktree,
            calls_as_text: orders.protocol == Some(Protocol::Text),
            directory: path::to_bytes(&orders.directory).to_vec(),
            environment: conversation.environment,
        })
    }

    pub fn directory(&self) -> PathBuf {
        path::from_bytes(self.directory.clone())
    }

    /// With the secrets that this host can fill in.
    pub(crate) fn environment(&self, host: &Host) -> Environment {
        let mut environment = self.environment.clone();
        environment.find_secrets(&host.settings, &self.directory());
        environment
    }

    pub(crate) fn workplace(&self, host: &Host) -> Workplace {
        let provider = &self.terms.model.provider;
        self.environment(host).workplace(&host.settings, &self.directory(), provider)
    }

    /// The model gets `notice` after the prompt, and not as the user's words.
    pub(crate) fn draft<'h>(&self, host: &'h Host, notice: Option<String>) -> Result<Draft<'h>> {
        let (id, directory, now) = (store::random_id(8)?, self.directory(), host.now());
        let mut conversation =
            Conversation::empty(host, &host.journal, id, &directory, self.environment(host));
        if let Some(worktree) = conversation.directory_in_worktree(&directory, self.worktree)? {
            conversation.environment.work_in(&worktree);
        }
        let protocol = self.calls_as_text.then_some(Protocol::Text);
        let (prefix, _) = prefix_for(&conversation, protocol, &self.terms.scope);
        let prompt = Entry::Prompt(Prompt {
            text: self.text.clone(),
            images: Vec::new(),
            instructions: conversation.instructions(&self.terms),
            terms: Terms { began_at: Some(now.timestamp()), ..self.terms.clone() },
        });
        let entries = [prefix.map(Entry::Prefix), Some(prompt), notice.map(Entry::Notice)];
        Ok(Draft { conversation, entries: entries.into_iter().flatten().collect() })
    }
}

impl Draft<'_> {
    /// Stores it as this host's, ready for its first step, and gives its id.
    pub(crate) fn record(&mut self) -> Result<String> {
        // An earlier try may have been rolled back with the transaction around it.
        self.conversation.head = None;
        self.conversation.record(self.entries.clone())?;
        Ok(self.conversation.id.clone())
    }
}
