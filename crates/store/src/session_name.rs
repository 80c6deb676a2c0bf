//! The names of sessions.

use std::{fmt, str::FromStr};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const LONGEST: usize = 128;
pub(crate) const PREFIX: &str = ".chatcli_session_";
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
