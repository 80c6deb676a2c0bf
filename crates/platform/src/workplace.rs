use std::{
    collections::BTreeMap,
    env::{consts::EXE_SUFFIX, split_paths},
    path::PathBuf,
};

use crate::{Sandbox, Secrets, path::real};

/// Environment variables by name.
pub type Variables = BTreeMap<String, String>;

/// A variable's value, trimmed. A blank one counts as unset.
pub fn set_in<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}

/// Where a conversation's commands run, and all of the environment that they get.
#[derive(Clone)]
pub struct Workplace {
    /// Absolute, with no symbolic link in it.
    pub directory: PathBuf,
    pub variables: Variables,
    /// What is hidden in all that comes back from there.
    pub secrets: Secrets,
    /// What confines every command there.
    pub sandbox: Option<Sandbox>,
}

impl Workplace {
    /// A program on the `PATH`, but never one in the project, such as `.venv/bin/git`, which a
    /// confined command could have written.
    pub fn installed(&self, name: &str) -> Option<PathBuf> {
        let name = format!("{name}{EXE_SUFFIX}");
        let is_outside = |path: &PathBuf| path.is_absolute() && !path.starts_with(&self.directory);
        let folders = self.variables.get("PATH").into_iter().flat_map(split_paths);
        folders.filter(is_outside).filter_map(|it| real(it.join(&name)).ok()).find(is_outside)
    }
}
