//! `signal`: ending the waits for a name.

use std::io::{self, Read};

use clap::Args;
use scheduler::{LONGEST_SIGNAL_DATA, signal_name};
use store::Audience;

use crate::{
    app::App,
    messages::{
        failure::{Failure, Place},
        wording::count,
    },
    tty::console,
};

#[derive(Args)]
pub struct Signal {
    /// The name that tasks wait for
    #[arg(value_parser = signal_name)]
    name: String,
    /// Text for the model, 64 KiB at most; `-` reads stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    data: Option<String>,
    /// Only this task, in any project: a conversation's id, a park's token or a job's id
    #[arg(long, value_name = "ID")]
    to: Option<String>,
    /// The tasks of every project
    #[arg(long, conflicts_with = "to")]
    all: bool,
}

impl Signal {
    pub fn run(&self, app: &App, place: Place) -> Result<(), Failure> {
        let (data, signals) = (self.data(place)?, app.host.signals());
        let audience = match &self.to {
            Some(id) => signals.to_task(id)?,
            None if self.all => Audience::Everyone,
            None => signals.to_project_of(&app.directory),
        };
        let reached = signals.send(&self.name, &data, &audience, &app.directory)?;
        console::say(&format!("reached {}", count(reached, "task")));
        if reached == 0 {
            console::note("none waits for it now; a task already at work gets it when it parks");
        }
        Ok(())
    }

    fn data(&self, place: Place) -> Result<String, Failure> {
        let mut bytes = Vec::new();
        match (self.data.as_deref().unwrap_or_default(), place) {
            ("-", Place::Terminal) => {
                return Err(Failure::usage("`--data -` reads stdin, which only a shell can give"));
            }
            ("-", _) => {
                let read = io::stdin().take(LONGEST_SIGNAL_DATA as u64 + 1).read_to_end(&mut bytes);
                read.map_err(|error| Failure::new(format!("cannot read stdin: {error}")))?;
            }
            (text, _) => bytes.extend(text.bytes()),
        }
        if bytes.len() > LONGEST_SIGNAL_DATA {
            return Err(Failure::usage("the signal was not sent: its data is over 64 KiB")
                .hint("put the text in a file, and send the file's name"));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
