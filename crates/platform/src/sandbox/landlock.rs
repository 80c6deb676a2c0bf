//! Keeps a command from every socket that was made outside its sandbox, on Linux 7.1 and later.
//!
//! Bubblewrap cannot mount under Landlock, so it runs this program, which restricts itself and
//! then becomes the shell.

use std::{
    env::{args_os, current_exe},
    error::Error,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, exit},
};

use landlock::{
    AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError,
};

/// Where this program is mounted in a sandbox. Being started by that name is its cue.
pub const INSIDE: &str = "/run/chatcli-sandbox";
/// As a shell exits for a command that cannot be run.
const CANNOT_RUN: i32 = 126;

/// This program's file, if the kernel can do this and an upgrade has not removed the file.
pub fn program() -> Option<PathBuf> {
    ruleset().ok().and(current_exe().ok()).filter(|it| it.exists())
}

/// To be called first in `main`. It returns unless this process is the first in a sandbox.
pub fn enter_sandbox_if_asked() {
    let mut arguments = args_os();
    if arguments.next().is_some_and(|name| name == INSIDE)
        && let Some(shell) = arguments.next()
    {
        let error =
            restrict().err().unwrap_or_else(|| Command::new(shell).args(arguments).exec().into());
        eprintln!("chatcli: the sandbox cannot be set up: {error}");
        exit(CANNOT_RUN);
    }
}

fn restrict() -> Result<(), Box<dyn Error>> {
    // Without this, any ruleset forbids moving a file to another folder.
    let moves = PathBeneath::new(PathFd::new("/")?, AccessFs::Refer);
    ruleset()?.create()?.add_rule(moves)?.restrict_self()?;
    Ok(())
}

fn ruleset() -> Result<Ruleset, RulesetError> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::ResolveUnix | AccessFs::Refer)
}
