//! `write` and `edit`: worked out in memory, then put on the disk in one step.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use platform::{
    Secrets,
    file::{self, size},
    path::resolve,
};
use transcript::Output;

use crate::{
    Context, FILE_LIMIT, Finished, encoding::Format, failure::Failure, fingerprint, placeholder,
    replace::replace,
};

/// A file's decoded text before and after a call, for a diff. Secrets are hidden in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Resolved.
    pub path: PathBuf,
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
}

/// A change that has passed every check.
pub struct Plan {
    change: Change,
    former_bytes: Option<Vec<u8>>,
    bytes: Vec<u8>,
    summary: String,
}

impl Plan {
    pub fn write(name: &str, content: &str, context: &Context) -> Result<Self, Failure> {
        let (path, former_bytes) = load(name, context)?;
        let before = former_bytes.as_deref().map(|bytes| match Format::decode(bytes) {
            Some((_, text)) => text.into_owned(),
            None => format!("(binary data, {})\n", size(bytes.len() as u64)),
        });
        let verb = if before.is_some() { "replaced" } else { "created" };
        let summary = format!("{verb} {name} ({})", size(content.len() as u64));
        let change = Change { path, before, after: content.into() };
        Self { change, former_bytes, bytes: content.into(), summary }
            .checked(&context.workplace.secrets)
    }

    pub fn edit(
        name: &str,
        old: &str,
        new: &str,
        all: bool,
        context: &Context,
    ) -> Result<Self, Failure> {
        let (path, former_bytes) = load(name, context)?;
        let bytes = former_bytes.as_deref().ok_or(Failure::Missing)?;
        let (format, before) = Format::decode(bytes).ok_or(Failure::Binary)?;
        let (after, count) = replace(&before, old, new, all).map_err(|failure| match failure {
            Failure::NoMatch => {
                placeholder::quoted_in(old, &before, &context.workplace.secrets).unwrap_or(failure)
            }
            _ => failure,
        })?;
        let bytes = format.encode(&after)?;
        let summary = match count {
            1 => format!("edited {name}"),
            _ => format!("edited {name} in {count} places"),
        };
        let change = Change { path, before: Some(before.into_owned()), after };
        Self { change, former_bytes, bytes, summary }.checked(&context.workplace.secrets)
    }

    fn checked(mut self, secrets: &Secrets) -> Result<Self, Failure> {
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
            return Ok(Finished { seen, ..Output::ok("the file already has this content").into() });
        }
        match self.former_bytes {
            Some(_) => overwrite(path, &self.bytes)?,
            None => create(path, &self.bytes)?,
        }
        let Self { change, former_bytes, summary, .. } = self;
        Ok(Finished { output: Output::ok(summary), seen, change: Some(change), former_bytes })
    }
}

/// Resolves a file that may be changed, and gives its bytes if it exists.
fn load(name: &str, context: &Context) -> Result<(PathBuf, Option<Vec<u8>>), Failure> {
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
