//! Settings from the environment and from `.env` files.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use platform::Variables;

use crate::{Error, Result, dotenv};

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Settings {
    pub home: PathBuf,
    pub(crate) park_folder: PathBuf,
    pub(crate) idle_timeout: Duration,
    pub(crate) environment: Variables,
    /// From `.env` in the home.
    pub(crate) saved: Variables,
}

impl Settings {
    /// Relative folders in the settings are taken from `directory`.
    pub fn load(environment: Variables, directory: &Path) -> Result<Self> {
        let folder = |name| set_in(&environment, name).map(|path| directory.join(path));
        let own_home = folder("CHATCLI_HOME");
        let home = own_home.clone().or_else(|| Some(folder("HOME")?.join(".chatcli")));
        let home = home.ok_or_else(|| Error::setting("neither CHATCLI_HOME nor HOME is set"))?;
        let shared_with_go = folder("XDG_CONFIG_HOME").filter(|_| own_home.is_none());
        let mut settings = Self {
            park_folder: shared_with_go
                .map_or(home.clone(), |xdg| xdg.join("chatcli"))
                .join("parked"),
            idle_timeout: DEFAULT_IDLE_TIMEOUT,
            saved: dotenv::read_trusted(&home.join(".env"))?,
            home,
            environment,
        };
        if let Some(folder) = settings.get("CHATCLI_PARK_DIR") {
            settings.park_folder = directory.join(folder);
        }
        if let Some(text) = settings.get("CHATCLI_IDLE_TIMEOUT") {
            settings.idle_timeout = positive_duration(text).ok_or_else(|| {
                Error::setting(format!(
                    "CHATCLI_IDLE_TIMEOUT is `{text}`, not a duration such as 5m"
                ))
            })?;
        }
        Ok(settings)
    }

    /// From the environment, else from the home's `.env`. An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        set_in(&self.environment, name).or_else(|| set_in(&self.saved, name))
    }

    /// All that [`Self::get`] would give.
    pub(crate) fn trusted(&self) -> Variables {
        let pairs =
            self.saved.iter().chain(&self.environment).filter(|(_, value)| !value.is_empty());
        pairs.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Where keys, models and a conversation's secrets may come from, strongest first. Nothing
    /// else is read from a project.
    pub(crate) fn layers(&self, project: &Path) -> [Variables; 3] {
        [
            self.environment.clone(),
            self.saved.clone(),
            dotenv::read_untrusted(&project.join(".env")),
        ]
    }
}

pub(crate) fn set_in<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}

pub(crate) fn positive_duration(text: &str) -> Option<Duration> {
    scheduler::parse_duration(text).ok().filter(|parsed| parsed.is_positive())?.try_into().ok()
}
