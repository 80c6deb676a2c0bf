//! Files as they were before a tool changed them. They are apart from the log, which is loaded whole.

use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_STANDARD};
use platform::Secret;
use serde::{Deserialize, Serialize};

use super::{Database, EntryId};
use crate::{Key, Result, encryption::Format};

/// What undoes one call. It is stored in journals: its serde form never changes.
#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Undo {
    /// Stored before the change, which may then never have been made. `former` and `written` are
    /// fingerprints, and `patch` makes the former content from the written one.
    Patch { path: PathBuf, former: Option<String>, written: String, patch: FileCopy },
    /// Schema 1 stored the whole former content, with the result that names the file.
    Whole(FileCopy),
}

/// Bytes of a file's former content.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum FileCopy {
    /// There was no such file.
    Absent,
    Plain(#[serde(with = "in_base64")] Vec<u8>),
    Locked(LockedCopy),
}

/// A file that holds secrets, encrypted under each of them in turn. Whoever can open it knows them
/// already.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedCopy {
    pub names: Vec<String>,
    /// Of the file itself.
    pub fingerprint: String,
    #[serde(with = "in_base64")]
    bytes: Vec<u8>,
}

impl LockedCopy {
    pub fn new(bytes: Vec<u8>, fingerprint: String, held: &[&Secret]) -> Result<Self> {
        let lock = |bytes: Vec<u8>, secret: &&Secret| {
            Key::from_secret(&secret.value).encrypt_bytes(Format::File, &bytes)
        };
        let names = held.iter().map(|secret| secret.name.clone()).collect();
        Ok(Self { names, fingerprint, bytes: held.iter().try_fold(bytes, lock)? })
    }

    /// The error names a secret whose value is not among the `known`, under any name.
    pub fn open(self, known: &[Secret]) -> Result<Vec<u8>, String> {
        self.names.into_iter().try_rfold(self.bytes, |bytes, name| {
            let mut keys = known.iter().map(|secret| Key::from_secret(&secret.value));
            keys.find_map(|key| key.decrypt(Format::File, bytes.clone())).ok_or(name)
        })
    }
}

pub struct FileCopies<'a>(pub(super) &'a Database);

impl FileCopies<'_> {
    /// `started` is the entry that began the call.
    pub fn keep(&self, started: EntryId, undo: &Undo) -> Result<()> {
        self.0.write(
            "INSERT INTO file_copies VALUES (?1, ?2)",
            (started, self.0.cipher.encrypt(undo)?),
        )
    }

    /// For a change that was given up.
    pub fn forget(&self, started: EntryId) -> Result<()> {
        self.0.write("DELETE FROM file_copies WHERE entry = ?1", [started])
    }

    /// `None` if that call changed no file.
    pub fn get(&self, started: EntryId) -> Result<Option<Undo>> {
        self.0.record("SELECT body FROM file_copies WHERE entry = ?1", [started])
    }
}

mod in_base64 {
    use serde::{Deserializer, Serializer, de::Error};

    use super::{BASE64_STANDARD, Deserialize, Engine};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(from)?).map_err(Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::{FileCopy, Undo};

    #[test]
    fn copies_of_the_first_release_open() {
        let read = |stored| serde_json::from_str::<Undo>(stored).unwrap();
        assert!(matches!(read("null"), Undo::Whole(FileCopy::Absent)));
        assert!(matches!(read(r#""aGk=""#), Undo::Whole(FileCopy::Plain(bytes)) if bytes == b"hi"));
        let locked = r#"{"names": ["KEY"], "fingerprint": "00", "bytes": "aGk="}"#;
        assert!(matches!(read(locked), Undo::Whole(FileCopy::Locked(_))));
    }
}
