//! The conversation and the mode that the arguments begin with.

use agent::{Choice, Conversation, Library, Orders};
use transcript::{Access, Mode};

use super::Arguments;
use crate::{app::App, cli::commands::expiry, messages::failure::Failure};

impl Arguments {
    /// `named` is the mode in the prompt. Without that or `--mode`, a continued one stays.
    pub fn orders(
        &self,
        app: &App,
        choice: Choice,
        named: Option<Mode>,
        conversation: &Conversation,
    ) -> Orders {
        let kept = self
            .continued
            .as_ref()
            .and(conversation.transcript().latest_terms())
            .map(|terms| terms.mode);
        let mut orders =
            self.task.orders(app, choice, named.or(self.mode).or(kept).unwrap_or_default());
        // The terminal may go on to other conversations, so it looks for a grant at each prompt.
        if self.prompt.is_some() && self.task.scope.access.is_none() {
            orders.scope.access = granted_access(&orders, conversation);
        }
        orders
    }

    /// The conversation to start with. Old ones expire meanwhile.
    pub fn conversation<'a>(&self, app: &'a App) -> Result<Conversation<'a>, Failure> {
        self.open(app).inspect(|conversation| expiry::expire(app, conversation))
    }

    /// A new conversation, or the one that `--continue` or `--session` means.
    fn open<'a>(&self, app: &'a App) -> Result<Conversation<'a>, Failure> {
        let conversations = app.host.conversations();
        let row = match &self.continued {
            None if let Some(name) = &self.session => {
                return Ok(app.host.sessions(&app.directory).open(name, self.prompt.is_some())?);
            }
            None => return Ok(conversations.begin(&app.directory)?),
            Some(Some(name)) => conversations.find(name)?,
            Some(None) => conversations.latest_in(&app.directory)?.ok_or_else(|| {
                Failure::usage("this directory has no conversation to continue")
                    .hint("leave out -c")
            })?,
        };
        Ok(conversations.open(&row)?)
    }
}

/// The level of `orders`, raised by an answer of `project` in this conversation and directory.
pub fn granted_access(orders: &Orders, conversation: &Conversation) -> Access {
    let is_granted = conversation.transcript().has_project_grant()
        && conversation.directory() == orders.directory;
    match orders.scope.access {
        Access::Ask if is_granted && !orders.yes => Access::Project,
        level => level,
    }
}

/// A prompt that names a skill or a custom command.
pub struct Called {
    /// What the model gets instead. Much of it comes from a file, so `@path` in it attaches nothing.
    pub text: String,
}

impl Called {
    /// `/NAME` may follow a mode, except for `/chat`, which sends the rest as it is.
    pub fn by(prompt: &str, app: &App) -> Result<Option<Self>, Failure> {
        let (mode, text) = split_mode(prompt);
        let Some(call) = text.trim().strip_prefix('/').filter(|_| mode != Some(Mode::Chat)) else {
            return Ok(None);
        };
        let (name, arguments) = call.split_once(char::is_whitespace).unwrap_or((call, ""));
        let library = Library::read(&app.host.settings, &app.directory);
        Ok(library.call(name, arguments.trim_start())?.map(|text| Self { text }))
    }

    /// The mode that it runs in if the user names none. Such files are written for a model with tools.
    pub fn mode_after(present: Mode) -> Mode {
        if present == Mode::Chat { Mode::Coder } else { present }
    }
}

/// Splits a leading `/coder`, `/agent`, `/run` or `/chat` from a prompt.
pub fn split_mode(prompt: &str) -> (Option<Mode>, &str) {
    let trimmed = prompt.trim_start();
    let (word, rest) = trimmed.split_once(char::is_whitespace).unwrap_or((trimmed, ""));
    let mode = word.strip_prefix('/').and_then(|name| {
        if name.eq_ignore_ascii_case("run") { Some(Mode::Agent) } else { Mode::named(name) }
    });
    (mode, if mode.is_some() { rest.trim_start() } else { prompt })
}
