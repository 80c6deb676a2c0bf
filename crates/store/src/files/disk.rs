//! What all kinds of file share.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use crate::{Error, Result, encryption::Cipher};

#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub(crate) home: &'a Path,
    pub(crate) cipher: &'a Cipher,
}

pub(crate) fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Says whether there was such a file.
pub(super) fn remove_if_present(path: &Path) -> Result<bool> {
    Ok(if_present(platform::file::remove(path)).map_err(Error::file("remove", path))?.is_some())
}

pub(super) fn create_folder(path: &Path) -> Result<()> {
    platform::file::create_private_folder(path).map_err(Error::file("create", path))
}

/// A folder that cannot be listed counts as empty.
pub(crate) fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(super) fn json_stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(".json")
}

pub(super) fn modified(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).ok()?.modified().ok()?.try_into().ok()
}
