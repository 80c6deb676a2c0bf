//! A conversation's environment, in a form that is safe to store.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use platform::{Secret, Secrets, Variables, Workplace};
use providers::Provider;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    ENCRYPTION_KEY, Settings, dotenv,
    secrecy::{is_worth_hiding, looks_secret, parts_to_hide},
};
use crate::Result;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Environment {
    salt: String,
    plain: Variables,
    /// Salted hashes in place of values.
    secrets: BTreeMap<String, String>,
    /// Names that a park's header used. Their values are hidden, however short or plain.
    masked: BTreeSet<String>,
    /// Keys that commands get although chatcli itself uses them.
    passed: BTreeSet<String>,
    /// The attached ones. They are not in the log, so that a rewind keeps them and a load does not.
    #[serde(default)]
    pub(crate) contexts: Vec<String>,
    #[serde(skip)]
    found: Variables,
    /// Every secret met so far. One stays hidden after the `.env` that held it has changed.
    #[serde(skip)]
    met: RefCell<BTreeSet<Secret>>,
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
            met: RefCell::default(),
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

    pub(crate) fn workplace(
        &self,
        settings: &Settings,
        directory: &Path,
        provider: &str,
    ) -> Workplace {
        let secrets = self.to_hide(settings, directory);
        Workplace { directory: directory.to_owned(), variables: self.variables(provider), secrets }
    }

    pub(crate) fn variables(&self, provider: &str) -> Variables {
        let mut variables = self.plain.clone();
        variables.extend(self.found.clone());
        variables.retain(|name, _| !self.withholds(name, provider));
        variables
    }

    /// Counts a variable as a secret from now on.
    pub(crate) fn mask(&mut self, name: String) {
        if let Some(value) = self.plain.remove(&name) {
            self.keep_secret(name.clone(), value);
        }
        self.masked.insert(name);
    }

    /// The conversation's secrets, this host's, and the project's, whether it is trusted or not.
    pub(crate) fn to_hide(&self, settings: &Settings, project: &Path) -> Secrets {
        let (layers, untrusted) =
            (settings.layers(project), dotenv::read_untrusted(&project.join(".env")));
        let mut met = self.met.borrow_mut();
        for (name, value) in
            layers.iter().chain([&self.found, &settings.saved, &untrusted]).flatten()
        {
            let named = self.masked.contains(name).then_some(value.as_str());
            let parts = named.into_iter().chain(parts_to_hide(name, value));
            met.extend(parts.map(|part| Secret { name: name.clone(), value: part.to_owned() }));
        }
        Secrets::new(met.iter().cloned())
    }

    pub(crate) fn hash(&self, value: &str) -> String {
        let digest = Sha256::new().chain_update(&self.salt).chain_update(value).finalize();
        platform::text::hex(&digest)
    }

    /// A variable that repeats the secret is one too. Paths are spared: commands break without them.
    fn keep_secret(&mut self, name: String, value: String) {
        let parts = parts_to_hide(&name, &value).chain([value.trim()]);
        let parts: Vec<_> = parts.filter(|part| is_worth_hiding(part)).collect();
        let copies = self.plain.extract_if(.., |_, other| {
            !Path::new(other).is_absolute() && parts.iter().any(|part| other.contains(part))
        });
        for (name, value) in copies.collect::<Vec<_>>().into_iter().chain([(name, value)]) {
            self.secrets.insert(name.clone(), self.hash(&value));
            self.found.insert(name, value);
        }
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
