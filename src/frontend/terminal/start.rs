//! From the start of the program to the first prompt.

use agent::{Runner, Unfinished, Work};
use render::style::{BOLD, DIM};
use store::{ConversationRow, State};

use super::{Terminal, input::Input, screen, setup};
use crate::{
    app::App,
    cli::{arguments::Arguments, commands::status::Item},
    messages::{
        failure::{Failure, Place},
        wording,
    },
    tty::console::{self, paint},
};

const NEWS_SHOWN: usize = 5;

impl<'r, 'a> Terminal<'r, 'a> {
    /// `None` if the user gave up on the set-up.
    pub(super) async fn start(
        app: &'a App,
        runner: &'r Runner<'a>,
        arguments: &Arguments,
    ) -> Result<Option<Self>, Failure> {
        let mut conversation = arguments.conversation(app)?;
        runner.show(&mut conversation)?;
        let mut input = Input::open(app);
        let task = &arguments.task;
        let choice = match input.keyboard() {
            Some(keyboard) => {
                setup::choose(app, task.provider, task.model.as_deref(), keyboard).await?
            }
            None => Some(task.choose_model(app).await?),
        };
        let Some(choice) = choice else { return Ok(None) };
        let orders = arguments.orders(app, choice, None, &conversation);
        let (listed_models, unfolded) = Default::default();
        let mut terminal = Self {
            app,
            runner,
            conversation,
            orders,
            input,
            listed_models,
            unfolded,
            has_named_access: task.scope.access.is_some(),
        };
        terminal.greet();
        if let Err(failure) = terminal.take_up_work().await {
            console::report(&failure, Place::Terminal);
        }
        if let Some(prompt) = &arguments.first_prompt {
            terminal.input.enter(prompt);
        }
        Ok(Some(terminal))
    }

    fn greet(&mut self) {
        if self.input.keyboard().is_some() {
            let version = format!("chatcli {}", env!("CARGO_PKG_VERSION"));
            let hint = paint(DIM, "/coder TASK to work, /help for more");
            screen::print(&[format!("{}  {hint}", paint(BOLD, &version))]);
        }
        if let Some(name) = self.conversation.session_name()
            && self.conversation.transcript().messages().is_empty()
            && !self.app.host.sessions(&self.app.directory).files().path(name).exists()
        {
            console::note(&format!("there is no session {name} yet; /session save creates it"));
        }
        if self.orders.yes {
            console::warn("with --yes, every call runs unasked unless a rule denies it");
        }
    }

    async fn take_up_work(&mut self) -> Result<(), Failure> {
        let host = &self.app.host;
        let Unfinished { adopted, left } = host.ownership().adopt_parks_in(&self.app.directory)?;
        self.recap();
        let now = host.now();
        crate::cli::commands::damage::name_parks(&host.parks().unreadable_open()?);
        for park in host.ownership().parks()? {
            console::say(&format!("took over park {}", wording::park_line(&park, &now)));
        }
        self.tell_news(left)?;
        if self.conversation.has_steps() {
            self.take_turn(Work::CarryOn).await?;
        }
        for row in adopted.into_iter().filter(|row| row.state == State::Blocked) {
            self.wake(row).await?;
        }
        Ok(())
    }

    /// What finished here while nobody looked, and what is stuck or runs in the background.
    fn tell_news(&self, unfinished: Vec<ConversationRow>) -> Result<(), Failure> {
        let host = &self.app.host;
        let mut news = host.conversations().finished_unseen_in(&self.app.directory)?;
        news.extend(unfinished);
        let (now, more) = (host.now(), news.len().saturating_sub(NEWS_SHOWN));
        for row in news.into_iter().take(NEWS_SHOWN) {
            console::say(&Item::of(self.app, row.clone()).describe(
                self.app,
                Place::Terminal,
                &now,
            ));
            host.conversations().mark_seen(&row.id)?;
        }
        if more > 0 {
            console::say(&format!("and {more} more; /status lists them"));
        }
        Ok(())
    }
}
