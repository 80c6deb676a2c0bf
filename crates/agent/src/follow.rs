//! Watching a conversation that another process adds to, and taking over when its owner is gone.

use std::time::Duration;

use store::State;

use crate::{Conversation, Error, Observer, Pause, Result};

/// How often a follower looks at the owner's progress, and at whether the owner lives.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);

impl Conversation<'_> {
    /// Returns when it is worth calling [`Self::carry_on`] again after a pause.
    pub async fn changed(&mut self) {
        if self.owned {
            // The sender is in the host, which outlives this.
            let _ = self.changes.changed().await;
        } else {
            tokio::time::sleep(FOLLOW_INTERVAL).await;
        }
    }

    /// Returns once another process has answered the question about `call`.
    pub async fn decided_elsewhere(&mut self, call: &str) -> Result<()> {
        while self.awaits_decision(call) {
            self.changed().await;
            self.catch_up(&mut |_| {})?;
        }
        Ok(())
    }

    /// `None` once this host is the owner.
    pub(crate) async fn follow(&mut self, on: &mut Observer<'_>) -> Result<Option<Pause>> {
        let journal = self.journal;
        while !self.owned {
            let row = match self.catch_up(on) {
                // With autosave off, it left the disk when it ended.
                Err(Error::Store(store::Error::Unknown { .. })) if self.followed => {
                    return Ok(Some(Pause::Done));
                }
                row => row?,
            };
            let has_owner = journal.hosts().live_owner(&row).is_some() && !self.host.owns(&row);
            // The user asks for a retry, and a background host gives a failed task up for that.
            let may_retry = row.state == State::Failed && !self.followed;
            self.followed |= has_owner;
            match row.state {
                State::Done => return Ok(Some(Pause::Done)),
                _ if row.held && self.followed => return Err(Error::Held),
                _ if !has_owner || may_retry => match self.claim(on) {
                    Err(Error::Store(store::Error::Owned(_))) => continue,
                    claimed => return claimed.map(|()| None),
                },
                State::Parked => return Ok(Some(Pause::Parked)),
                State::Failed => {
                    return Err(Error::Elsewhere(
                        journal.conversations().failure(&self.id)?.unwrap_or_default(),
                    ));
                }
                State::Blocked if let Some(approval) = self.pending_approval()? => {
                    return Ok(Some(Pause::Blocked(approval)));
                }
                State::Blocked | State::Running => self.changed().await,
            }
        }
        Ok(None)
    }
}
