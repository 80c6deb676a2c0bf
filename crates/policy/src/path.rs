//! Where a path leads, and which places a broad allow rule does not cover.

use std::path::{Path, PathBuf};

use platform::path::{IGNORES_CASE, as_written, expand_home, find, resolve};

use crate::rule::RULES_FILE;

const SECRET_FOLDERS: &[&str] = &[".aws", ".gnupg", ".kube", ".ssh"];
const SECRET_ENDINGS: &[&str] = &[".env", ".jks", ".key", ".keystore", ".p12", ".pem", ".pfx"];
const SAMPLE_ENDINGS: &[&str] = &[".dist", ".example", ".sample", ".template"];
#[rustfmt::skip]
const SECRET_FILES: &[&str] = &[
    ".env", ".envrc", ".git-credentials", ".netrc", ".npmrc", ".pgpass", ".pypirc", "credentials.json",
    "credentials.toml", "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa", "secrets.json",
    "secrets.toml", "secrets.yaml", "secrets.yml",
];

/// What runs at the user's next login, for a task that may write in their home.
pub const START_UP_FILES: [&str; 7] =
    [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".gitconfig"];

/// The folders that matter, with their links resolved.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub home: PathBuf,
    pub project: PathBuf,
    /// What a shell takes `~` for.
    pub user: Option<PathBuf>,
}

/// An absolute path without `..`, both as it reads and as the system would follow it.
pub(crate) struct Location {
    written: PathBuf,
    pub real: PathBuf,
}

/// Why a path is protected. Only a rule that names such a path allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protection {
    Home,
    Secret,
    Outside,
    Controls,
}

impl Protection {
    pub const WRITING: &[Protection] =
        &[Protection::Home, Protection::Secret, Protection::Outside, Protection::Controls];
    pub const READING: &[Protection] = &[Protection::Home, Protection::Secret, Protection::Outside];

    pub fn description(self) -> &'static str {
        match self {
            Protection::Home => "is in chatcli's home",
            Protection::Secret => "may hold secrets",
            Protection::Outside => "is outside the project",
            Protection::Controls => "controls what runs in this project",
        }
    }
}

impl Places {
    pub fn new(home: &Path, project: &Path) -> Places {
        Places { home: real(home), project: real(project), user: std::env::home_dir() }
    }

    pub fn locate(&self, path: &Path) -> Location {
        let path = path.strip_prefix(&self.project).unwrap_or(path);
        let written = as_written(&self.project, path);
        // The tools refuse a path that cannot be resolved, whatever is decided here.
        Location { real: resolve(&self.project, path).unwrap_or_else(|_| written.clone()), written }
    }

    /// For a path in a tool's call, which is read as the tools read it.
    pub fn locate_named(&self, path: &Path) -> Location {
        let expanded = expand_home(&self.project, path).unwrap_or_else(|_| path.to_owned());
        let Location { written, real } = self.locate(&expanded);
        Location { written, real: find(&self.project, path).unwrap_or(real) }
    }

    pub fn is_protected(&self, location: &Location, protection: Protection) -> bool {
        // A link into the project is harmless, but a link named `.env` still leads to secrets.
        self.applies(protection, &location.real)
            || (protection != Protection::Outside && self.applies(protection, &location.written))
    }

    /// Whether an allow rule for `prefix` reaches `location`, which is under these `protections`.
    pub fn allows(&self, prefix: &Path, location: &Location, protections: &[Protection]) -> bool {
        let named = self.locate(prefix);
        // A project could bring a link called `docs`, so a relative rule names only what it says.
        let meant = if prefix.is_absolute() { &named.real } else { &named.written };
        location.real.starts_with(&named.real)
            && protections.iter().all(|&protection| self.applies(protection, meant))
    }

    /// Whether a deny or ask rule for `prefix` reaches `location`.
    pub fn restricts(&self, prefix: &Path, location: &Location) -> bool {
        let paths = [&location.real, &location.written];
        // A task may run with another `HOME`, so `~/x` restricts an `x` anywhere.
        if let Ok(below) = prefix.strip_prefix("~") {
            return paths
                .iter()
                .flat_map(|path| path.ancestors())
                .any(|up| may_end_with(up, below));
        }
        let named = self.locate(prefix);
        paths.iter().any(|path| may_be_in(path, &named.real) || may_be_in(path, &named.written))
    }

    fn applies(&self, protection: Protection, path: &Path) -> bool {
        let below = path.strip_prefix(&self.project).unwrap_or(path);
        match protection {
            Protection::Home => path.starts_with(&self.home),
            Protection::Outside => !path.starts_with(&self.project),
            Protection::Secret => may_hold_secrets(below),
            Protection::Controls => {
                let is_start_up =
                    |user: &PathBuf| START_UP_FILES.iter().any(|it| path == real(user).join(it));
                controls_what_runs(&names(below))
                    || path == self.locate(Path::new(RULES_FILE)).real
                    || self.user.iter().any(is_start_up)
            }
        }
    }
}

pub(crate) fn real(folder: &Path) -> PathBuf {
    let absolute = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    resolve(Path::new(""), &absolute).unwrap_or(absolute)
}

/// Where the file system ignores case, a path that does not exist yet may be in any letter case.
fn may_be_in(path: &Path, folder: &Path) -> bool {
    if IGNORES_CASE { names(path).starts_with(&names(folder)) } else { path.starts_with(folder) }
}

fn may_end_with(path: &Path, end: &Path) -> bool {
    if IGNORES_CASE { names(path).ends_with(&names(end)) } else { path.ends_with(end) }
}

/// In lower case, because some file systems ignore case.
fn names(path: &Path) -> Vec<String> {
    path.iter().map(|name| name.to_string_lossy().to_lowercase()).collect()
}

/// Judged by the path alone: no link is followed.
pub fn may_hold_secrets(path: &Path) -> bool {
    let names = names(path);
    are_secret(&names) || names.last().is_some_and(|name| ends_in(name, SECRET_ENDINGS))
}

/// Whether more than its ending marks this as a file of secrets.
pub(crate) fn has_secret_name(path: &Path) -> bool {
    are_secret(&names(path))
}

fn are_secret(names: &[String]) -> bool {
    let is_secret = |name: &String| {
        SECRET_FILES.contains(&name.as_str())
            || (name.starts_with(".env.") && !ends_in(name, SAMPLE_ENDINGS))
    };
    names.last().is_some_and(is_secret)
        || names.iter().any(|name| SECRET_FOLDERS.contains(&name.as_str()))
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

fn controls_what_runs(names: &[String]) -> bool {
    let mut in_git = names.iter().skip_while(|name| *name != ".git");
    // A file called `.git` points git at another folder, with other hooks.
    names.last().is_some_and(|name| [RULES_FILE, ".mcp.json", ".git"].contains(&name.as_str()))
        || in_git.any(|name| matches!(name.as_str(), "hooks" | "config" | "config.worktree"))
}
