//! The service managers, and what is asked of each.

use std::path::PathBuf;

use clap::ValueEnum;

use super::{definition::Definition, launchd, schtasks, step::Step, systemd};
use crate::messages::failure::Failure;

#[derive(Clone, Copy, ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
    Schtasks,
}

impl Manager {
    pub const NATIVE: Self = if cfg!(target_os = "macos") {
        Self::Launchd
    } else if cfg!(windows) {
        Self::Schtasks
    } else {
        Self::Systemd
    };

    pub fn text(self, definition: &Definition) -> String {
        match self {
            Self::Systemd => systemd::unit(definition),
            Self::Launchd => launchd::agent(definition),
            Self::Schtasks => schtasks::task(definition),
        }
    }

    pub fn controls(self, definition: &Definition) -> Result<Controls, Failure> {
        match self {
            Self::Systemd => systemd::controls(definition),
            Self::Launchd => launchd::controls(definition),
            Self::Schtasks => Ok(schtasks::controls(definition)),
        }
    }
}

/// Where one service's file goes, and the commands that work it.
pub struct Controls {
    pub file: PathBuf,
    /// Succeeds if the manager is there for this user.
    pub ping: Step,
    pub start: Vec<Step>,
    pub stop: Vec<Step>,
    /// Follows the removal of the file.
    pub forget: Option<Step>,
    /// A query, and the line that it prints while the daemon runs.
    pub running: (Step, &'static str),
    pub log: String,
    pub at_logout: &'static str,
}

impl Controls {
    pub fn require_manager(&self) -> Result<(), Failure> {
        self.ping.run().map_err(|cause| {
            Failure::new(format!("no service manager answers: {cause}")).hint(
                "keep `chatcli daemon` running yourself, or have cron run `chatcli daemon --once`",
            )
        })
    }

    /// Managers refuse to stop what is not loaded, so only [`Self::is_running`] tells the result.
    pub fn stop(&self) {
        for step in &self.stop {
            let _ = step.run();
        }
    }

    pub fn is_running(&self) -> bool {
        let (query, sign) = &self.running;
        query.output().is_ok_and(|output| output.lines().any(|line| line.trim() == *sign))
    }
}
