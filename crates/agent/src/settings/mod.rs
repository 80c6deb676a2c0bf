//! Settings from the environment and from `.env` files.

mod dotenv;
mod environment;
mod secrecy;
mod server_secrets;
mod servers;
mod trust;

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use jiff::SignedDuration;
use platform::{Variables, set_in};
use store::Key;

pub(crate) use self::environment::{Environment, IN_TASK, is_own_key, mark_as_users};
pub(crate) use self::servers::launch;
pub use self::{
    servers::{Server, ServerFile, Servers, Unavailable},
    trust::{Offer, Trust},
};
use crate::{Error, Result};

pub(crate) const ENCRYPTION_KEY: &str = "CHATCLI_ENCRYPTION_KEY";
pub(crate) const USER_HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const DEFAULT_HISTORY_LIMIT: u64 = 100 << 20;

const TTL: &str = "CHATCLI_SESSION_TTL";
const DEFAULT_TTL: &str = "90d";
const DAYS_IN_TRASH: i64 = 30;

pub struct Settings {
    pub home: PathBuf,
    pub(crate) park_folder: PathBuf,
    /// Where the Go program keeps its snapshots. It is only read.
    pub(crate) go_park_folder: Option<PathBuf>,
    pub(crate) idle_timeout: Duration,
    pub(crate) history_file: PathBuf,
    /// The most bytes in the input history, a session or a snapshot.
    pub(crate) history_limit: u64,
    pub(crate) key: Option<Key>,
    pub(crate) autosave: bool,
    pub(crate) environment: Variables,
    /// From `.env` in the home, as it was at the start.
    pub(crate) saved: Variables,
}

impl Settings {
    pub(crate) fn user_home(&self) -> Option<&Path> {
        set_in(&self.environment, USER_HOME).map(Path::new)
    }

    /// Where programs keep the user's data.
    pub(crate) fn data_folder(&self) -> Option<PathBuf> {
        let folder = |name| set_in(&self.environment, name).map(PathBuf::from);
        let named = folder(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" });
        named.or_else(|| Some(folder(USER_HOME)?.join(".local/share")))
    }
    /// Relative folders in the settings are taken from `directory`.
    pub fn load(environment: Variables, directory: &Path) -> Result<Self> {
        let folder = |name| {
            set_in(&environment, name).map(|path| expand(Path::new(path), directory, &environment))
        };
        let own_home = folder("CHATCLI_HOME");
        let home = own_home.clone().or_else(|| Some(folder(USER_HOME)?.join(".chatcli")));
        let home = home.ok_or_else(|| {
            Error::setting(format!("neither CHATCLI_HOME nor {USER_HOME} is set"))
        })?;
        let shared_with_go = folder("XDG_CONFIG_HOME").filter(|_| own_home.is_none());
        let configuration = if cfg!(target_os = "macos") {
            folder(USER_HOME).map(|home| home.join("Library/Application Support"))
        } else if cfg!(windows) {
            folder("APPDATA")
        } else {
            folder("XDG_CONFIG_HOME").or_else(|| Some(folder(USER_HOME)?.join(".config")))
        };
        let mut settings = Self {
            go_park_folder: configuration.map(|folder| folder.join("chatcli/parked")),
            park_folder: shared_with_go
                .map_or(home.clone(), |xdg| xdg.join("chatcli"))
                .join("parked"),
            idle_timeout: DEFAULT_IDLE_TIMEOUT,
            history_file: home.join(".chatcli_history"),
            history_limit: DEFAULT_HISTORY_LIMIT,
            key: None,
            autosave: true,
            saved: dotenv::read_trusted(&home.join(".env"), &environment)?,
            home,
            environment,
        };
        if let Some(folder) = settings.path("CHATCLI_PARK_DIR", directory) {
            settings.park_folder = folder;
        }
        if let Some(file) = settings.path("HISTORY_FILE", directory) {
            settings.history_file = file;
        }
        if let Some(time) = settings.parsed("CHATCLI_IDLE_TIMEOUT", positive_duration, "5m")? {
            settings.idle_timeout = time;
        }
        if let Some(bytes) = settings.parsed("HISTORY_MAX_SIZE", size, "100MB")? {
            settings.history_limit = bytes;
        }
        settings.autosave =
            settings.parsed("CHATCLI_AUTOSAVE", switch, "on or off")?.unwrap_or(true);
        if let Some(text) = settings.get(ENCRYPTION_KEY) {
            settings.key = Some(Key::from_base64(text).ok_or(Error::BadEncryptionKey)?);
        } else if [&settings.environment, &settings.saved]
            .iter()
            .any(|it| it.contains_key(ENCRYPTION_KEY))
        {
            // A command that should have fetched the key has probably failed.
            return Err(Error::EmptyEncryptionKey);
        }
        platform::http::take_proxies_from(&[&settings.environment, &settings.saved]);
        Ok(settings)
    }

    /// Sets variables in the home's `.env`, and keeps its other lines.
    pub(crate) fn save(&self, pairs: &[(&str, &str)]) -> Result<()> {
        dotenv::save(&self.home, pairs)
    }

    fn path(&self, name: &str, directory: &Path) -> Option<PathBuf> {
        Some(self.expand(Path::new(self.get(name)?), directory))
    }

    /// A path that no shell has seen, and that so may begin with `~`.
    pub(crate) fn expand(&self, path: &Path, directory: &Path) -> PathBuf {
        expand(path, directory, &self.environment)
    }

    pub(crate) fn parsed<T>(
        &self,
        name: &str,
        parse: fn(&str) -> Option<T>,
        example: &str,
    ) -> Result<Option<T>> {
        let Some(text) = self.get(name) else { return Ok(None) };
        let wrong = || Error::setting(format!("{name} is `{text}`; write it like {example}"));
        parse(text).map(Some).ok_or_else(wrong)
    }

    /// From the environment, else from the home's `.env`. An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        set_in(&self.environment, name).or_else(|| set_in(&self.saved, name))
    }

    /// Zero for never. It is read late, because a wrong value must not stop the start.
    pub fn time_to_live(&self) -> Result<SignedDuration> {
        let text = self.get(TTL).unwrap_or(DEFAULT_TTL);
        let unit = if text.contains(char::is_alphabetic) { "" } else { "d" };
        let ttl = platform::parse_duration(&format!("{text}{unit}")).ok();
        ttl.filter(|ttl| !ttl.is_negative())
            .ok_or_else(|| Error::setting(format!("{TTL} is `{text}`; write it like 30d, or 0")))
    }

    /// `None` for ever: only a time to live that the user has chosen may destroy anything.
    pub fn days_in_trash(&self) -> Option<i64> {
        self.get(TTL).map(|_| DAYS_IN_TRASH)
    }

    /// Has another chatcli find the same files, although this one's directory may be gone.
    pub fn pass_to(&self, command: &mut Command) {
        command
            .current_dir(&self.home)
            .env("CHATCLI_HOME", &self.home)
            .env("CHATCLI_PARK_DIR", &self.park_folder)
            .envs(self.get(ENCRYPTION_KEY).map(|key| (ENCRYPTION_KEY, key)));
    }

    pub fn keeps_typed_lines(&self) -> bool {
        self.autosave || self.get("HISTORY_FILE").is_some()
    }

    /// The environment gives it a value that the home's `.env` does not.
    pub fn is_unsaved(&self, name: &str) -> bool {
        self.get(name) != set_in(&self.saved, name)
    }

    /// The folder of snapshots, unless a process that is given only the home finds it too.
    pub fn unsaved_park_folder(&self) -> Option<&Path> {
        let unsaved = match self.get("CHATCLI_PARK_DIR") {
            Some(_) => self.is_unsaved("CHATCLI_PARK_DIR"),
            None => self.park_folder != self.home.join("parked"),
        };
        unsaved.then_some(&self.park_folder)
    }

    /// All that [`Self::get`] would give.
    pub(crate) fn trusted(&self) -> Variables {
        let pairs =
            self.saved.iter().chain(&self.environment).filter(|(_, value)| !value.is_empty());
        pairs.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Where keys, models and a conversation's secrets may come from, strongest first. Nothing
    /// else is read from a project. The files are read anew, as a key may have been added.
    pub(crate) fn layers(&self, project: &Path) -> [Variables; 3] {
        [
            self.environment.clone(),
            dotenv::read_trusted(&self.home.join(".env"), &self.environment)
                .unwrap_or_else(|_| self.saved.clone()),
            self.offer_of(project).accepted(),
        ]
    }
}

fn expand(path: &Path, directory: &Path, environment: &Variables) -> PathBuf {
    match path.strip_prefix("~").ok().zip(set_in(environment, USER_HOME)) {
        Some((below, user_home)) => Path::new(user_home).join(below),
        None => directory.join(path),
    }
}

pub(crate) fn positive_duration(text: &str) -> Option<Duration> {
    platform::parse_duration(text).ok().filter(|parsed| parsed.is_positive())?.try_into().ok()
}

fn switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Some(true),
        "off" | "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// Bytes, or KB, MB or GB in any letter case.
fn size(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit: u32 = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kb" | "kib" => 1 << 10,
        "m" | "mb" | "mib" => 1 << 20,
        "g" | "gb" | "gib" => 1 << 30,
        _ => return None,
    };
    let bytes = number.trim().parse::<f64>().ok()? * f64::from(unit);
    (bytes >= 1.0).then_some(bytes as u64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes() {
        for (text, bytes) in [
            ("512", Some(512)),
            ("2kb", Some(2048)),
            ("1.5 MB", Some(3 << 19)),
            ("1Gb", Some(1 << 30)),
            ("0", None),
            ("-1MB", None),
            ("MB", None),
            ("10 furlongs", None),
        ] {
            assert_eq!(super::size(text), bytes, "{text}");
        }
    }
}
