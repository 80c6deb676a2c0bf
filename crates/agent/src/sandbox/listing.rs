//! What a sandbox needs to know of a project's folders, which are read again only once they change.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs, io, mem,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use platform::file::Stamp;
use policy::may_hold_secrets;

/// Some file systems keep times so coarse that a change this soon after another leaves no trace.
const SETTLING: Duration = Duration::from_secs(3);

type ByFolder = HashMap<PathBuf, (Stamp, Arc<[Entry]>)>;

/// Only the folders of the latest walk are kept, so that a daemon does not grow.
static LATEST: Mutex<Option<ByFolder>> = Mutex::new(None);

/// A folder, a `.git`, or a name that suggests secrets. Other entries are of no interest.
pub struct Entry {
    pub name: OsString,
    pub is_folder: bool,
}

/// One walk's listings. The next walk starts from them.
pub struct Listings {
    earlier: ByFolder,
    seen: ByFolder,
    settling: Duration,
}

impl Listings {
    pub fn resume() -> Self {
        let earlier = LATEST.lock().unwrap_or_else(PoisonError::into_inner).take();
        Self { earlier: earlier.unwrap_or_default(), seen: ByFolder::new(), settling: SETTLING }
    }

    pub fn of(&mut self, folder: &Path) -> io::Result<Arc<[Entry]>> {
        // With the dot, a folder that can be listed but not entered fails too.
        let inside = folder.join(".");
        let stamp = Stamp::if_older_than(&inside.metadata()?, self.settling);
        let entries = match self.earlier.remove(folder) {
            Some((then, entries)) if Some(then) == stamp => entries,
            _ => fs::read_dir(inside)?.flatten().filter_map(of_interest).collect(),
        };
        self.seen.extend(stamp.map(|stamp| (folder.to_owned(), (stamp, entries.clone()))));
        Ok(entries)
    }
}

impl Drop for Listings {
    fn drop(&mut self) {
        *LATEST.lock().unwrap_or_else(PoisonError::into_inner) = Some(mem::take(&mut self.seen));
    }
}

fn of_interest(entry: fs::DirEntry) -> Option<Entry> {
    let (name, is_folder) = (entry.file_name(), entry.file_type().is_ok_and(|it| it.is_dir()));
    (is_folder || name == ".git" || may_hold_secrets(name.as_ref()))
        .then_some(Entry { name, is_folder })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_read_again_once_it_changes_even_if_its_time_is_set_back() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let walk = |settling| {
            let mut listings = Listings::resume();
            listings.settling = settling;
            listings.of(folder).unwrap()
        };
        assert!(!Arc::ptr_eq(&walk(Duration::MAX), &walk(Duration::MAX)));
        assert!(Arc::ptr_eq(&walk(Duration::ZERO), &walk(Duration::ZERO)));

        let stamp = || Stamp::if_older_than(&folder.metadata().unwrap(), Duration::ZERO);
        let (before, modified) = (stamp(), folder.metadata().unwrap().modified().unwrap());
        fs::write(folder.join(".env"), "").unwrap();
        // This stands in for the settling, where the file system's clock is coarse.
        while {
            fs::File::open(folder).unwrap().set_modified(modified).unwrap();
            stamp() == before
        } {}
        assert_eq!(walk(Duration::ZERO)[0].name, ".env");
    }
}
