//! How far the command of a `for_exit` park has come. This is kept in a file, which a supervisor
//! can still write when the journal has moved on to a schema or a key that it does not know.

use std::path::PathBuf;

use scheduler::Progress;

use super::{Files, create_folder, remove_if_present};
use crate::Result;

const FOLDER: &str = "runs";
const LARGEST_FILE: u64 = 1 << 20;

pub struct ProgressFiles<'a>(Files<'a>);

impl<'a> Files<'a> {
    pub fn progress(self) -> ProgressFiles<'a> {
        ProgressFiles(self)
    }
}

impl ProgressFiles<'_> {
    pub fn save(&self, token: &str, progress: &Progress) -> Result<()> {
        create_folder(&self.0.home.join(FOLDER))?;
        self.0
            .cipher
            .write_file(&self.path(token), |file| Ok(serde_json::to_writer(file, progress)?))
    }

    pub fn read(&self, token: &str) -> Result<Option<Progress>> {
        let text = self.0.cipher.read_file(&self.path(token), LARGEST_FILE)?;
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    pub fn remove(&self, token: &str) -> Result<()> {
        remove_if_present(&self.path(token)).map(drop)
    }

    pub fn path(&self, token: &str) -> PathBuf {
        self.0.home.join(FOLDER).join(format!("{token}.json"))
    }
}
