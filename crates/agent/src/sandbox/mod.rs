//! What a task's commands may reach at the access level `project`.

mod git;
mod listing;
mod scratch;
mod secrets;

use std::{
    io,
    path::{Path, PathBuf},
};

use platform::{NoSandbox, Sandbox, Workplace, path, set_in};
use policy::{Policy, START_UP_FILES};

use self::{git::Git, scratch::Scratch, secrets::Survey};
use crate::{Error, Result, settings::is_own_key};

/// What decides, in a project, what chatcli does there.
const CONTROLS: [&str; 3] = [policy::RULES_FILE, ".env", ".mcp.json"];
/// Tools that fail where they cannot write their cache. They get one apart from the user's.
const CACHES: [&str; 5] =
    ["GOCACHE", "npm_config_cache", "UV_CACHE_DIR", "CCACHE_DIR", "GOLANGCI_LINT_CACHE"];

/// Whether commands can be confined there. The first call in a process starts a trial.
pub fn check_sandbox(workplace: &Workplace) -> Result<(), NoSandbox> {
    Sandbox::program(workplace).map(drop)
}

/// Whose commands are confined, and by what.
pub struct Confinement<'a> {
    /// chatcli's.
    pub home: &'a Path,
    /// Its commands share a temporary folder.
    pub conversation: &'a str,
    pub policy: &'a Policy,
    pub writable: &'a [PathBuf],
}

impl Confinement<'_> {
    /// The workplace for one command. It looks through the project as that is now, so it may block.
    pub fn confine(&self, workplace: &Workplace) -> Result<Workplace> {
        self.apply(workplace.clone()).map_err(Error::Sandbox)
    }

    fn apply(&self, mut workplace: Workplace) -> io::Result<Workplace> {
        let program = Sandbox::program(&workplace).map_err(io::Error::other)?;
        workplace.variables.retain(|name, _| !is_own_key(name));
        let project = workplace.directory.clone();
        let scratch = Scratch::open(self.home, self.conversation, &project)?;
        let mut sandbox = Sandbox {
            program,
            temporary: scratch.temporary.clone(),
            writable: vec![project.clone(), scratch.caches.clone()],
            readable: vec![scratch.shown.clone()],
            frozen: CONTROLS.map(|name| project.join(name)).into(),
            hidden: vec![path::real(self.home)?],
            stand_ins: Vec::new(),
        };
        sandbox.writable.extend(self.writable.iter().filter_map(|it| path::real(it).ok()));

        let user = set_in(&workplace.variables, "HOME").and_then(|it| path::real(it).ok());
        let mut survey = Survey::new(self.policy);
        if let Some(user) = &user {
            survey.user_home(user, &workplace.variables);
            sandbox.frozen.extend(START_UP_FILES.map(|name| user.join(name)));
        }
        let git = Git::of(&workplace, user.as_deref());
        // A repository of dotfiles spans the whole home.
        let roots = git.iter().flat_map(Git::checkouts).filter(|it| Some(it) != user.as_ref());
        let mut roots: Vec<_> = roots.chain([project.clone()]).collect();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        survey.trees(&roots);
        sandbox.hidden.extend(survey.secrets);
        sandbox.hidden.extend(self.policy.guarded_reads());

        sandbox.frozen.extend(git::entrances(&project));
        for nested in &survey.repositories {
            git::freeze_nested(nested, &workplace, user.as_deref(), &mut sandbox);
        }
        if let Some(git) = git {
            let settings = git.admit(&mut sandbox, &scratch)?;
            git::configure(&mut workplace.variables, settings);
        }
        let cache = |name: &str| (name.into(), scratch.caches.join(name).display().to_string());
        workplace.variables.extend(CACHES.map(cache));
        Ok(Workplace { sandbox: Some(sandbox), ..workplace })
    }
}
