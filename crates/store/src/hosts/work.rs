//! Which conversations have something running, so that a stop can wait for its end.
//!
//! A host leaves its mark before it looks for a stop in the journal, and a stop is committed before
//! it looks for marks. So at least one of the two sees the other.

use std::{
    fs,
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering},
};

use super::{HostLock, Hosts};
use crate::{Error, Result};

const FOLDER: &str = ".work";

/// An empty file that names a conversation and a host, and counts only while that host lives.
pub struct WorkMark(PathBuf);

impl Drop for WorkMark {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

pub struct AtWork {
    pub conversation: String,
    pub host: String,
}

impl Hosts {
    pub fn mark_work(&self, conversation: &str, host: &HostLock) -> Result<WorkMark> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let (folder, serial) = (self.0.join(FOLDER), SERIAL.fetch_add(1, Ordering::Relaxed));
        let path = folder.join(format!("{conversation}.{}.{serial}", host.id));
        platform::file::create_private_folder(&folder)
            .and_then(|()| platform::file::private().write(true).create_new(true).open(&path))
            .map_err(Error::file("create", &path))?;
        Ok(WorkMark(path))
    }

    /// Removes the marks of dead hosts on its way.
    pub fn at_work(&self) -> impl Iterator<Item = AtWork> {
        fs::read_dir(self.0.join(FOLDER)).into_iter().flatten().flatten().filter_map(|mark| {
            let name = mark.file_name();
            let (conversation, host) = name.to_str()?.rsplit_once('.')?.0.split_once('.')?;
            if self.is_alive(host) {
                return Some(AtWork { conversation: conversation.into(), host: host.into() });
            }
            let _ = fs::remove_file(mark.path());
            None
        })
    }
}
