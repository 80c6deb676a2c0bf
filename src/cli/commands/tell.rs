//! `tell`: giving the user's words to a task.

use clap::Args;

use super::ToContinue;
use crate::{
    app::App,
    messages::{failure::Failure, wording::short},
    tty::console,
};

#[derive(Args)]
pub struct Tell {
    /// A conversation's id, a park's token or a job's id; a unique prefix will do
    id: String,
    /// The message, in quotes
    #[arg(allow_hyphen_values = true)]
    text: String,
}

impl Tell {
    pub async fn run(&self, app: &App) -> Result<ToContinue, Failure> {
        if self.text.trim().is_empty() {
            return Err(Failure::usage("there are no words to tell"));
        }
        let conversations = app.host.conversations();
        let mut conversation = conversations.open(&conversations.find(&self.id)?)?;
        conversation.tell(&self.text)?;
        console::note(&format!("told {}", short(conversation.id())));
        let needs_this_host = !conversation.is_taken_up_elsewhere().await?;
        Ok(ToContinue { conversation: conversations.find(conversation.id())?, needs_this_host })
    }
}
