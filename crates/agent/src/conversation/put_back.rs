//! Undoing what `write` and `edit` did to files.

use std::{collections::BTreeMap, io, path::PathBuf};

use platform::Secrets;
use store::{EntryId, FileCopy, LockedCopy};
use tools::fingerprint;
use transcript::Entry;

use super::{Conversation, Point};
use crate::{Error, Result};

/// A file that tools changed after a point. Its fingerprints are `None` for no file.
pub struct ChangedFile {
    pub path: PathBuf,
    /// The entry that has the copy from before the first change.
    copy: EntryId,
    original: Option<String>,
    written: Option<String>,
    /// Something else changed it between two of the tools' changes.
    interleaved: bool,
}

impl ChangedFile {
    pub fn is_new(&self) -> bool {
        self.original.is_none()
    }

    /// Whether putting it back would undo the tools' work and nothing else.
    pub fn is_as_written(&self) -> bool {
        !self.interleaved && self.has(&self.written)
    }

    fn has(&self, content: &Option<String>) -> bool {
        tools::fingerprint_of(&self.path).is_ok_and(|now| now == *content)
    }
}

/// What is stored of a file's former bytes.
pub(crate) fn copy_of(bytes: Option<Vec<u8>>, secrets: &Secrets) -> Result<FileCopy> {
    let Some(bytes) = bytes else { return Ok(FileCopy::Absent) };
    let held = secrets.held_in(&bytes);
    if held.is_empty() {
        return Ok(FileCopy::Plain(bytes));
    }
    let fingerprint = fingerprint(&bytes);
    Ok(FileCopy::Locked(LockedCopy::new(bytes, fingerprint, &held)?))
}

impl Point {
    /// Leaves out those that are as they were anyway.
    pub fn files_changed_since(&self, conversation: &Conversation) -> Result<Vec<ChangedFile>> {
        let (mut calls, mut started) = (Vec::new(), None);
        conversation.journal.log().read(self.at, conversation.head, |id, entry| match entry {
            Entry::Started { .. } => started = Some(id),
            Entry::Answered { seen, .. } => calls.extend(started.take().zip(seen)),
            _ => {}
        })?;
        let mut files = BTreeMap::new();
        for (copy, (path, written)) in calls {
            let Some(former) = conversation.journal.file_copies().get(copy)? else { continue };
            let former = match former {
                FileCopy::Absent => None,
                FileCopy::Plain(bytes) => Some(fingerprint(&bytes)),
                FileCopy::Locked(locked) => Some(locked.fingerprint),
            };
            let file = files.entry(path.clone()).or_insert_with(|| ChangedFile {
                path,
                copy,
                original: former.clone(),
                written: former.clone(),
                interleaved: false,
            });
            file.interleaved |= file.written != former;
            file.written = Some(written);
        }
        Ok(files.into_values().filter(|file| !file.has(&file.original)).collect())
    }
}

impl ChangedFile {
    /// False, and the file is left, unless it is [as written](Self::is_as_written).
    pub fn put_back(&self, conversation: &Conversation) -> Result<bool> {
        let failed = |source| Error::PutBack { path: self.path.clone(), source };
        let copy = conversation.journal.file_copies().get(self.copy)?;
        let copy = copy.ok_or_else(|| failed(io::Error::other("its copy is gone")))?;
        if !self.is_as_written() {
            return Ok(false);
        }
        let bytes = match copy {
            FileCopy::Absent => None,
            FileCopy::Plain(bytes) => Some(bytes),
            FileCopy::Locked(locked) => Some(locked.open(conversation.secrets().known()).map_err(|name| {
                failed(io::Error::other(format!(
                    "it held the secret {name}, and its copy opens only with that same value set"
                )))
            })?),
        };
        tools::put_back(&self.path, bytes.as_deref()).map_err(failed)?;
        Ok(true)
    }
}
