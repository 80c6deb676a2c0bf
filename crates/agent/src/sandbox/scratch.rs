//! The folders that chatcli keeps in its home for confined commands.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use platform::{file, path, text::hex};
use sha2::{Digest, Sha256};

/// Longer than any park, in which a task runs no command or only one.
const KEPT_UNUSED: Duration = Duration::from_hours(15 * 24);

pub struct Scratch {
    /// The conversation's own.
    pub temporary: PathBuf,
    /// The project's own, so that its next task builds no slower.
    pub caches: PathBuf,
    /// Files that commands may only read.
    pub shown: PathBuf,
}

impl Scratch {
    pub fn open(home: &Path, conversation: &str, project: &Path) -> io::Result<Self> {
        let all = home.join("sandbox");
        let (own, caches) = (all.join(conversation), all.join(name_for(path::to_bytes(project))));
        let is_new = !own.exists();
        let make = |folder: PathBuf| file::create_private_folder(&folder).and(path::real(folder));
        let scratch = Self {
            temporary: make(own.join("tmp"))?,
            shown: make(own.join("shown"))?,
            caches: make(caches.join("caches"))?,
        };
        for used in [own, caches] {
            File::open(used)?.set_modified(SystemTime::now())?;
        }
        if is_new {
            remove_unused(&all)?;
        }
        Ok(scratch)
    }

    /// A file with these contents. It never changes, since another command may be using it.
    pub fn show(&self, contents: &[u8]) -> io::Result<PathBuf> {
        let path = self.shown.join(name_for(contents));
        if !path.exists() {
            file::replace(&path, |file| file.write_all(contents))?;
        }
        Ok(path)
    }
}

fn name_for(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes)[..12])
}

fn remove_unused(all: &Path) -> io::Result<()> {
    for entry in fs::read_dir(all)?.flatten() {
        let used = entry.metadata().and_then(|it| it.modified());
        if used.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
            // What cannot be removed is no reason to refuse a command.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
