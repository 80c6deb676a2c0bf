//! Keeping a task to its caps, and raising them.

use providers::Client;
use transcript::{Caps, Entry, Step, Terms, Usage};

use super::Conversation;
use crate::{Result, model::caps};

impl Conversation<'_> {
    /// For a task that has `used` this much so far.
    pub(super) fn capped_client(&self, terms: &Terms, used: Usage) -> Result<Client> {
        let mut client = self.client(&terms.model)?;
        (client.meter.caps, client.meter.total) = (terms.caps.clone(), used);
        caps::check_price(&client, &terms.model.id).map(|()| client)
    }

    /// For requests that gave nothing to record, and that count all the same.
    pub(super) async fn record_spent(&mut self, usage: Usage) -> Result<()> {
        if usage == Usage::default() {
            return Ok(());
        }
        self.record_patiently(vec![Entry::Spent(usage)]).await
    }

    /// Gives the task at work these caps in place of its own, and lets it go on if it had ended at
    /// one. A task that has ended in another way is left as it is.
    pub fn raise_caps(&mut self, caps: Caps, max_turns: Option<u32>) -> Result<()> {
        let transcript = &self.transcript;
        let goes_on = transcript.ended_at_cap().is_some() || transcript.next_step() != Step::Idle;
        let Some(terms) = transcript.active_terms().filter(|_| goes_on) else { return Ok(()) };
        let raised = Terms { caps: caps.clone().or(terms.caps.clone()), ..terms.clone() };
        self.capped_client(&raised, transcript.task_usage())?;
        self.claim()?;
        self.record(vec![Entry::Raised { caps, max_turns }])
    }
}
