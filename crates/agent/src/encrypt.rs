//! Which files `config encrypt` converts.

use std::path::Path;

use store::{Converted, Park};

use crate::{Host, Result};

impl Host {
    pub fn check_can_encrypt(&self) -> Result<()> {
        Ok(self.journal.check_can_encrypt(&self.lock)?)
    }

    /// Encrypts what is plain in the home, and `directory`'s sessions. Files are named by those
    /// who write them, never found by a pattern: the Go program keeps its own in the same folders.
    pub fn encrypt_all(&self, directory: &Path) -> Result<Converted> {
        let journal = &self.journal;
        let files_of =
            |park: &Park| [self.snapshots().path(park), journal.progress_file(&park.token)];
        let mut files: Vec<_> = journal.all_parks()?.iter().flat_map(files_of).collect();
        files.push(journal.memory().path());
        files.extend(journal.contexts().paths()?);
        files.extend(journal.sessions(directory, self.settings.history_limit).own_paths()?);
        files.extend(journal.trashed_session_paths());
        Ok(journal.encrypt_all(&self.lock, &self.settings.history_file, &files)?)
    }
}
