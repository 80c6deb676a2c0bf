//! What a service runs, whichever manager runs it.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use platform::path;
use sha2::{Digest, Sha256};

use crate::messages::failure::Failure;

/// Stands in a comment in each file that we write, and so tells it from a user's own.
pub const MARK: &str = "Written by `chatcli service install`, which replaces any edits.";
pub const DESCRIPTION: &str = "chatcli daemon, which carries parked tasks on";
pub const RESTART_SECONDS: u32 = 10;

/// No text in it has a control character.
pub struct Definition {
    pub name: String,
    pub program: String,
    pub home: String,
    /// Absolute paths beside the home, by variable. Nothing else, so never a secret.
    pub folders: Vec<(&'static str, String)>,
    /// The Windows account whose login starts the task.
    pub account: Option<String>,
}

impl Definition {
    pub fn for_this_home(settings: &agent::Settings) -> Result<Self, Failure> {
        // It need not exist yet.
        let home = path::resolve(&env::current_dir()?, &settings.home)?;
        let usual = env::home_dir()
            .and_then(|user| path::resolve(&path::real(user).ok()?, ".chatcli".as_ref()).ok());
        let mut folders = Vec::new();
        if let Some(folder) = configuration_folder() {
            folders.push(("XDG_CONFIG_HOME", as_text(&folder)?));
        }
        if let Some(folder) = settings.unsaved_park_folder() {
            folders.push(("CHATCLI_PARK_DIR", as_text(folder)?));
        }
        let account = env::var("USERDOMAIN").ok().zip(env::var("USERNAME").ok());
        Ok(Self {
            name: if usual.as_ref() == Some(&home) { "chatcli".into() } else { name_for(&home) },
            program: as_text(&program()?)?,
            home: as_text(&home)?,
            folders,
            account: account
                .map(|(domain, user)| format!("{domain}\\{user}"))
                .filter(|account| !account.contains(char::is_control)),
        })
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let folders = self.folders.iter().map(|(name, path)| (*name, path.as_str()));
        [("CHATCLI_HOME", self.home.as_str())].into_iter().chain(folders)
    }

    #[cfg(test)]
    pub fn example(program: &str, home: &str) -> Self {
        Self {
            name: "chatcli".into(),
            program: program.into(),
            home: home.into(),
            folders: vec![("CHATCLI_PARK_DIR", "/parks".into())],
            account: Some(r"PC\a&b".into()),
        }
    }
}

pub fn configuration_folder() -> Option<PathBuf> {
    env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute())
}

pub fn user_folder() -> Result<PathBuf, Failure> {
    env::home_dir().ok_or_else(|| Failure::usage("HOME is not set, and a service is kept there"))
}

fn name_for(home: &Path) -> String {
    let digest = Sha256::digest(path::to_bytes(home));
    let hex = platform::text::hex(&digest[..4]);
    format!("chatcli-{hex}")
}

/// Prefers a link to this program: its name on `PATH`, or the one that it was started by. A package
/// manager keeps that link through an upgrade, and deletes the versioned folder behind it.
pub fn program() -> io::Result<PathBuf> {
    let real = env::current_exe().and_then(path::real)?;
    let search = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search)
        .map(|folder| folder.join("chatcli").with_extension(env::consts::EXE_EXTENSION));
    let started_by = env::args_os().next().and_then(|name| std::path::absolute(name).ok());
    let is_this =
        |file: &PathBuf| file.is_absolute() && path::real(file).is_ok_and(|it| it == real);
    let names: Vec<_> = started_by.into_iter().chain(on_path).filter(is_this).collect();
    Ok(names.into_iter().find(|name| *name != real).unwrap_or(real))
}

fn as_text(path: &Path) -> Result<String, Failure> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    text.map(String::from).ok_or_else(|| {
        Failure::usage(format!("a service file cannot hold the path {path:?}"))
            .hint("use a path in UTF-8 without control characters")
    })
}
