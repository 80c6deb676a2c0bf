use std::{collections::BTreeMap, path::PathBuf};

/// Environment variables by name.
pub type Variables = BTreeMap<String, String>;

/// Where a conversation's commands run, and all of the environment that they get.
#[derive(Clone)]
pub struct Workplace {
    /// Absolute, with no symbolic link in it.
    pub directory: PathBuf,
    pub variables: Variables,
}
