//! Finding the files of secrets that a sandbox hides.

use std::{
    fs,
    path::{Path, PathBuf},
};

use platform::{Variables, path::real, set_in};
use policy::{Act, Policy, Verdict, may_hold_secrets};

use super::listing::{Entry, Listings};

/// Where tools keep credentials in the user's home, under names that do not say so.
#[rustfmt::skip]
const IN_HOME: &[&str] = &[
    ".azure", ".cargo/credentials", ".cargo/credentials.toml", ".chatcli", ".claude/.credentials.json",
    ".codex/auth.json", ".docker/config.json", ".gem/credentials", ".local/share/keyrings",
    ".mozilla", ".password-store", ".terraform.d/credentials.tfrc.json", ".vault-token",
    ".bash_history", ".zsh_history", "Library/Keychains", "Library/Application Support/chatcli",
];
const IN_CONFIGURATION: &[&str] = &[
    "chatcli",
    "chromium",
    "gcloud",
    "gh",
    "git/credentials",
    "glab-cli",
    "google-chrome",
    "rclone",
];

pub struct Survey<'a> {
    policy: &'a Policy,
    /// Resolved.
    pub secrets: Vec<PathBuf>,
    /// The repositories below the folders that were looked through.
    pub repositories: Vec<PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self { policy, secrets: Vec::new(), repositories: Vec::new() }
    }

    pub fn user_home(&mut self, user: &Path, variables: &Variables) {
        let configuration =
            set_in(variables, "XDG_CONFIG_HOME").map_or(user.join(".config"), PathBuf::from);
        let known = IN_HOME.iter().map(|name| user.join(name));
        let known = known.chain(IN_CONFIGURATION.iter().map(|name| configuration.join(name)));
        self.secrets.extend(known.filter(|it| it.exists()).filter_map(|it| real(it).ok()));
        for entry in fs::read_dir(user).into_iter().flatten().flatten() {
            self.take_if_secret(&entry.path());
        }
    }

    pub fn trees(&mut self, roots: &[PathBuf]) {
        let (mut folders, mut listings) = (roots.to_vec(), Listings::resume());
        while let Some(folder) = folders.pop() {
            let Ok(entries) = listings.of(&folder) else {
                // A command could open it with `chmod`.
                self.secrets.push(folder);
                continue;
            };
            for Entry { name, is_folder } in entries.iter() {
                let path = folder.join(name);
                if name == ".git" {
                    self.repositories.extend((!roots.contains(&folder)).then(|| folder.clone()));
                } else if !self.take_if_secret(&path) && *is_folder && !holds_dependencies(&path) {
                    folders.push(path);
                }
            }
        }
    }

    fn take_if_secret(&mut self, entry: &Path) -> bool {
        let name = Path::new(entry.file_name().unwrap_or_default());
        if !may_hold_secrets(name) {
            return false;
        }
        let Ok(path) = real(entry) else { return false };
        // A folder called `.env` is a virtual environment.
        let is_secret = !path.is_dir() || may_hold_secrets(&name.join("file"));
        let verdict = || self.policy.judge_unasked(&[Act::Read(&entry.to_string_lossy())]);
        let is_taken = is_secret && !matches!(verdict(), Verdict::Allow { .. });
        self.secrets.extend(is_taken.then_some(path));
        is_taken
    }
}

/// Such folders are large, and their certificates and test keys are nobody's secrets.
fn holds_dependencies(folder: &Path) -> bool {
    ["node_modules", "site-packages", "__pycache__"].iter().any(|name| folder.ends_with(name))
        || folder.ends_with("target") && folder.join("CACHEDIR.TAG").exists()
}
