//! Named sets of files, kept as copies in the home.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use platform::file;
use serde::{Deserialize, Serialize};

use super::{Files, create_folder, if_present, json_stem, remove_if_present};
use crate::{Error, Result, SessionName, Subject};

/// The most bytes in one context, and in all that a conversation has attached.
pub const CONTEXT_LIMIT: u64 = 10 << 20;
/// JSON spells a control character in six bytes.
const FILE_LIMIT: u64 = 7 * CONTEXT_LIMIT;

#[derive(Serialize, Deserialize)]
pub struct Context {
    /// What the files' paths are relative to.
    pub directory: String,
    pub created_at: Timestamp,
    pub files: Vec<ContextFile>,
}

#[derive(Serialize, Deserialize)]
pub struct ContextFile {
    pub path: String,
    pub text: String,
}

impl Context {
    pub fn size(&self) -> u64 {
        self.files.iter().map(|file| file.text.len() as u64).sum()
    }
}

pub struct Contexts<'a> {
    files: Files<'a>,
    folder: PathBuf,
}

impl<'a> Files<'a> {
    pub fn contexts(self) -> Contexts<'a> {
        Contexts { files: self, folder: self.home.join("context-sets") }
    }
}

impl Contexts<'_> {
    /// In order. No context is read for this.
    pub fn names(&self) -> Result<Vec<String>> {
        let entries =
            if_present(fs::read_dir(&self.folder)).map_err(Error::file("read", &self.folder))?;
        let name = |entry: fs::DirEntry| json_stem(&entry.path()).map(str::to_owned);
        let mut names: Vec<_> = entries.into_iter().flatten().flatten().filter_map(name).collect();
        names.sort();
        Ok(names)
    }

    pub fn paths(&self) -> Result<Vec<PathBuf>> {
        Ok(self.names()?.iter().filter_map(|name| self.path(name).ok()).collect())
    }

    pub fn read(&self, name: &str) -> Result<Context> {
        self.read_at(&self.path(name)?)?.ok_or_else(|| unknown(name))
    }

    pub fn write(&self, name: &str, context: &Context, replace: bool) -> Result<()> {
        let (path, folder) = (self.path(name)?, &self.folder);
        create_folder(folder)?;
        let _turn = file::take_turn(folder).map_err(Error::file("lock", folder))?;
        if self.read_at(&path)?.is_some() && !replace {
            return Err(Error::ContextExists(name.to_owned()));
        }
        self.files.cipher.write_file(&path, |file| Ok(serde_json::to_writer(file, context)?))
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        let path = self.path(name)?;
        self.files.cipher.check_unlocked(&path)?;
        if remove_if_present(&path)? { Ok(()) } else { Err(unknown(name)) }
    }

    fn read_at(&self, path: &Path) -> Result<Option<Context>> {
        let text = self.files.cipher.read_file(path, FILE_LIMIT)?;
        let context = text.map(|text| serde_json::from_str(&text)).transpose();
        context.map_err(io::Error::from).map_err(Error::file("read", path))
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        let name: SessionName = name.parse().map_err(Error::ContextName)?;
        Ok(self.folder.join(format!("{name}.json")))
    }
}

fn unknown(name: &str) -> Error {
    Error::Unknown { kind: Subject::Context, name: name.to_owned() }
}
