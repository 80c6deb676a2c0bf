//! One probe of a park, from the rules to the record.

use jiff::Timestamp;
use platform::{Workplace, off_thread};
use policy::{Grant, Pattern, Policy, Verdict};
use scheduler::{Next, Outcome, Poll, ToolAnswer, ToolCall, Work};
use store::{Park, Restraint};

use crate::{
    Confinement, Error, Result,
    host::{Host, ServerUser},
    settings::Environment,
};

pub(crate) async fn probe(
    host: &Host,
    park: &Park,
    poll: &Poll,
    warn: impl FnOnce(String) -> Result<()>,
) -> Result<()> {
    let check = || check_may_run(host, park, poll.due_after(host.clock.now()));
    let Some(workplace) = host.retry_while_busy(check).await? else { return Ok(()) };
    if let Some(reason) = objection_to_looking(host, park, &workplace).await {
        host.retry_while_busy(|| host.parks().end(park, Outcome::Error, Some(&reason))).await?;
        return Ok(());
    }
    let Some(workplace) = confine(host, park, workplace).await? else { return Ok(()) };
    let call_tool = async |call: &ToolCall, limit| match place_of(host, park) {
        Ok((environment, workplace)) => {
            let (environment, workplace) = (&environment, &workplace);
            let user =
                ServerUser { host, conversation: &park.conversation, environment, workplace };
            let answer = tokio::time::timeout(limit, user.probe(call)).await;
            answer.unwrap_or_else(|_| ToolAnswer::Unanswered("stopped at its time limit".into()))
        }
        Err(error) => ToolAnswer::Unanswered(error.to_string()),
    };
    let last = park.last_probe.as_ref();
    let (observation, next) = poll.probe_with(last, &workplace, &host.clock, call_tool).await;
    // The directory may have gone just as the probe began.
    if next == Next::End(Outcome::Error) && host.retry_while_busy(check).await?.is_none() {
        return Ok(());
    }

    let (journal, token, now) = (&host.journal, &park.token, host.clock.now());
    let record_probe = |due| Ok(journal.queue().record_probe(token, &observation, due, now)?);
    match next {
        Next::ProbeAt(due) => {
            let earlier = park.last_probe.as_ref().map(|last| last.baseline.clone());
            if observation.baseline == earlier.unwrap_or_default() {
                host.retry_while_busy(|| record_probe(due)).await?;
            } else {
                // Unlike other probes, a baseline cannot be had again, so it is synced to disk.
                host.retry_while_busy(|| journal.commit(|| record_probe(due))).await?;
                if let Err(error) = host.parks().renew_snapshot(token) {
                    let line = format!("the snapshot lacks the baseline: {error}");
                    let _ = journal.trail().add(token, &line, now);
                }
            }
            observation.warning(token).map_or(Ok(()), warn)
        }
        Next::End(outcome) => {
            let end = || {
                record_probe(now)?;
                let (park, lack) = (journal.parks().find(token)?, lack_of_secrets(host, park)?);
                host.parks().record_end(&park, outcome, lack.as_deref(), None)
            };
            host.retry_while_busy(|| journal.commit(end)).await?;
            host.parks().tidy_after(park);
            Ok(())
        }
    }
}

/// A model is told of this at its next request. Another agent has only the report.
fn lack_of_secrets(host: &Host, park: &Park) -> Result<Option<String>> {
    if !host.journal.conversations().get(&park.conversation)?.served {
        return Ok(None);
    }
    let missing = place_of(host, park)?.0.missing(&park.plan.provider).join(", ");
    Ok((!missing.is_empty()).then(|| {
        format!("the last probe ran without {missing}: the process that took the wait over lacks the values that it began with")
    }))
}

/// Nobody approved a probe that only looks, and a link or a repository that has appeared since can
/// make it do more.
async fn objection_to_looking(host: &Host, park: &Park, workplace: &Workplace) -> Option<String> {
    let Some(Restraint::Looking { allow }) = &park.plan.restraint else { return None };
    let allow = allow.iter().flat_map(|it| it.parse()).collect();
    let grant = Grant { allow, variables: workplace.variables.clone(), ..Grant::default() };
    let (home, directory) = (host.settings.home.clone(), workplace.directory.clone());
    let wait = park.plan.wait.clone();
    let verdict = off_thread(move |_| {
        Policy::load(&home, &directory, &grant).map(|policy| policy.judge_unasked(&[wait.act()]))
    });
    match verdict.await {
        Ok(Verdict::Allow { .. }) => None,
        Ok(Verdict::Ask { reason, .. } | Verdict::Deny { reason }) => {
            Some(format!("the probe can no longer run unasked. {reason}"))
        }
        Err(error) => Some(error.to_string()),
    }
}

/// The directory and the variables of the prompt that parked.
pub(super) fn workplace_of(host: &Host, park: &Park) -> Result<Workplace> {
    Ok(place_of(host, park)?.1)
}

fn place_of(host: &Host, park: &Park) -> Result<(Environment, Workplace)> {
    let directory = host.journal.conversations().get(&park.conversation)?.directory;
    let mut environment = host.environment(&park.conversation, &directory)?;
    environment.enter(park.plan.shell);
    // A park that came from a snapshot has not named its secrets to the conversation.
    park.plan.wait.secret_variables().into_iter().for_each(|name| environment.mask(name));
    let workplace = environment.workplace(&host.settings, &directory, &park.plan.provider);
    Ok((environment, workplace.of_conversation(&park.conversation)))
}

/// Puts the workplace in a sandbox if the park's plan has one. If that fails, the park is ended.
pub(super) async fn confine(
    host: &Host,
    park: &Park,
    workplace: Workplace,
) -> Result<Option<Workplace>> {
    let Some(Restraint::Sandbox { scope, allow }) = park.plan.restraint.clone() else {
        return Ok(Some(workplace));
    };
    let (home, conversation) = (host.settings.home.clone(), park.conversation.clone());
    let confined = off_thread(move |_| {
        let parse = |patterns: &[String]| -> Result<Vec<Pattern>> {
            patterns.iter().map(|it| it.parse().map_err(Error::setting)).collect()
        };
        let grant = Grant { allow: parse(&allow)?, deny: parse(&scope.deny)?, ..Grant::default() };
        let policy = &Policy::load(&home, &workplace.directory, &grant)?;
        Confinement { home: &home, conversation: &conversation, policy, writable: &scope.writable }
            .confine(&workplace)
    });
    let reason = match confined.await {
        Ok(workplace) => return Ok(Some(workplace)),
        Err(error) => error.to_string(),
    };
    host.retry_while_busy(|| host.parks().end(park, Outcome::Error, Some(&reason))).await?;
    Ok(None)
}

/// Where to run, if that is there and the rules still allow it. Otherwise the park has been ended,
/// or put off until `retry_at`.
pub(super) fn check_may_run(
    host: &Host,
    park: &Park,
    retry_at: Timestamp,
) -> Result<Option<Workplace>> {
    let (wait, now, workplace) = (&park.plan.wait, host.clock.now(), workplace_of(host, park)?);
    let rules = match workplace.directory.is_dir() {
        true => Policy::load(&host.settings.home, &workplace.directory, &policy::Grant::default())
            .map_err(Error::from),
        false => Err(Error::DirectoryGone(workplace.directory.clone(), park.conversation.clone())),
    };
    let reason = match rules.map(|policy| policy.judge_unasked(&[wait.act()])) {
        Ok(Verdict::Allow { .. } | Verdict::Ask { .. }) => return Ok(Some(workplace)),
        Ok(Verdict::Deny { reason }) => {
            let what = if let Work::Poll(_) = wait.work() { "probe" } else { "command" };
            format!("the {what} is now denied. {reason}")
        }
        // The folder may come back, and rules that cannot be read may be in the middle of an edit.
        Err(error) if now < wait.ends_by() => {
            host.journal.queue().skip_probe(&park.token, &error.to_string(), retry_at, now)?;
            return Ok(None);
        }
        Err(error) => error.to_string(),
    };
    host.parks().end(park, Outcome::Error, Some(&reason)).map(|_| None)
}
