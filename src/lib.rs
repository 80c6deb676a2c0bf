//! The `chatcli` program: arguments, commands and front ends.

mod approval;
mod arguments;
mod background;
mod commands;
mod console;
mod doctor;
mod failure;
mod headless;
mod keyboard;
mod manual;
mod notice;
mod service;
mod signals;
mod supervisor;
mod terminal;
mod wording;

use std::{env, panic, path::PathBuf, process::ExitCode};

use agent::{Host, Settings};
use jiff::tz::TimeZone;
use store::Role;

use crate::{
    arguments::{Arguments, Command},
    background::{daemon, detached},
    commands::{Caller, Shared},
    failure::{Exit, Failure},
};

/// Runs the program with this process's arguments and environment.
pub fn main() -> ExitCode {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !policy::is_contained(panic) {
            keyboard::restore();
            report(panic);
        }
    }));
    let arguments = Arguments::read();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Failure::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(&arguments));
        // A thread may still be blocked on a name lookup that nobody waits for.
        runtime.shutdown_background();
        outcome
    });
    let exit = outcome.unwrap_or_else(|failure| {
        headless::report_early_failure(arguments.run.output, &failure);
        failure.exit
    });
    ExitCode::from(exit as u8)
}

/// This process as a host, and the directory that it was started in.
pub(crate) struct App {
    host: Host,
    directory: PathBuf,
}

impl App {
    fn start(role: Role) -> Result<Self, Failure> {
        let directory = env::current_dir().and_then(platform::path::real);
        let directory = directory
            .map_err(|error| Failure::new(format!("cannot use the current directory: {error}")))?;
        let variables = env::vars_os().filter_map(|(name, value)| {
            // Windows takes `Path` and `PATH` for one name.
            let name = if cfg!(windows) { name.to_ascii_uppercase() } else { name };
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let settings = Settings::load(variables.collect(), &directory)?;
        let host = Host::start(role, settings, TimeZone::system())?;
        host.journal.found_damaged.iter().for_each(commands::journal::tell);
        Ok(Self { host, directory })
    }
}

async fn run(arguments: &Arguments) -> Result<Exit, Failure> {
    arguments.check()?;
    let app = || App::start(arguments.role());
    let Some(command) = &arguments.command else {
        return match &arguments.prompt {
            Some(prompt) => headless::prompt(&app()?, prompt, arguments).await,
            None => terminal::run(&app()?, arguments).await,
        };
    };
    match command {
        Command::Wait { id } => {
            return headless::wait(&app()?, id.as_deref(), &arguments.run).await;
        }
        Command::Daemon { once: false } => return daemon::run(&app()?).await,
        Command::Daemon { once: true } => return daemon::run_once(&app()?).await,
        Command::Detached => return detached::run(&app()?).await,
        Command::Supervise { token } => return supervisor::run(&app()?, token).await,
        Command::Shared(command) => return run_shared(&app()?, command, arguments).await,
        Command::Service(command) => return command.run(&app()?),
        Command::Doctor => return Ok(doctor::run().await),
        Command::Session(command) => command.run(&app()?)?,
        Command::Context(command) => command.run(&app()?)?,
        Command::CheckJournal(command) => command.run(app()?)?,
        Command::Completions { shell } => manual::print_completions(*shell),
        Command::Man => manual::print_page(),
    }
    Ok(Exit::Done)
}

async fn run_shared(app: &App, command: &Shared, arguments: &Arguments) -> Result<Exit, Failure> {
    let mut keyboard = command.may_ask().then(keyboard::Keyboard::open).flatten();
    let nudged = command.run(app, Caller::Shell(arguments), keyboard.as_mut()).await?;
    drop(keyboard);
    match nudged {
        Some(nudged) => headless::go_on(app, &nudged, &arguments.run).await,
        None => Ok(Exit::Done),
    }
}
