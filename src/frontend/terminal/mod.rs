//! The interactive front end: a prompt that is free while the agent waits.

mod access;
mod banner;
mod completion;
mod context;
mod editor;
mod input;
mod leave;
mod model;
mod picker;
mod recap;
mod rewind;
mod screen;
mod session;
mod setup;
mod shell;
pub mod slash;
mod start;
mod turn;
mod view;
mod wake;

use agent::{Conversation, Orders, Runner, Stay, Work};
use render::style::DIM;
use transcript::{Access, Mode};

pub use self::slash::Slash;
use self::{
    input::{Input, Read},
    session::Session,
    slash::Line,
};
use crate::{
    app::App,
    cli::{
        arguments::{Arguments, Called},
        commands::Caller,
    },
    messages::{
        failure::{Exit, Failure, Place},
        wording,
    },
    tty::{
        console::{self, paint},
        keyboard::Shortcut,
        signals,
    },
};

struct Terminal<'r, 'a> {
    app: &'a App,
    runner: &'r Runner<'a>,
    /// The one on the screen. The runner carries the others on.
    conversation: Conversation<'a>,
    orders: Orders,
    /// The user has named a level since the last prompt, which outranks an earlier `project`.
    has_named_access: bool,
    input: Input<'a>,
    /// What the provider last listed, for completion.
    listed_models: Vec<String>,
    /// All the rows of what was last folded.
    unfolded: Vec<String>,
}

/// `chatcli` with no task.
pub async fn run(app: &App, arguments: &Arguments) -> Result<Exit, Failure> {
    let (runner, ownership) = (app.runner(Stay::UntilPause), app.host.ownership());
    let converse = async {
        match Terminal::start(app, &runner, arguments).await? {
            Some(mut terminal) => terminal.converse().await,
            None => Ok(Exit::Interrupted),
        }
    };
    let until_told = async {
        tokio::select! {
            biased;
            exit = signals::ending() => Ok(exit?),
            exit = signals::hangup() => Ok(exit?),
            exit = converse => exit,
        }
    };
    let exit: Result<_, Failure> = runner.run(until_told).await?;
    let exit = exit?;
    if exit == Exit::HungUp {
        ownership.detach(&ownership.unattended()?)?;
    }
    Ok(exit)
}

impl Terminal<'_, '_> {
    async fn converse(&mut self) -> Result<Exit, Failure> {
        // A person has seen each failure. A script has only the exit code to learn of one.
        let mut exit = Exit::Done;
        loop {
            let outcome = match self.read().await? {
                Read::Wake => self.wake_next().await,
                Read::End if self.may_leave().await? => return Ok(exit),
                Read::End => continue,
                Read::Shortcut(Shortcut::Unfold) => {
                    screen::print(&view::unfold(&self.unfolded));
                    continue;
                }
                Read::Shortcut(Shortcut::AgainAsCoder) => self.again_as_coder(),
                Read::Line(line) => match slash::read(self.app, &line) {
                    Ok(Line::Command(Slash::Exit)) if self.may_leave().await? => {
                        return Ok(exit);
                    }
                    Ok(Line::Command(command)) => self.obey(command).await,
                    Ok(Line::Prompt(mode, text)) => self.submit(mode, text, None).await,
                    Ok(Line::Call(mode, typed, called)) => {
                        let mode = mode.unwrap_or(Called::mode_after(self.orders.mode));
                        self.submit(Some(mode), typed, Some(called)).await
                    }
                    // Piped lines approve nothing, so they run no command.
                    Ok(Line::Shell(_)) if self.input.keyboard().is_none() => {
                        self.submit(None, &line, None).await
                    }
                    Ok(Line::Shell(command)) => self.run_command(command).await,
                    Ok(Line::Help(text)) => {
                        console::say(text.trim_end());
                        continue;
                    }
                    Err(failure) => Err(failure),
                },
            };
            if let Err(failure) = outcome {
                if exit == Exit::Done && self.input.keyboard().is_none() {
                    exit = failure.exit;
                }
                console::report(&failure, Place::Terminal);
                self.input.unqueue();
            }
        }
    }

    async fn obey(&mut self, command: Slash) -> Result<(), Failure> {
        match command {
            Slash::Shared(shared) => {
                shared.prompt().map_or(Ok(()), |it| slash::refuse_command(self.app, it))?;
                let caller = Caller::Terminal(&self.orders);
                if let Some(next) = shared.run(self.app, caller, self.input.keyboard()).await?
                    && next.needs_this_host
                {
                    self.wake(next.conversation).await?;
                }
            }
            Slash::Context(action) => self.context(action)?,
            Slash::Model { id } => self.model(id).await?,
            Slash::Effort { level } => self.effort(level.as_deref()),
            Slash::Provider { name } => self.provider(name).await?,
            Slash::Session(command) => self.session(command).await?,
            Slash::Access { level } => self.access(level)?,
            Slash::Clear => {
                screen::clear();
                self.unfolded.clear();
                self.session(Session::New).await?
            }
            Slash::Newsession => self.session(Session::New).await?,
            Slash::Compact { instruction } => {
                let choice = self.orders.choice.clone();
                self.take_turn(Work::Compact(&choice, &instruction.join(" "))).await?
            }
            Slash::Rewind(request) => self.rewind(request).await?,
            Slash::Usage => self.usage(),
            Slash::Help => console::say(&slash::help(self.app)),
            // A task is free text, which `slash::parse` keeps whole, and leaving is the caller's.
            Slash::Coder(_) | Slash::Agent(_) | Slash::Run(_) | Slash::Chat(_) | Slash::Exit => {}
        }
        Ok(())
    }

    async fn submit(
        &mut self,
        mode: Option<Mode>,
        typed: &str,
        called: Option<Called>,
    ) -> Result<(), Failure> {
        self.orders.mode = mode.unwrap_or(self.orders.mode);
        if typed.trim().is_empty() {
            return Ok(());
        }
        let mut orders = self.orders.clone();
        orders.scope.access = self.access_level();
        // Piped lines approve nothing.
        let attached = match self.input.keyboard() {
            Some(_) => agent::Attachments::of(typed, &self.app.directory)?,
            None => self.conversation.judged_attachments(typed, &orders)?,
        };
        if !attached.names.is_empty() {
            screen::print(&[paint(DIM, &format!("attached {}", attached.names.join(", ")))]);
        }
        self.has_named_access = false;
        let text = called.map_or_else(|| typed.to_owned(), |it| it.text);
        self.take_turn(Work::Prompt(text + &attached.text, attached.images, &orders)).await
    }

    fn again_as_coder(&mut self) -> Result<(), Failure> {
        let transcript = self.conversation.transcript();
        let was_chat = transcript.latest_terms().is_some_and(|terms| terms.mode == Mode::Chat);
        let prompt = transcript.prompts().next_back().filter(|_| was_chat).ok_or_else(|| {
            Failure::usage("Ctrl-G sends a chat prompt again in coder mode, and the last was none")
        })?;
        self.input.enter(&format!("/coder {}", agent::as_typed(prompt)));
        Ok(())
    }

    fn usage(&self) {
        let usage = self.conversation.transcript().usage();
        console::say(&format!("this conversation: {}", view::spent(usage)));
        for (what, tokens) in [
            ("input", usage.input_tokens),
            ("  read from the cache", usage.cache_read_tokens),
            ("  written to the cache", usage.cache_write_tokens),
            ("output", usage.output_tokens),
        ] {
            console::say(&format!("  {what:<24}{tokens:>10}"));
        }
    }

    /// The prompt, before the count of queued wakes and the `>`.
    fn label(&self) -> String {
        let Orders { mode, choice, .. } = &self.orders;
        let mode = if *mode == Mode::Chat { String::new() } else { format!(" {mode}") };
        let access = match self.access_level() {
            Access::Ask => String::new(),
            level => format!("({level}) "),
        };
        let session = self.conversation.session_name().map(|name| format!("[{name}] "));
        wording::one_line(&format!("{}{access}{}{mode}", session.unwrap_or_default(), choice.model))
    }
}
