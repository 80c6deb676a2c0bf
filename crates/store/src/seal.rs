//! The one seam between what was said and the disk.

use serde::{Serialize, de::DeserializeOwned};

use crate::Result;

/// Every stored text passes through here, in both directions.
#[derive(Default)]
pub(crate) struct Seal;

impl Seal {
    pub(crate) fn close(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(value)?)
    }

    pub(crate) fn close_file(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec_pretty(value)?)
    }

    pub(crate) fn open<T: DeserializeOwned>(&self, stored: &[u8]) -> Result<T> {
        Ok(serde_json::from_slice(stored)?)
    }
}
