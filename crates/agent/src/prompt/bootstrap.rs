//! The files in which a project or a user tells every conversation how to work.

use std::{
    collections::HashSet,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use platform::{file, path::real};
use policy::{Grant, Pattern, Policy};

use super::imports;
use crate::Settings;

const AGENTS: &str = "AGENTS.md";
/// Codex reads this in its place.
const OVERRIDE: &str = "AGENTS.override.md";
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

/// All that hold for work in `directory`. `deny` has the patterns of the task's `--deny`.
pub(super) fn read(settings: &Settings, directory: &Path, deny: &[String]) -> Vec<Found> {
    let mut reader = Reader::new(&settings.home, directory, deny);
    let (root, home) = (reader.root, reader.home);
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
pub(super) fn read_nested(
    home: &Path,
    directory: &Path,
    deny: &[String],
    folder: &Path,
) -> Vec<Found> {
    let mut reader = Reader::new(home, directory, deny);
    reader.add_nested(folder);
    reader.found
}

/// A cloned project must not be able to send the user's other files to the provider.
pub(super) fn check_in_project(real: &Path, root: &Path) -> io::Result<()> {
    match real.strip_prefix(root) {
        Err(_) => Err(io::Error::other("it links out of the project")),
        Ok(inside) if is_private(inside) => {
            Err(io::Error::other("it links to a file that may hold secrets"))
        }
        Ok(_) => Ok(()),
    }
}

/// A remote's address in `.git/config` may hold a token, also in a repository inside the project.
fn is_private(path: &Path) -> bool {
    policy::may_hold_secrets(path) || path.iter().any(|name| name == ".git")
}

/// The folder that a file may import from.
#[derive(Clone, Copy)]
enum Bound<'p> {
    Project,
    /// The links in it are the user's own, so they may lead anywhere.
    Users(&'p Path),
}

/// Its `add` methods say whether there was a file.
struct Reader<'p> {
    home: &'p Path,
    root: &'p Path,
    directory: &'p Path,
    deny: &'p [String],
    found: Vec<Found>,
    /// With links followed, so that no file is imported twice.
    seen: HashSet<PathBuf>,
    imports: usize,
}

impl<'p> Reader<'p> {
    fn new(home: &'p Path, directory: &'p Path, deny: &'p [String]) -> Self {
        let root = root_of(directory);
        Self { home, root, directory, deny, found: Vec::new(), seen: HashSet::new(), imports: 0 }
    }

    /// What the user tells Codex, or else Claude Code, in every project.
    fn add_of_other_agents(&mut self, user: &Path) {
        let claude = user.join(".claude");
        self.add_users(user.join(".codex").join(AGENTS));
        self.found.pop_if(|(_, text)| text.as_ref().is_ok_and(|it| it.trim().is_empty()));
        if self.found.is_empty() && self.add_users(claude.join(CLAUDE[0])) {
            self.follow_imports(Bound::Users(&claude), MOST_HOPS);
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
        for path in [OVERRIDE, AGENTS].map(|name| folder.join(name)) {
            if self.add_projects(path.clone()) {
                // One file often serves both names through a link.
                if real(path).is_ok_and(|it| it.ends_with(CLAUDE[0])) {
                    self.follow_imports(Bound::Project, MOST_HOPS);
                }
                return true;
            }
        }
        let before = self.found.len();
        for path in CLAUDE.map(|name| folder.join(name)) {
            if real(&path).is_ok_and(|it| !self.seen.contains(&it)) && self.add_projects(path) {
                self.follow_imports(Bound::Project, MOST_HOPS);
            }
        }
        self.found.len() > before
    }

    fn add_projects(&mut self, path: PathBuf) -> bool {
        let real = real(&path).and_then(|real| {
            check_in_project(&real, self.root)?;
            let is_for_agents = real.ends_with(AGENTS) || real.ends_with(CLAUDE[0]);
            if path.is_symlink() && !is_for_agents && self.is_guarded(&real)? {
                return Err(io::Error::other("it links to a file that a rule guards"));
            }
            Ok(real)
        });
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
    fn follow_imports(&mut self, bound: Bound, hops: usize) {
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

    fn check_import(&self, path: &Path, real: &Path, bound: Bound, hops: usize) -> io::Result<()> {
        let (folder, is_inside) = match bound {
            Bound::Project => (self.root, real.starts_with(self.root)),
            Bound::Users(folder) => (folder, path.starts_with(folder)),
        };
        let name = Path::new(path.file_name().unwrap_or_default());
        let is_chatclis = || self::real(self.home).is_ok_and(|home| real.starts_with(home));
        let cause = if !is_inside {
            format!("an import must be inside {}", folder.display())
        } else if is_private(real.strip_prefix(folder).unwrap_or(real))
            || policy::may_hold_secrets(name)
            || is_chatclis() && !folder.starts_with(self.home)
        {
            "it may hold secrets".to_owned()
        } else if hops == 0 || self.imports > MOST_IMPORTS {
            format!("imports end after {MOST_HOPS} hops or {MOST_IMPORTS} files")
        } else if self.is_guarded(path)? {
            "a rule guards reading it".to_owned()
        } else {
            return Ok(());
        };
        Err(io::Error::other(cause))
    }

    /// Rules are kept for a folder and name paths from there, and a task may begin below the root.
    fn is_guarded(&self, path: &Path) -> io::Result<bool> {
        let deny: Result<Vec<Pattern>, _> = self.deny.iter().map(|it| it.parse()).collect();
        let of_task = Grant { deny: deny.map_err(io::Error::other)?, ..Grant::default() };
        let guards = |folder, grant| {
            let policy = Policy::load(self.home, folder, &grant).map_err(io::Error::other);
            policy.map(|it| it.guards_reading(path))
        };
        Ok(guards(self.directory, of_task)?
            || self.root != self.directory && guards(self.root, Grant::default())?)
    }
}
