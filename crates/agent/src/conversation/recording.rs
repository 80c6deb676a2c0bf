//! How entries reach the journal, and from there the transcript and the screen.

use std::time::Duration;

use store::{Append, ConversationRow, EntryId, NewConversation, Park};
use tokio::sync::mpsc::UnboundedSender;
use transcript::{CallState, Ending, Entry, Wake};

use super::Conversation;
use crate::{Error, Result, calls::Label, event::Event};

const TITLE_BYTES: usize = 200;
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// Fewer failures in a row may be only another process's long commit.
const FAILURES_BEFORE_WARNING: u64 = 3;

/// The entries that other processes had appended, and the log's new head.
type Appended = (Vec<Entry>, Option<EntryId>);

/// Where a conversation's events go during a turn.
#[derive(Clone)]
pub(crate) struct Listener {
    pub events: UnboundedSender<Event>,
    /// Whether it takes pieces of replies and of output. Unread, they would pile up without end.
    pub takes_pieces: bool,
}

impl Conversation<'_> {
    pub(crate) fn emit(&self, event: Event) {
        let is_piece =
            matches!(event, Event::TextPiece(_) | Event::ThoughtPiece(_) | Event::OutputPiece(_));
        if let Some(listener) = self.listener.as_ref().filter(|it| it.takes_pieces || !is_piece) {
            // A front end that has gone needs no events.
            let _ = listener.events.send(event);
        }
    }

    pub(crate) fn record(&mut self, entries: Vec<Entry>) -> Result<()> {
        self.record_with(entries, |_| Ok(()))
    }

    /// Commits `entries` and the writes of `also` as one, and only then shows them.
    pub(super) fn record_with(
        &mut self,
        entries: Vec<Entry>,
        also: impl FnOnce(&Self) -> store::Result<()>,
    ) -> Result<()> {
        let appended = self.commit(&entries, also)?;
        self.take_in_appended(appended, entries);
        Ok(())
    }

    /// For what cannot be had again, such as a command's result or a reply that was paid for.
    pub(super) async fn record_patiently(&mut self, entries: Vec<Entry>) -> Result<()> {
        self.record_patiently_with(entries, |_| Ok(())).await
    }

    pub(super) async fn record_patiently_with(
        &mut self,
        entries: Vec<Entry>,
        also: impl Fn(&Self) -> store::Result<()>,
    ) -> Result<()> {
        let appended = self.write_patiently(|it| it.commit(&entries, &also)).await?;
        self.take_in_appended(appended, entries);
        Ok(())
    }

    /// Tries `write` again for as long as the journal is locked or full, while other tasks go on.
    pub(super) async fn write_patiently<T>(
        &mut self,
        write: impl Fn(&Self) -> store::Result<T>,
    ) -> Result<T> {
        let mut failures = 0;
        loop {
            let outcome = self.journal.without_waiting(|| write(self));
            self.waits_for_journal = outcome.as_ref().is_err_and(store::Error::is_passing);
            match outcome {
                Err(error) if self.waits_for_journal => {
                    failures += 1;
                    if failures == FAILURES_BEFORE_WARNING {
                        let warning = format!("{error}; the task waits until it can be written");
                        self.emit(Event::Warning(warning));
                    }
                }
                outcome => return outcome.map_err(Error::from),
            }
            self.host.clock.sleep(RETRY_INTERVAL).await;
        }
    }

    fn take_in_appended(&mut self, (missed, head): Appended, entries: Vec<Entry>) {
        self.head = head;
        missed.into_iter().chain(entries).for_each(|entry| self.take_in(entry));
    }

    fn commit(
        &self,
        entries: &[Entry],
        also: impl FnOnce(&Self) -> store::Result<()>,
    ) -> store::Result<Appended> {
        self.journal.commit(|| {
            let words = entries.iter().find_map(words_of_user);
            if self.head.is_none() {
                self.create_row(words)?;
            } else if let Some(words) = words
                && self.transcript.prompts().next().is_none()
            {
                self.journal.conversations().set_title(&self.id, title(words))?;
            }
            also(self)?;
            let (missed, head) = self.journal.log().append(Append {
                conversation: &self.id,
                owner: self.is_owned.then_some(&self.host.lock),
                after: self.head,
                entries,
                now: self.host.clock.now(),
            })?;
            if entries.iter().any(|entry| self.transcript.is_overtaken(entry, &missed)) {
                return Err(store::Error::Overtaken);
            }
            Ok((missed, head))
        })
    }

    /// Gives a conversation that is still empty the log up to `at`, and these parks.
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
        self.record_with(vec![Entry::Branched { kept_parks: kept_parks.clone() }], create)?;
        self.record_state().map(drop)
    }

    /// A new conversation that shares this one's log up to `at`, and takes over these parks.
    pub(super) fn branch(&self, at: Option<EntryId>, kept_parks: Vec<String>) -> Result<Self> {
        self.refuse_if_served()?;
        let (id, environment) = (store::random_id(8)?, self.environment.clone());
        let mut branch = Self::empty(self.host, self.journal, id, &self.directory, environment);
        let is_transient = self.journal.conversations().get(&self.id).is_ok_and(|it| it.transient);
        branch.grow_from(at, kept_parks, is_transient)?;
        Ok(branch)
    }

    fn create_row(&self, first_prompt: Option<&str>) -> store::Result<()> {
        self.journal.conversations().create(NewConversation {
            id: &self.id,
            directory: &self.directory,
            environment: &self.environment,
            head: self.head,
            title: first_prompt.map_or("", title),
            owner: &self.host.lock,
        })?;
        self.session.iter().try_for_each(|link| self.journal.links().link(&self.id, link))
    }

    /// Takes in what the timekeeper and other processes have appended. Fails if another host has
    /// taken the conversation from this one.
    pub(crate) fn catch_up(&mut self) -> Result<ConversationRow> {
        self.changes.mark_unchanged();
        let (row, mut missed) = (self.journal.conversations().get(&self.id)?, Vec::new());
        if self.is_owned && !self.host.ownership().owns(&row) {
            self.is_owned = false;
            return Err(store::Error::Owned(row.id).into());
        }
        self.journal.log().read(self.head, row.head, |_, entry| missed.push(entry))?;
        self.head = row.head;
        missed.into_iter().for_each(|entry| self.take_in(entry));
        Ok(row)
    }

    /// Like [`Self::catch_up`], and ends a task that has run out of time.
    pub(super) fn catch_up_with_clock(&mut self) -> Result<ConversationRow> {
        let row = self.catch_up()?;
        if self.transcript.deadline().is_none_or(|deadline| deadline > self.host.clock.now()) {
            return Ok(row);
        }
        self.host.stops().time_out(&self.id)?;
        self.catch_up()
    }

    /// Events come from entries, so a follower shows the same as the owner.
    fn take_in(&mut self, entry: Entry) {
        if let Entry::Compacted(compaction) = &entry {
            let (before, usage) = (self.transcript.size(), compaction.usage);
            self.transcript.push(entry);
            return self.emit(Event::Compacted { before, after: self.transcript.size(), usage });
        }
        if self.listener.is_some() {
            self.show(&entry);
        }
        self.transcript.push(entry);
    }

    fn show(&self, entry: &Entry) {
        let open = self.transcript.open_call();
        if let (Entry::Started { .. } | Entry::Answered { .. } | Entry::Parked { .. }, Some(open)) =
            (entry, open)
            && let (call, CallState::Proposed | CallState::Approved) = open
        {
            let label = Label::of(call, &self.host.now());
            self.emit(Event::Calling { call: call.clone(), label });
        }
        let event = match entry {
            Entry::Reply(reply) => Some(Event::Replied {
                text: reply.text.clone(),
                is_answer: reply.calls.is_empty(),
                is_botched_call: reply.ending == Ending::BotchedCall,
                usage: reply.usage,
            }),
            Entry::Answered { output, .. } => open
                .map(|(call, _)| Event::Answered { call: call.id.clone(), output: output.clone() }),
            Entry::Parked { token, .. } | Entry::Deferred { token } => {
                self.journal.parks().find(token).ok().map(|park| Event::Parked(Box::new(park)))
            }
            Entry::Spent(usage) => Some(Event::Spent(*usage)),
            Entry::CheckStarted => self
                .transcript
                .active_terms()
                .and_then(|it| it.caps.check.clone())
                .map(Event::Checking),
            Entry::Checked(output) => Some(Event::Checked(output.clone())),
            Entry::Warning(text) => Some(Event::Warning(text.clone())),
            Entry::Woke(wake) if wake.cancelled => Some(Event::Woke(wake.clone())),
            Entry::Resumed { token, report, .. } => {
                self.transcript.queued_wake(token).map(|wake| {
                    let report = report.as_ref().unwrap_or(&wake.report).clone();
                    Event::Woke(Wake { report, ..wake.clone() })
                })
            }
            _ => None,
        };
        event.into_iter().for_each(|event| self.emit(event));
    }

    /// A served wait needs none, since a snapshot is for a model to go on from.
    pub(crate) fn parks_without_snapshot(&self) -> Result<Vec<Park>> {
        if self.transcript.served().is_some() {
            return Ok(Vec::new());
        }
        let mut parks = self.open_parks()?;
        parks.retain(|park| !self.host.snapshots().exists(park));
        Ok(parks)
    }

    /// The journal has the parks either way, so a failure to write one is only a warning.
    pub(crate) fn write_snapshots(&self) -> Result<()> {
        for park in self.parks_without_snapshot()? {
            if let Err(error) = self.host.snapshots().write(&park, self.transcript.messages()) {
                let warning =
                    format!("the park is saved, but has no snapshot that can be read: {error}");
                // Nobody sees a background host's output, so `jobs logs` has it too.
                let _ = self.journal.trail().add(&park.token, &warning, self.host.clock.now());
                self.emit(Event::Warning(warning));
            }
        }
        Ok(())
    }
}

pub(super) fn words_of_user(entry: &Entry) -> Option<&str> {
    match entry {
        Entry::Prompt(prompt) => Some(&prompt.text),
        Entry::Imported(message) => message.words_of_user(),
        _ => None,
    }
}

pub(super) fn title(prompt: &str) -> &str {
    &prompt[..prompt.floor_char_boundary(TITLE_BYTES)]
}
