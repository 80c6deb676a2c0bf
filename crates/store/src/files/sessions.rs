//! Session files: conversations saved under a name, in a directory that the user owns.

use std::{
    cmp::Reverse,
    fs,
    io::{self, ErrorKind, IntoInnerError},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use transcript::{Message, Speaker, Transcript};

use super::{Files, json_stem, modified, remove_if_present};
use crate::{
    Error, Result, SessionFile, SessionName,
    formats::{Document, Meter, fingerprint, write_session},
    session_name::PREFIX,
};

const FIRST_WORDS: usize = 60;

/// One directory's sessions, with the Go program's behind them.
pub struct Sessions<'a> {
    pub(super) files: Files<'a>,
    pub(super) directory: &'a Path,
    size_limit: u64,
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

impl<'a> Files<'a> {
    pub fn sessions(self, directory: &'a Path, size_limit: u64) -> Sessions<'a> {
        Sessions { files: self, directory, size_limit }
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
                let Some(text) = self.text(&path).transpose() else { continue };
                let messages = text.and_then(|text| {
                    Document::session(&text).and_then(Document::skim).map_err(Error::flawed(&path))
                });
                listed.push(ListedSession {
                    name,
                    is_go: folder.is_go,
                    modified: modified(&path).unwrap_or_default(),
                    summary: messages.map(|messages| summary(&messages)),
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

    /// Gives the new file's fingerprint, and tells it to `announce` before the old file is gone.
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
        let outcome = self.files.cipher.write_checked_file(&path, |out| {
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
        self.files.cipher.check_unlocked(&self.path(name))?;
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

    pub(super) fn text(&self, path: &Path) -> Result<Option<String>> {
        let text = self.files.cipher.read_file(path, self.size_limit);
        text.map_err(|error| error.over_session_limit(self.size_limit))
    }

    pub(super) fn take_turn(&self) -> Result<fs::File> {
        platform::file::take_turn(self.directory).map_err(Error::file("lock", self.directory))
    }

    fn folders(&self) -> [Folder; 2] {
        [Folder::own(self.directory), Folder::go(self.files.home)]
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

/// A place that holds session files.
pub(super) struct Folder {
    path: PathBuf,
    prefix: &'static str,
    is_go: bool,
}

impl Folder {
    pub(super) fn own(directory: &Path) -> Self {
        Self { path: directory.to_owned(), prefix: PREFIX, is_go: false }
    }

    fn go(home: &Path) -> Self {
        Self { path: home.join("sessions"), prefix: "", is_go: true }
    }

    pub(super) fn files(&self) -> Result<Vec<(SessionName, PathBuf)>> {
        let entries = match fs::read_dir(&self.path) {
            Ok(entries) => entries,
            Err(error) if self.is_go || error.kind() == ErrorKind::NotFound => return Ok(vec![]),
            Err(error) => return Err(Error::file("list", &self.path)(error)),
        };
        let named = entries.flatten().filter_map(|entry| {
            let path = entry.path();
            Some((json_stem(&path)?.strip_prefix(self.prefix)?.parse().ok()?, path))
        });
        Ok(named.collect())
    }

    /// A file copied from another system may have its accents in another form.
    fn path(&self, name: &SessionName) -> PathBuf {
        let composed = self.path.join(format!("{}{name}.json", self.prefix));
        if name.as_str().is_ascii() || composed.exists() {
            return composed;
        }
        let mut files = self.files().unwrap_or_default().into_iter();
        files.find(|(found, _)| found == name).map_or(composed, |(_, path)| path)
    }
}
