//! The lock under which the journal is opened, or quarantined if it is damaged.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::wal;
use crate::{Error, Result, files::if_present, hosts::HOSTS, random_id};

pub(super) const DATABASE: &str = "state.db";
const LOG: &str = "state.db-wal";
/// Whoever has the journal open shares a lock on this. SQLite's own locks need a sound file.
const PRESENCE: &str = "state.lock";
pub(super) const QUARANTINE_PREFIX: &str = "state.db.damaged-";

/// What was found, and where the damaged file is now.
pub enum Quarantined {
    /// A fresh journal has taken its place.
    Journal { path: PathBuf, cause: String },
    /// The journal goes on without its latest changes.
    Log { path: PathBuf },
}

/// The right to open the journal, or to move it. One process has it at a time.
pub(super) struct JournalLock<'a> {
    home: &'a Path,
    is_alone: bool,
    _turn: File,
}

impl<'a> JournalLock<'a> {
    pub(super) fn take(home: &'a Path) -> Result<Self> {
        Self::on_turn(home, platform::file::take_turn(home).map_err(Error::file("lock", home))?)
    }

    pub(super) fn on_turn(home: &'a Path, _turn: File) -> Result<Self> {
        // Nobody can open the journal during this turn, so the answer stays true until it ends.
        let is_alone = match presence(home)?.try_lock() {
            Err(TryLockError::Error(error)) => Err(Error::file("lock", home)(error))?,
            locked => locked.is_ok(),
        };
        Ok(Self { home, is_alone, _turn })
    }

    /// Nobody moves the journal until the handle is dropped.
    pub(super) fn share(self) -> Result<File> {
        let presence = presence(self.home)?;
        presence.lock_shared().map_err(Error::file("lock", self.home))?;
        Ok(presence)
    }

    /// SQLite takes an empty file for a new database and deletes the log beside it, and it writes
    /// over a log that is damaged. It says nothing of either, so this looks first.
    pub(super) fn check_files(&self) -> Result<Option<Quarantined>> {
        let (database, log) = (self.home.join(DATABASE), self.home.join(LOG));
        let (size, has_log) = (size_of_file(&database)?, size_of_file(&log)? > Some(0));
        // A first start that was cut off leaves an empty file too, but has registered no host.
        let was_emptied = size == Some(0) && self.home.join(HOSTS).exists();
        if was_emptied || has_log && size <= Some(0) {
            return self.quarantine("it is empty or gone".to_owned()).map(Some);
        }
        let is_damaged = || File::open(&log).and_then(wal::is_damaged);
        if self.is_alone && has_log && is_damaged().map_err(Error::file("read", &log))? {
            // A copy, since SQLite is still to take in the part that is sound.
            let path = log_of(&self.new_name()?);
            let copy = |to: &mut File| io::copy(&mut File::open(&log)?, to).map(drop);
            platform::file::replace(&path, copy).map_err(Error::file("set aside", &log))?;
            return Ok(Some(Quarantined::Log { path }));
        }
        Ok(None)
    }

    pub(super) fn quarantine(&self, cause: String) -> Result<Quarantined> {
        if !self.is_alone {
            return Err(Error::DamagedInUse(cause));
        }
        let (database, path) = (self.home.join(DATABASE), self.new_name()?);
        // SQLite reports some failures to read as corruption, and those may pass.
        let read = File::open(&database).and_then(|mut file| io::copy(&mut file, &mut io::sink()));
        if_present(read).map_err(Error::file("read", &database))?;
        // In this order, a crash in between leaves a lone log, which the next start quarantines.
        self.rename(&database, &path)?;
        self.rename(&self.home.join(LOG), &log_of(&path))?;
        Ok(Quarantined::Journal { path, cause })
    }

    fn new_name(&self) -> Result<PathBuf> {
        let date = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        Ok(self.home.join(format!("{QUARANTINE_PREFIX}{date}-{}", random_id(4)?)))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        if_present(platform::fault::around("rename", || fs::rename(from, to)))
            .and_then(|_| platform::file::sync_folder(self.home))
            .map_err(Error::file("set aside", from))
    }
}

fn presence(home: &Path) -> Result<File> {
    let file =
        platform::file::private().read(true).append(true).create(true).open(home.join(PRESENCE));
    file.map_err(Error::home(home))
}

/// SQLite finds a database's log by this name.
fn log_of(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

fn size_of_file(path: &Path) -> Result<Option<u64>> {
    if_present(fs::metadata(path).map(|file| file.len())).map_err(Error::file("read", path))
}
