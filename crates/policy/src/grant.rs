//! What one task was given, beside the saved rules.

use platform::Variables;
use transcript::Access;

use crate::Pattern;

#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub access: Access,
    /// The patterns of `--allow`.
    pub allow: Vec<Pattern>,
    /// The patterns of `--deny`.
    pub deny: Vec<Pattern>,
    /// Whether the call would run in a sandbox at [`Access::Project`].
    pub has_sandbox: bool,
    /// The environment of the task's commands. Without its `PATH`, no command counts as only
    /// looking, since its name could stand for any program.
    pub variables: Variables,
}
