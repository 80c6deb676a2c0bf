//! `/context`: what the conversation on the screen has attached.

use clap::Subcommand;

use super::Terminal;
use crate::{
    cli::commands::context::{Contexts, list, summary},
    messages::failure::Failure,
    tty::console,
};

#[derive(Subcommand)]
pub enum Action {
    /// Give a context to the model, from the next prompt on
    Attach {
        #[arg(value_name = "CONTEXT")]
        name: String,
    },
    /// Take a context back, or with no name all
    Detach {
        #[arg(value_name = "CONTEXT")]
        name: Option<String>,
    },
    /// List this conversation's contexts
    Attached,
    #[command(flatten)]
    Shared(Contexts),
}

impl Terminal<'_, '_> {
    pub(super) fn context(&mut self, action: Action) -> Result<(), Failure> {
        let conversation = &mut self.conversation;
        match action {
            Action::Attach { name } => {
                let context = conversation.contexts().attach(&name)?;
                console::say(&format!("attached {}", summary(&name, &context)));
            }
            Action::Detach { name } => {
                let detached = conversation.contexts().detach(name.as_deref())?;
                if detached.is_empty() {
                    return Err(Failure::usage(match name {
                        Some(name) => format!("{name} is not attached"),
                        None => "no context is attached".to_owned(),
                    }));
                }
                console::say(&format!("detached {}", detached.join(", ")));
            }
            Action::Attached => {
                list(self.app, conversation.attached_contexts(), "no context is attached");
            }
            Action::Shared(command) => {
                command.run(self.app)?;
                if let Contexts::Delete { name } = &command
                    && conversation.attached_contexts().contains(name)
                {
                    conversation.contexts().detach(Some(name))?;
                }
            }
        }
        Ok(())
    }
}
