//! Going back to before a prompt. The log is never cut: a new conversation branches off.

use std::collections::{HashMap, HashSet};

use scheduler::Outcome;
use store::{Append, EntryId, Park, State};
use transcript::{Entry, Wake};

use super::{Conversation, recording::words_of_user};
use crate::Result;

const ENDED_IN_UNDONE_PART: &str = "This park ended in a part of the conversation that the user \
    has undone. What was to follow it may have been done already.";

/// The moment before a prompt.
pub struct Point {
    pub prompt: String,
    /// The last entry that stays.
    pub(super) at: Option<EntryId>,
}

pub struct Rewound<'h> {
    pub conversation: Conversation<'h>,
    /// Made after the point, and now never to wake.
    pub cancelled: Vec<Park>,
}

/// What became of parks after a point.
#[derive(Default)]
struct ParksSince {
    made: HashSet<String>,
    /// How earlier parks ended, where the model heard of it only after the point.
    heard: Vec<Wake>,
}

impl Point {
    /// One for each prompt, also those that a summary has replaced. The latest comes first.
    pub fn all(conversation: &Conversation) -> Result<Vec<Self>> {
        let (mut points, mut at) = (Vec::new(), None);
        conversation.journal.log().read(None, conversation.head, |id, entry| {
            points.extend(words_of_user(&entry).map(|words| Self { prompt: words.into(), at }));
            // A prefix belongs to the prompt after it.
            if !matches!(entry, Entry::Prefix(_)) {
                at = Some(id);
            }
        })?;
        points.reverse();
        Ok(points)
    }

    /// One transaction, so that a park that ends meanwhile wakes in exactly one place.
    pub fn rewind<'h>(&self, conversation: &mut Conversation<'h>) -> Result<Rewound<'h>> {
        conversation.claim()?;
        let mut rewound = conversation.journal.commit(|| {
            conversation.catch_up()?;
            self.branch_off(conversation)
        })?;
        rewound.cancelled.iter().for_each(|park| conversation.host.parks().tidy_after(park));
        conversation.catch_up()?;
        conversation.leave_disk_if_done()?;
        rewound.conversation.leave_disk_if_done()?;
        Ok(rewound)
    }

    fn parks_since(&self, conversation: &Conversation) -> Result<ParksSince> {
        let (mut since, mut wakes) = (ParksSince::default(), HashMap::new());
        conversation.journal.log().read(None, conversation.head, |id, entry| match entry {
            Entry::Woke(wake) if !wake.cancelled => drop(wakes.insert(wake.token.clone(), wake)),
            _ if Some(id) <= self.at => {}
            Entry::Parked { token, .. } | Entry::Deferred { token } => {
                since.made.insert(token);
            }
            Entry::Woke(wake) => since.heard.push(wake),
            Entry::Resumed { token, .. } => since.heard.extend(wakes.remove(&token)),
            _ => {}
        })?;
        since.heard.retain(|wake| !since.made.contains(&wake.token));
        Ok(since)
    }

    fn branch_off<'h>(&self, original: &Conversation<'h>) -> Result<Rewound<'h>> {
        let since = self.parks_since(original)?;
        let (undone, kept): (Vec<_>, Vec<_>) =
            original.transcript.awaited_parks().partition(|&token| since.made.contains(token));
        let mut cancelled = Vec::new();
        for token in undone {
            match original.journal.parks().find(token) {
                // It had ended, and `parked gc` has removed it.
                Err(store::Error::Unknown { .. }) => {}
                park => cancelled.push(park?),
            }
        }
        cancelled.sort_by_key(|park| park.created_at);
        for park in &cancelled {
            original.host.parks().record_end(park, Outcome::Cancelled, None, None)?;
        }
        retire(original)?;

        let kept_parks: Vec<_> = kept.iter().map(|&token| token.to_owned()).collect();
        let tokens = since.heard.iter().map(|wake| wake.token.clone());
        let mut branch = original.branch(self.at, tokens.chain(kept_parks.clone()).collect())?;
        let undelivered = kept
            .iter()
            .filter(|token| branch.transcript.queued_wake(token).is_none())
            .filter_map(|token| original.transcript.queued_wake(token).cloned().map(Entry::Woke));
        // The model may have acted on these, so they are told and do not wake it again.
        let heard = since.heard.iter().map(|wake| {
            let report = format!("{ENDED_IN_UNDONE_PART}\n{}", scheduler::as_record(&wake.report));
            Entry::Woke(Wake { report, cancelled: true, words: None, ..wake.clone() })
        });
        let mut news: Vec<_> = heard.chain(undelivered).collect();
        if !news.is_empty() {
            // The task was not called off, as those wakes alone would have it.
            news.push(Entry::Branched { kept_parks });
            branch.record(news)?;
            branch.record_state()?;
        }
        if let Some(link) = original.session.clone() {
            branch.saving().set_link(link)?;
        }
        Ok(Rewound { conversation: branch, cancelled })
    }
}

/// Leaves a conversation whole, at rest and with no parks.
fn retire(Conversation { host, journal, id, head, .. }: &Conversation) -> Result<()> {
    let (_, head) = journal.log().append(Append {
        conversation: id,
        owner: Some(&host.lock),
        after: *head,
        entries: &[Entry::Branched { kept_parks: Vec::new() }],
        now: host.clock.now(),
    })?;
    Ok(journal.conversations().record_state(id, head, State::Done).map(drop)?)
}
