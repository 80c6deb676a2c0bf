//! `memory`: notes that every conversation sees.

use clap::Subcommand;

use crate::{
    app::App,
    messages::{failure::Failure, wording::one_line},
    tty::console,
};

#[derive(Subcommand)]
pub enum Memory {
    /// Add a note
    Save {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        text: Vec<String>,
    },
    /// List the notes, with their numbers
    List,
    /// Remove a note
    Forget {
        /// Its number in the list
        #[arg(value_name = "N")]
        number: usize,
    },
}

impl Memory {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        let memory = app.host.memory();
        match self {
            Self::Save { text } => {
                let note = text.join(" ");
                if note.trim().is_empty() {
                    return Err(Failure::usage("the note is empty"));
                }
                let number = memory.save(&note)?;
                console::say(&format!("saved note {number} in {}", memory.path().display()));
            }
            Self::List => {
                let notes = memory.notes()?;
                if notes.is_empty() {
                    console::say("no notes");
                }
                for (number, note) in (1..).zip(notes) {
                    console::say(&format!("{number:>2}. {}", note.replace('\n', "\n    ")));
                }
            }
            Self::Forget { number } => {
                console::say(&format!("forgot: {}", one_line(&memory.forget(*number)?)));
            }
        }
        Ok(())
    }
}
