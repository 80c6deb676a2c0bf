//! `chatcli service`: has the system start the daemon at login and after a crash.

mod definition;
mod launchd;
mod manager;
mod schtasks;
mod step;
mod systemd;
mod xml;

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use agent::Settings;
use clap::Subcommand;
use providers::Provider;

pub use self::definition::program;
use self::{
    definition::{Definition, MARK},
    manager::{Controls, Manager},
    step::Step,
};
use crate::{
    messages::failure::{Exit, Failure},
    tty::console::{say, warn},
};

const FILE_LIMIT: u64 = 1 << 20;

#[derive(Subcommand)]
pub enum Service {
    /// Start the daemon now, at each login and after a crash
    Install {
        /// Only show the file that would be installed
        #[arg(long)]
        print: bool,
        /// Show the file for this service manager [default: this system's]
        #[arg(long, value_name = "NAME", ignore_case = true, requires = "print")]
        manager: Option<Manager>,
    },
    /// Stop the daemon and remove its service. Parks are kept
    Uninstall,
    /// Say whether the service is installed and running, and exit 0 only if it is both
    Status,
}

impl Service {
    pub fn run(&self, settings: &Settings) -> Result<Exit, Failure> {
        let definition = Definition::for_this_home(settings)?;
        let controls = || Manager::NATIVE.controls(&definition);
        match self {
            Self::Install { print: true, manager } => {
                say(manager.unwrap_or(Manager::NATIVE).text(&definition).trim_end());
            }
            Self::Install { .. } => {
                // The daemon's log may go there before the daemon has started.
                let home = &settings.home;
                platform::file::create_private_folder(home)
                    .map_err(|error| cannot("create", home, error))?;
                install(&controls()?, &Manager::NATIVE.text(&definition))?;
                explain_keys(settings);
            }
            Self::Uninstall => uninstall(&controls()?)?,
            Self::Status => return status(&controls()?),
        }
        Ok(Exit::Done)
    }
}

fn install(controls: &Controls, text: &str) -> Result<(), Failure> {
    let file = &controls.file;
    let replaces = is_installed(file)?;
    controls.require_manager()?;
    if replaces {
        controls.stop();
    }
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| platform::file::replace(file, |out| out.write_all(text.as_bytes())))
        .map_err(|error| cannot("write", file, error))?;
    controls.start.iter().try_for_each(Step::run).map_err(|cause| {
        Failure::new(format!("{} is written, but {cause}", file.display()))
            .hint("mend that and install again, or remove it with `chatcli service uninstall`")
    })?;
    say(&format!("Installed {} and started the daemon.", file.display()));
    say(&format!("Its log: {}", controls.log));
    say(controls.at_logout);
    Ok(())
}

fn explain_keys(settings: &Settings) {
    let saved = settings.home.join(".env");
    let saved = saved.display();
    say(&format!(
        "The daemon reads keys and settings from {saved}, and a provider's key also from a \
         trusted project's .env. It never sees this shell's environment."
    ));
    let of_providers = Provider::ALL
        .into_iter()
        .flat_map(|provider| provider.secret_variables().chain([provider.address_variable()]));
    let needed = of_providers.chain(["CHATCLI_ENCRYPTION_KEY", "CHATCLI_NOTIFY_CMD"]);
    for name in needed.filter(|name| settings.is_unsaved(name)) {
        warn(&format!(
            "the daemon will not see this shell's {name}; put it in {saved} and install again"
        ));
    }
}

fn uninstall(controls: &Controls) -> Result<(), Failure> {
    let file = &controls.file;
    if !is_installed(file)? {
        say("No service is installed for this home.");
        return Ok(());
    }
    controls.require_manager().map_err(|failure| {
        failure.hint(format!("try from a login session, or delete {}", file.display()))
    })?;
    controls.stop();
    if controls.is_running() {
        return Err(Failure::new("the service did not stop, so it stays installed")
            .hint(format!("see its log: {}", controls.log)));
    }
    fs::remove_file(file).map_err(|error| cannot("remove", file, error))?;
    controls.forget.iter().try_for_each(Step::run).map_err(Failure::new)?;
    say(&format!("Stopped the daemon and removed {}.", file.display()));
    say("Parks are kept; `chatcli wait` or `chatcli daemon` carries them on.");
    Ok(())
}

fn status(controls: &Controls) -> Result<Exit, Failure> {
    if !is_installed(&controls.file)? {
        say("Not installed. `chatcli service install` installs it.");
        return Ok(Exit::Failed);
    }
    say(&format!("Installed: {}", controls.file.display()));
    controls.require_manager()?;
    let running = controls.is_running();
    say(if running {
        "Running."
    } else {
        "Not running. After a crash it starts again by itself; `chatcli service install` starts it now."
    });
    say(&format!("Its log: {}", controls.log));
    Ok(if running { Exit::Done } else { Exit::Failed })
}

/// For `doctor`. The service is optional, so only one that should run and does not is wrong.
pub fn health(settings: &Settings) -> Result<String, Failure> {
    let controls = Manager::NATIVE.controls(&Definition::for_this_home(settings)?)?;
    if !is_installed(&controls.file)? {
        return Ok(
            "not installed; `chatcli service install` lets parks outlive a reboot".to_owned()
        );
    }
    controls.require_manager()?;
    if !controls.is_running() {
        return Err(Failure::new(format!(
            "{} is installed, but does not run",
            controls.file.display()
        ))
        .hint(format!("`chatcli service install` starts it; its log: {}", controls.log)));
    }
    Ok("installed and running".to_owned())
}

/// Fails if something else has the file's place. A link is never ours: it masks the service, or
/// belongs to a dotfile manager.
fn is_installed(file: &Path) -> Result<bool, Failure> {
    let is_ours = match fs::symlink_metadata(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        Err(error) => return Err(cannot("read", file, error)),
        Ok(found) if !found.is_file() => false,
        Ok(_) => {
            let bytes = platform::file::read_within(file, FILE_LIMIT)
                .map_err(|error| cannot("read", file, error))?;
            String::from_utf8_lossy(&bytes).contains(MARK)
        }
    };
    if is_ours {
        return Ok(true);
    }
    Err(Failure::new(format!("chatcli did not write {}, and leaves it alone", file.display()))
        .hint("move it away, or merge in what `chatcli service install --print` shows"))
}

fn cannot(verb: &str, file: &Path, error: io::Error) -> Failure {
    Failure::new(format!("cannot {verb} {}: {error}", file.display()))
}
