//! Going back to before a prompt. The log is never cut: a new conversation branches off.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use scheduler::Outcome;
use store::{Append, EntryId, Park, State};
use transcript::{Entry, Wake};

use crate::{Conversation, Result, recording::words_of_user};

/// The moment before a prompt.
pub struct Point {
    pub prompt: String,
    /// The last entry that stays.
    pub(crate) at: Option<EntryId>,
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

impl<'h> Conversation<'h> {
    /// One for each prompt, also those that a summary has replaced. The latest comes first.
    pub fn rewind_points(&self) -> Result<Vec<Point>> {
        let (mut points, mut at) = (Vec::new(), None);
        self.journal.log().read(None, self.head, |id, entry| {
            points.extend(words_of_user(&entry).map(|words| Point { prompt: words.into(), at }));
            // A prefix belongs to the prompt after it.
            if !matches!(entry, Entry::Prefix(_)) {
                at = Some(id);
            }
        })?;
        points.reverse();
        Ok(points)
    }

    fn parks_since(&self, point: &Point) -> Result<ParksSince> {
        let (mut since, mut wakes) = (ParksSince::default(), HashMap::new());
        self.journal.log().read(None, self.head, |id, entry| match entry {
            Entry::Woke(wake) if !wake.cancelled => drop(wakes.insert(wake.token.clone(), wake)),
            _ if Some(id) <= point.at => {}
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

    /// Leaves this conversation whole, at rest and with no parks.
    fn retire(&self) -> Result<()> {
        let (_, head) = self.journal.log().append(Append {
            conversation: &self.id,
            owner: Some(&self.host.lock),
            after: self.head,
            entries: &[Entry::Branched { kept_parks: Vec::new() }],
            now: Timestamp::now(),
        })?;
        self.journal.conversations().record_state(&self.id, head, State::Done)?;
        Ok(())
    }

    /// One transaction, so that a park that ends meanwhile wakes in exactly one place.
    pub fn rewind(&mut self, point: &Point) -> Result<Rewound<'h>> {
        self.claim(&mut |_| {})?;
        let journal = self.journal;
        let rewound = journal.commit(|| {
            self.catch_up(&mut |_| {})?;
            self.branch_before(point)
        })?;
        rewound.cancelled.iter().for_each(|park| self.host.tidy_after(park));
        self.catch_up(&mut |_| {})?;
        Ok(rewound)
    }

    fn branch_before(&self, point: &Point) -> Result<Rewound<'h>> {
        let since = self.parks_since(point)?;
        let (undone, kept): (Vec<_>, Vec<_>) =
            self.transcript.awaited_parks().partition(|&token| since.made.contains(token));
        let mut cancelled = Vec::new();
        for token in undone {
            // One that had ended may have been tidied away.
            match self.journal.parks().find(token) {
                Err(store::Error::Unknown { .. }) => {}
                park => cancelled.push(park?),
            }
        }
        cancelled.sort_by_key(|park| park.created_at);
        for park in &cancelled {
            self.host.end_park(park, Outcome::Cancelled, None)?;
        }
        self.retire()?;
        let mut branch = self.branch(point.at, kept.iter().map(|&token| token.into()).collect())?;
        let undelivered = kept
            .iter()
            .filter(|token| branch.transcript.queued_wake(token).is_none())
            .filter_map(|token| self.transcript.queued_wake(token).cloned().map(Entry::Woke));
        // The model may have acted on these, so they are told and do not wake it again.
        let heard = since.heard.iter().map(|Wake { token, report, .. }| {
            Entry::Notice(format!(
                "park {token} ended in a part of the conversation that the user has undone. What \
                 was to follow it may have been done already.\n{report}"
            ))
        });
        let news: Vec<_> = heard.chain(undelivered).collect();
        if !news.is_empty() {
            branch.record(news, &mut |_| {})?;
            branch.rest()?;
        }
        self.pass_session_to(&mut branch)?;
        Ok(Rewound { conversation: branch, cancelled })
    }
}
