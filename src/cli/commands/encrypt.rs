//! `config encrypt`.

use clap::Args;

use crate::{
    app::App,
    messages::{failure::Failure, wording::count},
    tty::{console, keyboard::Keyboard},
};

const WARNING: &str = "\
This encrypts the journal, snapshots, input history, memory, contexts, the trash and this
directory's sessions. Without the key, none of it can ever be read again.";

#[derive(Args)]
pub struct Encrypt {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Encrypt {
    /// Goes before [`Self::run`], in the front end that has the keyboard.
    pub async fn confirm(&self, app: &App, keyboard: Option<&mut Keyboard>) -> Result<(), Failure> {
        if self.yes {
            return Ok(());
        }
        app.host.upkeep().check_can_encrypt()?;
        console::note(WARNING);
        let keyboard = keyboard.ok_or_else(|| {
            Failure::usage("there is no terminal to ask in").hint("agree beforehand with --yes")
        })?;
        match keyboard.confirm("Encrypt?", Some(false)).await? {
            Some(true) => Ok(()),
            _ => Err(Failure::new("nothing was encrypted")),
        }
    }

    pub fn run(&self, app: &App) -> Result<(), Failure> {
        let converted = app.host.upkeep().encrypt_all(&app.directory)?;
        console::say(&format!(
            "encrypted {} in the journal and {}\n\
             sessions in other directories are encrypted at their next save",
            count(converted.records, "record"),
            count(converted.files, "file"),
        ));
        super::damage::name_parks(&app.host.parks().damaged()?);
        if converted.records_left > 0 {
            console::warn(&format!(
                "left {} of conversations under another key; run this with that key too",
                count(converted.records_left, "plain record")
            ));
        }
        converted.failures.iter().for_each(|failure| console::warn(&failure.to_string()));
        match converted.failures.len() {
            0 => Ok(()),
            files => Err(Failure::new(format!("left {} plain", count(files, "file")))
                .hint("mend the cause, and run this again")),
        }
    }
}
