//! The front end for scripts: one task, carried through its parks to the end.

mod input;
mod json;
mod text;

use agent::{Conversation, Event, Pause};
use store::ConversationRow;
use tokio::signal::unix::{SignalKind, signal};
use transcript::Usage;

use self::text::TextPrinter;
use crate::{
    App, approval,
    arguments::{Arguments, Format, split_mode},
    console,
    failure::{Exit, Failure},
    wording,
};

/// `chatcli -p PROMPT`
pub async fn prompt(app: &App, prompt: &str, arguments: &Arguments) -> Result<Exit, Failure> {
    let (named_mode, text) = split_mode(prompt);
    let text = input::with_piped_input(text)?;
    let mut conversation = match &arguments.continued {
        None => app.host.new_conversation(&app.directory)?,
        Some(name) => app.host.open(&continued(app, name.as_deref())?)?,
    };
    let kept_mode = conversation.transcript().latest_terms().map(|terms| terms.mode);
    let mode = named_mode.or(arguments.mode).or(kept_mode).unwrap_or_default();
    let orders = arguments.orders(app, mode).await?;
    let mut run = Run::new(app, arguments);
    conversation.prompt(text, &orders, &mut |event| run.show(event))?;
    Ok(run.finish(conversation).await)
}

/// `chatcli wait [ID]`
pub async fn wait(app: &App, name: Option<&str>, arguments: &Arguments) -> Result<Exit, Failure> {
    let journal = &app.host.journal;
    let row = match name {
        Some(name) => Some(journal.find_conversation(name)?),
        None => journal.unfinished_in(&app.directory)?.into_iter().next(),
    };
    match row {
        Some(row) => carry_on(app, &row, arguments).await,
        None => {
            console::note("nothing to wait for: this directory has no unfinished conversation");
            if arguments.output == Format::Json {
                json::done(Exit::Done, None, Usage::default());
            }
            Ok(Exit::Done)
        }
    }
}

pub async fn carry_on(
    app: &App,
    row: &ConversationRow,
    arguments: &Arguments,
) -> Result<Exit, Failure> {
    if row.state == store::State::Done {
        console::note(&format!("conversation {} has finished", wording::short(&row.id)));
    }
    Ok(Run::new(app, arguments).finish(app.host.open(row)?).await)
}

/// For a failure before there is a conversation.
pub fn report_early_failure(format: Format, failure: &Failure) {
    console::report(failure);
    if format == Format::Json {
        json::error(failure);
        json::done(failure.exit, None, Usage::default());
    }
}

/// The conversation that `--continue` means.
pub fn continued(app: &App, name: Option<&str>) -> Result<ConversationRow, Failure> {
    match name {
        Some(name) => Ok(app.host.journal.find_conversation(name)?),
        None => app.host.journal.latest_in(&app.directory)?.ok_or_else(|| {
            Failure::usage("this directory has no conversation to continue").hint("leave out -c")
        }),
    }
}

struct Run<'a> {
    app: &'a App,
    json: bool,
    no_wait: bool,
    printer: TextPrinter<'a>,
    usage: Usage,
}

impl<'a> Run<'a> {
    fn new(app: &'a App, arguments: &Arguments) -> Self {
        let json = arguments.output == Format::Json;
        let printer = TextPrinter::new(&app.host);
        Self { app, json, no_wait: arguments.no_wait, printer, usage: Usage::default() }
    }

    fn show(&mut self, event: Event<'_>) {
        if let Event::Replied(reply) = event {
            self.usage += reply.usage;
        }
        match event {
            Event::Warning(_) | Event::Retrying { .. } => self.printer.show(event),
            _ if self.json => json::show(event, &self.app.host),
            _ => self.printer.show(event),
        }
    }

    async fn finish(mut self, mut conversation: Conversation<'_>) -> Exit {
        let outcome = self.until_interrupted(&mut conversation).await;
        self.printer.end_line();
        let exit = outcome.unwrap_or_else(|failure| {
            console::report(&failure);
            if self.json {
                json::error(&failure);
            }
            failure.exit
        });
        let id = wording::short(conversation.id());
        let is_finished = || {
            let row = self.app.host.journal.conversation(conversation.id());
            row.is_ok_and(|row| row.state == store::State::Done)
        };
        match exit {
            Exit::Done => {}
            Exit::NeedsApproval => console::note(&format!(
                "the call is pending: answer it with `chatcli wait {id}` in a terminal. \
                 --yes or --allow approves beforehand"
            )),
            _ if is_finished() => {
                console::note(&format!("continue with `chatcli --continue={id} -p PROMPT`"));
            }
            _ => console::note(&format!("carry on with `chatcli wait {id}`")),
        }
        if self.json {
            json::done(exit, Some(conversation.id()), self.usage);
        }
        exit
    }

    async fn until_interrupted(
        &mut self,
        conversation: &mut Conversation<'_>,
    ) -> Result<Exit, Failure> {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let host = &self.app.host;
        tokio::select! {
            biased;
            _ = interrupt.recv() => {}
            exit = self.through_pauses(conversation) => return exit,
            Err(error) = host.keep_time() => return Err(error.into()),
        }
        self.printer.end_line();
        if conversation.is_owned() {
            conversation.hold()?;
            console::note("interrupted: the task and its parks are held");
        }
        Ok(Exit::Interrupted)
    }

    async fn through_pauses(
        &mut self,
        conversation: &mut Conversation<'_>,
    ) -> Result<Exit, Failure> {
        let mut announced = Vec::new();
        loop {
            match conversation.carry_on(&mut |event| self.show(event)).await? {
                Pause::Done => return Ok(Exit::Done),
                Pause::Parked => {
                    for park in conversation.open_parks()? {
                        if self.no_wait && !self.json {
                            console::say(&park.token);
                        } else if !self.no_wait && !announced.contains(&park.token) {
                            self.printer.waiting(&park);
                            announced.push(park.token);
                        }
                    }
                    if self.no_wait {
                        return Ok(Exit::Parked);
                    }
                    conversation.changed().await;
                }
                Pause::Blocked(approval) => {
                    console::note(&approval::describe(self.app, &approval));
                    if self.json {
                        json::approval_needed(&approval);
                    }
                    let decision = match approval::terminal() {
                        Some(terminal) => approval::ask(self.app, &approval, terminal).await?,
                        None => None,
                    };
                    let Some(decision) = decision else { return Ok(Exit::NeedsApproval) };
                    conversation
                        .decide(&approval.call.id, decision, &mut |event| self.show(event))?;
                }
            }
        }
    }
}
