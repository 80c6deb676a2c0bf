use std::{collections::BTreeMap, path::PathBuf};

use crate::Secrets;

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
}
