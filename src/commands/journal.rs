//! `check-journal`, and the words for a journal that was set aside.

use clap::Args;
use store::Quarantined;

use crate::{App, console, failure::Failure};

const PARKS_RETURN: &str = "Open parks no longer wake by themselves: `chatcli parked` lists \
    them as foreign, and `chatcli resume TOKEN` carries one on";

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
        } else if let Some(cause) = app.host.journal.find_damage()? {
            tell(&app.host.journal.quarantine(cause)?);
            return Ok(());
        }
        console::say("the journal is sound");
        Ok(())
    }
}

pub fn require_sound(app: &App) -> Result<(), Failure> {
    let Some(cause) = app.host.journal.find_damage()? else { return Ok(()) };
    Err(Failure::new(format!("the journal is damaged: {cause}")).hint(
        "conversations that still open are unharmed. Save those that you need with \
         `chatcli session fork ID NAME`; then `chatcli check-journal --set-aside` starts a fresh \
         journal, and open parks come back from their snapshots",
    ))
}

pub fn tell(set_aside: &Quarantined) {
    console::warn(&match set_aside {
        Quarantined::Journal { path, cause } => format!(
            "the journal was damaged ({cause}), so a fresh one takes its place. What was left is \
             kept as {}. Saved sessions are unharmed. {PARKS_RETURN}",
            path.display()
        ),
        Quarantined::Log { path } => format!(
            "the journal's write-ahead log was damaged, and is kept as {}. The latest steps may be \
             missing, so check what a task has done before you carry it on. `chatcli parked` lists \
             a park that went missing as foreign",
            path.display()
        ),
    });
}

/// The process that set one aside may have been a daemon, whose log nobody reads.
pub fn remind(app: &App) {
    let files = app.host.journal.quarantined_files();
    let journal = files.iter().rfind(|path| !path.to_string_lossy().ends_with("-wal"));
    if let Some(latest) = journal.or(files.last()) {
        console::warn(&format!(
            "a damaged journal was set aside as {}; `chatcli parked` lists its open parks as \
             foreign. To end this reminder, move state.db.damaged-* out of that folder",
            latest.display()
        ));
    }
}
