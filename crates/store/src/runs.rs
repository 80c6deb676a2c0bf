//! The commands of `for_exit` parks: who started one, and how far it has come.
//!
//! Progress is kept in a file, which a supervisor can still write when the journal has moved on
//! to a schema or a key that it does not know.

use std::{io::Write, path::PathBuf};

use jiff::Timestamp;
use scheduler::Progress;

use crate::{Error, HostLock, Journal, Result, session::remove_if_present};

const FOLDER: &str = "runs";
const LARGEST_FILE: u64 = 1 << 20;

impl Journal {
    /// Of all that ever ask about one park, at most one gets `true`, and may start its command.
    pub fn claim_run(&self, token: &str, supervisor: &HostLock, now: Timestamp) -> Result<bool> {
        let sql = "UPDATE parks SET supervisor = ?2
                   WHERE token = ?1 AND supervisor IS NULL AND outcome IS NULL";
        self.commit(|| {
            let won = self.execute(sql, (token, supervisor.id()))? == 1;
            if won {
                let line = format!("started by process {}", std::process::id());
                self.add_to_trail(token, &line, now)?;
            }
            Ok(won)
        })
    }

    /// Needs no key, and works on any later schema.
    pub fn is_park_open(&self, token: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM parks WHERE token = ?1 AND outcome IS NULL";
        self.exists(sql, [token])
    }

    pub fn save_progress(&self, token: &str, progress: &Progress) -> Result<()> {
        let folder = self.home.join(FOLDER);
        platform::file::create_private_folder(&folder).map_err(Error::file("create", &folder))?;
        let fill = |file: &mut dyn Write| Ok(serde_json::to_writer(file, progress)?);
        self.seal.write_file(&self.progress_file(token), fill)
    }

    pub fn progress(&self, token: &str) -> Result<Option<Progress>> {
        let text = self.seal.read_file(&self.progress_file(token), LARGEST_FILE)?;
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    pub fn remove_progress(&self, token: &str) -> Result<()> {
        remove_if_present(&self.progress_file(token)).map(drop)
    }

    pub fn progress_file(&self, token: &str) -> PathBuf {
        self.home.join(FOLDER).join(format!("{token}.json"))
    }
}
