//! Where expired sessions wait: a folder in the home for each directory.

use std::{
    cmp::Reverse,
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use platform::file;
use sha2::{Digest, Sha256};

use super::{
    Files, Folder, Sessions, create_folder, json_stem, modified, paths_in, remove_if_present,
};
use crate::{Error, Result, SessionName};

/// Its file's name is `<milliseconds>-<name>.json`, so one name can expire many times.
pub struct TrashedSession {
    pub name: SessionName,
    pub trashed_at: Timestamp,
    path: PathBuf,
}

impl Sessions<'_> {
    /// No file is read, and the Go program's are not looked at.
    pub fn unchanged_since(&self, cutoff: Timestamp) -> Result<Vec<SessionName>> {
        let files = Folder::own(self.directory).files()?.into_iter();
        let old = files.filter(|(_, path)| is_unchanged_since(path, cutoff));
        let mut names: Vec<_> = old.map(|(name, _)| name).collect();
        names.sort();
        Ok(names)
    }

    /// Copies it, then removes it. False if it was saved meanwhile, or is locked.
    pub fn trash(&self, name: &SessionName, cutoff: Timestamp, now: Timestamp) -> Result<bool> {
        let _turn = self.take_turn()?;
        let (path, folder) = (self.path(name), self.trash_folder());
        let text = match self.text(&path) {
            Ok(Some(text)) if is_unchanged_since(&path, cutoff) => text,
            Ok(_) | Err(Error::Locked { .. }) => return Ok(false),
            Err(error) => return Err(error),
        };
        let copy = folder.join(format!("{}-{name}.json", now.as_millisecond()));
        create_folder(&folder)?;
        self.files.cipher.write_file(&copy, |file| file.write_all(text.as_bytes()))?;
        // If the session stays, its copy must go, or a read-only directory adds one at every start.
        remove_if_present(&path).inspect_err(|_| _ = file::remove(&copy))
    }

    /// The latest comes first.
    pub fn trashed(&self) -> Vec<TrashedSession> {
        trashed_in(&self.trash_folder())
    }

    pub fn is_locked(&self, copy: &TrashedSession) -> bool {
        matches!(self.files.cipher.check_unlocked(&copy.path), Err(Error::Locked { .. }))
    }

    /// Brings back the latest of that name as a new file. Says whether there was one.
    pub fn restore(&self, name: &SessionName) -> Result<bool> {
        let _turn = self.take_turn()?;
        let latest = self.trashed().into_iter().find(|copy| copy.name == *name);
        let Some(copy) = latest else { return Ok(false) };
        let path = self.path(name);
        if path.symlink_metadata().is_ok() {
            return Err(Error::InTheWay(path));
        }
        let Some(text) = self.text(&copy.path)? else { return Ok(false) };
        self.files.cipher.write_file(&path, |file| file.write_all(text.as_bytes()))?;
        remove_if_present(&copy.path).map(|_| true)
    }

    /// Removes the copies that are not locked, and counts them.
    pub fn empty_trash(&self) -> Result<usize> {
        let unlocked = self.trashed().into_iter().filter(|copy| !self.is_locked(copy));
        unlocked.map(|copy| remove_if_present(&copy.path).map(usize::from)).sum()
    }

    fn trash_folder(&self) -> PathBuf {
        let digest = Sha256::digest(platform::path::to_bytes(self.directory));
        self.files.session_trash().join(platform::text::hex(&digest[..16]))
    }
}

impl Files<'_> {
    /// Empties old trash of every directory, since the user may never work in some of them again.
    pub fn purge_sessions(&self, trashed_before: Timestamp) -> Result<()> {
        for folder in paths_in(&self.session_trash()) {
            let mut copies = trashed_in(&folder);
            let held = copies.len();
            copies.retain(|copy| {
                copy.trashed_at < trashed_before && self.cipher.check_unlocked(&copy.path).is_ok()
            });
            copies.iter().try_for_each(|copy| remove_if_present(&copy.path).map(drop))?;
            if held > 0 && copies.len() == held {
                // Fails, as it should, if another process has put something in.
                let _ = fs::remove_dir(folder);
            }
        }
        Ok(())
    }

    /// Of every directory.
    pub fn trashed_session_paths(&self) -> impl Iterator<Item = PathBuf> {
        paths_in(&self.session_trash()).flat_map(|folder| trashed_in(&folder)).map(|copy| copy.path)
    }

    fn session_trash(&self) -> PathBuf {
        self.home.join("session-trash")
    }
}

fn trashed_in(folder: &Path) -> Vec<TrashedSession> {
    let parse = |path: PathBuf| {
        let (time, name) = json_stem(&path)?.split_once('-')?;
        let trashed_at = Timestamp::from_millisecond(time.parse().ok()?).ok()?;
        Some(TrashedSession { name: name.parse().ok()?, trashed_at, path })
    };
    let mut copies: Vec<_> = paths_in(folder).filter_map(parse).collect();
    copies.sort_by_key(|copy| Reverse(copy.trashed_at));
    copies
}

/// False for a link, because what it points to belongs to another directory.
fn is_unchanged_since(path: &Path, cutoff: Timestamp) -> bool {
    !path.is_symlink() && path.is_file() && modified(path).is_some_and(|time| time < cutoff)
}
