//! Collecting the files of a context.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use ignore::{DirEntry, WalkBuilder};
use platform::file;
use store::{CONTEXT_LIMIT, Context, ContextFile};

use crate::{Error, Result, host::Host, settings::Environment};

/// Enough of a large file to tell whether it is text.
const SNIFFED_BYTES: u64 = 8 << 10;

/// Why a file in a folder was left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Secret,
    Binary,
    /// A link, a pipe or a device.
    Special,
    Unreadable,
}

pub struct Gathered {
    pub context: Context,
    pub skipped: Vec<(Skip, String)>,
}

struct Gatherer<'a> {
    directory: &'a Path,
    home: PathBuf,
    files: Vec<ContextFile>,
    skipped: Vec<(Skip, String)>,
    seen: HashSet<PathBuf>,
    room: u64,
}

/// A file that is named is always taken, and folders are sifted. Known secrets are hidden.
pub fn gather(host: &Host, directory: &Path, paths: &[PathBuf]) -> Result<Gathered> {
    let settings = &host.settings;
    let mut gatherer = Gatherer {
        directory,
        home: platform::path::real(&settings.home).unwrap_or_default(),
        files: Vec::new(),
        skipped: Vec::new(),
        seen: HashSet::new(),
        room: CONTEXT_LIMIT,
    };
    for path in paths {
        let added = platform::path::real(settings.expand(path, directory)).and_then(|real| {
            if real.is_dir() { gatherer.add_folder(&real) } else { gatherer.add_file(&real) }
        });
        added.map_err(|source| match source.kind() {
            ErrorKind::FileTooLarge => Error::ContextTooLarge,
            _ => Error::Attachment { name: path.display().to_string(), source },
        })?;
    }
    let Gatherer { mut files, skipped, .. } = gatherer;
    let secrets = Environment::capture(settings)?.to_hide(settings, directory);
    for file in &mut files {
        file.text = secrets.hide(&file.text).into_owned();
    }
    let directory = directory.display().to_string();
    Ok(Gathered { context: Context { directory, created_at: host.clock.now(), files }, skipped })
}

impl Gatherer<'_> {
    fn add_folder(&mut self, folder: &Path) -> io::Result<()> {
        let home = self.home.clone();
        let walk = WalkBuilder::new(folder)
            .hidden(false)
            // In a repository, as in git, the ignore files above its root do not count.
            .require_git(platform::path::repository_of(folder).is_some())
            .git_global(false)
            .filter_entry(move |entry| !is_bookkeeping(entry, &home))
            .sort_by_file_name(Ord::cmp)
            .build();
        for entry in walk {
            let skipped = match entry {
                Ok(entry) => self.sift(&entry)?.map(|skip| (skip, self.shown(entry.path()))),
                Err(error) => Some((Skip::Unreadable, error.to_string())),
            };
            self.skipped.extend(skipped);
        }
        Ok(())
    }

    /// Adds what was found in a folder, or says why not. Only the limit makes it fail.
    fn sift(&mut self, entry: &DirEntry) -> io::Result<Option<Skip>> {
        let path = entry.path();
        Ok(match entry.file_type() {
            Some(kind) if kind.is_dir() || self.seen.contains(path) => None,
            Some(kind) if !kind.is_file() => Some(Skip::Special),
            _ if policy::may_hold_secrets(path) => Some(Skip::Secret),
            _ => match self.add_file(path) {
                Ok(()) => None,
                Err(error) if error.kind() == ErrorKind::InvalidData => Some(Skip::Binary),
                Err(error) if error.kind() != ErrorKind::FileTooLarge => Some(Skip::Unreadable),
                Err(_) if begins_as_binary(path) => Some(Skip::Binary),
                Err(too_large) => return Err(too_large),
            },
        })
    }

    fn add_file(&mut self, real: &Path) -> io::Result<()> {
        if self.seen.contains(real) {
            return Ok(());
        }
        let (path, text) =
            (self.shown(real), file::decode_text(file::read_within(real, self.room)?)?);
        // Names count too, so that there is an end to empty files.
        let room = self.room.checked_sub((path.len() + text.len()) as u64);
        self.room = room.ok_or(ErrorKind::FileTooLarge)?;
        self.files.push(ContextFile { path, text });
        self.seen.insert(real.to_owned());
        Ok(())
    }

    fn shown(&self, path: &Path) -> String {
        path.strip_prefix(self.directory).unwrap_or(path).display().to_string()
    }
}

/// Git's files and chatcli's own.
fn is_bookkeeping(entry: &DirEntry, home: &Path) -> bool {
    let name = entry.file_name().to_string_lossy();
    name == ".git" || name.starts_with(".chatcli") || entry.path() == home
}

fn begins_as_binary(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut head));
    read.is_ok() && file::decode_text_lossily(&head).contains('\0')
}
