//! Files as they were before a tool changed them. They are apart from the log, which is loaded whole.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::de::Error as _;

use crate::{EntryId, Journal, Result};

pub struct FileCopy {
    /// `None` if there was no such file.
    pub bytes: Option<Vec<u8>>,
}

impl Journal {
    /// `started` is the entry that began the call. Belongs in one commit with the call's result.
    pub fn keep_file_copy(&self, started: EntryId, bytes: Option<&[u8]>) -> Result<()> {
        let body = self.seal.close(&bytes.map(|bytes| BASE64_STANDARD.encode(bytes)))?;
        self.execute("INSERT INTO file_copies VALUES (?1, ?2)", (started, body)).map(drop)
    }

    /// `None` if that call changed no file.
    pub fn file_copy(&self, started: EntryId) -> Result<Option<FileCopy>> {
        self.first("SELECT body FROM file_copies WHERE entry = ?1", [started], |row| {
            let text: Option<String> = self.unsealed(row, "body")?;
            let bytes = text.map(|text| BASE64_STANDARD.decode(text)).transpose();
            Ok(FileCopy { bytes: bytes.map_err(serde_json::Error::custom)? })
        })
    }
}
