//! Where a git repository keeps its own files.

use std::path::{Path, PathBuf};

use platform::{file, path::real};

const LONGEST_POINTER: u64 = 8192;

pub(crate) struct Repository {
    /// The top of the working tree.
    pub root: PathBuf,
    /// Its git folder.
    pub own: PathBuf,
    /// The one with the objects, hooks and configuration. For a worktree it is the checkout's.
    pub common: PathBuf,
}

impl Repository {
    /// A `.git` that points elsewhere counts only if it leads to a submodule's folder, or to a
    /// worktree's that points back. Otherwise a project could claim any repository for its own.
    pub fn at(root: &Path) -> Option<Self> {
        let entrance = root.join(".git");
        let found = |own: &Path, common: &Path| {
            Some(Self { root: root.into(), own: own.into(), common: common.into() })
        };
        if entrance.is_dir() {
            let own = real(&entrance).ok()?;
            return found(&own, &own).filter(|_| !entrance.is_symlink() || own.starts_with(root));
        }
        let own = follow(&entrance, "gitdir: ")?;
        if follow(&own.join("gitdir"), "") == Some(entrance) {
            return found(&own, own.parent().filter(|it| it.ends_with("worktrees"))?.parent()?);
        }
        let outer = root.ancestors().skip(1).find_map(Self::at)?;
        found(&own, &own).filter(|_| own.starts_with(outer.own.join("modules")))
    }

    /// For a worktree, the working tree that it was added to.
    pub fn checkout(&self) -> Option<PathBuf> {
        let is_worktree = self.own != self.common && self.common.ends_with(".git");
        self.common.parent().filter(|_| is_worktree).map(Path::to_owned)
    }
}

/// Where a file that holds a path leads.
fn follow(pointer: &Path, prefix: &str) -> Option<PathBuf> {
    let text = file::read_text_if_present(pointer, LONGEST_POINTER).ok()??;
    real(pointer.parent()?.join(text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']))).ok()
}
