//! The folder that `--worktree` gives a task, and the record of whose checkout it stands for.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{file, path};

/// The name of the folder that holds them.
const FOLDER: &str = "chatcli-worktrees";
const LONGEST_RECORD: u64 = 8192;

/// Its folder need not exist.
#[derive(Clone, Debug)]
pub struct Worktree {
    pub root: PathBuf,
    /// The root of the working tree in which the task was given.
    pub checkout: PathBuf,
}

impl Worktree {
    /// Chooses a place under `parent`, and records it in chatcli's `home`, where no project can.
    pub fn reserve(home: &Path, parent: &Path, checkout: &Path, id: &str) -> io::Result<Self> {
        let name = format!("{}-{id}", checkout.file_name().unwrap_or_default().display());
        let records = home.join("worktrees");
        file::create_private_folder(&records)?;
        file::replace_private(&records.join(&name), |it| it.write_all(path::to_bytes(checkout)))?;
        Ok(Self { root: parent.join(FOLDER).join(name), checkout: checkout.to_owned() })
    }

    /// The one that `directory` is in.
    pub fn around(home: &Path, directory: &Path) -> Option<Self> {
        let is_root = |folder: &&Path| folder.parent().is_some_and(|it| it.ends_with(FOLDER));
        let root = directory.ancestors().find(is_root)?;
        let record = home.join("worktrees").join(root.file_name()?);
        let checkout = path::from_bytes(file::read_within(&record, LONGEST_RECORD).ok()?);
        Some(Self { root: root.to_owned(), checkout })
    }

    pub fn branch(&self) -> String {
        format!("chatcli/{}", self.root.to_string_lossy().rsplit('-').next().unwrap_or_default())
    }

    /// Its own counterpart of a path in the checkout.
    pub fn counterpart_of(&self, path: &Path) -> Option<PathBuf> {
        moved(path, &self.checkout, &self.root)
    }
}

/// The folder whose rules and trust hold in `directory`: itself, unless it is in a [`Worktree`].
pub fn project_of(home: &Path, directory: &Path) -> PathBuf {
    let worktree = Worktree::around(home, directory);
    worktree.and_then(|it| moved(directory, &it.root, &it.checkout)).unwrap_or(directory.into())
}

fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
}
