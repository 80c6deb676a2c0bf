//! What a project may supply once the user trusts it, and the record of that trust.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use platform::{Variables, file, path, text::hex};
use providers::Provider;
use sha2::{Digest, Sha256};

use super::{ServerFile, Settings, dotenv, secrecy::holds_headers};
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
    record: TrustRecord,
}

/// A project's verdicts: a line for its keys, and one for its MCP servers. Each has a hash that ties
/// it to that exact content and gives no key away.
pub(super) struct TrustRecord(PathBuf);

impl TrustRecord {
    pub fn of(home: &Path, directory: &Path) -> Self {
        let name = hex(&Sha256::digest(path::to_bytes(&platform::project_of(home, directory))));
        Self(home.join("trust").join(name))
    }

    pub fn covers(&self, servers: &ServerFile) -> bool {
        servers.text.as_deref().is_ok_and(|text| text.is_empty() || self.has(&servers_line(text)))
    }

    /// A record that cannot be read grants nothing.
    fn has(&self, line: &str) -> bool {
        fs::read_to_string(&self.0).is_ok_and(|record| record.lines().any(|it| it == line))
    }
}

fn servers_line(text: &str) -> String {
    format!("servers {}", hex(&Sha256::digest(text)))
}

impl Settings {
    /// Whether the project's `.mcp.json` holds nothing that the user has not trusted.
    pub fn trusts_servers(&self, directory: &Path, servers: &ServerFile) -> bool {
        TrustRecord::of(&self.home, directory).covers(servers)
    }
    pub fn offer_of(&self, project: &Path) -> Offer {
        let project = &platform::project_of(&self.home, project);
        let is_key = |name: &str| Provider::ALL.iter().any(|it| it.key_variables().contains(&name));
        let variables = dotenv::read_untrusted(&project.join(".env")).into_iter();
        let variables = variables.filter(|(name, _)| !holds_headers(name));
        let (keys, others) = variables.partition(|(name, value)| is_key(name) && !value.is_empty());
        Offer { keys, others, record: TrustRecord::of(&self.home, project) }
    }
}

impl Offer {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn key_names(&self) -> impl Iterator<Item = &str> {
        self.keys.keys().map(String::as_str)
    }

    /// The verdict on its keys.
    pub fn trust(&self) -> Trust {
        let mut decided = [Trust::Given, Trust::Declined].into_iter();
        decided.find(|&trust| self.record.has(&self.line(trust))).unwrap_or(Trust::Undecided)
    }

    /// Replaces the verdict on its keys, and the `.mcp.json` that is trusted.
    pub fn record(&self, trust: Trust, servers: Option<&ServerFile>) -> Result<()> {
        let servers = servers.and_then(|file| file.text.as_deref().ok()).map(servers_line);
        let lines: String =
            [self.line(trust)].into_iter().chain(servers).map(|it| it + "\n").collect();
        let path = &self.record.0;
        let write = || -> io::Result<()> {
            path.parent().map_or(Ok(()), file::create_private_folder)?;
            file::replace_private(path, |file| file.write_all(lines.as_bytes()))
        };
        write().map_err(|source| Error::SettingsUnsaved { path: path.clone(), source })
    }

    /// The variables that may be used.
    pub(crate) fn accepted(mut self) -> Variables {
        if !self.is_empty() && self.trust() == Trust::Given {
            self.others.append(&mut self.keys);
        }
        self.others
    }

    fn line(&self, trust: Trust) -> String {
        let verdict = match trust {
            Trust::Undecided => "undecided",
            Trust::Given => "trusted",
            Trust::Declined => "declined",
        };
        let content = serde_json::json!({"keys": self.keys}).to_string();
        format!("{verdict} {}", hex(&Sha256::digest(content)))
    }
}
