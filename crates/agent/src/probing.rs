//! One probe of a park, from the rules to the record.

use std::path::PathBuf;

use jiff::Timestamp;
use policy::{Policy, Verdict};
use scheduler::{Next, Outcome, Poll};
use store::Park;

use crate::{Error, Host, Result};

impl Host {
    pub(crate) async fn probe(&self, park: &Park, poll: &Poll) -> Result<()> {
        let clearance = || self.clear_to_run(park, poll.due_after(Timestamp::now()));
        let Some(directory) = self.persist(clearance).await? else { return Ok(()) };
        let mut environment =
            self.persist(|| self.environment(&park.conversation, &directory)).await?;
        // A park that came from a snapshot has not named its secrets to the conversation.
        park.plan.wait.secret_variables().into_iter().for_each(|name| environment.mask(name));
        let workplace = environment.workplace(&self.settings, &directory, &park.plan.provider);
        let (observation, next) = poll.probe(&workplace, &platform::Clock::system()).await;
        let (token, now) = (&park.token, Timestamp::now());
        self.persist(|| match next {
            Next::ProbeAt(due) => {
                Ok(self.journal.queue().record_probe(token, &observation, due, now)?)
            }
            Next::End(outcome) => self
                .journal
                .commit(|| {
                    self.journal.queue().record_probe(token, &observation, now, now)?;
                    self.end_park(&self.journal.parks().find(token)?, outcome, None).map(drop)
                })
                .inspect(|()| self.tidy_after(park)),
        })
        .await
    }

    /// The directory to run in, if the rules still allow it. Otherwise the park has been ended, or
    /// put off until `retry_at`.
    pub(crate) fn clear_to_run(&self, park: &Park, retry_at: Timestamp) -> Result<Option<PathBuf>> {
        let (wait, now) = (&park.plan.wait, Timestamp::now());
        let directory = self.journal.conversations().get(&park.conversation)?.directory;
        let rules = Policy::load(&self.settings.home, &directory, &[]);
        let reason = match rules.map(|policy| policy.judge_unasked(&[wait.act()])) {
            _ if !directory.is_dir() => Error::DirectoryGone(directory).to_string(),
            Ok(Verdict::Allow { .. } | Verdict::Ask { .. }) => return Ok(Some(directory)),
            Ok(Verdict::Deny { reason }) => {
                let what = if matches!(wait.work(), scheduler::Work::Poll(_)) {
                    "probe"
                } else {
                    "command"
                };
                format!("the {what} is now denied. {reason}")
            }
            // Rules that cannot be read may hold a deny, and may be in the middle of an edit.
            Err(error) if now < wait.ends_by() => {
                self.journal.queue().skip_probe(&park.token, &error.to_string(), retry_at, now)?;
                return Ok(None);
            }
            Err(error) => error.to_string(),
        };
        self.end_park(park, Outcome::Error, Some(&reason)).map(|_| None)
    }
}
