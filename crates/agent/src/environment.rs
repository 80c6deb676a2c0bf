//! A conversation's environment, in a form that is safe to store.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use platform::{Variables, Workplace};
use providers::Provider;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Result, Settings, settings::ENCRYPTION_KEY};

/// A name is secret if it holds one of these, or has one of the short ones as a whole word.
const SECRET_PARTS: &[&str] = &[
    "KEY",
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "PRIVATE",
    "COOKIE",
    "WEBHOOK",
    "BEARER",
    "AUTHORIZATION",
    "CONNECTION_STRING",
];
const SECRET_WORDS: &[&str] = &["PASS", "PW", "PWD", "PAT", "AUTH", "DSN", "JWT", "CREDS", "OTP"];
/// They only look secret, and commands break without them.
const HARMLESS: &[&str] = &["PWD", "SSH_AUTH_SOCK", "CHATCLI_PASS_ENV"];
/// Replacing anything shorter would garble unrelated output.
const SHORTEST_MASKED: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Environment {
    salt: String,
    plain: Variables,
    /// Salted hashes in place of values.
    secrets: BTreeMap<String, String>,
    /// Names that a park's header used. Their values are kept from the model too.
    masked: BTreeSet<String>,
    /// Keys that commands get although chatcli itself uses them.
    passed: BTreeSet<String>,
    /// The attached ones. They are not in the log, so that a rewind keeps them and a load does not.
    #[serde(default)]
    pub(crate) contexts: Vec<String>,
    #[serde(skip)]
    found: Variables,
}

impl Environment {
    pub(crate) fn capture(settings: &Settings) -> Result<Self> {
        let passed = settings.get("CHATCLI_PASS_ENV").unwrap_or_default().split([',', ' ']);
        let mut environment = Self {
            salt: store::random_id(16)?,
            plain: settings.environment.clone(),
            secrets: BTreeMap::new(),
            masked: BTreeSet::new(),
            passed: passed.filter(|name| !name.is_empty()).map(str::to_owned).collect(),
            contexts: Vec::new(),
            found: Variables::new(),
        };
        for name in &environment.passed {
            environment.plain.extend(settings.get(name).map(|value| (name.clone(), value.into())));
        }
        let secret = environment.plain.extract_if(.., |name, value| looks_secret(name, value));
        for (name, value) in secret.collect::<Vec<_>>() {
            environment.keep_secret(name, value);
        }
        Ok(environment)
    }

    /// Fills in each secret from wherever this host has the very same value.
    pub(crate) fn find_secrets(&mut self, settings: &Settings, project: &Path) {
        let layers = settings.layers(project);
        for (name, hash) in &self.secrets {
            let spellings = [name.clone(), name.to_ascii_uppercase()];
            let mut values =
                layers.iter().flat_map(|layer| spellings.iter().filter_map(|name| layer.get(name)));
            if let Some(value) = values.find(|value| self.hash(value) == *hash) {
                self.found.insert(name.clone(), value.clone());
            }
        }
    }

    /// The secrets that commands had at the start, and that this host cannot give them.
    pub(crate) fn missing(&self, provider: &str) -> Vec<&str> {
        let names = self.secrets.keys().map(String::as_str);
        names
            .filter(|&name| !self.found.contains_key(name) && !self.withholds(name, provider))
            .collect()
    }

    pub(crate) fn workplace(&self, directory: &Path, provider: &str) -> Workplace {
        let mut variables = self.plain.clone();
        variables.extend(self.found.clone());
        variables.retain(|name, _| !self.withholds(name, provider));
        Workplace { directory: directory.to_owned(), variables }
    }

    /// Counts a variable as a secret from now on.
    pub(crate) fn mask(&mut self, name: String) {
        if let Some(value) = self.plain.remove(&name) {
            self.keep_secret(name.clone(), value);
        }
        self.masked.insert(name);
    }

    pub(crate) fn redact(&self, text: &mut String) {
        for (name, value) in self.masked.iter().filter_map(|name| self.found.get_key_value(name)) {
            if value.len() >= SHORTEST_MASKED {
                *text = text.replace(value, &format!("${{{name}}}"));
            }
        }
    }

    pub(crate) fn hash(&self, value: &str) -> String {
        let digest = Sha256::new().chain_update(&self.salt).chain_update(value).finalize();
        platform::text::hex(&digest)
    }

    fn keep_secret(&mut self, name: String, value: String) {
        self.secrets.insert(name.clone(), self.hash(&value));
        self.found.insert(name, value);
    }

    fn withholds(&self, name: &str, provider: &str) -> bool {
        let is_own_key = name == ENCRYPTION_KEY
            || provider.parse().is_ok_and(|known: Provider| known.key_variables().contains(&name));
        is_own_key && !self.passed.contains(name)
    }
}

/// The encryption key, or any provider's.
pub(crate) fn is_own_key(name: &str) -> bool {
    name == ENCRYPTION_KEY
        || Provider::ALL.iter().any(|known| known.key_variables().contains(&name))
}

fn looks_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let by_name = SECRET_PARTS.iter().any(|part| name.contains(part))
        || name.split('_').any(|word| SECRET_WORDS.contains(&word));
    by_name && !HARMLESS.contains(&name.as_str()) || holds_password(value)
}

fn holds_password(value: &str) -> bool {
    let in_url = value.split("://").skip(1).any(|after_scheme| {
        let user = after_scheme.split_once('@').map_or("", |(user, _)| user);
        user.split('/').next().is_some_and(|user| user.contains(':'))
    });
    in_url || value.to_ascii_lowercase().contains("password=") || value.contains("PRIVATE KEY-----")
}

#[cfg(test)]
mod tests {
    use super::looks_secret;

    #[test]
    fn secrets_are_told_by_name_or_by_a_password_in_the_value() {
        for (name, value, secret) in [
            ("GITHUB_TOKEN", "x", true),
            ("npm_config__auth", "x", true),
            ("PGPASSWORD", "x", true),
            ("MYSQL_PWD", "x", true),
            ("DATABASE_URL", "postgres://app:hunter2@db/app", true),
            ("CACHE", "redis://:a/b@cache", true),
            ("DB", "host=db Password=hunter2", true),
            ("DATABASE_URL", "postgres://app@db:5432/app", false),
            ("PWD", "/work", false),
            ("PATH", "/usr/bin:/bin", false),
            ("GIT_AUTHOR_NAME", "x", false),
            ("SSH_AUTH_SOCK", "/tmp/agent", false),
        ] {
            assert_eq!(looks_secret(name, value), secret, "{name}={value}");
        }
    }
}
