//! `--worktree`: a conversation's own git worktree, which is there while it works or holds work.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use platform::{Workplace, Worktree, off_thread, path};

use super::Conversation;
use crate::{
    Error, Event, Result,
    host::Host,
    settings::{Environment, is_own_key},
};

/// As many characters of a conversation's id as people are shown.
const SHORT_ID: usize = 8;

impl Conversation<'_> {
    /// Where a prompt's task runs, if that is in a worktree. A conversation keeps the one it has.
    pub(super) fn directory_in_worktree(
        &self,
        directory: &Path,
        is_wanted: bool,
    ) -> Result<Option<PathBuf>> {
        let settings = &self.host.settings;
        let kept = self.worktree().and_then(|it| it.counterpart_of(directory));
        if kept.is_some() || !is_wanted {
            return Ok(kept);
        }
        let checkout = self.checkout_for_worktree(directory)?;
        let home = path::real(&settings.home).unwrap_or(settings.home.clone());
        let places =
            settings.data_folder().into_iter().chain(checkout.parent().map(Path::to_owned));
        let parent = (places.filter_map(|it| path::resolve(directory, &it).ok()))
            .find(|it| !it.starts_with(checkout) && !it.starts_with(&home))
            .ok_or_else(|| Error::setting("there is no place for a worktree; set XDG_DATA_HOME"))?;
        let id = self.id.get(..SHORT_ID).unwrap_or(&self.id);
        let worktree = Worktree::reserve(&home, &parent, checkout, id).map_err(failure)?;
        Ok(worktree.counterpart_of(directory))
    }

    pub(super) fn checkout_for_worktree<'d>(&self, directory: &'d Path) -> Result<&'d Path> {
        let Some(checkout) = path::repository_of(directory) else {
            return Err(Error::setting(
                "--worktree needs a git repository, and there is none here",
            ));
        };
        if git(&self.workplace_for_git(), checkout, &["rev-parse", "--verify", "HEAD"]).is_err() {
            return Err(Error::setting("--worktree needs git, and a commit to start from"));
        }
        Ok(checkout)
    }

    pub fn worktree(&self) -> Option<Worktree> {
        self.environment.worktree(&self.host.settings)
    }

    /// Makes the worktree if the task's directory is missing: at first, or after it was removed.
    pub(super) async fn make_worktree(&self) -> Result<()> {
        let (Some(worktree), workplace) = (self.worktree(), self.workplace_for_git()) else {
            return Ok(());
        };
        off_thread(move |_| {
            if !path::is_repository(&worktree.root) {
                add(&worktree, &workplace)?;
            }
            // The prompt may have been typed in a folder that holds no tracked file.
            fs::create_dir_all(&workplace.directory).map_err(failure)
        })
        .await
    }

    /// Once its tasks have ended: removes the worktree if it holds no work, and tells the front end.
    pub(crate) async fn leave_worktree(&self) {
        let Some(worktree) = self.worktree() else { return };
        let is_kept = leave(&worktree, self.workplace_for_git(), self.is_owned).await;
        self.emit(Event::LeftWorktree { worktree, is_kept });
    }

    fn workplace_for_git(&self) -> Workplace {
        workplace_for_git(self.host, &self.environment, &self.directory)
    }
}

impl Host {
    /// After a stop, which may have found no owner to do this. Gives the conversation's worktree, if
    /// it had one, and whether that is kept.
    pub async fn leave_worktree(&self, id: &str) -> Option<(Worktree, bool)> {
        // A task that cannot be read has been stopped all the same.
        let directory = self.journal_of(id).conversations().get(id).ok()?.directory;
        let environment = self.environment(id, &directory).ok()?;
        let worktree = environment.worktree(&self.settings).filter(|it| it.root.exists())?;
        let is_owned = self.ownership().claim(id).is_ok();
        let is_kept =
            leave(&worktree, workplace_for_git(self, &environment, &directory), is_owned).await;
        if is_owned {
            // If this fails, the claim ends with this process.
            let _ = self.ownership().release(id);
        }
        Some((worktree, is_kept))
    }
}

/// Whether the worktree is kept, which it is if git cannot vouch that it holds no work. Only the
/// conversation's owner removes it.
async fn leave(worktree: &Worktree, workplace: Workplace, is_owner: bool) -> bool {
    let worktree = worktree.clone();
    off_thread(move |_| {
        let goes = is_unchanged(&worktree, &workplace).unwrap_or(false)
            && (!is_owner || remove(&worktree, &workplace).is_ok());
        !goes && worktree.root.exists()
    })
    .await
}

fn workplace_for_git(host: &Host, environment: &Environment, directory: &Path) -> Workplace {
    let mut workplace = environment.workplace(&host.settings, directory, "");
    workplace.variables.retain(|name, _| !is_own_key(name));
    workplace
}

fn add(worktree: &Worktree, workplace: &Workplace) -> Result<()> {
    let (branch, root) = (worktree.branch(), worktree.root.to_string_lossy());
    let in_checkout = |arguments: &[&str]| git(workplace, &worktree.checkout, arguments);
    if in_checkout(&["rev-parse", "--verify", &format!("refs/heads/{branch}")]).is_err() {
        in_checkout(&["branch", "--no-track", &branch, "HEAD"])?;
    }
    // Git may still list a folder that the user has deleted.
    in_checkout(&["worktree", "add", "--force", &root, &branch]).map(drop)
}

fn is_unchanged(worktree: &Worktree, workplace: &Workplace) -> Result<bool> {
    let branch = worktree.branch();
    git(workplace, &worktree.checkout, &["merge-base", "--is-ancestor", &branch, "HEAD"])?;
    // To look into a repository that the task made would run what its configuration names. Git
    // removes no worktree that has one.
    let status = [
        "status",
        "--porcelain",
        "--branch",
        "--ignored",
        "--untracked-files=normal",
        "--ignore-submodules=dirty",
    ];
    Ok(git(workplace, &worktree.root, &status)?.trim_end() == format!("## {branch}"))
}

fn remove(worktree: &Worktree, workplace: &Workplace) -> Result<()> {
    let in_checkout = |arguments: &[&str]| git(workplace, &worktree.checkout, arguments);
    in_checkout(&["worktree", "remove", &worktree.root.to_string_lossy()])?;
    in_checkout(&["branch", "-D", &worktree.branch()]).map(drop)
}

fn git(workplace: &Workplace, directory: &Path, arguments: &[&str]) -> Result<String> {
    let program = workplace.installed("git").ok_or_else(|| failure("git is not installed"))?;
    let mut git = Command::new(program);
    git.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(directory);
    git.env_clear().envs(&workplace.variables).stdin(Stdio::null());
    let output = git.output().map_err(failure)?;
    if !output.status.success() {
        return Err(failure(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn failure(cause: impl ToString) -> Error {
    Error::Worktree(cause.to_string())
}
