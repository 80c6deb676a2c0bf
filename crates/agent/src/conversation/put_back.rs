//! Undoing what `write` and `edit` did to files.
//!
//! A file is put back only if it is as the tools left it, so each change needs only a patch that
//! leads back from what it wrote.

use std::{collections::BTreeMap, io, path::PathBuf};

use platform::Secrets;
use store::{EntryId, FileCopy, LockedCopy, Undo};
use tools::{Plan, fingerprint, patch};
use transcript::Entry;

use super::{Conversation, Point};
use crate::{Error, Result};

/// A file that tools changed after a point. Its fingerprints are `None` for no file.
pub struct ChangedFile {
    pub path: PathBuf,
    /// The entries that began the changes, oldest first.
    changes: Vec<EntryId>,
    original: Option<String>,
    /// What the tools left. A change that was cut off left either of two contents.
    left: Vec<Option<String>>,
    /// Something else changed it between two of the tools' changes.
    interleaved: bool,
}

pub(super) fn undo_of(plan: &Plan, secrets: &Secrets) -> Result<Undo> {
    let (former, patch) = match &plan.former_bytes {
        None => (None, FileCopy::Absent),
        Some(bytes) => {
            let (former, patch) = (fingerprint(bytes), patch::between(&plan.bytes, bytes));
            // Judged by the whole file, since the patch may hold too little of a secret to tell.
            let patch = match &secrets.held_in(bytes)[..] {
                [] => FileCopy::Plain(patch),
                held => FileCopy::Locked(LockedCopy::new(patch, former.clone(), held)?),
            };
            (Some(former), patch)
        }
    };
    let (path, written) = (plan.change.path.clone(), fingerprint(&plan.bytes));
    Ok(Undo::Patch { path, former, written, patch })
}

impl Point {
    /// Leaves out those that are as they were anyway.
    pub fn files_changed_since(&self, conversation: &Conversation) -> Result<Vec<ChangedFile>> {
        let mut calls = Vec::new();
        conversation.journal.log().read(self.at, conversation.head, |id, entry| {
            match (entry, calls.last_mut()) {
                (Entry::Started { call, .. }, _) => calls.push((id, call, None)),
                (Entry::Answered { call, seen, .. }, Some(last)) if call == last.1 => last.2 = seen,
                _ => {}
            }
        })?;
        let mut files = BTreeMap::new();
        for (started, _, seen) in calls {
            let is_made = seen.is_some();
            let undo = conversation.journal.file_copies().get(started)?;
            let (path, former, written) = match (undo, seen) {
                (Some(Undo::Patch { path, former, written, .. }), _) => (path, former, written),
                (Some(Undo::Whole(copy)), Some((path, written))) => {
                    (path, fingerprint_in(copy), written)
                }
                _ => continue,
            };
            let file = files.entry(path.clone()).or_insert_with(|| ChangedFile {
                path,
                changes: Vec::new(),
                original: former.clone(),
                left: vec![former.clone()],
                interleaved: false,
            });
            file.changes.push(started);
            file.interleaved |= !file.left.contains(&former);
            file.left = if is_made { vec![Some(written)] } else { vec![Some(written), former] };
        }
        let is_changed = |file: &ChangedFile| {
            !tools::fingerprint_of(&file.path).is_ok_and(|now| now == file.original)
        };
        Ok(files.into_values().filter(is_changed).collect())
    }
}

impl ChangedFile {
    pub fn is_new(&self) -> bool {
        self.original.is_none()
    }

    /// Whether putting it back would undo the tools' work and nothing else.
    pub fn is_as_written(&self) -> bool {
        self.bytes_as_written().is_some()
    }

    /// False, and the file is left, unless it is [as written](Self::is_as_written).
    pub fn put_back(&self, conversation: &Conversation) -> Result<bool> {
        let Some(now) = self.bytes_as_written() else { return Ok(false) };
        let original =
            (!self.is_new()).then(|| self.original_bytes(now.clone(), conversation)).transpose()?;
        tools::swap(&self.path, Some(&now), original.as_deref()).map_err(|it| self.failure(it))
    }

    fn bytes_as_written(&self) -> Option<Vec<u8>> {
        let bytes = tools::read_if_present(&self.path).ok()??;
        (!self.interleaved && self.left.contains(&Some(fingerprint(&bytes)))).then_some(bytes)
    }

    fn original_bytes(&self, mut bytes: Vec<u8>, conversation: &Conversation) -> Result<Vec<u8>> {
        let secrets = conversation.secrets();
        let damaged = || self.failure(io::Error::other("its copy is gone or damaged"));
        let open = |copy| match copy {
            FileCopy::Absent => Err(damaged()),
            FileCopy::Plain(bytes) => Ok(bytes),
            FileCopy::Locked(locked) => locked.open(secrets.known()).map_err(|name| {
                self.failure(io::Error::other(format!(
                    "it held the secret {name}, and its copy opens only with that same value set"
                )))
            }),
        };
        for &started in self.changes.iter().rev() {
            match conversation.journal.file_copies().get(started)?.ok_or_else(damaged)? {
                Undo::Whole(copy) => bytes = open(copy)?,
                Undo::Patch { written, patch, .. } if written == fingerprint(&bytes) => {
                    bytes = patch::apply(&open(patch)?, &bytes).ok_or_else(damaged)?;
                }
                // It was cut off before it took effect.
                Undo::Patch { .. } => {}
            }
        }
        if Some(fingerprint(&bytes)) == self.original { Ok(bytes) } else { Err(damaged()) }
    }

    fn failure(&self, source: io::Error) -> Error {
        Error::PutBack { path: self.path.clone(), source }
    }
}

fn fingerprint_in(whole: FileCopy) -> Option<String> {
    match whole {
        FileCopy::Absent => None,
        FileCopy::Plain(bytes) => Some(fingerprint(&bytes)),
        FileCopy::Locked(locked) => Some(locked.fingerprint),
    }
}
