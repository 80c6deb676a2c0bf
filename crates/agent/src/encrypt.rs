//! Which files `config encrypt` converts.

use std::path::Path;

use platform::file::remove_abandoned_drafts;
use store::{Converted, Park};

use crate::{Host, Result};

/// The trash has a folder for each directory.
const DEEPEST_IN_HOME: u8 = 2;

impl Host {
    pub fn check_can_encrypt(&self) -> Result<()> {
        Ok(self.journal.check_can_encrypt(&self.lock)?)
    }

    /// Encrypts what is plain in the home, and `directory`'s sessions. Files are named by those
    /// who write them, never found by a pattern: the Go program keeps its own in the same folders.
    pub fn encrypt_all(&self, directory: &Path) -> Result<Converted> {
        let journal = &self.journal;
        let files_of = |park: &Park| {
            [self.snapshots().path(park), journal.files().progress().path(&park.token)]
        };
        let mut files: Vec<_> = journal.parks().all()?.iter().flat_map(files_of).collect();
        files.push(journal.files().memory().path());
        files.extend(journal.files().contexts().paths()?);
        files.extend(journal.files().sessions(directory, self.settings.history_limit).own_paths()?);
        files.extend(journal.files().trashed_session_paths());
        // A write that was cut off may have left plain text in its draft.
        remove_abandoned_drafts(&self.settings.home, DEEPEST_IN_HOME);
        for folder in [directory, &self.settings.park_folder] {
            remove_abandoned_drafts(folder, 0);
        }
        Ok(journal.encrypt_all(&self.lock, &self.settings.history_file, &files)?)
    }
}
