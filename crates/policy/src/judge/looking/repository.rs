//! Asks git itself about a repository, with commands that run nothing that the repository names.

use std::{
    env::{join_paths, split_paths},
    io::Read,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Instant,
};

use platform::Variables;

use super::{Judge, Look, PATIENCE, object};
use crate::{act::quoted, path::real};

/// Sections of git's configuration that make no looking command run a program.
const HARMLESS_SECTIONS: &str = "advice alias branch checkout color column commit credential \
    difftool feature fetch gc gitflow github gui http index init maintenance mergetool pack pull \
    push rebase receive rerere sendemail submodule tag url user";
/// Harmless keys of other sections, without any subsection. A partial clone's keys are missing on
/// purpose, since it fetches what it lacks. Those with a folder are checked by where they lead.
const HARMLESS_KEYS: &str = "core.abbrev core.autocrlf core.bare core.commentchar core.editor \
    core.eol core.excludesfile core.filemode core.hookspath core.ignorecase core.logallrefupdates \
    core.longpaths core.precomposeunicode core.quotepath core.repositoryformatversion \
    core.safecrlf core.sparsecheckout core.sparsecheckoutcone core.sshcommand core.symlinks \
    core.untrackedcache core.whitespace core.worktree diff.algorithm diff.colormoved diff.renames \
    diff.tool extensions.objectformat extensions.refstorage extensions.relativeworktrees \
    extensions.worktreeconfig gpg.format lfs.access lfs.locksverify lfs.repositoryformatversion \
    log.date log.decorate merge.conflictstyle merge.ff merge.tool remote.fetch remote.gh-resolved \
    remote.mirror remote.prune remote.push remote.pushdefault remote.pushurl remote.tagopt \
    remote.url status.showuntrackedfiles";

pub(super) struct Git<'a> {
    variables: &'a Variables,
    folder: PathBuf,
    deadline: Instant,
}

impl Judge<'_> {
    /// The folder of git's hooks and the files of its configuration, wherever they were moved to.
    pub(in crate::judge) fn git_controls(&self) -> Vec<PathBuf> {
        let project = &self.places.project;
        if self.check_program("git", std::slice::from_ref(project)).is_err() {
            return Vec::new();
        }
        let git = Git::new(&self.grant.variables, project, Instant::now() + PATIENCE);
        let (Ok(hooks), Ok(top)) =
            (git.path(&["--git-path", "hooks"]), git.path(&["--show-toplevel"]))
        else {
            return Vec::new();
        };
        let listed = git.run(&["config", "--list", "--show-origin", "-z"]).unwrap_or_default();
        let fields: Vec<_> = listed.split('\0').collect();
        let mut controls = vec![hooks];
        for setting in fields.chunks_exact(2) {
            let Some(file) = setting[0].strip_prefix("file:").map(|file| top.join(file)) else {
                continue;
            };
            // An included file that is empty or missing is the origin of no setting.
            if let Some((key, included)) = setting[1].split_once('\n')
                && key.starts_with("include")
            {
                controls.push(file.with_file_name(included));
            }
            controls.push(file);
        }
        controls.dedup();
        controls.iter().map(|path| real(path)).collect()
    }
}

impl<'a> Git<'a> {
    pub fn new(variables: &'a Variables, folder: &Path, deadline: Instant) -> Self {
        Git { variables, folder: folder.to_owned(), deadline }
    }

    /// The top of the work tree, once it is known that looking there runs no program that the
    /// repository or a submodule names. `None` outside any repository.
    pub fn harmless_repository(&self) -> Look<Option<PathBuf>> {
        let listed = self.run(&["config", "--list", "--show-scope", "--name-only", "-z"])?;
        for setting in listed.split('\0').collect::<Vec<_>>().chunks_exact(2) {
            if matches!(setting[0], "local" | "worktree") && !is_harmless(setting[1]) {
                return object(format!(
                    "the repository's configuration sets {}",
                    quoted(setting[1])
                ));
            }
        }
        let Some(hook) = self.output(&["rev-parse", "--git-path", "hooks/post-index-change"])?
        else {
            return Ok(None);
        };
        if self.folder.join(without_newline(&hook)).exists() {
            return object("the repository has a `post-index-change` hook");
        }
        let top = self.path(&["--show-toplevel"]).ok();
        let Some(top) = top.filter(|top| self.folder.starts_with(top) && top.join(".git").exists())
        else {
            return object("the repository is bare, or its files are elsewhere");
        };
        let entries =
            Git::new(self.variables, &top, self.deadline).run(&["ls-files", "--stage", "-z"])?;
        let submodules = entries.split('\0').filter(|entry| entry.starts_with("160000"));
        for (_, name) in submodules.filter_map(|entry| entry.split_once('\t')) {
            let folder = top.join(name);
            let is_harmless = || {
                let git = Git::new(self.variables, &folder, self.deadline);
                Ok(git.path(&["--show-toplevel"])? == folder
                    && git.harmless_repository()?.is_some())
            };
            if name.contains(char::REPLACEMENT_CHARACTER)
                || (folder.join(".git").exists() && !is_harmless()?)
            {
                return object(format!("the submodule {} cannot be checked", quoted(name)));
            }
        }
        Ok(Some(top))
    }

    /// Whether this names a stored object. A git that does not answer counts as a yes.
    pub fn resolves(&self, revision: &str) -> bool {
        self.output(&["rev-parse", "--quiet", "--verify", revision]) != Ok(None)
    }

    pub fn is_other_than_commit(&self, revision: &str) -> bool {
        self.resolves(revision)
            && self
                .run(&["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")])
                .is_err()
    }

    pub fn run(&self, arguments: &[&str]) -> Look<String> {
        self.output(arguments)?.map_or_else(|| object("git cannot tell what it would show"), Ok)
    }

    fn path(&self, options: &[&str]) -> Look<PathBuf> {
        let printed = self.run(&[&["rev-parse"], options].concat())?;
        Ok(real(&self.folder.join(without_newline(&printed))))
    }

    /// What git prints, or `None` if it fails.
    fn output(&self, arguments: &[&str]) -> Look<Option<String>> {
        // A relative entry would find a `git` in a submodule.
        let folders = self.variables.get("PATH").into_iter().flat_map(split_paths);
        let path = join_paths(folders.filter(|folder| folder.is_absolute())).unwrap_or_default();
        let mut git = Command::new("git");
        git.args(arguments).current_dir(&self.folder).env_clear().envs(self.variables);
        git.env("PATH", path).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child =
            git.spawn().or_else(|error| object(format!("git cannot be run: {error}")))?;

        // A named pipe in place of one of git's files would keep it waiting for ever.
        let (sender, receiver) = mpsc::channel();
        let stdout = child.stdout.take();
        _ = thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            if stdout.is_some_and(|mut stdout| stdout.read_to_end(&mut bytes).is_ok()) {
                _ = sender.send(bytes);
            }
        });
        let printed =
            receiver.recv_timeout(self.deadline.saturating_duration_since(Instant::now()));
        if printed.is_err() {
            _ = child.kill();
        }
        match (printed, child.wait()) {
            (Ok(bytes), Ok(status)) => {
                Ok(status.success().then(|| String::from_utf8_lossy(&bytes).into_owned()))
            }
            _ => object("git took too long to tell what it would show"),
        }
    }
}

fn is_harmless(key: &str) -> bool {
    let (section, name) =
        (key.split('.').next().unwrap_or(key), key.rsplit('.').next().unwrap_or(key));
    HARMLESS_SECTIONS.split(' ').any(|harmless| harmless == section)
        || HARMLESS_KEYS
            .split(' ')
            .any(|harmless| harmless.split_once('.') == Some((section, name)))
}

fn without_newline(line: &str) -> &str {
    line.strip_suffix('\n').unwrap_or(line)
}
