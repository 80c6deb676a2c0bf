//! The front end for scripts: one task, carried through its parks to the end.

mod input;
mod json;
mod report;
mod task;
mod text;

use agent::{Event, Work};
use store::{ConversationRow, State};
use transcript::Usage;

use self::report::Report;
use crate::{
    app::App,
    cli::{
        arguments::{Arguments, Format, RunFlags, split_mode},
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
    let (named_mode, text) = split_mode(prompt);
    let text = input::with_piped_input(text)?;
    let conversation = arguments.conversation(app)?;
    let choice = arguments.task.choose_model(app).await?;
    let orders = arguments.orders(app, choice, named_mode, &conversation);
    let report = Report::new(&app.host, arguments.run.output);
    task::run(app, &arguments.run, report, conversation, Work::Prompt(text, &orders)).await
}

/// `chatcli wait [ID]`
pub async fn wait(
    app: &App,
    name: Option<&str>,
    here: bool,
    flags: &RunFlags,
) -> Result<Exit, Failure> {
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
        return carry_on(app, &row, flags, work).await;
    }
    console::note("nothing to wait for: this directory has no unfinished conversation");
    if flags.output == Format::Json {
        json::done(Ok(Exit::Done.status()), None, Usage::default());
    }
    Ok(Exit::Done)
}

async fn carry_on(
    app: &App,
    row: &ConversationRow,
    flags: &RunFlags,
    work: Work<'_>,
) -> Result<Exit, Failure> {
    let conversation = app.host.conversations().open(row)?;
    let mut report = Report::new(&app.host, flags.output);
    if row.state == State::Done && !flags.detach {
        console::note(&format!("conversation {} has finished", wording::short(&row.id)));
        let text = conversation.transcript().answer_text().unwrap_or_default().to_owned();
        let usage = Usage::default();
        report.show(Event::Replied { text, is_answer: true, is_botched_call: false, usage });
    }
    task::run(app, flags, report, conversation, work).await
}

/// After `resume`, `approve` or `deny`.
pub async fn go_on(app: &App, next: &ToContinue, flags: &RunFlags) -> Result<Exit, Failure> {
    if next.needs_this_host {
        return carry_on(app, &next.conversation, flags, Work::CarryOn).await;
    }
    Report::new(&app.host, flags.output).left_to_others(&next.conversation.id, flags.detach);
    Ok(Exit::Done)
}

/// For a failure before there is a conversation.
pub fn report_early_failure(format: Format, failure: &Failure) {
    console::report(failure, Place::Shell);
    if format == Format::Json {
        json::error(failure);
        json::done(Err(failure), None, Usage::default());
    }
}
