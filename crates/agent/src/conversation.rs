//! One conversation in a host's hands: opening it, taking it over and speaking in it.

use std::path::{Path, PathBuf};

use policy::Pattern;
use store::{ConversationRow, EntryId, Journal, Park, SessionLink};
use tokio::sync::watch;
use transcript::{CallState, Decision, Entry, Mode, Prefix, Prompt, Step, Terms, Transcript};

use crate::{Choice, Error, Host, Observer, Protocol, Result, environment::Environment, prompts};

pub const PROMPT_LIMIT: u64 = 10 << 20;

pub struct Conversation<'h> {
    pub(crate) host: &'h Host,
    /// Where its log is.
    pub(crate) journal: &'h Journal,
    pub(crate) id: String,
    pub(crate) directory: PathBuf,
    pub(crate) environment: Environment,
    pub(crate) transcript: Transcript,
    /// `None` until the first entry, and so far nothing of it is on disk.
    pub(crate) head: Option<EntryId>,
    pub(crate) session: Option<SessionLink>,
    pub(crate) owned: bool,
    /// Taken over from another host, and the model has not yet heard what that lost.
    pub(crate) inherited: bool,
    /// Another host was seen driving it.
    pub(crate) followed: bool,
    /// Until the provider refuses a request, no further summary is tried unasked.
    pub(crate) summary_failed: bool,
    pub(crate) changes: watch::Receiver<()>,
}

/// How a prompt is to be carried out.
#[derive(Clone)]
pub struct Orders {
    pub mode: Mode,
    pub choice: Choice,
    pub yes: bool,
    pub allow: Vec<Pattern>,
    pub max_turns: u32,
    /// `None` keeps the conversation's.
    pub protocol: Option<Protocol>,
}

impl Host {
    pub fn new_conversation(&self, directory: &Path) -> Result<Conversation<'_>> {
        let environment = Environment::capture(&self.settings)?;
        let journal = self.journal_for_new()?;
        Ok(Conversation {
            owned: true,
            journal,
            ..self.blank(store::random_id(8)?, directory, environment)
        })
    }

    /// Reads a conversation without taking it from its owner.
    pub fn open(&self, row: &ConversationRow) -> Result<Conversation<'_>> {
        let environment = self.environment(&row.id, &row.directory)?;
        let mut conversation = self.blank(row.id.clone(), &row.directory, environment);
        let journal = self.journal_of(&row.id);
        journal.log().read(None, row.head, |_, entry| conversation.transcript.push(entry))?;
        (conversation.journal, conversation.head) = (journal, row.head);
        conversation.session = journal.links().of(&row.id)?;
        Ok(conversation)
    }

    /// All that was said in a conversation, as if it had never been compacted.
    pub fn uncompacted(&self, row: &ConversationRow) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        self.journal_of(&row.id).log().read(None, row.head, |_, entry| {
            if !matches!(entry, Entry::Compacted(_)) {
                transcript.push(entry);
            }
        })?;
        Ok(transcript)
    }

    pub(crate) fn blank(
        &self,
        id: String,
        directory: &Path,
        environment: Environment,
    ) -> Conversation<'_> {
        Conversation {
            host: self,
            journal: &self.journal,
            id,
            directory: directory.to_owned(),
            environment,
            transcript: Transcript::default(),
            head: None,
            session: None,
            owned: false,
            inherited: false,
            followed: false,
            summary_failed: false,
            changes: self.changes.subscribe(),
        }
    }
}

impl Conversation<'_> {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    pub fn is_owned(&self) -> bool {
        self.owned
    }

    /// Whether [`Self::carry_on`] would do anything.
    pub fn has_steps(&self) -> bool {
        !matches!(self.transcript.next_step(), Step::Idle | Step::Wait)
    }

    pub fn is_finished(&self) -> bool {
        self.transcript.next_step() == Step::Idle
    }

    pub fn open_parks(&self) -> Result<Vec<Park>> {
        Ok(self.journal.parks().open_of(&self.id)?)
    }

    /// Becomes the owner. Refused while another host lives that owns it.
    pub fn claim(&mut self, on: &mut Observer<'_>) -> Result<()> {
        if self.owned {
            return Ok(());
        }
        self.journal.owners().claim(&self.id, &self.host.lock, jiff::Timestamp::now())?;
        (self.owned, self.inherited) = (true, true);
        // The last owner may have changed them since this was opened.
        self.environment.contexts =
            self.journal.conversations().environment::<Environment>(&self.id)?.contexts;
        self.host.reschedule.notify_one();
        self.catch_up(on)?;
        for park in self.open_parks()? {
            if !self.host.snapshots().exists(&park) {
                self.write_snapshot(&park, on);
            }
        }
        Ok(())
    }

    pub fn prompt(&mut self, text: String, orders: &Orders, on: &mut Observer<'_>) -> Result<()> {
        if text.len() as u64 > PROMPT_LIMIT {
            return Err(Error::PromptTooLarge);
        }
        self.claim(on)?;
        let (prefix, terms) = self.opening(orders, on)?;
        let instructions = prompts::instructions(orders.mode, &self.host.now());
        let prompt = Entry::Prompt(Prompt { text, instructions, terms });
        self.record(prefix.map(Entry::Prefix).into_iter().chain([prompt]).collect(), on)
    }

    /// What a new task begins with: the prefix, if that changes, and the terms.
    pub(crate) fn opening(
        &self,
        orders: &Orders,
        on: &mut Observer<'_>,
    ) -> Result<(Option<Prefix>, Terms)> {
        let current = self.transcript.prefix();
        let protocol = orders.protocol.unwrap_or_else(|| Protocol::of(current));
        let prefix = Some(prompts::prefix(protocol, &self.directory, &self.briefing(on)))
            .filter(|new| new != current);
        let terms = Terms {
            mode: orders.mode,
            model: orders.choice.stored(&self.environment)?,
            yes: orders.yes,
            allow: orders.allow.iter().map(Pattern::to_string).collect(),
            max_turns: orders.max_turns,
        };
        Ok((prefix, terms))
    }

    /// Answers the question about a call, which any host may then run. False if it had an answer.
    pub fn decide(
        &mut self,
        call: &str,
        decision: Decision,
        on: &mut Observer<'_>,
    ) -> Result<bool> {
        loop {
            self.catch_up(on)?;
            if !self.awaits_decision(call) {
                return Ok(false);
            }
            if matches!(decision, Decision::Refuse { message: Some(_) }) {
                self.journal.conversations().check_words_are_encrypted(&self.id)?;
            }
            let entry = Entry::Decided { call: call.to_owned(), decision: decision.clone() };
            let is_first = |this: &Self| this.journal.log().check_head(&this.id, this.head);
            match self.record_with(vec![entry], is_first, on) {
                Err(Error::Store(store::Error::Overtaken)) => {}
                recorded => return recorded.map(|()| true),
            }
        }
    }

    pub(crate) fn awaits_decision(&self, call: &str) -> bool {
        matches!(self.transcript.open_call(), Some((open, CallState::Proposed)) if open.id == call)
    }
}
