//! The directories and variables of a conversation's prompts, in a form that is safe to store.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
};

use platform::{Secret, Secrets, Variables, Workplace, Worktree, path, project_of};
use providers::Provider;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    ENCRYPTION_KEY, Servers, Settings, dotenv,
    secrecy::{is_worth_hiding, looks_secret, parts_to_hide},
};
use crate::Result;

/// Tells a chatcli that is started by a task's command that it does not speak for the user.
/// `CHATCLI_CONVERSATION` cannot, since `stop` needs that on the commands of the user's too.
pub(crate) const IN_TASK: &str = "CHATCLI_IN_TASK";

/// They name something of one login, which may be gone by the time that a task wakes.
const OF_ONE_LOGIN: [&str; 7] =
    ["SSH_AUTH_SOCK", "TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR", "XAUTHORITY", "GPG_TTY"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Environment {
    salt: String,
    /// The number of the shell in use, by which a prompt's terms name it.
    #[serde(default)]
    pub(crate) shell: u32,
    // That shell's parts stand here, where schema 1 had those of a conversation's only one.
    #[serde(default)]
    directory: Option<Vec<u8>>,
    plain: Variables,
    secrets: BTreeMap<String, String>,
    passed: BTreeSet<String>,
    /// The other shells that a task may still need.
    #[serde(default)]
    others: BTreeMap<u32, Shell>,
    /// Names that a park's header used. Their values are hidden, however short or plain.
    masked: BTreeSet<String>,
    /// The attached ones. They are not in the log, so that a rewind keeps them and a load does not.
    #[serde(default)]
    pub(crate) contexts: Vec<String>,
    /// The values of secrets that this host has, by their hashes.
    #[serde(skip)]
    found: BTreeMap<String, String>,
    /// Every secret met so far. One stays hidden after the `.env` that held it has changed.
    #[serde(skip)]
    met: RefCell<BTreeSet<Secret>>,
}

/// Where a prompt was typed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Shell {
    /// `None` for the conversation's own.
    directory: Option<Vec<u8>>,
    plain: Variables,
    /// Salted hashes in place of values.
    secrets: BTreeMap<String, String>,
    /// Keys that commands get although chatcli itself uses them.
    passed: BTreeSet<String>,
}

impl Environment {
    pub(crate) fn capture(settings: &Settings) -> Result<Self> {
        let mut environment = Self { salt: store::random_id(16)?, ..Self::default() };
        environment.read_shell(settings);
        Ok(environment)
    }

    /// Takes up this process's shell for a new prompt, and forgets all others but those `needed`.
    /// Their tasks stay in `former_directory` if the conversation leaves it. The new one runs in
    /// `worktree`, if it has one.
    pub(crate) fn renew(
        &mut self,
        settings: &Settings,
        needed: &[u32],
        former_directory: Option<&Path>,
        worktree: Option<&Path>,
    ) {
        let next = self.others.keys().fold(self.shell, |most, &other| most.max(other)) + 1;
        let former = self.swap(Shell::default());
        self.directory = worktree.map(|it| path::to_bytes(it).to_vec());
        self.read_shell(settings);
        if former_directory.is_some() || former != self.clone().swap(Shell::default()) {
            self.others.insert(mem::replace(&mut self.shell, next), former);
        }
        self.others.retain(|number, _| needed.contains(number));
        for other in self.others.values_mut().filter(|other| other.directory.is_none()) {
            other.directory = former_directory.map(|it| path::to_bytes(it).to_vec());
        }
    }

    /// Makes this the shell in use.
    pub(crate) fn enter(&mut self, shell: u32) {
        if let Some(entered) = self.others.remove(&shell) {
            let left = self.swap(entered);
            self.others.insert(mem::replace(&mut self.shell, shell), left);
        }
    }

    /// Where commands run, given the conversation's own directory.
    pub(crate) fn directory(&self, own: &Path) -> PathBuf {
        self.directory.clone().map_or_else(|| own.to_owned(), path::from_bytes)
    }

    /// The worktree that its commands run in. A conversation that was begun inside one has none.
    pub(crate) fn worktree(&self, settings: &Settings) -> Option<Worktree> {
        Worktree::around(&settings.home, &path::from_bytes(self.directory.clone()?))
    }

    pub(crate) fn work_in(&mut self, worktree: &Path) {
        self.directory = Some(path::to_bytes(worktree).to_vec());
    }

    /// From now on every task runs in the conversation's own directory.
    pub(crate) fn forget_directories(&mut self) {
        self.directory = None;
        self.others.values_mut().for_each(|other| other.directory = None);
    }

    fn swap(&mut self, shell: Shell) -> Shell {
        Shell {
            directory: mem::replace(&mut self.directory, shell.directory),
            plain: mem::replace(&mut self.plain, shell.plain),
            secrets: mem::replace(&mut self.secrets, shell.secrets),
            passed: mem::replace(&mut self.passed, shell.passed),
        }
    }

    fn read_shell(&mut self, settings: &Settings) {
        let passed = settings.get("CHATCLI_PASS_ENV").unwrap_or_default().split([',', ' ']);
        self.passed = passed.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        self.plain = settings.environment.clone();
        for name in &self.passed {
            self.plain.extend(settings.get(name).map(|value| (name.clone(), value.into())));
        }
        let is_secret = |name: &String, value: &mut String| {
            looks_secret(name, value) || self.masked.contains(name)
        };
        for (name, value) in self.plain.extract_if(.., is_secret).collect::<Vec<_>>() {
            self.keep_secret(name, value);
        }
    }

    /// Fills in each secret from wherever this host has the very same value.
    pub(crate) fn find_secrets(&mut self, settings: &Settings, project: &Path) {
        let layers = settings.layers(project);
        let all = self.others.values().flat_map(|other| &other.secrets).chain(&self.secrets);
        for (name, hash) in all {
            let spellings = [name.clone(), name.to_ascii_uppercase()];
            let mut values =
                layers.iter().flat_map(|layer| spellings.iter().filter_map(|name| layer.get(name)));
            if let Some(value) = values.find(|value| self.hash(value) == *hash) {
                self.found.insert(hash.clone(), value.clone());
            }
        }
    }

    /// The secrets that commands had at the prompt, and that this host cannot give them.
    pub(crate) fn missing(&self, provider: &str) -> Vec<&str> {
        let lacking = self.secrets.iter().filter(|(_, hash)| !self.found.contains_key(*hash));
        lacking.map(|(name, _)| name.as_str()).filter(|it| !self.withholds(it, provider)).collect()
    }

    pub(crate) fn has_every_secret(&self) -> bool {
        let mut all = self.others.values().flat_map(|other| &other.secrets).chain(&self.secrets);
        all.all(|(_, hash)| self.found.contains_key(hash))
    }

    /// `own` is the conversation's directory.
    pub(crate) fn workplace(&self, settings: &Settings, own: &Path, provider: &str) -> Workplace {
        let (directory, mut variables) = (self.directory(own), self.variables(provider));
        let is_gone = |value: &String| Path::new(value).is_absolute() && !Path::new(value).exists();
        for name in OF_ONE_LOGIN {
            let live = settings.environment.get(name).filter(|value| !is_gone(value));
            let is_outlived = |value: &String| {
                live.is_some_and(|live| live != value)
                    && platform::path::is_dead_socket(Path::new(value))
            };
            if variables.get(name).is_some_and(|value| is_gone(value) || is_outlived(value)) {
                variables.remove(name);
                variables.extend(live.map(|value| (name.to_owned(), value.clone())));
            }
        }
        variables.insert(IN_TASK.to_owned(), "1".to_owned());
        Workplace {
            secrets: self.to_hide(settings, &directory),
            directory,
            variables,
            sandbox: None,
        }
    }

    /// With the secrets that this host has, also those that commands do not get.
    pub(crate) fn all_variables(&self) -> Variables {
        self.plain.clone().into_iter().chain(self.found_secrets()).collect()
    }

    pub(crate) fn variables(&self, provider: &str) -> Variables {
        let mut variables = self.all_variables();
        variables.retain(|name, _| !self.withholds(name, provider));
        variables
    }

    fn found_secrets(&self) -> Variables {
        let found =
            |(name, hash): (&String, _)| Some((name.clone(), self.found.get(hash)?.clone()));
        self.secrets.iter().filter_map(found).collect()
    }

    /// Counts a variable as a secret from now on, in every shell.
    pub(crate) fn mask(&mut self, name: String) {
        for shell in self.others.keys().copied().chain([self.shell]).collect::<Vec<_>>() {
            self.enter(shell);
            if let Some(value) = self.plain.remove(&name) {
                self.keep_secret(name.clone(), value);
            }
        }
        self.masked.insert(name);
    }

    /// The conversation's secrets, this host's, and the project's, whether it is trusted or not.
    pub(crate) fn to_hide(&self, settings: &Settings, project: &Path) -> Secrets {
        let (layers, own) = (settings.layers(project), self.found_secrets());
        let untrusted = dotenv::read_untrusted(&project_of(&settings.home, project).join(".env"));
        let mut met = self.met.borrow_mut();
        for (name, value) in layers.iter().chain([&own, &settings.saved, &untrusted]).flatten() {
            let named = self.masked.contains(name).then_some(value.as_str());
            let parts = named.into_iter().chain(parts_to_hide(name, value));
            met.extend(parts.map(|part| Secret { name: name.clone(), value: part.to_owned() }));
        }
        let lookup = |name: &str| {
            [&self.plain, &own, &layers[1]].into_iter().find_map(|it| Some(it.get(name)?.as_str()))
        };
        for secret in Servers::load(&settings.home, project).secrets(lookup) {
            // A value keeps the name that it has, which a command may use.
            if met.iter().all(|it| it.value != secret.value) {
                met.insert(secret);
            }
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
            let hash = self.hash(&value);
            self.secrets.insert(name, hash.clone());
            self.found.insert(hash, value);
        }
    }

    fn withholds(&self, name: &str, provider: &str) -> bool {
        let is_own_key = name == ENCRYPTION_KEY
            || provider
                .parse()
                .is_ok_and(|known: Provider| known.secret_variables().any(|it| it == name));
        is_own_key && !self.passed.contains(name)
    }
}

/// For a command that the user has typed, or has seen and approved.
pub(crate) fn mark_as_users(workplace: &mut Workplace) {
    workplace.variables.remove(IN_TASK);
}

/// The encryption key, or any provider's.
pub(crate) fn is_own_key(name: &str) -> bool {
    name == ENCRYPTION_KEY
        || Provider::ALL.into_iter().flat_map(Provider::secret_variables).any(|it| it == name)
}
