//! Where the files of skills and commands are.

use std::{
    collections::HashSet,
    fs::{self, DirEntry},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use platform::path::real;

use crate::prompt::bootstrap::{check_in_project, root_of};

const SKILL_FILE: &str = "SKILL.md";
const SKILL_SHELVES: [&str; 3] = [".agents/skills", ".claude/skills", ".codex/skills"];
const COMMAND_SHELF: &str = ".claude/commands";
const CODEX_COMMAND_SHELF: &str = ".codex/prompts";
/// How many folders down from a shelf a file may be.
const DEEPEST: usize = 4;

pub(super) struct Located {
    /// What its place calls it.
    pub name: String,
    pub path: PathBuf,
    /// With links followed, or why it may not be read.
    pub real: io::Result<PathBuf>,
}

/// The nearest come first, and the user's last.
pub(super) fn skills(directory: &Path, user: Option<&Path>) -> Vec<Located> {
    let mut search = Search::default();
    for (folder, project) in folders(directory, user) {
        search.project = project;
        for shelf in SKILL_SHELVES {
            search.skills_in(&folder.join(shelf), DEEPEST);
        }
    }
    search.found
}

/// The nearest come first, and the user's last.
pub(super) fn commands(directory: &Path, user: Option<&Path>, home: &Path) -> Vec<Located> {
    let in_project = folders(directory, user).filter(|(_, project)| project.is_some());
    let of_user = [COMMAND_SHELF, CODEX_COMMAND_SHELF].map(|shelf| Some(user?.join(shelf)));
    let of_user = [home.join("commands")].into_iter().chain(of_user.into_iter().flatten());
    let shelves = in_project.map(|(folder, project)| (folder.join(COMMAND_SHELF), project));
    let mut search = Search::default();
    for (shelf, project) in shelves.chain(of_user.map(|shelf| (shelf, None))) {
        search.project = project;
        search.commands_in(&shelf, "", DEEPEST);
    }
    search.found
}

/// The folders whose files are a skill's, with links followed.
pub(crate) fn skill_folders(directory: &Path, user: Option<&Path>) -> Vec<PathBuf> {
    let skills = skills(directory, user).into_iter();
    skills.filter_map(|skill| Some(skill.real.ok()?.parent()?.to_owned())).collect()
}

/// Each comes with the project that its links must stay in. The user's own may lead anywhere.
fn folders<'p>(
    directory: &'p Path,
    user: Option<&'p Path>,
) -> impl Iterator<Item = (&'p Path, Option<&'p Path>)> {
    let (root, real_user) = (root_of(directory), user.and_then(|it| real(it).ok()));
    let in_project = directory.ancestors().take_while(move |it| it.starts_with(root));
    let in_project = in_project.filter(move |it| Some(*it) != real_user.as_deref());
    in_project.map(move |it| (it, Some(root))).chain(user.map(|it| (it, None)))
}

#[derive(Default)]
struct Search<'p> {
    project: Option<&'p Path>,
    /// Links often lead to one folder from several shelves, and may form a loop.
    seen: HashSet<PathBuf>,
    found: Vec<Located>,
}

impl Search<'_> {
    fn skills_in(&mut self, folder: &Path, depth: usize) {
        let Some((real_folder, entries)) = self.open(folder) else { return };
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            let (own, kind) = (folder.join(entry.file_name()), entry.file_type());
            let path = own.join(SKILL_FILE);
            let real = match path.symlink_metadata() {
                // Following links takes a call for each part of a path, at every prompt.
                Ok(file) if file.is_file() && kind.is_ok_and(|it| it.is_dir()) => {
                    Ok(real_folder.join(entry.file_name()).join(SKILL_FILE))
                }
                Ok(_) => linked_skill(&own),
                Err(_) if depth > 1 => {
                    self.skills_in(&own, depth - 1);
                    continue;
                }
                Err(_) => continue,
            };
            self.add(name, path, real);
        }
    }

    /// `git/commit.md` is called `git:commit`.
    fn commands_in(&mut self, folder: &Path, prefix: &str, depth: usize) {
        let Some((_, entries)) = self.open(folder) else { return };
        for entry in entries {
            let path = folder.join(entry.file_name());
            if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")) {
                let name = format!("{prefix}{}", path.file_stem().unwrap_or_default().display());
                let real = real(&path).and_then(|real| self.check(real));
                self.found.push(Located { name, path, real });
            } else if depth > 1 {
                let prefix = format!("{prefix}{}:", entry.file_name().display());
                self.commands_in(&path, &prefix, depth - 1);
            }
        }
    }

    /// Where a folder really is, and what it holds but for hidden files, in order.
    fn open(&mut self, folder: &Path) -> Option<(PathBuf, Vec<DirEntry>)> {
        let opened =
            fs::read_dir(folder).and_then(|entries| Ok((self.check(real(folder)?)?, entries)));
        let (real, entries) = match opened {
            Ok(opened) => opened,
            Err(error) => {
                let is_absent = error.kind() == ErrorKind::NotFound && !folder.is_symlink();
                if !is_absent && error.kind() != ErrorKind::NotADirectory {
                    let name = folder.file_name()?.to_string_lossy().into_owned();
                    self.found.push(Located { name, path: folder.to_owned(), real: Err(error) });
                }
                return None;
            }
        };
        let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut entries: Vec<_> = entries.flatten().filter(is_shown).collect();
        entries.sort_by_cached_key(DirEntry::file_name);
        self.seen.insert(real.clone()).then_some((real, entries))
    }

    fn add(&mut self, name: String, path: PathBuf, real: io::Result<PathBuf>) {
        let real = real.and_then(|real| self.check(real));
        if real.as_ref().map_or(true, |real| self.seen.insert(real.clone())) {
            self.found.push(Located { name, path, real });
        }
    }

    fn check(&self, real: PathBuf) -> io::Result<PathBuf> {
        self.project.map_or(Ok(()), |root| check_in_project(&real, root)).map(|()| real)
    }
}

/// A skill's file may link to another skill's, as managers of dotfiles make it, but to nothing else.
fn linked_skill(folder: &Path) -> io::Result<PathBuf> {
    let file = real(folder.join(SKILL_FILE))?;
    if file.ends_with(SKILL_FILE) || file.parent() == Some(&real(folder)?) {
        Ok(file)
    } else {
        Err(io::Error::other("it links out of its folder"))
    }
}
