//! From a model's call to its result: the ruling, the question and the run, each in the log.

use policy::Policy;
use scheduler::Wait;
use store::{Park, Plan};
use tools::{Change, Context, Tool};
use transcript::{Call, CallState, Entry, Output, Terms};

use super::{Conversation, put_back::copy_of};
use crate::{
    Result,
    calls::{Judge, Request, Ruling},
    event::Event,
};

/// False if the call waits for the user.
pub(super) async fn take_call(
    conversation: &mut Conversation<'_>,
    call: &Call,
    terms: &Terms,
    approved: bool,
) -> Result<bool> {
    let judge = Judge {
        host: conversation.host,
        directory: &conversation.directory,
        terms,
        read_at: conversation.transcript.calls_read_at().and_then(|time| time.parse().ok()),
        preview: &|request| preview(conversation, request, terms),
    };
    match judge.rule_on(call, approved)? {
        Ruling::Ask(_) if conversation.transcript.question().is_some() => return Ok(false),
        Ruling::Ask(question) => {
            conversation.record(vec![Entry::Asked(question)])?;
            return Ok(conversation.transcript.question().is_none());
        }
        Ruling::Refuse(output) => conversation.record(vec![Entry::answer(call, output)])?,
        Ruling::Run { request: Request::Park(wait), by, .. } => {
            park(conversation, Some(call), *wait, terms, &by)?
        }
        Ruling::Run { request: Request::Tool(tool), policy, .. } => {
            run(conversation, call, &*tool, terms, &policy).await?
        }
    }
    Ok(true)
}

pub(super) fn preview(
    conversation: &Conversation,
    request: &Request,
    terms: &Terms,
) -> Result<Option<Change>, Output> {
    let Request::Tool(tool) = request else { return Ok(None) };
    tool.preview(&Context {
        workplace: &conversation.workplace(terms),
        last_seen: &|path| conversation.transcript.last_seen(path).map(str::to_owned),
        may_search: &|_, _| false,
    })
}

async fn run(
    conversation: &mut Conversation<'_>,
    call: &Call,
    tool: &dyn Tool,
    terms: &Terms,
    policy: &Policy,
) -> Result<()> {
    conversation.record(vec![Entry::Started { call: call.id.clone() }])?;
    // A refusal from another process may have come first.
    if conversation.transcript.open_call() != Some((call, &CallState::Started)) {
        return Ok(());
    }
    let workplace = conversation.workplace(terms);
    let context = Context {
        workplace: &workplace,
        last_seen: &|path| conversation.transcript.last_seen(path).map(str::to_owned),
        may_search: &|root, file| policy.may_search(root, file),
    };
    let mut relay = |piece: &[u8]| {
        let end = &piece[piece.len().saturating_sub(Event::LONGEST_OUTPUT_PIECE)..];
        conversation.emit(Event::OutputPiece(end.to_vec()));
    };
    let tools::Finished { output, seen, change, former_bytes } =
        tool.run(&context, &mut relay).await;
    let copy = change.is_some().then(|| copy_of(former_bytes, &workplace.secrets)).transpose()?;
    let keep_copy = |it: &Conversation| match it.head.zip(copy.as_ref()) {
        Some((started, copy)) => it.journal.file_copies().keep(started, copy),
        None => Ok(()),
    };
    let answered =
        Entry::Answered { call: call.id.clone(), output, seen, changed: change.is_some() };
    conversation.record_with(vec![answered], keep_copy)?;
    change.into_iter().for_each(|change| conversation.emit(Event::Changed(change)));
    Ok(())
}

/// With no call, it is the request to the model that waits.
pub(super) fn park(
    conversation: &mut Conversation,
    call: Option<&Call>,
    wait: Wait,
    terms: &Terms,
    approved_by: &str,
) -> Result<()> {
    conversation.keep_until_done()?;
    let (host, secrets) = (conversation.host, wait.secret_variables());
    let (journal, now, has_secrets) = (&host.journal, host.clock.now(), !secrets.is_empty());
    secrets.into_iter().for_each(|name| conversation.environment.mask(name));
    let parked = format!("parked: {}", wait.describe(&host.zone));
    let plan = Plan {
        wait,
        call: call.map(|call| call.id.clone()).unwrap_or_default(),
        mode: terms.mode,
        provider: terms.model.provider.clone(),
        model: terms.model.id.clone(),
    };
    let park = Park::new(&conversation.id, plan, now)?;
    let token = park.token.clone();
    let entry = match call {
        Some(call) => Entry::Parked { call: call.id.clone(), token },
        None => Entry::Deferred { token },
    };
    let schedule = |it: &Conversation| {
        if has_secrets {
            journal.conversations().set_environment(&it.id, &it.environment)?;
        }
        journal.parks().insert(&park, &host.lock)?;
        journal.trail().add(&park.token, &parked, now)?;
        journal.trail().add(&park.token, &format!("approved by {approved_by}"), now)
    };
    conversation.record_with(vec![entry], schedule)?;
    conversation.write_snapshot(&park);
    host.reschedule.notify_one();
    if has_secrets {
        // A value that did not look secret was stored with the conversation until now, and the
        // write-ahead log still has that page.
        journal.checkpoint()?;
    }
    Ok(())
}
