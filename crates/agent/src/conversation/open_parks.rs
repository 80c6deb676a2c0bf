//! The model's view of its own parks: starting several, hearing which are open, and cancelling one.

use scheduler::{Outcome, Work};
use transcript::{Call, Entry, Output, Wake};

use super::Conversation;
use crate::{
    Result,
    calls::{Request, is_park},
};

/// The parks that directly follow the open call. A `for_exit` among them may be the next step, which
/// must not start before the wait is over.
pub(super) fn alongside(conversation: &Conversation) -> Vec<String> {
    let now = conversation.host.now();
    let starts_a_job = |call: &Call| match Request::read(call, &now) {
        Ok(Request::Park(wait)) => matches!(wait.work(), Work::Command(_)),
        _ => false,
    };
    let parks = conversation.transcript.later_calls().take_while(|call| is_park(call));
    parks.filter(|call| !starts_a_job(call)).map(|call| call.id.clone()).collect()
}

/// What the model is told of a wake, if that is not the wake's own report.
pub(super) fn report_of(conversation: &Conversation, wake: &Wake) -> Result<Option<String>> {
    let (fresh, open) = (conversation.host.parks().report_again(wake), listed(conversation)?);
    if open.is_empty() {
        return Ok(fresh);
    }
    Ok(Some(scheduler::with_open_parks(fresh.as_ref().unwrap_or(&wake.report), &open)))
}

/// A park that has ended unheard is called off too, so that it wakes nobody.
pub(super) async fn cancel(
    conversation: &mut Conversation<'_>,
    call: &Call,
    token: &str,
) -> Result<()> {
    let host = conversation.host;
    let park = conversation.open_parks()?.into_iter().find(|park| park.token == token);
    let report = match (&park, conversation.transcript.queued_wake(token)) {
        (Some(park), _) => host.parks().report(park, Outcome::Cancelled, None),
        (None, Some(wake)) => {
            format!("It had ended already.\n{}", scheduler::as_record(&wake.report))
        }
        (None, None) => {
            let open = listed(conversation)?;
            let text = format!("not cancelled: this conversation has no such open park.{open}");
            return conversation
                .record_patiently(vec![Entry::answer(call, Output::error(text))])
                .await;
        }
    };
    let entries = vec![
        Entry::Started { call: call.id.clone(), by: Some("default".to_owned()) },
        Entry::CalledOff { token: token.to_owned() },
        Entry::answer(call, Output::ok(report.clone())),
    ];
    let end = |it: &Conversation| {
        let Some(park) = &park else { return Ok(()) };
        match it.journal.parks().end(
            park,
            Outcome::Cancelled,
            report.clone(),
            None,
            host.clock.now(),
        )? {
            true => Ok(()),
            // It has just ended otherwise, so the call is taken again.
            false => Err(store::Error::Overtaken),
        }
    };
    conversation.record_patiently_with(entries, end).await?;
    park.iter().for_each(|park| host.parks().tidy_after(park));
    Ok(())
}

/// A line for each open park that a call made, each after a line break.
fn listed(conversation: &Conversation) -> Result<String> {
    let parks = conversation.open_parks()?.into_iter().filter(|park| !park.plan.call.is_empty());
    let zone = &conversation.host.zone;
    let line = |park: store::Park| {
        format!("\nstill open (token {}): {}", park.token, park.plan.wait.describe(zone))
    };
    Ok(parks.map(line).collect())
}
