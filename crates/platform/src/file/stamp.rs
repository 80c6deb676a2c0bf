//! Telling that a file or a folder has not changed, without reading it.

use std::{
    fs::Metadata,
    time::{Duration, SystemTime},
};

/// It rests on the time of the last change of status, which no program can set back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    identity: (u64, u64),
    changed: SystemTime,
}

impl Stamp {
    pub fn if_older_than(metadata: &Metadata, age: Duration) -> Option<Self> {
        Self::of(metadata).filter(|it| it.changed.elapsed().is_ok_and(|elapsed| elapsed >= age))
    }

    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(
            metadata.ctime().try_into().ok()?,
            metadata.ctime_nsec().try_into().ok()?,
        );
        let changed = SystemTime::UNIX_EPOCH.checked_add(since_epoch)?;
        Some(Self { identity: (metadata.dev(), metadata.ino()), changed })
    }

    #[cfg(not(unix))]
    fn of(_: &Metadata) -> Option<Self> {
        None
    }
}
