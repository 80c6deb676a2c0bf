//! A change to a file: worked out in memory, checked, then put on the disk in one step.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use platform::{Caller, Secrets, file, off_thread, path::find};
use sha2::{Digest, Sha256};
use transcript::Output;

use crate::{
    failure::Failure,
    limits::FILE_LIMIT,
    placeholder,
    tool::{Change, Context, Finished, Outcome, Tool},
};

/// A change that has not been made yet.
pub struct Plan {
    pub change: Change,
    pub former_bytes: Option<Vec<u8>>,
    pub bytes: Vec<u8>,
    /// What the model is told once it is made.
    pub(crate) summary: String,
}

impl Plan {
    /// Refuses a file that is too large or would lose a secret, and hides the secrets in the diff.
    pub(crate) fn checked(mut self, secrets: &Secrets) -> Result<Self, Failure> {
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

    pub(crate) fn into_change(self) -> Option<Change> {
        (!self.changes_nothing()).then_some(self.change)
    }

    pub(crate) fn into_outcome(self) -> Outcome {
        if !self.changes_nothing() {
            return Outcome::Planned(self);
        }
        let seen = Some((self.change.path, fingerprint(&self.bytes)));
        let output = Output::ok("the file already has this content");
        Outcome::Finished(Finished { seen, ..output.into() })
    }

    /// Makes the change that `tool` planned. `None`, with nothing done, if something else has
    /// changed the file since.
    pub async fn apply(self, tool: &dyn Tool, context: &Context) -> Option<Finished> {
        let Self { change, former_bytes, bytes, mut summary } = self;
        let apply = move |caller: &Caller| {
            let path = &change.path;
            // To write in place would keep the link, but a crash could then leave half a file.
            if let Ok(names @ 2..) = file::count_names(path) {
                summary += &format!(
                    ". It was one of {names} hard links to a file, and is now a file of its own; \
                     the others keep the old content"
                );
            }
            let is_made = swap_for(Some(caller), path, former_bytes.as_deref(), Some(&bytes))?;
            let (output, seen) = (Output::ok(summary), Some((path.clone(), fingerprint(&bytes))));
            io::Result::Ok(is_made.then_some(Finished { output, seen, change: Some(change) }))
        };
        let failed = |error| Some(context.cannot(tool.name(), tool.subject(), error).into());
        off_thread(apply).await.unwrap_or_else(failed)
    }
}

/// Resolves a file that may be changed, and gives its bytes if it exists.
pub fn load(name: &str, context: &Context) -> Result<(PathBuf, Option<Vec<u8>>), Failure> {
    let path = find(&context.workplace.directory, Path::new(name))?;
    let Some(bytes) = read_if_present(&path)? else { return Ok((path, None)) };
    if fs::metadata(&path)?.permissions().readonly() {
        return Err(Failure::ReadOnly);
    }
    if context.seen.get(&path).is_some_and(|seen| *seen != fingerprint(&bytes)) {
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
    Ok(read_if_present(path)?.as_deref().map(fingerprint))
}

/// Refuses a file that is too large to change.
pub fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match file::read_within(path, FILE_LIMIT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some),
    }
}

/// Gives a file the content `new` if it still has `old`, and says whether it did. `None` stands for
/// no file. No other swap, in any process, comes between the look and the change.
pub fn swap(path: &Path, old: Option<&[u8]>, new: Option<&[u8]>) -> io::Result<bool> {
    swap_for(None, path, old, new)
}

fn swap_for(
    caller: Option<&Caller>,
    path: &Path,
    old: Option<&[u8]>,
    new: Option<&[u8]>,
) -> io::Result<bool> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // The folder is locked because a change replaces the file, and with it any lock on it. On a
    // file system without locks, the look alone has to do.
    let _turn = file::take_turn(folder).ok();
    caller.map_or(Ok(()), Caller::check_is_waiting)?;
    if read_if_present(path)?.as_deref() != old {
        return Ok(false);
    }
    match (old, new) {
        (_, None) => file::remove(path)?,
        (None, Some(bytes)) => file::create(path, |draft| draft.write_all(bytes))?,
        (Some(_), Some(bytes)) => overwrite(path, bytes)?,
    }
    Ok(true)
}

fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opened for writing because a rename alone would also replace another user's file.
    let former = File::options().write(true).open(path)?;
    file::replace(path, |draft| {
        draft.write_all(bytes)?;
        file::take_on_attributes(draft, &former)
    })
}
