//! Waits for other agents. The process that serves them may be killed at any moment, so it only
//! begins them, and a detached process carries each on.

use std::{path::Path, slice};

use scheduler::Outcome;
use serde_json::Value;
use store::{ConversationRow, State};
use transcript::Client;

use crate::{
    Error, Result,
    conversation::{ServedWait, steps},
    host::Host,
};

const MOST_ENDED_LISTED: u32 = 20;

pub struct ServedWaits<'h> {
    host: &'h Host,
}

impl Host {
    pub fn served_waits(&self) -> ServedWaits<'_> {
        ServedWaits { host: self }
    }
}

impl ServedWaits<'_> {
    /// `arguments` are those of `park`. A call that is refused leaves nothing behind.
    pub async fn start(
        &self,
        directory: &Path,
        arguments: Value,
        client: Client,
    ) -> Result<ServedWait> {
        let host = self.host;
        let mut conversation = host.conversations().begin_served(directory, arguments, client)?;
        let id = [conversation.id().to_owned()];
        let start = async {
            steps::carry_on(&mut conversation).await?;
            let wait = conversation.served_wait()?.ok_or_else(|| conversation.refusal_of_wait())?;
            host.ownership().detach(&id).map(|()| wait)
        };
        match start.await {
            Err(error) => host.journal.conversations().remove(&id).map(|()| Err(error))?,
            started => started,
        }
    }

    /// Only by its whole token. If its host has died, it gets a new one.
    pub fn get(&self, token: &str) -> Result<ServedWait> {
        let (journal, unknown) = (&self.host.journal, || Error::NoServedWait(token.to_owned()));
        if !journal.parks().knows(token)? {
            return Err(unknown());
        }
        let row = Some(journal.conversations().find(token)?).filter(|row| row.served);
        let row = row.ok_or_else(unknown)?;
        self.carry_on(slice::from_ref(&row))?;
        self.host.conversations().open(&row)?.served_wait()?.ok_or_else(unknown)
    }

    /// One that has ended keeps its outcome.
    pub fn cancel(&self, token: &str) -> Result<ServedWait> {
        self.host.parks().end(&self.get(token)?.park, Outcome::Cancelled, None)?;
        self.get(token)
    }

    /// The open ones, then the latest that ended. One that cannot be read hides no other.
    pub fn list(&self) -> Result<Vec<ServedWait>> {
        let rows = self.host.journal.conversations().served(MOST_ENDED_LISTED)?;
        self.carry_on(&rows)?;
        let read = |row| self.host.conversations().open(row).ok()?.served_wait().ok()?;
        Ok(rows.iter().filter_map(read).collect())
    }

    /// Finds a host for each that has lost its own, as after a reboot.
    pub fn carry_on_all(&self) -> Result<()> {
        self.carry_on(&self.host.journal.conversations().served(0)?)
    }

    fn carry_on(&self, rows: &[ConversationRow]) -> Result<()> {
        let (ownership, mut claimed) = (self.host.ownership(), Vec::new());
        for row in rows {
            let goes_on = matches!(row.state, State::Running | State::Parked) && !row.held;
            if goes_on && !row.locked && !ownership.is_elsewhere(row) {
                match ownership.claim_if_ownerless(&row.id) {
                    Err(Error::Store(store::Error::Owned(_))) => {}
                    row => claimed.push(row?.id),
                }
            }
        }
        ownership.detach(&claimed)
    }
}
