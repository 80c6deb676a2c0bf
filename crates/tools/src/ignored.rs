//! What ignore files keep out of a search. The walker can read them itself, but would wait for ever
//! on one that is a named pipe.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use platform::path::{is_repository, repository_of};

/// A later one overrules an earlier one.
const FILES: [&str; 3] = [".git/info/exclude", ".gitignore", ".ignore"];

/// Each folder above a walk's present place, the outermost first.
pub struct Ignored(Vec<Folder>);

struct Folder {
    rules: Gitignore,
    /// As in git, the rules of the folders above a repository do not reach into it.
    is_repository: bool,
}

impl Ignored {
    /// For a walk from `root`. Outside any repository, rules count from `project` down.
    pub fn under(root: &Path, project: &Path) -> Self {
        let top = repository_of(root);
        let top = top.unwrap_or(if root.starts_with(project) { project } else { root });
        let way: Vec<_> = root.ancestors().take_while(|folder| folder.starts_with(top)).collect();
        let mut ignored = Self(Vec::new());
        for folder in way.into_iter().rev() {
            // Rules that hide the very place to search are not about what it holds.
            if !ignored.lets_in(folder, true) {
                ignored.0 = vec![Folder::at(folder)];
            }
        }
        ignored
    }

    /// Must be asked in the order of a depth-first walk.
    pub fn lets_in(&mut self, path: &Path, is_folder: bool) -> bool {
        while self.0.pop_if(|folder| !path.starts_with(folder.rules.path())).is_some() {}
        let top = self.0.iter().rposition(|folder| folder.is_repository).unwrap_or(0);
        let mut verdicts =
            self.0[top..].iter().rev().map(|folder| folder.rules.matched(path, is_folder));
        let is_ignored = path.ends_with(".git")
            || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|it| it.is_ignore());
        if is_folder && !is_ignored {
            self.0.push(Folder::at(path));
        }
        !is_ignored
    }
}

impl Folder {
    fn at(path: &Path) -> Self {
        Self { rules: rules_in(path), is_repository: is_repository(path) }
    }
}

fn rules_in(folder: &Path) -> Gitignore {
    let mut rules = GitignoreBuilder::new(folder);
    for file in FILES.iter().map(|name| folder.join(name)).filter(|file| file.is_file()) {
        // As in git, a bad line leaves the others in force.
        rules.add(file);
    }
    let none = |_| GitignoreBuilder::new(folder).build();
    rules.build().or_else(none).unwrap_or_else(|_| Gitignore::empty())
}
