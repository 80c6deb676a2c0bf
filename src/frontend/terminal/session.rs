//! `/session`: what changes or saves the conversation on the screen.

use agent::{Conversation, Error};
use clap::Subcommand;
use store::SessionName;

use super::{Terminal, picker, screen};
use crate::{
    cli::commands::{
        expiry,
        session::{self, Browse},
    },
    messages::{
        failure::Failure,
        wording::{count, short},
    },
    tty::console,
};

/// How many of the latest conversations the picker has.
const PICKED_FROM: u32 = 200;

#[derive(Subcommand)]
pub enum Session {
    /// Save this conversation under a name
    Save {
        #[arg(value_name = "SESSION")]
        name: Option<SessionName>,
        /// Replace another conversation's file, or one that changed on disk, unasked
        #[arg(long)]
        force: bool,
    },
    /// Go on from a session, or pick one
    Load {
        #[arg(value_name = "SESSION")]
        name: Option<SessionName>,
    },
    /// Start an empty conversation
    New,
    /// Save a copy under a new name, and move to it
    Fork { name: SessionName },
    /// Go back to a conversation that `recent` lists, or pick one
    Open {
        #[arg(value_name = "CONVERSATION")]
        id: Option<String>,
    },
    #[command(flatten)]
    Browse(Browse),
}

impl<'a> Terminal<'_, 'a> {
    pub(super) async fn session(&mut self, command: Session) -> Result<(), Failure> {
        let (host, directory) = (&self.app.host, &self.app.directory);
        match command {
            Session::Save { name, force } => self.save(name, force).await?,
            Session::Load { name } => {
                let Some(name) = self.named_or_picked_session(name).await? else { return Ok(()) };
                let loaded = host.sessions(directory).load(&name)?;
                let length = count(loaded.transcript().message_count(), "message");
                self.leave_for(loaded)?;
                console::say(&format!("loaded {name}: {length}"));
                self.recap();
            }
            Session::New => {
                self.leave_for(host.conversations().begin(directory)?)?;
                console::say("new conversation");
            }
            Session::Fork { name } => {
                let fork = session::fork(&mut self.conversation, &name)?;
                self.tell_of_parks()?;
                self.switch_to(fork)?;
            }
            Session::Open { id } => {
                let Some(id) = self.named_or_picked_conversation(id).await? else { return Ok(()) };
                // It cannot come to the screen in the middle of a turn.
                self.show_all_news().await;
                let row = host.conversations().find(&id)?;
                if row.id != self.conversation.id() {
                    self.leave_for(host.conversations().open(&row)?)?;
                    let terms = self.conversation.transcript().latest_terms();
                    self.orders.mode = terms.map_or(self.orders.mode, |terms| terms.mode);
                }
                self.recap();
                if self.conversation.has_steps() {
                    self.wake(row).await?;
                }
            }
            Session::Browse(browse) => {
                browse.run(self.app)?;
                if matches!(&browse, Browse::Delete { name } if self.conversation.session_name() == Some(name))
                {
                    self.switch_to(host.conversations().begin(directory)?)?;
                    console::say("new conversation");
                }
            }
        }
        Ok(())
    }

    async fn named_or_picked_session(
        &mut self,
        name: Option<SessionName>,
    ) -> Result<Option<SessionName>, Failure> {
        if name.is_some() {
            return Ok(name);
        }
        let choices = session::saved(self.app)?;
        self.pick(choices, Browse::List, "/session load NAME").await
    }

    async fn named_or_picked_conversation(
        &mut self,
        id: Option<String>,
    ) -> Result<Option<String>, Failure> {
        if id.is_some() {
            return Ok(id);
        }
        let mut choices = session::latest(self.app, PICKED_FROM)?;
        choices.retain(|(id, _)| id != self.conversation.id());
        self.pick(choices, Browse::Recent, "/session open ID").await
    }

    /// Where no picker can be drawn, the user gets the `list` and the `command` to type.
    async fn pick<T, const N: usize>(
        &mut self,
        choices: Vec<(T, [String; N])>,
        list: Browse,
        command: &str,
    ) -> Result<Option<T>, Failure> {
        if choices.is_empty() {
            return Err(Failure::new("this directory has nothing to go back to"));
        }
        match self.input.keyboard().filter(|_| screen::can_redraw()) {
            Some(keyboard) => Ok(picker::pick(keyboard, choices).await?),
            None => {
                list.run(self.app)?;
                Err(Failure::usage("name one of these").hint(command))
            }
        }
    }

    /// The former conversation's parks go on in the background.
    pub(super) fn switch_to(&mut self, mut next: Conversation<'a>) -> Result<(), Failure> {
        self.runner.show(&mut next)?;
        self.conversation = next;
        Ok(())
    }

    fn leave_for(&mut self, mut next: Conversation<'a>) -> Result<(), Failure> {
        self.runner.show(&mut next)?;
        if self.conversation.is_unsaved() {
            let id = short(self.conversation.id());
            let until = if self.conversation.is_on_disk() { "" } else { " until you exit" };
            console::say(&format!(
                "the conversation that you leave is kept{until}: /session open {id}"
            ));
        }
        expiry::expire(self.app, &next);
        let told = self.tell_of_parks();
        self.conversation = next;
        told
    }

    fn tell_of_parks(&self) -> Result<(), Failure> {
        for park in self.conversation.open_parks()? {
            let (token, id) = (short(&park.token), short(self.conversation.id()));
            console::say(&format!("park {token} goes on, and will wake in conversation {id}"));
        }
        Ok(())
    }

    async fn save(&mut self, name: Option<SessionName>, force: bool) -> Result<(), Failure> {
        let name = name.or_else(|| self.conversation.session_name().cloned()).ok_or_else(|| {
            Failure::usage("this conversation has no name yet").hint("/session save NAME")
        })?;
        match self.conversation.saving().save_as(&name, force) {
            Err(
                clash @ Error::Store(
                    store::Error::SessionExists(_) | store::Error::SessionChanged(_),
                ),
            ) => {
                let kept = Failure::new(&clash)
                    .hint("it is untouched; save under another name, or add --force");
                let Some(keyboard) = self.input.keyboard() else { return Err(kept) };
                let question = format!("{clash}. Replace it?");
                if keyboard.confirm(&question, Some(false)).await? != Some(true) {
                    console::say("not saved; /session save NAME keeps both");
                    return Ok(());
                }
                self.conversation.saving().save_as(&name, true)?;
            }
            saved => saved?,
        }
        let length = count(self.conversation.transcript().message_count(), "message");
        console::say(&format!("saved {name}: {length}"));
        Ok(())
    }
}
