//! What ignore files keep out of a search. The walker can read them itself, but would wait for ever
//! on one that is a named pipe.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// A later one overrules an earlier one.
const FILES: [&str; 3] = [".git/info/exclude", ".gitignore", ".ignore"];

/// The rules of each folder above a walk's present place, the outermost first.
pub struct Ignored(Vec<Gitignore>);

impl Ignored {
    pub fn under(root: &Path) -> Self {
        let mut rules: Vec<_> = root.ancestors().map(rules_in).collect();
        rules.reverse();
        Self(rules)
    }

    /// Must be asked in the order of a depth-first walk.
    pub fn lets_in(&mut self, path: &Path, is_folder: bool) -> bool {
        while self.0.pop_if(|rules| !path.starts_with(rules.path())).is_some() {}
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        let is_ignored = path.ends_with(".git")
            || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|it| it.is_ignore());
        if is_folder && !is_ignored {
            self.0.push(rules_in(path));
        }
        !is_ignored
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
