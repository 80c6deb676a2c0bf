//! A draft: a temporary file that is filled, and then renamed to its target.
//!
//! Its writer holds a claim on it, so one that is unclaimed was left by a crash. Drafts take the
//! lowest free number, so the next write in the folder finds and removes that one without a search.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use super::system::{is_at, open_and_claim, open_unclaimed};
use crate::fault;

const PREFIX: &str = ".chatcli-draft-";

/// It is removed when dropped, unless it has been renamed.
pub(super) struct Draft {
    pub file: File,
    path: PathBuf,
}

impl Draft {
    pub fn start(folder: &Path, mut options: OpenOptions) -> io::Result<Self> {
        options.write(true).create_new(true);
        for number in 0..u16::MAX {
            let path = folder.join(format!("{PREFIX}{number}"));
            // This fails, harmlessly, for a draft that is in use or is another user's.
            let _ = remove_if_abandoned(&path);
            let file = match open_and_claim(&mut options, &path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                file => file?,
            };
            if is_at(&file, &path) {
                return Ok(Self { file, path });
            }
        }
        Err(io::Error::other(format!("its folder is full of {PREFIX} files")))
    }

    pub fn replace(self, target: &Path) -> io::Result<()> {
        fault::around("rename", || fs::rename(&self.path, target))
    }

    /// Fails if the name is taken.
    pub fn create(self, target: &Path) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::{
                fs::{CWD, RenameFlags, renameat_with},
                io::Errno,
            };
            let rename = || renameat_with(CWD, &self.path, CWD, target, RenameFlags::NOREPLACE);
            match fault::around("rename", rename) {
                // Not every file system knows the flag.
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
                outcome => return Ok(outcome?),
            }
        }
        if target.symlink_metadata().is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.replace(target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if is_at(&self.file, &self.path) {
            let _ = super::remove(&self.path);
        }
    }
}

/// Removes what crashes have left in a folder, and in those up to `depth` levels below it.
pub fn remove_abandoned_drafts(folder: &Path, depth: u8) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            let _ = remove_if_abandoned(&entry.path());
        } else if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_abandoned_drafts(&entry.path(), depth - 1);
        }
    }
}

fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let file = open_unclaimed(path)?;
    // Its writer may have renamed it just before its claim ended.
    if is_at(&file, path) { super::remove(path) } else { Ok(()) }
}
