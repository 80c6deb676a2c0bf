//! Asking the model for its next reply, and recording it.

use jiff::SignedDuration;
use providers::{ErrorKind, Progress, Request};
use scheduler::{Kind, Wait};
use transcript::{Entry, Mode, Output, Reach, Reason, Reply, Step, Terms};

use super::{Conversation, calling, compaction, withheld::Withheld};
use crate::{
    Error, Result,
    event::Event,
    model::{outage, reply},
};

pub(super) async fn ask_model(conversation: &mut Conversation<'_>, terms: &Terms) -> Result<()> {
    tell_missing_secrets(conversation, terms)?;
    let mut reply = match request_with_remedies(conversation, terms).await {
        Ok(Some(reply)) => reply,
        Ok(None) => return Ok(()),
        Err(Error::Provider(_) | Error::BadSummary(_)) if !may_ask(conversation) => return Ok(()),
        Err(Error::Provider(error)) => return wait_out(conversation, error, terms).await,
        Err(error) => return Err(error),
    };
    reply::interpret(&mut reply, terms.mode, &conversation.transcript);
    let (ending, failure) = (reply.ending, reply::reason_to_fail(&reply, terms.mode));
    let refused = reply.calls.iter().filter(|_| failure == Some(Reason::NeedsTools));
    let mut entries: Vec<_> = refused
        .map(|call| Entry::answer(call, Output::error("not run: chat mode has no tools.")))
        .collect();
    entries.insert(0, Entry::Reply(reply));
    // In the same commit as the reply, or a crash between the two would leave the task done.
    entries.extend(failure.map(Entry::Failed));
    conversation.record_patiently(entries).await?;
    if let Some(warning) = reply::warning_about(ending) {
        conversation.emit(Event::Warning(warning.to_owned()));
    }
    failure.map_or(Ok(()), |reason| Err(Error::unfinished(reason, &conversation.transcript)))
}

/// A summary or a failed request may have used up a cap, and the next step then says so.
fn may_ask(conversation: &Conversation) -> bool {
    matches!(conversation.transcript.next_step(), Step::AskModel(_))
}

/// Makes room, or leaves out reasoning or images, as the provider requires. No remedy is repeated.
/// `None` if the task reaches a cap first.
async fn request_with_remedies(
    conversation: &mut Conversation<'_>,
    terms: &Terms,
) -> Result<Option<Reply>> {
    compaction::compact_if_nearly_full(conversation, terms).await?;
    let (mut reaches, mut has_reasoning) = ([Reach::Older, Reach::All].into_iter(), true);
    let mut withheld = Withheld::default();
    while may_ask(conversation) {
        let answer = request(conversation, terms, &withheld).await;
        let transcript = &conversation.transcript;
        match answer {
            Err(Error::Provider(error))
                if error.kind == ErrorKind::Overflow
                    && let Some(cut) = reaches.find_map(|reach| transcript.cut(reach)) =>
            {
                let client = conversation.capped_client(terms, transcript.task_usage())?;
                compaction::summarise(conversation, cut, client, &terms.model.id, "").await?;
            }
            // Not every server says that it is an image that it minds.
            Err(Error::Provider(error))
                if matches!(
                    error.kind,
                    ErrorKind::ImageRefused | ErrorKind::Rejected | ErrorKind::Overflow
                ) =>
            {
                withheld.widen(conversation, &terms.model, error)?;
            }
            Err(Error::Provider(error))
                if error.kind == ErrorKind::ReasoningRefused && has_reasoning =>
            {
                has_reasoning = false;
                conversation.record_patiently(vec![Entry::ReasoningDropped]).await?;
            }
            Ok(reply) => {
                withheld.give_up(conversation, &terms.model).await?;
                return Ok(Some(reply));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

async fn request(
    conversation: &mut Conversation<'_>,
    terms: &Terms,
    withheld: &Withheld,
) -> Result<Reply> {
    let (transcript, model) = (&conversation.transcript, &terms.model);
    let mut client = conversation.capped_client(terms, transcript.task_usage())?;
    let request = Request {
        model: &model.id,
        view: transcript.view_without(&client.origin(&model.id), &withheld.digests),
        effort: terms.effort,
        may_call_tools: terms.mode != Mode::Chat,
        cache_key: &conversation.id,
        call_id_taken: &|id| transcript.has_call_id(id),
    };
    conversation.emit(Event::Requesting);
    let mut relay = |progress: Progress<'_>| conversation.emit(progress.into());
    let reply = client.ask(request, &mut relay).await;
    conversation.record_spent(client.meter.wasted).await?;
    let reply = reply?;
    conversation.remember_refusals(&client, model).await?;
    Ok(reply)
}

/// Parks until the provider may be back, or gives the error if waiting is not called for.
async fn wait_out(
    conversation: &mut Conversation<'_>,
    error: providers::Error,
    terms: &Terms,
) -> Result<()> {
    let unwatched = conversation.host.lock.role.is_background().then_some(0);
    let deferrals = conversation.transcript.deferrals().or(unwatched);
    let Some(pause) = outage::pause_after(error.kind, deferrals) else { return Err(error.into()) };
    conversation.emit(Event::Warning(error.to_string()));
    let duration = SignedDuration::try_from(pause).unwrap_or(SignedDuration::ZERO);
    let until = conversation.host.clock.now() + duration;
    let wait = Wait {
        kind: Kind::Delay { duration, until, deadline: None },
        note: Some(error.to_string()),
        unused: Vec::new(),
        outside: false,
    };
    calling::park(
        conversation,
        None,
        wait,
        terms,
        None,
        "nobody, as it only waits for the provider",
    )
    .await
}

fn tell_missing_secrets(conversation: &mut Conversation, terms: &Terms) -> Result<()> {
    if !conversation.may_lack_secrets || terms.mode == Mode::Chat {
        return Ok(());
    }
    let missing = conversation.environment.missing(&terms.model.provider).join(", ");
    let warning = format!(
        "commands now run without {missing}: this process does not have the values that the \
         conversation began with"
    );
    if !missing.is_empty() && conversation.transcript.warning() != Some(&warning) {
        conversation.record(vec![Entry::Warning(warning)])?;
    }
    conversation.may_lack_secrets = false;
    Ok(())
}
