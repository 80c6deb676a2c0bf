//! One probe of a park, from the rules to the record.

use std::path::PathBuf;

use jiff::Timestamp;
use policy::{Policy, Verdict};
use scheduler::{Next, Outcome, Poll, Work};
use store::Park;

use crate::{Error, Result, host::Host};

pub(crate) async fn probe(host: &Host, park: &Park, poll: &Poll) -> Result<()> {
    let check = || check_may_run(host, park, poll.due_after(host.clock.now()));
    let Some(directory) = host.retry_while_busy(check).await? else { return Ok(()) };
    let environment = host.retry_while_busy(|| host.environment(&park.conversation, &directory));
    let mut environment = environment.await?;
    // A park that came from a snapshot has not named its secrets to the conversation.
    park.plan.wait.secret_variables().into_iter().for_each(|name| environment.mask(name));
    let workplace = environment.workplace(&host.settings, &directory, &park.plan.provider);
    let (observation, next) = poll.probe(&workplace, &host.clock).await;

    let (journal, token, now) = (&host.journal, &park.token, host.clock.now());
    let record_probe = |due| Ok(journal.queue().record_probe(token, &observation, due, now)?);
    match next {
        Next::ProbeAt(due) => host.retry_while_busy(|| record_probe(due)).await,
        Next::End(outcome) => {
            let end = || {
                record_probe(now)?;
                host.parks().record_end(&journal.parks().find(token)?, outcome, None)
            };
            host.retry_while_busy(|| journal.commit(end)).await?;
            host.parks().tidy_after(park);
            Ok(())
        }
    }
}

/// The directory to run in, if the rules still allow it. Otherwise the park has been ended, or put
/// off until `retry_at`.
pub(super) fn check_may_run(
    host: &Host,
    park: &Park,
    retry_at: Timestamp,
) -> Result<Option<PathBuf>> {
    let (wait, now) = (&park.plan.wait, host.clock.now());
    let directory = host.journal.conversations().get(&park.conversation)?.directory;
    let rules = Policy::load(&host.settings.home, &directory, &[]);
    let reason = match rules.map(|policy| policy.judge_unasked(&[wait.act()])) {
        _ if !directory.is_dir() => Error::DirectoryGone(directory).to_string(),
        Ok(Verdict::Allow { .. } | Verdict::Ask { .. }) => return Ok(Some(directory)),
        Ok(Verdict::Deny { reason }) => {
            let what = if let Work::Poll(_) = wait.work() { "probe" } else { "command" };
            format!("the {what} is now denied. {reason}")
        }
        // Rules that cannot be read may hold a deny, and may be in the middle of an edit.
        Err(error) if now < wait.ends_by() => {
            host.journal.queue().skip_probe(&park.token, &error.to_string(), retry_at, now)?;
            return Ok(None);
        }
        Err(error) => error.to_string(),
    };
    host.parks().end(park, Outcome::Error, Some(&reason)).map(|_| None)
}
