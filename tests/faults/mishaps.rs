//! Faults that pass: a journal that another program has locked, and a full disk.

use std::{thread, time::Duration};

use crate::user::User;

#[derive(Clone, Copy)]
pub enum Mishap {
    LockedJournal,
    /// Only Linux can limit another process, so elsewhere nothing happens.
    FullDisk,
}

impl Mishap {
    /// Does `meanwhile` as soon as it has struck, and lets it last for `time` after that.
    pub fn strike(self, user: &User, time: Duration, meanwhile: impl FnOnce()) {
        let last = || {
            meanwhile();
            thread::sleep(time);
        };
        match self {
            Self::LockedJournal => {
                let path = user.sandbox.home().join("state.db");
                let other = path.exists().then(|| rusqlite::Connection::open(path).unwrap());
                // It may lose to a process that is making or recovering the journal.
                let _ = other.as_ref().map(|other| other.execute_batch("BEGIN IMMEDIATE"));
                last();
            }
            Self::FullDisk => {
                #[cfg(target_os = "linux")]
                let _full = user.sandbox.fill_disk();
                last();
            }
        }
    }
}
