//! Telling a damaged journal from one that is only out of reach, and setting it aside.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use transcript::Entry;

use crate::{Error, Journal, Plan, Result, hosts::HOSTS, journal::DATABASE, random_id};

const LOG: &str = "state.db-wal";
/// Whoever has the journal open shares a lock on this. SQLite's own locks need a sound file.
const PRESENCE: &str = "state.lock";
const SET_ASIDE_PREFIX: &str = "state.db.damaged-";
/// A write-ahead log begins with one of these, by the byte order of its checksums.
const LOG_MAGICS: [[u8; 4]; 2] = [[0x37, 0x7f, 0x06, 0x82], [0x37, 0x7f, 0x06, 0x83]];

/// What was found, and where the damaged file is now.
pub enum SetAside {
    /// A fresh journal has taken its place.
    Journal { path: PathBuf, cause: String },
    /// The journal goes on without its latest changes.
    Log { path: PathBuf },
}

/// The right to open the journal, or to move it. One process has it at a time.
pub(crate) struct Door<'a> {
    home: &'a Path,
    is_alone: bool,
    _turn: File,
}

impl<'a> Door<'a> {
    pub(crate) fn wait_at(home: &'a Path) -> Result<Self> {
        Self::on_turn(home, platform::file::take_turn(home).map_err(Error::file("lock", home))?)
    }

    fn on_turn(home: &'a Path, _turn: File) -> Result<Self> {
        // Nobody enters during this turn, so the answer holds after the lock is gone.
        let is_alone = match presence(home)?.try_lock() {
            Ok(()) => true,
            Err(TryLockError::WouldBlock) => false,
            Err(TryLockError::Error(error)) => {
                return Err(Error::file("lock", home.join(PRESENCE))(error));
            }
        };
        Ok(Self { home, is_alone, _turn })
    }

    /// Nobody moves the journal until the handle is dropped.
    pub(crate) fn enter(self) -> Result<File> {
        let presence = presence(self.home)?;
        presence.lock_shared().map_err(Error::file("lock", self.home))?;
        Ok(presence)
    }

    /// SQLite takes an empty file for a new database and deletes the log beside it, and it writes
    /// over a log whose header is bad. It says nothing of either, so this looks first.
    pub(crate) fn rescue_from_sqlite(&self) -> Result<Option<SetAside>> {
        let (database, log) = (self.home.join(DATABASE), self.home.join(LOG));
        let (size, has_log) = (size_of_file(&database)?, size_of_file(&log)? > Some(0));
        // A first start that was cut off leaves an empty file too, but has registered no host.
        let was_emptied = size == Some(0) && self.home.join(HOSTS).exists();
        if was_emptied || has_log && size <= Some(0) {
            return self.set_aside("it is empty or gone".to_owned()).map(Some);
        }
        if self.is_alone && has_log && !begins_like_a_log(&log)? {
            let path = log_of(&self.new_name()?);
            self.rename(&log, &path)?;
            return Ok(Some(SetAside::Log { path }));
        }
        Ok(None)
    }

    pub(crate) fn set_aside(&self, cause: String) -> Result<SetAside> {
        if !self.is_alone {
            return Err(Error::DamagedInUse(cause));
        }
        let (database, path) = (self.home.join(DATABASE), self.new_name()?);
        // SQLite reports some failures to read as corruption, and those may pass.
        let read = File::open(&database).and_then(|mut file| io::copy(&mut file, &mut io::sink()));
        if_present(read).map_err(Error::file("read", &database))?;
        // In this order, a crash in between leaves a lone log, which the next start sets aside.
        self.rename(&database, &path)?;
        self.rename(&self.home.join(LOG), &log_of(&path))?;
        Ok(SetAside::Journal { path, cause })
    }

    fn new_name(&self) -> Result<PathBuf> {
        let date = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        Ok(self.home.join(format!("{SET_ASIDE_PREFIX}{date}-{}", random_id(4)?)))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        if_present(platform::fault::around("rename", || fs::rename(from, to)))
            .and_then(|_| platform::file::sync_folder(self.home))
            .map_err(Error::file("set aside", from))
    }
}

impl Journal {
    /// Reads all of it, and says what is wrong. Records under another key are passed over.
    pub fn find_damage(&self) -> Result<Option<String>> {
        let check = || {
            let verdict = self.first("PRAGMA integrity_check(1)", (), |row| Ok(row.get(0)?))?;
            if let Some(flaw) = verdict.filter(|verdict: &String| verdict != "ok") {
                return Ok(flaw.lines().last().map(str::to_owned));
            }
            self.read_each::<Entry>("SELECT body FROM entries")?;
            self.read_each::<Plan>("SELECT plan AS body FROM parks")?;
            self.read_each::<Box<RawValue>>("SELECT body FROM environments")?;
            Ok(None)
        };
        check().or_else(|error: Error| error.damage().map(Some).ok_or(error))
    }

    fn read_each<T: DeserializeOwned>(&self, sql: &str) -> Result<()> {
        let read = self.rows(sql, (), |row| match self.unsealed::<T>(row, "body") {
            Ok(_) | Err(Error::Locked { .. }) => Ok(()),
            Err(error) => Err(error),
        });
        read.map(drop)
    }

    /// The next start finds no journal, and makes a fresh one.
    pub fn set_aside(self, cause: String) -> Result<SetAside> {
        let home = self.home.clone();
        // Taken before closing, or another start could put a sound journal in its place.
        let turn = platform::file::take_turn(&home).map_err(Error::file("lock", &home))?;
        self.close_untouched()?;
        Door::on_turn(&home, turn)?.set_aside(cause)
    }

    /// The files that were set aside, and that the user has not yet moved away.
    pub fn damaged_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.home).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(SET_ASIDE_PREFIX))
            .map(|entry| entry.path())
            .collect();
        paths.sort();
        paths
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

fn begins_like_a_log(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
    read.map_err(Error::file("read", path))?;
    Ok(LOG_MAGICS.iter().any(|magic| magic.starts_with(&start)))
}

fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
