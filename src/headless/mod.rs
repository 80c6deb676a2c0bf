//! The front end for scripts: one task, carried through its parks to the end.

mod input;
mod json;
mod text;

use std::collections::HashSet;

use agent::{Conversation, Event, Pause};
use jiff::Timestamp;
use store::{ConversationRow, Park};
use transcript::{Reply, Usage};

use self::text::TextPrinter;
use crate::{
    App, approval,
    arguments::{Arguments, Format, split_mode},
    console,
    failure::{Exit, Failure},
    keyboard::Keyboard,
    signals, wording,
};

/// `chatcli -p PROMPT`
pub async fn prompt(app: &App, prompt: &str, arguments: &Arguments) -> Result<Exit, Failure> {
    let (named_mode, text) = split_mode(prompt);
    let text = input::with_piped_input(text)?;
    let mut conversation = arguments.conversation(app)?;
    let orders =
        arguments.orders(arguments.task.choose_model(app).await?, named_mode, &conversation);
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
    let (conversation, mut run) = (app.host.open(row)?, Run::new(app, arguments));
    if row.state == store::State::Done {
        console::note(&format!("conversation {} has finished", wording::short(&row.id)));
        let text = conversation.transcript().answer_text().unwrap_or_default().to_owned();
        run.show(Event::Replied(&Reply { text, ..Reply::default() }));
    }
    Ok(run.finish(conversation).await)
}

/// For a failure before there is a conversation.
pub fn report_early_failure(format: Format, failure: &Failure) {
    console::report(failure);
    if format == Format::Json {
        json::error(failure);
        json::done(failure.exit, None, Usage::default());
    }
}

fn leave(conversation: &mut Conversation, is_interrupted: bool) -> Result<(), Failure> {
    let saved = conversation.save_back();
    if is_interrupted && conversation.is_owned() {
        conversation.hold()?;
        console::note("interrupted: the task and its parks are held");
    }
    saved.map_err(|error| {
        let id = wording::short(conversation.id());
        Failure::new(format!("the session was not saved: {error}")).hint(format!(
            "nothing is lost: `chatcli session fork {id} NAME` saves it under another name"
        ))
    })
}

struct Run<'a> {
    app: &'a App,
    json: bool,
    no_wait: bool,
    printer: TextPrinter<'a>,
    usage: Usage,
    /// The tokens of the parks that the user has been told of.
    announced: HashSet<String>,
}

impl<'a> Run<'a> {
    fn new(app: &'a App, arguments: &Arguments) -> Self {
        let json = arguments.output == Format::Json;
        let printer = TextPrinter::new(&app.host);
        Self {
            app,
            json,
            no_wait: arguments.no_wait,
            printer,
            usage: Usage::default(),
            announced: HashSet::new(),
        }
    }

    fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Replied(reply) => self.usage += reply.usage,
            Event::Compacted { usage, .. } => self.usage += usage,
            Event::Parked(park) if !self.announced.insert(park.token.clone()) => return,
            _ => {}
        }
        match event {
            Event::Warning(_) | Event::Retrying { .. } | Event::Compacted { .. } => {
                self.printer.show(event)
            }
            _ if self.json => json::show(event, &self.app.host),
            _ => self.printer.show(event),
        }
    }

    fn announce(&mut self, park: &Park) {
        self.show(Event::Parked(park));
    }

    fn leave(&mut self, park: &Park) {
        self.announce(park);
        if !self.json {
            console::say(&park.token);
        }
    }

    async fn finish(mut self, mut conversation: Conversation<'_>) -> Exit {
        let outcome = self.until_interrupted(&mut conversation).await;
        self.printer.end_line();
        let left = leave(&mut conversation, matches!(outcome, Ok(Exit::Interrupted)));
        let exit = outcome.and_then(|exit| left.map(|()| exit)).unwrap_or_else(|failure| {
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
            _ if !conversation.is_on_disk() => {}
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
        let host = &self.app.host;
        let exit = tokio::select! {
            biased;
            exit = signals::ending() => exit?,
            exit = self.through_pauses(conversation) => exit?,
            Err(error) = host.keep_time() => return Err(error.into()),
        };
        Ok(exit)
    }

    async fn through_pauses(
        &mut self,
        conversation: &mut Conversation<'_>,
    ) -> Result<Exit, Failure> {
        let started = Timestamp::now();
        loop {
            match conversation.carry_on(&mut |event| self.show(event)).await? {
                Pause::Done => return Ok(Exit::Done),
                Pause::Ready => {}
                Pause::Parked => {
                    let parks = conversation.open_parks()?;
                    // What was due at the start gets its turn, or a loop of `wait` would never end.
                    let is_overdue =
                        |park: &Park| park.due_at <= started && conversation.is_owned();
                    if self.no_wait && !parks.iter().any(is_overdue) {
                        parks.iter().for_each(|park| self.leave(park));
                        return Ok(Exit::Parked);
                    }
                    parks.iter().for_each(|park| self.announce(park));
                    conversation.changed().await;
                }
                Pause::Blocked(approval) => {
                    if self.json {
                        json::approval_needed(&approval);
                    }
                    let Some(mut keyboard) = Keyboard::open() else {
                        approval::show(self.app, &approval);
                        return Ok(Exit::NeedsApproval);
                    };
                    let (app, mut show) = (self.app, |event: Event<'_>| self.show(event));
                    if !approval::settle(app, conversation, &approval, &mut keyboard, &mut show)
                        .await?
                    {
                        return Ok(Exit::Interrupted);
                    }
                }
            }
        }
    }
}
