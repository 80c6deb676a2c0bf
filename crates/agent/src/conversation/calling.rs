//! From a model's call to its result: the ruling, the question and the run, each in the log.

use std::{path::Path, sync::Arc};

use platform::off_thread;
use scheduler::Wait;
use store::{Park, Plan, Restraint};
use tools::{Context, Finished, Outcome, Tool};
use transcript::{Call, CallState, Entry, Output, Scope, Terms};

use super::{Conversation, open_parks, put_back::undo_of};
use crate::{
    Result,
    calls::{Bounds, Consent, Judge, McpCall, Ruling, is_park},
    event::Event,
    host::ServerUser,
    prompt::Briefing,
};

/// How often a change is planned again because something else got to its file first.
const MOST_PLANS: usize = 20;

/// False if the call waits for the user.
pub(super) async fn take_call(
    conversation: &mut Conversation<'_>,
    call: &Call,
    terms: &Terms,
    approved: bool,
) -> Result<bool> {
    let row = conversation.journal.conversations().get(&conversation.id)?;
    if approved && row.is_at_loss() {
        // As after a crash in the middle of it, the model is told that it may have run.
        conversation.record(vec![Entry::Started { call: call.id.clone(), by: None }])?;
        return Ok(true);
    }
    let consent = match conversation.transcript.question_about(&call.id) {
        _ if !approved => Consent::None,
        Some(question) if question.is_unconfined => Consent::Unconfined,
        _ => Consent::Call,
    };
    let mut context = conversation.context_for_tools(terms);
    if approved {
        crate::settings::mark_as_users(Arc::make_mut(&mut context.workplace));
    }
    let judge = Judge {
        bounds: conversation.bounds(terms),
        context,
        steps_were_lost: row.lost_after.is_some(),
        now: conversation.host.now(),
        read_at: conversation.transcript.calls_read_at().and_then(|time| time.parse().ok()),
    };
    let judged = call.clone();
    match off_thread(move |_| judge.rule_on(&judged, consent)).await? {
        Ruling::Ask(_) if conversation.transcript.question().is_some() => return Ok(false),
        Ruling::Ask(question) => {
            conversation.record_patiently(vec![Entry::Asked(question)]).await?;
            return Ok(conversation.transcript.question().is_none());
        }
        Ruling::Refuse(output) => {
            conversation.record_patiently(vec![Entry::answer(call, output)]).await?
        }
        Ruling::Park { wait, sandbox, by } => {
            park(conversation, Some(call), *wait, terms, sandbox, &by).await?
        }
        Ruling::Mcp { request, by } => call_server(conversation, call, &request, terms, by).await?,
        Ruling::Cancel { token } => open_parks::cancel(conversation, call, &token).await?,
        Ruling::Run { tool, context, by } => run(conversation, call, &*tool, context, by).await?,
    }
    Ok(true)
}

impl Conversation<'_> {
    pub(super) fn bounds(&self, terms: &Terms) -> Bounds {
        Bounds {
            home: self.host.settings.home.clone(),
            conversation: self.id.clone(),
            terms: terms.clone(),
            is_served: self.transcript.served().is_some(),
        }
    }
    /// It lets a search show nothing, until the rules have been read.
    pub(super) fn context_for_tools(&self, terms: &Terms) -> Context {
        Context {
            workplace: Arc::new(self.workplace(terms)),
            seen: self.transcript.seen(),
            may_search: Arc::new(|_, _| false),
        }
    }
}

/// False if a refusal from another process came first.
async fn start(conversation: &mut Conversation<'_>, call: &Call, by: String) -> Result<bool> {
    let started = Entry::Started { call: call.id.clone(), by: Some(by) };
    conversation.record_patiently(vec![started]).await?;
    Ok(conversation.transcript.open_call() == Some((call, &CallState::Started)))
}

async fn call_server(
    conversation: &mut Conversation<'_>,
    call: &Call,
    McpCall { server, tool, arguments }: &McpCall,
    terms: &Terms,
    by: String,
) -> Result<()> {
    if !start(conversation, call, by).await? {
        return Ok(());
    }
    let user = ServerUser {
        host: conversation.host,
        conversation: &conversation.id,
        environment: &conversation.environment,
        workplace: &conversation.workplace(terms),
    };
    let output = user.call(server, tool.as_deref(), arguments).await;
    conversation.record_patiently(vec![Entry::answer(call, output)]).await
}

async fn run(
    conversation: &mut Conversation<'_>,
    call: &Call,
    tool: &dyn Tool,
    context: Context,
    by: String,
) -> Result<()> {
    if !start(conversation, call, by).await? {
        return Ok(());
    }
    let Finished { output, seen, change } = finish(conversation, tool, context).await?;
    let briefing = seen.as_ref().map(|(file, _)| briefing_on(conversation, file));
    let (diff, change) = match change {
        Some(change) => off_thread(|_| (Some(change.diff()), Some(change))).await,
        None => (None, None),
    };
    let answered =
        Entry::Answered { call: call.id.clone(), output, seen, changed: change.is_some(), diff };
    conversation
        .record_patiently([answered].into_iter().chain(briefing.into_iter().flatten()).collect())
        .await?;
    change.into_iter().for_each(|change| conversation.emit(Event::Changed(change)));
    Ok(())
}

/// The instructions that cover a file, where the model does not have them already.
fn briefing_on(conversation: &Conversation, file: &Path) -> Vec<Entry> {
    let deny = conversation.transcript.active_terms().map_or(&[][..], |terms| &terms.scope.deny);
    let briefings =
        Briefing::covering(conversation.host, file, &conversation.working_directory(), deny);
    let entry_for = |Briefing { text, warnings }| match warnings.into_iter().next() {
        Some(warning) => {
            Some(warning).filter(|it| !conversation.transcript.has_told(it)).map(Entry::Warning)
        }
        None => Some(conversation.secrets().hide(text.trim()).into_owned())
            .filter(|it| !conversation.transcript.has_told(it))
            .map(Entry::Notice),
    };
    briefings.into_iter().filter_map(entry_for).collect()
}

/// A file is changed only once the journal has what undoes the change.
async fn finish(
    conversation: &mut Conversation<'_>,
    tool: &dyn Tool,
    context: Context,
) -> Result<Finished> {
    let started = conversation.head.unwrap_or_default();
    for _ in 0..MOST_PLANS {
        let mut relay = |piece: &[u8]| {
            let end = &piece[piece.len().saturating_sub(Event::LONGEST_OUTPUT_PIECE)..];
            conversation.emit(Event::OutputPiece(end.to_vec()));
        };
        let plan = match tool.run(&context, &mut relay).await {
            Outcome::Finished(finished) => return Ok(finished),
            Outcome::Planned(plan) => plan,
        };
        let workplace = Arc::clone(&context.workplace);
        let (undo, plan) = off_thread(move |_| (undo_of(&plan, &workplace.secrets), plan)).await;
        let undo = undo?;
        conversation.write_patiently(|it| it.journal.file_copies().keep(started, &undo)).await?;
        if let Some(finished) = plan.apply(tool, &context).await {
            return Ok(finished);
        }
        conversation.write_patiently(|it| it.journal.file_copies().forget(started)).await?;
    }
    Ok(Output::error("not done: something else keeps changing the file").into())
}

/// With no call, it is the request to the model that waits.
pub(super) async fn park(
    conversation: &mut Conversation<'_>,
    call: Option<&Call>,
    wait: Wait,
    terms: &Terms,
    sandbox: Option<Scope>,
    approved_by: &str,
) -> Result<()> {
    conversation.keep_until_done()?;
    let (host, secrets) = (conversation.host, wait.secret_variables());
    let (journal, now, has_secrets) = (&host.journal, host.clock.now(), !secrets.is_empty());
    secrets.into_iter().for_each(|name| conversation.environment.mask(name));
    let parked = format!("parked: {}", wait.describe(&host.zone));
    let allow = terms.allow.clone();
    let restraint = match sandbox {
        Some(scope) => Some(Restraint::Sandbox { scope, allow }),
        None => {
            (approved_by == policy::Verdict::BY_LOOKING).then_some(Restraint::Looking { allow })
        }
    };
    let plan = Plan {
        wait,
        call: call.map(|call| call.id.clone()).unwrap_or_default(),
        mode: terms.mode,
        provider: terms.model.provider.clone(),
        model: terms.model.id.clone(),
        shell: terms.shell,
        restraint,
    };
    let park = Park::new(&conversation.id, plan, now)?;
    let token = park.token.clone();
    let entry = match call {
        Some(call) => {
            let (by, alongside) =
                (Some(approved_by.to_owned()), open_parks::alongside(conversation));
            let follows_failure = conversation.transcript.failed_calls().any(is_park);
            Entry::Parked { call: call.id.clone(), token, by, alongside, follows_failure }
        }
        None => Entry::Deferred { token },
    };
    let schedule = |it: &Conversation| {
        if has_secrets {
            journal.conversations().set_environment(&it.id, &it.environment)?;
        }
        journal.parks().insert(&park, &host.lock)?;
        journal.trail().add(&park.token, &parked, now)?;
        journal.trail().add(&park.token, &format!("approved by {approved_by}"), now)?;
        host.signals().catch_up(&park, terms.began_at)
    };
    conversation.record_patiently_with(vec![entry], schedule).await?;
    host.reschedule.notify_one();
    if has_secrets {
        // A value that did not look secret was stored with the conversation until now, and the
        // write-ahead log still has that page.
        journal.checkpoint()?;
    }
    Ok(())
}
