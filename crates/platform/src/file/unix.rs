//! Modes, owners and locks, as Unix has them.

use std::{
    fs::{self, DirBuilder, File, Metadata, OpenOptions},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown},
    path::Path,
};

use rustix::fs::{Mode, OFlags};
use xattr::FileExt;

/// Options with which a new file can be read by this user alone.
pub fn private() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

/// Creates a folder, and any above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn is_open_to_others(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.mode() & 0o077 != 0)
}

/// How many hard links lead to a file.
pub fn count_names(path: &Path) -> io::Result<u64> {
    Ok(fs::metadata(path)?.nlink())
}

/// Gives a file the mode of the one that it replaces, and as far as is allowed its owner and its
/// extended attributes, among which Linux keeps access lists.
pub fn take_on_attributes(file: &File, former: &File) -> io::Result<()> {
    let metadata = former.metadata()?;
    // Only root may give a file away, and others only to a group of their own.
    let _ = fchown(file, Some(metadata.uid()), Some(metadata.gid()))
        .or_else(|_| fchown(file, None, Some(metadata.gid())));
    // Not every file system has attributes, and some are the system's alone to set.
    for name in former.list_xattr().into_iter().flatten() {
        if let Ok(Some(value)) = former.get_xattr(&name)
            && let Err(error) = file.set_xattr(&name, &value)
            && !matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported)
        {
            return Err(error);
        }
    }
    file.set_permissions(metadata.permissions())
}

/// Locks a folder against other processes, waiting if need be, until the handle is dropped.
pub fn take_turn(folder: &Path) -> io::Result<File> {
    let turn = File::open(folder)?;
    turn.lock()?;
    Ok(turn)
}

/// Makes the renames in a folder outlast a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Opens a file so that [`open_unclaimed`] fails on it until the handle is closed.
pub(super) fn open_and_claim(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = options.open(path)?;
    // On a file system without locks `open_unclaimed` fails too, so the file is still safe.
    let _ = file.lock();
    Ok(file)
}

pub(super) fn open_unclaimed(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    file.try_lock()?;
    Ok(file)
}

pub(super) fn is_at(file: &File, path: &Path) -> bool {
    let identity = |file: Metadata| (file.dev(), file.ino());
    let named = path.symlink_metadata().map(identity);
    named.is_ok_and(|named| file.metadata().is_ok_and(|open| identity(open) == named))
}
