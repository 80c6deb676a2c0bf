//! Encryption of the journal's records, of files, and of the lines of the input history.

mod convert;
mod key;

use std::{
    borrow::Cow,
    fs::File,
    io::{self, ErrorKind, Read, Write},
    path::Path,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use platform::file;
use serde::{Serialize, de::DeserializeOwned};

pub use self::key::*;
use crate::{Error, Result};

/// Begins an encrypted line, which goes on with a record in base64.
const LINE_MAGIC: &str = "CHATCLI_ENC_v2:";

/// Every stored text passes through here, in both directions. With a key it writes nothing in the
/// clear, and still reads what is plain.
#[derive(Clone, Default)]
pub(crate) struct Cipher(pub(crate) Option<Key>);

impl Cipher {
    pub(crate) fn has_key(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn key(&self) -> Result<&Key> {
        self.0.as_ref().ok_or(Error::NoKey)
    }

    /// Empty without a key, so that in SQL `key_id != ?` finds just the locked conversations.
    pub(crate) fn key_id(&self) -> &str {
        self.0.as_ref().map_or("", Key::id)
    }

    pub(crate) fn locked(&self, what: impl ToString) -> Error {
        Error::Locked { what: what.to_string(), has_key: self.has_key() }
    }

    pub(crate) fn encrypt(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        let Some(key) = &self.0 else { return Ok(serde_json::to_vec(value)?) };
        key.encrypt(Format::Record, |record| Ok(serde_json::to_writer(record, value)?))
    }

    pub(crate) fn decrypt<T: DeserializeOwned>(&self, stored: &[u8]) -> Result<T> {
        Ok(serde_json::from_slice(&self.json_of(stored)?)?)
    }

    pub(crate) fn json_of<'a>(&self, stored: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        if !stored.starts_with(RECORD_MAGIC) {
            return Ok(stored.into());
        }
        let json = self.0.as_ref().and_then(|key| key.decrypt(Format::Record, stored.to_vec()));
        json.map(Cow::from).ok_or_else(|| self.locked("a record in the journal"))
    }

    /// For a file that grows by lines.
    pub(crate) fn encrypt_line(&self, line: &str) -> Result<String> {
        if !self.has_key() {
            return Ok(line.to_owned());
        }
        Ok(format!("{LINE_MAGIC}{}", BASE64_STANDARD.encode(self.encrypt(&line)?)))
    }

    /// `None` for a locked line.
    pub(crate) fn decrypt_line(&self, stored: &str) -> Option<String> {
        match stored.strip_prefix(LINE_MAGIC) {
            Some(record) => self.decrypt(&BASE64_STANDARD.decode(record).ok()?).ok(),
            None => Some(stored.to_owned()),
        }
    }

    /// Replaces a file in one step, unless it is locked. Only this user can read the new one.
    pub(crate) fn write_file(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.check_unlocked(path)?;
        self.write_checked_file(path, fill)
    }

    /// For a caller that has just read the old file, which need not be decrypted twice.
    pub(crate) fn write_checked_file(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let written = match &self.0 {
            None => file::replace_private(path, fill),
            Some(key) => {
                let fill = |bytes: &mut Vec<u8>| fill(bytes).map_err(Error::file("write", path));
                let bytes = key.encrypt(Format::File, fill)?;
                file::replace_private(path, |file| file.write_all(&bytes))
            }
        };
        written.map_err(Error::file("write", path))
    }

    /// What a limit on reading counts of a file that this cipher wrote.
    pub(crate) fn length_of_text(&self, path: &Path) -> Result<u64> {
        let length = path.metadata().map_err(Error::file("read", path))?.len();
        Ok(length.saturating_sub(if self.has_key() { FILE_OVERHEAD as u64 } else { 0 }))
    }

    /// The text of a file that a person may have edited. `None` if there is no such file.
    pub(crate) fn read_file(&self, path: &Path, limit: u64) -> Result<Option<String>> {
        let bytes = if is_encrypted(path) {
            Ok(self.decrypt_file(path, limit)?)
        } else {
            file::read_within(path, limit)
        };
        match bytes.and_then(file::decode_text) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => text.map(Some).map_err(Error::file("read", path)),
        }
    }

    /// Call this before replacing or removing a file, so that one under another key is never lost.
    pub(crate) fn check_unlocked(&self, path: &Path) -> Result<()> {
        if is_encrypted(path) { self.decrypt_file(path, u64::MAX).map(drop) } else { Ok(()) }
    }

    fn decrypt_file(&self, path: &Path, limit: u64) -> Result<Vec<u8>> {
        let locked = || self.locked(path.display());
        let key = self.0.as_ref().ok_or_else(locked)?;
        let stored = file::read_within(path, limit.saturating_add(FILE_OVERHEAD as u64));
        key.decrypt(Format::File, stored.map_err(Error::file("read", path))?).ok_or_else(locked)
    }
}

fn is_encrypted(path: &Path) -> bool {
    let mut start = [0; FILE_MAGIC.len()];
    // Opening a named pipe would block.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == FILE_MAGIC
}
