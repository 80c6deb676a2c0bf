//! One command to a service manager. No shell reads it.

use std::{
    ffi::{OsStr, OsString},
    fmt,
    process::Command,
};

pub struct Step {
    program: &'static str,
    arguments: Vec<OsString>,
}

impl Step {
    pub fn new(program: &'static str, arguments: &[&str]) -> Self {
        Self { program, arguments: arguments.iter().map(OsString::from).collect() }
    }

    pub fn with(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().to_owned());
        self
    }

    pub fn run(&self) -> Result<(), String> {
        self.output().map(drop)
    }

    /// What it printed, or else why it failed.
    pub fn output(&self) -> Result<String, String> {
        let output = Command::new(self.program).args(&self.arguments).output();
        let output = output.map_err(|error| format!("cannot run {}: {error}", self.program))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        Err(match String::from_utf8_lossy(&output.stderr).trim() {
            "" => format!("`{self}` failed ({})", output.status),
            said => format!("`{self}` failed: {said}"),
        })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.program)?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {}", argument.display()))
    }
}
