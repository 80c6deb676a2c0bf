//! Named sets of files, kept as copies in the home.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use platform::file;
use serde::{Deserialize, Serialize};

use crate::{Error, Journal, Result, SessionName, session::remove_if_present};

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
    journal: &'a Journal,
    folder: PathBuf,
}

impl Journal {
    pub fn contexts(&self) -> Contexts<'_> {
        Contexts { journal: self, folder: self.home.join("context-sets") }
    }
}

impl Contexts<'_> {
    /// In order. No context is read for this.
    pub fn names(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::file("read", &self.folder))?,
        };
        let name = |entry: fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned())
        };
        let mut names: Vec<_> = entries.flatten().filter_map(name).collect();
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
        file::create_private_folder(folder).map_err(Error::file("create", folder))?;
        let _turn = file::take_turn(folder).map_err(Error::file("lock", folder))?;
        if self.read_at(&path)?.is_some() && !replace {
            return Err(Error::ContextExists(name.to_owned()));
        }
        self.journal.seal.write_file(&path, |file| Ok(serde_json::to_writer(file, context)?))
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        let path = self.path(name)?;
        self.journal.seal.check_unlocked(&path)?;
        if remove_if_present(&path)? { Ok(()) } else { Err(unknown(name)) }
    }

    fn read_at(&self, path: &Path) -> Result<Option<Context>> {
        let text = self.journal.seal.read_file(path, FILE_LIMIT)?;
        let context = text.map(|text| serde_json::from_str(&text)).transpose();
        context.map_err(io::Error::from).map_err(Error::file("read", path))
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        let name: SessionName = name.parse().map_err(Error::ContextName)?;
        Ok(self.folder.join(format!("{name}.json")))
    }
}

fn unknown(name: &str) -> Error {
    Error::Unknown { kind: "context", name: name.to_owned() }
}
