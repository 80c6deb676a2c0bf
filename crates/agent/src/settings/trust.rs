//! What a project may supply once the user trusts it, and the record of that trust.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use platform::{Variables, file, path, text::hex};
use providers::Provider;
use sha2::{Digest, Sha256};

use super::{Settings, dotenv, secrecy::holds_headers};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The user has not been asked, or the offer has changed since.
    Undecided,
    Given,
    Declined,
}

/// What a project's files hold, as it was when they were read.
pub struct Offer {
    /// Providers' keys, which need trust.
    pub(crate) keys: Variables,
    /// The rest of `.env`, of which only a model's name and secrets that a conversation already
    /// had are ever used.
    others: Variables,
    record: PathBuf,
}

impl Settings {
    pub fn offer_of(&self, project: &Path) -> Offer {
        let project = &platform::project_of(&self.home, project);
        let is_key = |name: &str| Provider::ALL.iter().any(|it| it.key_variables().contains(&name));
        let variables = dotenv::read_untrusted(&project.join(".env")).into_iter();
        let variables = variables.filter(|(name, _)| !holds_headers(name));
        let (keys, others) = variables.partition(|(name, value)| is_key(name) && !value.is_empty());
        let name = hex(&Sha256::digest(path::to_bytes(project)));
        Offer { keys, others, record: self.home.join("trust").join(name) }
    }
}

impl Offer {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn key_names(&self) -> impl Iterator<Item = &str> {
        self.keys.keys().map(String::as_str)
    }

    /// A record that cannot be read grants nothing.
    pub(crate) fn trust(&self) -> Trust {
        let recorded = fs::read_to_string(&self.record).ok();
        let mut decided = [Trust::Given, Trust::Declined].into_iter();
        let is_recorded =
            |&trust: &Trust| recorded.as_ref().is_some_and(|it| *it == self.line(trust));
        decided.find(is_recorded).unwrap_or(Trust::Undecided)
    }

    pub fn record(&self, trust: Trust) -> Result<()> {
        let write = || -> io::Result<()> {
            self.record.parent().map_or(Ok(()), file::create_private_folder)?;
            file::replace_private(&self.record, |file| file.write_all(self.line(trust).as_bytes()))
        };
        write().map_err(|source| Error::SettingsUnsaved { path: self.record.clone(), source })
    }

    /// The variables that may be used.
    pub(crate) fn accepted(mut self) -> Variables {
        if !self.is_empty() && self.trust() == Trust::Given {
            self.others.append(&mut self.keys);
        }
        self.others
    }

    /// The verdict, with a hash that ties it to this exact content and gives no key away.
    fn line(&self, trust: Trust) -> String {
        let verdict = match trust {
            Trust::Undecided => "undecided",
            Trust::Given => "trusted",
            Trust::Declined => "declined",
        };
        let content = serde_json::json!({"keys": self.keys}).to_string();
        format!("{verdict} {}\n", hex(&Sha256::digest(content)))
    }
}
