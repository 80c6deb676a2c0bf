//! The folder of snapshots, which are portable copies of the open parks.

use std::{
    io,
    path::{Path, PathBuf},
};

use transcript::Message;

use super::{Files, create_folder, json_stem, modified, paths_in, remove_if_present};
use crate::{
    Error, Foreign, Park, Result,
    encryption::Cipher,
    formats::{read_snapshot, write_snapshot},
};

pub struct Snapshots<'a> {
    cipher: &'a Cipher,
    folder: &'a Path,
    size_limit: u64,
}

impl<'a> Files<'a> {
    pub fn snapshots(self, folder: &'a Path, size_limit: u64) -> Snapshots<'a> {
        Snapshots { cipher: self.cipher, folder, size_limit }
    }
}

impl Snapshots<'_> {
    /// One that is too large to read is written all the same, since the limit can be raised, and
    /// then gives [`Error::SnapshotTooLarge`].
    pub fn write(&self, park: &Park, history: &[Message]) -> Result<()> {
        create_folder(self.folder)?;
        let path = self.path(park);
        self.cipher.write_file(&path, |file| write_snapshot(park, history, file))?;
        if self.cipher.length_of_text(&path)? > self.size_limit {
            return Err(Error::SnapshotTooLarge { path, limit: self.size_limit });
        }
        Ok(())
    }

    pub fn read(&self, path: &Path) -> Result<Foreign> {
        let missing = io::Error::new(io::ErrorKind::NotFound, "no such file");
        let text = self.cipher.read_file(path, self.size_limit);
        let text = text.map_err(|error| error.over_session_limit(self.size_limit))?;
        let text = text.ok_or_else(|| Error::file("read", path)(missing))?;
        read_snapshot(&text, modified(path).unwrap_or_default()).map_err(Error::flawed(path))
    }

    pub fn exists(&self, park: &Park) -> bool {
        self.path(park).exists()
    }

    pub fn path(&self, park: &Park) -> PathBuf {
        self.path_of(&park.token)
    }

    pub fn path_of(&self, token: &str) -> PathBuf {
        self.folder.join(format!("{token}.json"))
    }

    /// For a park that cannot be read. Says whether there was one.
    pub fn discard(&self, token: &str) -> Result<bool> {
        remove_if_present(&self.path_of(token))
    }

    /// Says whether there was one.
    pub(crate) fn remove(&self, park: &Park) -> Result<bool> {
        remove_if_present(&self.path(park))
    }

    /// The files here and then those in `go_folder`, each with the token in its name.
    pub(crate) fn list(&self, go_folder: Option<&Path>) -> Vec<(String, PathBuf)> {
        let paths = [self.folder].into_iter().chain(go_folder).flat_map(paths_in);
        let named = paths.filter_map(|path| Some((json_stem(&path)?.to_owned(), path)));
        named.filter(|(token, _)| !token.starts_with('.')).collect()
    }
}
