//! The files in which a project or a user tells every conversation how to work.

use std::{
    collections::HashSet,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use platform::{file, path::real};
use policy::{Grant, Policy};

use super::imports;
use crate::Settings;

const AGENTS: &str = "AGENTS.md";
/// What stands in for it in a folder that has none.
const CLAUDE: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/// Only the root and the home may have these.
const OTHERS: [&str; 4] = ["SOUL.md", "USER.md", "IDENTITY.md", "RULES.md"];
/// For each file. All of it goes with every request.
const LIMIT: u64 = 128 << 10;
const MOST_HOPS: usize = 4;
const MOST_IMPORTS: usize = 64;

/// A file that is there, with its text or the reason why it is left out.
pub(super) type Found = (PathBuf, io::Result<String>);

pub(super) fn root_of(directory: &Path) -> &Path {
    platform::path::repository_of(directory).unwrap_or(directory)
}

/// All that hold for work in `directory`.
pub(super) fn read(settings: &Settings, directory: &Path) -> Vec<Found> {
    let (root, home) = (root_of(directory), &settings.home);
    let mut reader = Reader::new(home, root);
    if let Some(user) = settings.user_home().filter(|_| !home.join(AGENTS).exists()) {
        reader.add_of_other_agents(user);
    }
    if !reader.add_folder(root) {
        reader.add_users(home.join(AGENTS));
    }
    for name in OTHERS {
        if !reader.add_projects(root.join(name)) {
            reader.add_users(home.join(name));
        }
    }
    reader.add_nested(directory);
    reader.found
}

/// Those of `folder` and of the folders between it and the root. The nearest comes last.
pub(super) fn read_nested(home: &Path, root: &Path, folder: &Path) -> Vec<Found> {
    let mut reader = Reader::new(home, root);
    reader.add_nested(folder);
    reader.found
}

/// A cloned project must not be able to send the user's other files to the provider.
pub(super) fn check_in_project(real: &Path, root: &Path) -> io::Result<()> {
    match real.strip_prefix(root) {
        Err(_) => Err(io::Error::other("it links out of the project")),
        // A remote's address in `.git/config` may hold a token.
        Ok(inside) if policy::may_hold_secrets(inside) || inside.starts_with(".git") => {
            Err(io::Error::other("it links to a file that may hold secrets"))
        }
        Ok(_) => Ok(()),
    }
}

/// Its `add` methods say whether there was a file.
struct Reader<'p> {
    home: &'p Path,
    root: &'p Path,
    found: Vec<Found>,
    /// With links followed, so that no file is imported twice.
    seen: HashSet<PathBuf>,
    imports: usize,
}

impl<'p> Reader<'p> {
    fn new(home: &'p Path, root: &'p Path) -> Self {
        Self { home, root, found: Vec::new(), seen: HashSet::new(), imports: 0 }
    }

    /// What the user tells Codex, or else Claude Code, in every project.
    fn add_of_other_agents(&mut self, user: &Path) {
        let claude = user.join(".claude");
        if !self.add_users(user.join(".codex").join(AGENTS))
            && self.add_users(claude.join(CLAUDE[0]))
            && let Ok(claude) = real(claude)
        {
            self.follow_imports(&claude, MOST_HOPS);
        }
    }

    fn add_nested(&mut self, folder: &Path) {
        let root = self.root;
        let below_root = folder.ancestors().take_while(|it| it.starts_with(root) && *it != root);
        for folder in below_root.collect::<Vec<_>>().into_iter().rev() {
            self.add_folder(folder);
        }
    }

    fn add_folder(&mut self, folder: &Path) -> bool {
        if self.add_projects(folder.join(AGENTS)) {
            return true;
        }
        let before = self.found.len();
        for path in CLAUDE.map(|name| folder.join(name)) {
            if real(&path).is_ok_and(|it| !self.seen.contains(&it)) && self.add_projects(path) {
                self.follow_imports(self.root, MOST_HOPS);
            }
        }
        self.found.len() > before
    }

    fn add_projects(&mut self, path: PathBuf) -> bool {
        let real = real(&path).and_then(|it| check_in_project(&it, self.root).map(|()| it));
        self.add(path, real)
    }

    fn add_users(&mut self, path: PathBuf) -> bool {
        let real = real(&path);
        self.add(path, real)
    }

    fn add(&mut self, path: PathBuf, real: io::Result<PathBuf>) -> bool {
        self.seen.extend(real.as_ref().ok().cloned());
        let text = real.and_then(|it| file::read_within(&it, LIMIT)).and_then(file::decode_text);
        let is_absent = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        };
        let is_there = !text.as_ref().is_err_and(is_absent);
        self.found.extend(is_there.then_some((path, text)));
        is_there
    }

    /// Adds what the last file imports from inside `bound`.
    fn follow_imports(&mut self, bound: &Path, hops: usize) {
        let Some((file, Ok(text))) = self.found.last() else { return };
        let folder = file.parent().unwrap_or(file).to_owned();
        for name in imports::named_in(text) {
            let Ok(path) = platform::path::expand_home(&folder, name.as_ref()) else { continue };
            let Ok(real) = platform::path::resolve(&folder, &path) else { continue };
            if real.is_file() && self.seen.insert(real.clone()) {
                let path = platform::path::as_written(&folder, &path);
                self.imports += 1;
                let real = self.check_import(&path, &real, bound, hops).map(|()| real);
                if self.add(path, real) {
                    self.follow_imports(bound, hops.saturating_sub(1));
                }
            }
        }
    }

    fn check_import(&self, path: &Path, real: &Path, bound: &Path, hops: usize) -> io::Result<()> {
        let is_guarded = || {
            let policy = Policy::load(self.home, self.root, &Grant::default());
            policy.map(|it| it.guards_reading(path)).map_err(io::Error::other)
        };
        let name = Path::new(path.file_name().unwrap_or_default());
        let is_chatclis = || self::real(self.home).is_ok_and(|home| real.starts_with(home));
        let cause = if !real.starts_with(bound) {
            format!("an import must be inside {}", bound.display())
        } else if check_in_project(real, bound).is_err()
            || policy::may_hold_secrets(name)
            || is_chatclis() && !bound.starts_with(self.home)
        {
            "it may hold secrets".to_owned()
        } else if hops == 0 || self.imports > MOST_IMPORTS {
            format!("imports end after {MOST_HOPS} hops or {MOST_IMPORTS} files")
        } else if is_guarded()? {
            "a rule guards reading it".to_owned()
        } else {
            return Ok(());
        };
        Err(io::Error::other(cause))
    }
}
