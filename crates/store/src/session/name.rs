//! The names of sessions, and the files that they stand for.

use std::{
    fmt, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    str::FromStr,
};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{Error, Result};

const LONGEST: usize = 128;
const PREFIX: &str = ".chatcli_session_";
/// What the 255 bytes of a file's name leave.
const MOST_BYTES: usize = 255 - PREFIX.len() - ".json".len();

/// A name that keeps to the rule, in composed form.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionName(String);

#[derive(Debug, thiserror::Error)]
pub enum InvalidSessionName {
    #[error(
        "a session name has 1 to {LONGEST} letters, digits, `.`, `_` or `-`, starts with a letter \
         or digit, and holds no `..`"
    )]
    AgainstTheRule,
    #[error(
        "this name takes {0} bytes, and a file's name has room for only {MOST_BYTES}; a letter \
         outside ASCII takes 2 to 4"
    )]
    TooManyBytes(usize),
}

impl SessionName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SessionName {
    type Err = InvalidSessionName;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name: String = text.nfc().take(LONGEST + 1).collect();
        let allowed = |c: char| c.is_alphanumeric() || is_combining_mark(c) || ".-_".contains(c);
        let valid = name.starts_with(char::is_alphanumeric)
            && name.chars().count() <= LONGEST
            && name.chars().all(allowed)
            && !name.contains("..");
        match name.len() {
            _ if !valid => Err(InvalidSessionName::AgainstTheRule),
            ..=MOST_BYTES => Ok(Self(name)),
            bytes => Err(InvalidSessionName::TooManyBytes(bytes)),
        }
    }
}

impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A place that holds session files.
pub(super) struct Folder {
    path: PathBuf,
    prefix: &'static str,
    pub(super) is_go: bool,
}

impl Folder {
    pub(super) fn own(directory: &Path) -> Self {
        Self { path: directory.to_owned(), prefix: PREFIX, is_go: false }
    }

    pub(super) fn go(home: &Path) -> Self {
        Self { path: home.join("sessions"), prefix: "", is_go: true }
    }

    pub(super) fn files(&self) -> Result<Vec<(SessionName, PathBuf)>> {
        let entries = match fs::read_dir(&self.path) {
            Ok(entries) => entries,
            Err(error) if self.is_go || error.kind() == ErrorKind::NotFound => return Ok(vec![]),
            Err(error) => return Err(Error::file("list", &self.path)(error)),
        };
        let named = entries.flatten().filter_map(|entry| {
            let file = entry.file_name();
            let name = file.to_str()?.strip_prefix(self.prefix)?.strip_suffix(".json")?;
            Some((name.parse().ok()?, entry.path()))
        });
        Ok(named.collect())
    }

    /// A file copied from another system may have its accents in another form.
    pub(super) fn path(&self, name: &SessionName) -> PathBuf {
        let composed = self.path.join(format!("{}{name}.json", self.prefix));
        if name.0.is_ascii() || composed.exists() {
            return composed;
        }
        let mut files = self.files().unwrap_or_default().into_iter();
        files.find(|(found, _)| found == name).map_or(composed, |(_, path)| path)
    }
}
