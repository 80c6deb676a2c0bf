//! `check-journal`, and the reminder of damage that was set aside.

use clap::Args;
use store::UnreadablePark;

use crate::{
    app::App,
    messages::{failure::Failure, wording},
    tty::console,
};

#[derive(Args)]
pub struct CheckJournal {
    /// If it is damaged, keep it under another name and start a fresh one
    #[arg(long)]
    set_aside: bool,
}

impl CheckJournal {
    pub fn run(&self, app: App) -> Result<(), Failure> {
        if !self.set_aside {
            require_sound(&app)?;
        } else if let Some(cause) = app.host.upkeep().find_damage()? {
            console::warn(&wording::quarantined(&app.host.quarantine(cause)?));
            return Ok(());
        }
        remind(&app);
        console::say("the journal is sound");
        Ok(())
    }
}

pub fn require_sound(app: &App) -> Result<(), Failure> {
    let Some(cause) = app.host.upkeep().find_damage()? else { return Ok(()) };
    Err(Failure::new(format!("the journal is damaged: {cause}")).hint(
        "conversations that still open are unharmed. Save those that you need with \
         `chatcli session fork ID NAME`; then `chatcli check-journal --set-aside` starts a fresh \
         journal, and open parks come back from their snapshots",
    ))
}

/// For a command that has passed over them.
pub fn name_parks(parks: &[UnreadablePark]) {
    for park in parks {
        let (token, Some(cause)) = (wording::short(&park.token), &park.damage) else { continue };
        console::warn(&format!(
            "park {token} is damaged: {cause}; `chatcli cancel-park {token}` removes it"
        ));
    }
}

/// The process that set one aside may have been a daemon, whose log nobody reads.
pub fn remind(app: &App) {
    let files = app.host.upkeep().quarantined_files();
    let database = files.iter().rfind(|path| !path.to_string_lossy().ends_with("-wal"));
    let what = match database {
        Some(_) => "a damaged journal was set aside as",
        None => "steps were lost with a damaged write-ahead log, which is kept as",
    };
    if let Some(latest) = database.or(files.last()) {
        console::warn(&format!(
            "{what} {}; `chatcli parked` lists its open parks as foreign. To end this reminder, \
             move state.db.damaged-* out of that folder",
            latest.display()
        ));
    }
}
