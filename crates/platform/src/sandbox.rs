//! What a confined command may reach. Bubblewrap enforces it on Linux, and Seatbelt on macOS.

#[cfg(target_os = "linux")]
pub(crate) mod bubblewrap;
#[cfg(target_os = "linux")]
pub(crate) mod landlock;
#[cfg(all(unix, any(test, not(target_os = "linux"))))]
pub(crate) mod seatbelt;

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::OnceLock,
};

use crate::{Workplace, process::Exit};

/// What the model is told when a command seems to have failed on the sandbox.
const ADVICE: &str = "[This ran in a sandbox, which may be why it failed: there is no network, \
    secrets are hidden, and only the project and $TMPDIR can be written, except for git's hooks \
    and configuration. What a command starts ends with it. If it must run outside the sandbox, \
    call again with \"outside\": true, and the user will be asked.]";
/// How programs word what the sandbox refuses, in lower case.
#[rustfmt::skip]
const SYMPTOMS: &[&str] = &[
    "permission denied", "not permitted", "read-only", "resource busy", "no such process",
    "eacces", "eperm", "erofs", "econn", "enotfound", "eai_again", "network", "unreachable",
    "connect", "resolve", "name resolution", "service not known", "dial tcp", "bwrap:",
];

/// A command may read all but what is hidden, and write only what is named. Paths are absolute.
#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    /// As [`Sandbox::program`] found it.
    pub program: PathBuf,
    /// A folder of its own, which `TMPDIR` leads to.
    pub temporary: PathBuf,
    /// Resolved folders, which may be inside a hidden one.
    pub writable: Vec<PathBuf>,
    /// Likewise.
    pub readable: Vec<PathBuf>,
    /// What must stay as it is inside a writable folder, or stay missing.
    pub frozen: Vec<PathBuf>,
    /// Resolved files and folders that can be neither read nor changed.
    pub hidden: Vec<PathBuf>,
    /// Hidden files that must still look like files, each with one to show in its place.
    pub stand_ins: Vec<(PathBuf, PathBuf)>,
}

/// Why commands cannot be confined here.
#[derive(Debug, Clone, thiserror::Error)]
pub enum NoSandbox {
    #[error("chatcli has no sandbox on this system")]
    Unsupported,
    #[error("bubblewrap is not installed; install it, as with `sudo apt install bubblewrap`")]
    NotInstalled,
    #[error(
        "{} cannot start a sandbox ({complaint}); on Linux it needs user namespaces, which \
         AppArmor or a container may forbid",
        program.display()
    )]
    Broken { program: PathBuf, complaint: String },
}

impl Sandbox {
    /// The program that confines commands there. It is tried out once in a process.
    pub fn program(workplace: &Workplace) -> Result<PathBuf, NoSandbox> {
        static WORKING: OnceLock<PathBuf> = OnceLock::new();
        let (program, trial): (PathBuf, &[&str]) = if cfg!(target_os = "macos") {
            ("/usr/bin/sandbox-exec".into(), &["-p", "(version 1) (allow default)"])
        } else if cfg!(target_os = "linux") {
            let trial = &["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc"];
            (workplace.installed("bwrap").ok_or(NoSandbox::NotInstalled)?, trial)
        } else {
            return Err(NoSandbox::Unsupported);
        };
        if WORKING.get() != Some(&program) {
            try_out(&program, trial)?;
            WORKING.get_or_init(|| program.clone());
        }
        Ok(program)
    }

    /// What to add to a command's output if the sandbox may be why it failed. No system reports
    /// that, so it is a guess.
    pub fn advice(&self, exit: Exit, output: &str) -> Option<&'static str> {
        let output = output.to_lowercase();
        let has_symptom = output.is_empty() || SYMPTOMS.iter().any(|it| output.contains(it));
        // A later command in the line may have succeeded.
        let is_certain = output.contains(": read-only file system");
        (is_certain || exit != Exit::Code(0) && has_symptom).then_some(ADVICE)
    }
}

fn try_out(program: &Path, arguments: &[&str]) -> Result<(), NoSandbox> {
    let mut command = Command::new(program);
    command.args(arguments).args(["/bin/sh", "-c", ":"]).env_clear().stdin(Stdio::null());
    let complaint = match command.output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(NoSandbox::Broken { program: program.to_owned(), complaint })
}
