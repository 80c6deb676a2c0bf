//! This process as a host, and the directory that it was started in.

use std::{env, path::PathBuf};

use agent::{Host, Options, Runner, Settings, Stay};
use jiff::tz::TimeZone;
use platform::Clock;
use store::Role;

use crate::{
    messages::{failure::Failure, notice, wording},
    tty::console,
};

pub struct App {
    pub host: Host,
    pub directory: PathBuf,
}

impl App {
    pub fn start(role: Role) -> Result<Self, Failure> {
        let (settings, directory) = settings()?;
        let host = Host::start(role, settings, TimeZone::system(), Clock::system())?;
        host.upkeep().found_damaged().inspect(|it| console::warn(&wording::quarantined(it)));
        Ok(Self { host, directory })
    }

    pub fn runner(&self, stay: Stay) -> Runner<'_> {
        Runner::new(&self.host, Options { stay, format_notice: notice::to_json })
    }
}

/// This process's settings and directory. Nothing is written for this.
pub fn settings() -> Result<(Settings, PathBuf), Failure> {
    let directory = env::current_dir().and_then(platform::path::real);
    let directory = directory
        .map_err(|error| Failure::new(format!("cannot use the current directory: {error}")))?;
    let variables = env::vars_os().filter_map(|(name, value)| {
        // Windows takes `Path` and `PATH` for one name.
        let name = if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        Some((name.into_string().ok()?, value.into_string().ok()?))
    });
    Ok((Settings::load(variables.collect(), &directory)?, directory))
}
