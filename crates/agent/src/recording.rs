//! How entries reach the journal, and from there the transcript and the screen.

use jiff::Timestamp;
use store::{Append, ConversationRow, NewConversation, Park};
use transcript::{CallState, Entry, Output};

use crate::{Conversation, Event, Observer, Result};

const TITLE_BYTES: usize = 200;

impl Conversation<'_> {
    pub(crate) fn answer(
        &mut self,
        call: &str,
        output: Output,
        on: &mut Observer<'_>,
    ) -> Result<()> {
        self.record(vec![Entry::Answered { call: call.to_owned(), output, seen: None }], on)
    }

    pub(crate) fn record(&mut self, entries: Vec<Entry>, on: &mut Observer<'_>) -> Result<()> {
        self.record_with(entries, |_| Ok(()), on)
    }

    /// Commits `entries` and the writes of `also` as one, and only then shows them.
    pub(crate) fn record_with(
        &mut self,
        entries: Vec<Entry>,
        also: impl FnOnce(&Self) -> store::Result<()>,
        on: &mut Observer<'_>,
    ) -> Result<()> {
        let (journal, lock) = (self.journal, &self.host.lock);
        let (missed, head) = journal.commit(|| {
            let words = entries.iter().find_map(words_of_user);
            if self.head.is_none() {
                self.create_row(words)?;
            } else if let Some(words) = words
                && self.transcript.prompts().next().is_none()
            {
                journal.conversations().set_title(&self.id, title(words))?;
            }
            also(self)?;
            journal.log().append(Append {
                conversation: &self.id,
                owner: self.owned.then_some(lock),
                after: self.head,
                entries: &entries,
                now: Timestamp::now(),
            })
        })?;
        self.head = head;
        for entry in missed.into_iter().chain(entries) {
            self.take_in(entry, on);
        }
        Ok(())
    }

    pub(crate) fn create_row(&self, first_prompt: Option<&str>) -> store::Result<()> {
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

    /// Takes in what the timekeeper and other processes have appended.
    pub fn catch_up(&mut self, on: &mut Observer<'_>) -> Result<ConversationRow> {
        self.changes.mark_unchanged();
        let row = self.journal.conversations().get(&self.id)?;
        let mut missed = Vec::new();
        self.journal.log().read(self.head, row.head, |_, entry| missed.push(entry))?;
        self.head = row.head;
        for entry in missed {
            self.take_in(entry, on);
        }
        Ok(row)
    }

    /// Events come from entries, so a follower shows the same as the owner.
    fn take_in(&mut self, entry: Entry, on: &mut Observer<'_>) {
        match (&entry, self.transcript.open_call()) {
            (Entry::Reply(reply), _) => on(Event::Replied(reply)),
            (Entry::Started { .. }, Some((call, _))) => on(Event::Calling(call)),
            (Entry::Answered { output, .. }, Some((call, state))) => {
                if *state != CallState::Started {
                    on(Event::Calling(call));
                }
                on(Event::Answered { call, output });
            }
            (Entry::Parked { token, .. } | Entry::Deferred { token }, open) => {
                if let Some((call, _)) = open {
                    on(Event::Calling(call));
                }
                if let Ok(park) = self.journal.parks().find(token) {
                    on(Event::Parked(&park));
                }
            }
            (Entry::Warning(text), _) => on(Event::Warning(text)),
            (Entry::Compacted(compaction), _) => {
                let (before, usage) = (self.transcript.size(), compaction.usage);
                self.transcript.push(entry);
                return on(Event::Compacted { before, after: self.transcript.size(), usage });
            }
            (Entry::Woke(wake), _) if wake.cancelled => on(Event::Woke(wake)),
            (Entry::Resumed { token, .. }, _) => {
                if let Some(wake) = self.transcript.queued_wake(token) {
                    on(Event::Woke(wake));
                }
            }
            _ => {}
        }
        self.transcript.push(entry);
    }

    /// The journal has the park either way, so a failure is only a warning.
    pub(crate) fn write_snapshot(&self, park: &Park, on: &mut Observer<'_>) {
        if let Err(error) = self.host.snapshots().write(park, self.transcript.messages()) {
            on(Event::Warning(&format!("the park is saved, but has no snapshot: {error}")));
        }
    }
}

pub(crate) fn words_of_user(entry: &Entry) -> Option<&str> {
    match entry {
        Entry::Prompt(prompt) => Some(&prompt.text),
        Entry::Imported(message) => message.words_of_user(),
        _ => None,
    }
}

fn title(prompt: &str) -> &str {
    &prompt[..prompt.floor_char_boundary(TITLE_BYTES)]
}
