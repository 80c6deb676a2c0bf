//! Session files: conversations saved under a name, in a directory that the user owns.

mod chain;
mod document;
mod fields;
mod name;
mod read;
mod trash;
mod write;

use std::{
    cmp::Reverse,
    fs,
    io::{self, ErrorKind, IntoInnerError},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use transcript::{Message, Speaker, Transcript, Unknown};

pub(crate) use self::{document::Document, fields::Fields, write::History};
pub use self::{
    document::Flaw,
    name::{InvalidSessionName, SessionName},
    trash::TrashedSession,
    write::write_session,
};
use self::{
    name::Folder,
    write::{Meter, fingerprint},
};
use crate::{Error, Journal, Result};

const FIRST_WORDS: usize = 60;

/// One directory's sessions, with the Go program's behind them.
pub struct Sessions<'a> {
    journal: &'a Journal,
    directory: &'a Path,
    size_limit: u64,
}

#[derive(Debug)]
pub struct SessionFile {
    pub messages: Vec<Message>,
    pub unknown: Unknown,
    pub signed_under: Option<String>,
    /// Of the plain text.
    pub fingerprint: String,
    pub is_go: bool,
}

/// Which file a save may replace. One that cannot be read is never replaced.
#[derive(Debug, Clone, Copy)]
pub enum Replace<'a> {
    Nothing,
    /// The one with this fingerprint.
    Version(&'a str),
    Anything,
}

#[derive(Debug)]
pub struct ListedSession {
    pub name: SessionName,
    pub is_go: bool,
    pub modified: Timestamp,
    /// The number of messages, and the first words.
    pub summary: Result<(usize, String)>,
}

impl Journal {
    pub fn sessions<'a>(&'a self, directory: &'a Path, size_limit: u64) -> Sessions<'a> {
        Sessions { journal: self, directory, size_limit }
    }
}

impl Sessions<'_> {
    /// In alphabetical order. No file is read.
    pub fn names(&self) -> Result<Vec<SessionName>> {
        let mut names = Vec::new();
        for folder in self.folders() {
            names.extend(folder.files()?.into_iter().map(|(name, _)| name));
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Newest first. A file that cannot be read is listed with the reason.
    pub fn list(&self) -> Result<Vec<ListedSession>> {
        let mut listed = Vec::new();
        for folder in self.folders() {
            for (name, path) in folder.files()? {
                let Some(file) = self.read_at(&path, folder.is_go).transpose() else { continue };
                let modified = fs::metadata(&path).and_then(|metadata| metadata.modified()).ok();
                listed.push(ListedSession {
                    name,
                    is_go: folder.is_go,
                    modified: modified.and_then(|time| time.try_into().ok()).unwrap_or_default(),
                    summary: file.map(|file| summary(&file.messages)),
                });
            }
        }
        listed.sort_by_key(|session| (Reverse(session.modified), session.name.clone()));
        Ok(listed)
    }

    /// Where this directory's session of that name is, or would be.
    pub fn path(&self, name: &SessionName) -> PathBuf {
        Folder::own(self.directory).path(name)
    }

    /// The files of this directory's sessions, without the Go program's.
    pub fn own_paths(&self) -> Result<Vec<PathBuf>> {
        Ok(Folder::own(self.directory).files()?.into_iter().map(|(_, path)| path).collect())
    }

    /// This directory's session of that name, else the Go program's.
    pub fn read(&self, name: &SessionName) -> Result<Option<SessionFile>> {
        let read = |folder: Folder| self.read_at(&folder.path(name), folder.is_go).transpose();
        self.folders().into_iter().find_map(read).transpose()
    }

    /// Tells whether this directory's session has changed, without parsing it.
    pub fn fingerprint(&self, name: &SessionName) -> Result<Option<String>> {
        Ok(self.text(&self.path(name))?.as_deref().map(fingerprint))
    }

    /// Gives the new file's fingerprint.
    pub fn write(
        &self,
        name: &SessionName,
        transcript: &Transcript,
        replace: Replace<'_>,
    ) -> Result<String> {
        self.write_announced(name, transcript, replace, |_| Ok(()))
    }

    /// Like [`Self::write`], and tells `announce` the fingerprint before the old file is gone.
    pub fn write_announced(
        &self,
        name: &SessionName,
        transcript: &Transcript,
        replace: Replace<'_>,
        announce: impl FnOnce(&str) -> Result<()>,
    ) -> Result<String> {
        let _turn = self.take_turn()?;
        let path = self.path(name);
        self.check_replaceable(name, &path, replace)?;
        let mut written = String::new();
        let outcome = self.journal.seal.write_checked_file(&path, |out| {
            let mut meter = io::BufWriter::new(Meter::new(out, self.size_limit));
            write_session(transcript, &mut meter)?;
            written = meter.into_inner().map_err(IntoInnerError::into_error)?.fingerprint();
            announce(&written).map_err(io::Error::other)
        });
        outcome.map(|()| written).map_err(|error| error.over_session_limit(self.size_limit))
    }

    /// Says whether there was one. The Go program's sessions stay.
    pub fn remove(&self, name: &SessionName) -> Result<bool> {
        let _turn = self.take_turn()?;
        self.journal.seal.check_unlocked(&self.path(name))?;
        remove_if_present(&self.path(name))
    }

    fn check_replaceable(&self, name: &SessionName, path: &Path, replace: Replace) -> Result<()> {
        let Some(text) = self.text(path)? else { return Ok(()) };
        if matches!(replace, Replace::Version(known) if known == fingerprint(&text)) {
            return Ok(());
        }
        Document::session(&text).and_then(Document::check).map_err(Error::flawed(path))?;
        match replace {
            Replace::Nothing => Err(Error::SessionExists(name.clone())),
            Replace::Version(_) => Err(Error::SessionChanged(name.clone())),
            Replace::Anything => Ok(()),
        }
    }

    fn read_at(&self, path: &Path, is_go: bool) -> Result<Option<SessionFile>> {
        let Some(text) = self.text(path)? else { return Ok(None) };
        let file = Document::session(&text).and_then(|document| document.into_session(is_go));
        file.map(Some).map_err(Error::flawed(path))
    }

    fn text(&self, path: &Path) -> Result<Option<String>> {
        self.journal
            .seal
            .read_file(path, self.size_limit)
            .map_err(|error| error.over_session_limit(self.size_limit))
    }

    fn take_turn(&self) -> Result<fs::File> {
        platform::file::take_turn(self.directory).map_err(Error::file("lock", self.directory))
    }

    fn folders(&self) -> [Folder; 2] {
        [Folder::own(self.directory), Folder::go(&self.journal.home)]
    }
}

/// Says whether there was such a file.
pub(crate) fn remove_if_present(path: &Path) -> Result<bool> {
    match platform::file::remove(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Error::file("remove", path)(error)),
    }
}

fn summary(messages: &[Message]) -> (usize, String) {
    let said_by = |wanted: fn(Speaker) -> bool| {
        messages.iter().find_map(|message| match message {
            Message::Note(note) if wanted(note.speaker) => Some(note.text.as_str()),
            _ => None,
        })
    };
    let first = said_by(|speaker| speaker == Speaker::User).or_else(|| said_by(|_| true));
    let words = first.unwrap_or_default().split_whitespace();
    let letters = words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    (messages.iter().map(Message::count).sum(), letters.take(FIRST_WORDS).collect())
}
