//! The MCP servers that a project has, and what they are given.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use mcp::{Config, Definition, Flaw, Launch, Transport};
use platform::{Secret, Variables, Workplace, file};

use super::{
    Environment, IN_TASK, Settings, is_own_key,
    server_secrets::{in_definition, in_setting},
    trust::TrustRecord,
};
use crate::{Error, Result};

const LONGEST_FILE: u64 = 1 << 20;

/// Why a server cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("there is no MCP server of that name. The servers are: {0}")]
    Unknown(String),
    #[error(
        "the project's .mcp.json is not trusted as it is now; read it, then run `chatcli trust`"
    )]
    Untrusted,
    #[error("the project's server of that name takes its place")]
    Shadowed,
    #[error("{}: {reason}", file.display())]
    Unreadable { file: PathBuf, reason: String },
    #[error(transparent)]
    Entry(#[from] Flaw),
    #[error("{0} is a provider's key, and is never put in a URL or a header")]
    OwnKey(String),
}

/// `mcp.json` in the home, or a project's `.mcp.json`, as it was when it was read.
pub struct ServerFile {
    pub path: PathBuf,
    /// Empty if there is no file.
    pub(super) text: Result<String, String>,
}

pub struct Server {
    pub name: String,
    pub file: PathBuf,
    pub definition: Result<Definition, Flaw>,
    is_trusted: bool,
    is_shadowed: bool,
}

/// Of two with one name, the project's counts once it is trusted.
#[derive(Default)]
pub struct Servers {
    /// In the order in which they count.
    pub all: Vec<Server>,
    pub unreadable: Vec<Unavailable>,
}

impl ServerFile {
    pub fn of_user(home: &Path) -> Self {
        Self::read(home.join("mcp.json"))
    }

    pub fn of_project(home: &Path, directory: &Path) -> Self {
        Self::read(platform::project_of(home, directory).join(".mcp.json"))
    }

    fn read(path: PathBuf) -> Self {
        let text = file::read_text_if_present(&path, LONGEST_FILE);
        Self { text: text.map(Option::unwrap_or_default).map_err(|it| it.to_string()), path }
    }

    pub fn config(&self) -> Result<Config, Unavailable> {
        let parsed =
            self.text.clone().and_then(|it| Config::parse(&it).map_err(|it| it.to_string()));
        parsed.map_err(|reason| Unavailable::Unreadable { file: self.path.clone(), reason })
    }

    pub fn save(&mut self, config: Config) -> Result<()> {
        let text = config.into_text();
        file::replace_private(&self.path, |file| file.write_all(text.as_bytes()))
            .map_err(|source| Error::SettingsUnsaved { path: self.path.clone(), source })?;
        self.text = Ok(text);
        Ok(())
    }
}

impl Server {
    pub fn usable(&self) -> Result<&Definition, Unavailable> {
        if self.is_shadowed {
            return Err(Unavailable::Shadowed);
        }
        let definition = self.definition.as_ref().map_err(Flaw::clone)?;
        if self.is_trusted { Ok(definition) } else { Err(Unavailable::Untrusted) }
    }
}

impl Servers {
    pub fn load(home: &Path, directory: &Path) -> Self {
        let (mut servers, project) = (Self::default(), ServerFile::of_project(home, directory));
        servers.add(&project, TrustRecord::of(home, directory).covers(&project));
        servers.add(&ServerFile::of_user(home), true);
        servers.all.sort_by_key(|server| !server.is_trusted);
        servers
    }

    fn add(&mut self, file: &ServerFile, is_trusted: bool) {
        match file.config() {
            Ok(config) => {
                let taken: BTreeSet<_> =
                    self.all.iter().filter(|it| it.is_trusted).map(|it| it.name.clone()).collect();
                self.all.extend(config.servers().map(|(name, definition)| Server {
                    name: name.to_owned(),
                    file: file.path.clone(),
                    definition,
                    is_trusted,
                    is_shadowed: taken.contains(name),
                }));
            }
            Err(error) => self.unreadable.push(error),
        }
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Definition, Unavailable> {
        match (self.all.iter().find(|server| server.name == name), self.unreadable.first()) {
            (Some(server), _) => server.usable(),
            (None, Some(unreadable)) => Err(unreadable.clone()),
            (None, None) => Err(Unavailable::Unknown(match &self.names()[..] {
                [] => "none".to_owned(),
                names => names.join(", "),
            })),
        }
    }

    /// Those that a model may call.
    pub(crate) fn names(&self) -> Vec<&str> {
        self.all.iter().filter(|it| it.usable().is_ok()).map(|it| &*it.name).collect()
    }

    /// What the user may expect to work, and will not.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let warning = |server: &Server| match server.usable() {
            Ok(_) | Err(Unavailable::Shadowed | Unavailable::Entry(Flaw::Disabled)) => None,
            Err(error @ Unavailable::Untrusted) => Some(error.to_string()),
            Err(error) => Some(format!("the MCP server {} is left out: {error}", server.name)),
        };
        let unreadable = self.unreadable.iter().map(ToString::to_string);
        let mut warnings: Vec<_> = unreadable.chain(self.all.iter().filter_map(warning)).collect();
        warnings.dedup();
        warnings
    }

    /// What is hidden in all output, trusted or not. Those named after a variable come first.
    pub(super) fn secrets<'v>(&self, lookup: impl Fn(&str) -> Option<&'v str>) -> Vec<Secret> {
        let (mut of_variables, mut of_entries) = (Vec::new(), Vec::new());
        for server in &self.all {
            let Ok(written) = &server.definition else { continue };
            let value_of = |name: &str| lookup(name).filter(|_| server.is_trusted).unwrap_or("");
            let filled = written.expanded(|name| Some(value_of(name).to_owned()));
            let found: Vec<_> = filled.iter().flat_map(in_definition).collect();
            for name in written.variables() {
                let value = value_of(&name);
                let held = found.iter().filter(|it| value.contains(&it.value));
                of_variables.extend(held.map(|it| Secret { name: name.clone(), ..it.clone() }));
                of_variables.extend(in_setting(&name, value));
            }
            of_entries.extend(found);
        }
        [of_variables, of_entries].concat()
    }
}

impl Environment {
    /// Keeps off the disk the variables that hold a server's secret. Says whether there are any.
    pub(crate) fn mask_for_servers(&mut self, settings: &Settings, directory: &Path) -> bool {
        let mut secrets = Servers::load(&settings.home, directory).secrets(|it| settings.get(it));
        secrets.retain(|it| settings.get(&it.name).is_some_and(|value| value.contains(&it.value)));
        secrets.iter().for_each(|it| self.mask(it.name.clone()));
        !secrets.is_empty()
    }
}

/// How to reach a server from a task's workplace.
pub(crate) fn launch(
    name: &str,
    settings: &Settings,
    environment: &Environment,
    workplace: &Workplace,
) -> Result<Launch, Unavailable> {
    let servers = Servers::load(&settings.home, &workplace.directory);
    let written = servers.find(name)?;
    let is_remote = matches!(written.transport, Transport::Http { .. });
    if let Some(key) = written.variables().into_iter().find(|it| is_remote && is_own_key(it)) {
        return Err(Unavailable::OwnKey(key));
    }
    let [_, mut known, _] = settings.layers(&workplace.directory);
    known.extend(environment.all_variables());
    known.extend(workplace.variables.clone());
    known.entry("CLAUDE_PROJECT_DIR".into()).or_insert(workplace.directory.display().to_string());
    let definition = written.expanded(|name| known.get(name).cloned())?;
    let mut variables: Variables = workplace.variables.clone();
    variables.retain(|name, _| !is_own_key(name));
    variables.insert(IN_TASK.to_owned(), "1".to_owned());
    Ok(Launch {
        name: name.to_owned(),
        definition,
        directory: workplace.directory.clone(),
        variables,
    })
}
