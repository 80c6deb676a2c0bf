//! Work on the home as a whole: looking for damage, and encrypting what is plain.

use std::path::{Path, PathBuf};

use platform::file::remove_abandoned_drafts;
use store::{Converted, Quarantined};

use super::Host;
use crate::Result;

/// The trash has a folder for each directory.
const DEEPEST_IN_HOME: u8 = 2;

pub struct Upkeep<'h> {
    host: &'h Host,
}

impl Host {
    pub fn upkeep(&self) -> Upkeep<'_> {
        Upkeep { host: self }
    }

    /// Moves a damaged journal out of the way, so that the next start makes a fresh one.
    pub fn quarantine(self, cause: String) -> Result<Quarantined> {
        Ok(self.journal.quarantine(cause)?)
    }
}

impl<'h> Upkeep<'h> {
    /// What had to be moved out of the way at this start.
    pub fn found_damaged(&self) -> Option<&'h Quarantined> {
        self.host.journal.found_damaged.as_ref()
    }

    pub fn quarantined_files(&self) -> Vec<PathBuf> {
        self.host.journal.quarantined_files()
    }

    pub fn find_damage(&self) -> Result<Option<String>> {
        Ok(self.host.journal.find_damage()?)
    }

    pub fn check_can_encrypt(&self) -> Result<()> {
        Ok(self.host.journal.check_can_encrypt(&self.host.lock)?)
    }

    /// Encrypts what is plain in the home, and `directory`'s sessions. Files are named by those
    /// who write them, never found by a pattern: the Go program keeps its own in the same folders.
    pub fn encrypt_all(&self, directory: &Path) -> Result<Converted> {
        let Host { journal, settings, lock, .. } = self.host;
        let files = journal.files();
        let of_park =
            |token: String| [self.host.snapshots().path_of(&token), files.progress().path(&token)];
        let sound = journal.parks().all()?.into_iter().map(|park| park.token);
        let damaged = journal.parks().unreadable()?.into_iter().filter(|it| it.damage.is_some());
        let mut paths: Vec<_> =
            sound.chain(damaged.map(|park| park.token)).flat_map(of_park).collect();
        paths.push(files.memory().path());
        paths.extend(files.contexts().paths()?);
        paths.extend(files.sessions(directory, settings.history_limit).own_paths()?);
        paths.extend(files.trashed_session_paths());
        // A write that was cut off may have left plain text in its draft.
        remove_abandoned_drafts(&settings.home, DEEPEST_IN_HOME);
        for folder in [directory, &settings.park_folder] {
            remove_abandoned_drafts(folder, 0);
        }
        Ok(journal.encrypt_all(lock, &settings.history_file, &paths)?)
    }
}
