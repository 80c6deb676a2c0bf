//! The front end for scripts: one task, carried through its parks to the end.

mod input;
mod json;
mod report;
mod task;
mod text;

use agent::{Conversation, Event, Work};
use store::State;
use transcript::{Step, Usage};

use self::report::Report;
use crate::{
    app::App,
    cli::{
        arguments::{Arguments, Called, CapFlags, Format, RunFlags, split_mode},
        commands::ToContinue,
    },
    messages::{
        failure::{Exit, Failure, Place},
        wording,
    },
    tty::console,
};

/// `chatcli -p PROMPT`
pub async fn prompt(app: &App, prompt: &str, arguments: &Arguments) -> Result<Exit, Failure> {
    let (named_mode, argument) = split_mode(prompt);
    let called = Called::by(prompt, app)?;
    if called.is_none() {
        arguments.check_has_mode(prompt)?;
    }
    let (text, image) = input::with_piped_input(called.as_ref().map_or(argument, |it| &it.text))?;
    let conversation = arguments.conversation(app)?;
    let choice = arguments.task.choose_model(app).await?;
    let mut orders = arguments.orders(app, choice, named_mode, &conversation);
    if called.is_some() && arguments.mode.is_none() {
        orders.mode = Called::mode_after(orders.mode);
    }
    let attached = conversation.judged_attachments(argument, &orders)?;
    let images = image.into_iter().chain(attached.images).collect();
    let work = Work::Prompt(text + &attached.text, images, &orders);
    let report = Report::new(&app.host, arguments.run.output);
    task::run(app, &arguments.run, report, conversation, work).await
}

/// `chatcli wait [ID]`
pub async fn wait(
    app: &App,
    name: Option<&str>,
    here: bool,
    caps: &CapFlags,
    flags: &RunFlags,
) -> Result<Exit, Failure> {
    if caps.caps().timeout.is_some() {
        return Err(Failure::usage("--timeout cannot go with wait")
            .hint("a task keeps the time that its prompt gave it; --no-wait returns at a park"));
    }
    let cap = caps.first_given();
    if let (Some(flag), None) = (cap, name) {
        return Err(Failure::usage(format!("wait {flag} needs a conversation's id"))
            .hint("`chatcli status` and `chatcli session list` show the ids"));
    }
    let conversations = app.host.conversations();
    let row = match name {
        Some(name) => Some(conversations.find(name)?),
        None => {
            // A detached task may finish before the script that started it asks.
            let unfinished = conversations.unfinished_in(&app.directory)?.into_iter();
            unfinished.chain(conversations.finished_unseen_in(&app.directory)?).next()
        }
    };
    if let Some(row) = row {
        let work = if here { Work::MoveTo(&app.directory) } else { Work::CarryOn };
        let mut conversation = conversations.open(&row)?;
        if cap.is_some() {
            conversation.raise_caps(caps.caps(), caps.max_turns)?;
        }
        return carry_on(app, conversation, flags, work).await;
    }
    console::note("nothing to wait for: this directory has no unfinished conversation");
    if flags.output == Format::Json {
        json::done(Ok(Exit::Done.status()), None, Usage::default(), None);
    }
    Ok(Exit::Done)
}

async fn carry_on<'a>(
    app: &'a App,
    conversation: Conversation<'a>,
    flags: &RunFlags,
    work: Work<'_>,
) -> Result<Exit, Failure> {
    let mut report = Report::new(&app.host, flags.output);
    // The log tells, and not the row, whose state is written a moment after the answer.
    let is_over = conversation.state() == State::Done;
    if is_over && !flags.detach {
        console::note(&format!("conversation {} has finished", wording::short(conversation.id())));
    }
    let is_being_checked = matches!(conversation.transcript().next_step(), Step::Check { .. });
    if (is_over || is_being_checked) && !flags.detach {
        let text = conversation.transcript().answer_text().unwrap_or_default().to_owned();
        let usage = Usage::default();
        report.show(Event::Replied { text, is_answer: true, is_botched_call: false, usage });
    }
    task::run(app, flags, report, conversation, work).await
}

/// After `resume`, `approve`, `deny` or `tell`.
pub async fn go_on(app: &App, next: &ToContinue, flags: &RunFlags) -> Result<Exit, Failure> {
    if next.needs_this_host {
        let conversation = app.host.conversations().open(&next.conversation)?;
        return carry_on(app, conversation, flags, Work::CarryOn).await;
    }
    Report::new(&app.host, flags.output).left_to_others(&next.conversation.id, flags.detach);
    Ok(Exit::Done)
}

/// For a failure before there is a conversation.
pub fn report_early_failure(format: Format, failure: &Failure) {
    console::report(failure, Place::Shell);
    if format == Format::Json {
        json::error(failure);
        json::done(Err(failure), None, Usage::default(), None);
    }
}
