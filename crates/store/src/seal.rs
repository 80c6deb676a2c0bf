//! The one seam between what was said and the disk.

use std::{
    io::{self, ErrorKind, Write},
    path::Path,
};

use platform::file;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

/// Every stored text passes through here, in both directions.
#[derive(Clone, Default)]
pub(crate) struct Seal;

impl Seal {
    pub(crate) fn close(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(value)?)
    }

    pub(crate) fn open<T: DeserializeOwned>(&self, stored: &[u8]) -> Result<T> {
        Ok(serde_json::from_slice(stored)?)
    }

    /// Replaces a file in one step. Only this user can read the new one.
    pub(crate) fn write_file(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        file::replace_private(path, fill).map_err(Error::file("write", path))
    }

    /// The text of a file that a person may have edited. `None` if there is no such file.
    pub(crate) fn read_file(&self, path: &Path, limit: u64) -> Result<Option<String>> {
        match file::read_within(path, limit).and_then(file::decode_text) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => text.map(Some).map_err(Error::file("read", path)),
        }
    }
}
