//! The front end for scripts: one task, carried through its parks to the end.

mod input;
mod json;
mod report;
mod run;
mod text;

use agent::Event;
use store::{ConversationRow, State};
use transcript::{Reply, Usage};

use self::{report::Report, run::Run};
use crate::{
    App,
    arguments::{Arguments, Format, RunFlags, split_mode},
    commands::Nudged,
    console,
    failure::{Exit, Failure},
    wording,
};

/// `chatcli -p PROMPT`
pub async fn prompt(app: &App, prompt: &str, arguments: &Arguments) -> Result<Exit, Failure> {
    let (named_mode, text) = split_mode(prompt);
    let text = input::with_piped_input(text)?;
    let mut conversation = arguments.conversation(app)?;
    let orders =
        arguments.orders(arguments.task.choose_model(app).await?, named_mode, &conversation);
    let mut run = Run::new(app, &arguments.run);
    conversation.prompt(text, &orders, &mut |event| run.report.show(event))?;
    run.finish(conversation).await
}

/// `chatcli wait [ID]`
pub async fn wait(app: &App, name: Option<&str>, flags: &RunFlags) -> Result<Exit, Failure> {
    let journal = &app.host.journal;
    let row = match name {
        Some(name) => Some(journal.conversations().find(name)?),
        None => {
            // A detached task may finish before the script that started it asks.
            let unfinished = journal.conversations().unfinished_in(&app.directory)?.into_iter();
            unfinished.chain(journal.conversations().finished_unseen_in(&app.directory)?).next()
        }
    };
    match row {
        Some(row) => carry_on(app, &row, flags).await,
        None => {
            console::note("nothing to wait for: this directory has no unfinished conversation");
            if flags.output == Format::Json {
                json::done(Ok(Exit::Done.status()), None, Usage::default());
            }
            Ok(Exit::Done)
        }
    }
}

async fn carry_on(app: &App, row: &ConversationRow, flags: &RunFlags) -> Result<Exit, Failure> {
    let (conversation, mut run) = (app.host.open(row)?, Run::new(app, flags));
    if row.state == State::Done && !flags.detach {
        console::note(&format!("conversation {} has finished", wording::short(&row.id)));
        let text = conversation.transcript().answer_text().unwrap_or_default().to_owned();
        run.report.show(Event::Replied(&Reply { text, ..Reply::default() }));
    }
    run.finish(conversation).await
}

/// After `resume`, `approve` or `deny`.
pub async fn go_on(app: &App, nudged: &Nudged, flags: &RunFlags) -> Result<Exit, Failure> {
    if nudged.needs_this_host {
        carry_on(app, &nudged.conversation, flags).await
    } else {
        Report::new(&app.host, flags.output).left_to_others(&nudged.conversation.id, flags.detach);
        Ok(Exit::Done)
    }
}

/// For a failure before there is a conversation.
pub fn report_early_failure(format: Format, failure: &Failure) {
    console::report(failure);
    if format == Format::Json {
        json::error(failure);
        json::done(Err(failure), None, Usage::default());
    }
}
