//! A change to a file: worked out in memory, checked, then put on the disk in one step.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use platform::{Secrets, file, path::resolve};
use sha2::{Digest, Sha256};
use transcript::Output;

use crate::{
    failure::Failure,
    limits::FILE_LIMIT,
    placeholder,
    tool::{Change, Context, Finished},
};

/// A change that has not been made yet.
pub struct Plan {
    pub change: Change,
    pub former_bytes: Option<Vec<u8>>,
    pub bytes: Vec<u8>,
    /// What the model is told once it is made.
    pub summary: String,
}

impl Plan {
    /// Refuses a file that is too large or would lose a secret, and hides the secrets in the diff.
    pub fn checked(mut self, secrets: &Secrets) -> Result<Self, Failure> {
        if self.bytes.len() as u64 > FILE_LIMIT {
            return Err(Failure::TooLarge);
        }
        let Change { before, after, .. } = &mut self.change;
        if let Some(before) = before {
            placeholder::check_kept(before, after, secrets)?;
            *before = secrets.hide(before).into_owned();
        }
        *after = secrets.hide(after).into_owned();
        Ok(self)
    }

    fn changes_nothing(&self) -> bool {
        self.former_bytes.as_ref() == Some(&self.bytes)
    }

    pub fn into_change(self) -> Option<Change> {
        (!self.changes_nothing()).then_some(self.change)
    }

    pub fn apply(self) -> Result<Finished, Failure> {
        let path = &self.change.path;
        let seen = Some((path.clone(), fingerprint(&self.bytes)));
        if self.changes_nothing() {
            let output = Output::ok("the file already has this content");
            return Ok(Finished { seen, ..output.into() });
        }
        match self.former_bytes {
            Some(_) => overwrite(path, &self.bytes)?,
            None => create(path, &self.bytes)?,
        }
        let Self { change, former_bytes, summary, .. } = self;
        let output = Output::ok(summary);
        Ok(Finished { output, seen, change: Some(change), former_bytes })
    }
}

/// Resolves a file that may be changed, and gives its bytes if it exists.
pub fn load(name: &str, context: &Context) -> Result<(PathBuf, Option<Vec<u8>>), Failure> {
    let path = resolve(&context.workplace.directory, Path::new(name))?;
    let bytes = match file::read_within(&path, FILE_LIMIT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok((path, None)),
        bytes => bytes?,
    };
    if fs::metadata(&path)?.permissions().readonly() {
        return Err(Failure::ReadOnly);
    }
    if (context.last_seen)(&path).is_some_and(|seen| seen != fingerprint(&bytes)) {
        return Err(Failure::Stale);
    }
    Ok((path, Some(bytes)))
}

/// Tells one content of a file from another.
pub fn fingerprint(bytes: &[u8]) -> String {
    platform::text::hex(&Sha256::digest(bytes)[..16])
}

/// The fingerprint of a file as it is now. `None` if there is no such file.
pub fn fingerprint_of(path: &Path) -> io::Result<Option<String>> {
    match file::read_within(path, FILE_LIMIT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(fingerprint(&bytes?))),
    }
}

/// Undoes a change, given its [`Finished::former_bytes`].
pub fn put_back(path: &Path, former_bytes: Option<&[u8]>) -> io::Result<()> {
    match former_bytes {
        Some(bytes) => overwrite(path, bytes),
        None => file::remove(path),
    }
}

fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opened for writing because a rename alone would also replace another user's file.
    let former = File::options().write(true).open(path)?.metadata()?;
    file::replace(path, |draft| {
        draft.write_all(bytes)?;
        file::take_on_permissions(draft, &former)
    })
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    file::create(path, |draft| draft.write_all(bytes))
}
