//! The Windows side of `unix.rs`. A file takes its access list from its folder, and a user's profile
//! is private from the start, so no modes are set.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind},
    os::windows::fs::OpenOptionsExt,
    path::Path,
    thread,
    time::Duration,
};

use same_file::Handle;
use windows_sys::Win32::{
    Foundation::ERROR_SHARING_VIOLATION,
    Storage::FileSystem::{
        FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_DELETE_ON_CLOSE, FILE_FLAG_OPEN_REPARSE_POINT,
        FILE_SHARE_DELETE, FILE_SHARE_READ,
    },
};

const TURN: &str = ".chatcli-turn";
const RETRY_INTERVAL: Duration = Duration::from_millis(10);
/// Opening a file that is being deleted gives the same error as a read-only folder does. The first
/// passes, so the error is retried this many times.
const MAX_REFUSALS: u32 = 100;

pub fn private() -> OpenOptions {
    File::options()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn is_open_to_others(_: &Path) -> bool {
    false
}

pub fn count_names(path: &Path) -> io::Result<u64> {
    Ok(winapi_util::file::information(File::open(path)?)?.number_of_links())
}

pub fn take_on_attributes(_: &File, _former: &File) -> io::Result<()> {
    Ok(())
}

/// A folder cannot be locked, so the turn is a file that one process can have open at a time.
/// Windows deletes it when that process lets go, however it ends.
pub fn take_turn(folder: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.append(true).create(true).share_mode(0);
    options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
    let mut refusals = 0;
    loop {
        match options.open(folder.join(TURN)) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed()) => {}
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                refusals += 1;
                if refusals > MAX_REFUSALS {
                    return Err(error);
                }
            }
            turn => return turn,
        }
        thread::sleep(RETRY_INTERVAL);
    }
}

pub fn sync_folder(folder: &Path) -> io::Result<()> {
    let folder = File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder);
    // Not every file system can sync a folder, and the rename has been done either way.
    let _ = folder.and_then(|folder| folder.sync_all());
    Ok(())
}

/// A lock would shut out readers too, so the claim is that nobody else may write.
pub(super) fn open_and_claim(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path)
}

pub(super) fn open_unclaimed(path: &Path) -> io::Result<File> {
    open_and_claim(File::options().write(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT), path)
}

pub(super) fn is_at(file: &File, path: &Path) -> bool {
    let open = file.try_clone().and_then(Handle::from_file);
    open.is_ok_and(|open| Handle::from_path(path).is_ok_and(|named| named == open))
}
