//! The `chatcli` program.
//!
//! Each module uses only those before it here: `messages`, `tty`, `app`, `service`, `cli`,
//! `frontend`.

mod app;
mod cli;
mod frontend;
mod messages;
mod service;
mod tty;

use std::{panic, process::ExitCode};

use crate::{
    app::App,
    cli::{
        arguments::{Arguments, Command},
        commands::{Caller, Shared, doctor, mcp::Mcp},
        manual,
    },
    frontend::{background, lending, script, terminal},
    messages::failure::{Exit, Failure},
    tty::{keyboard::Keyboard, modes},
};

/// Runs the program with this process's arguments and environment.
pub fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    platform::enter_sandbox_if_asked();
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !policy::is_contained(panic) {
            modes::restore();
            report(panic);
        }
    }));
    let arguments = Arguments::read();
    // Shell lines are parsed on other threads, which need as deep a stack as this one.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_stack_size(8 << 20)
        .enable_all()
        .build();
    let outcome = runtime.map_err(Failure::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(&arguments));
        // A thread may still be blocked on a name lookup that nobody waits for.
        runtime.shutdown_background();
        outcome
    });
    let exit = outcome.unwrap_or_else(|failure| {
        script::report_early_failure(arguments.run.output, &failure);
        failure.exit
    });
    ExitCode::from(exit as u8)
}

async fn run(arguments: &Arguments) -> Result<Exit, Failure> {
    arguments.check()?;
    let app = || App::start(arguments.role());
    let Some(command) = &arguments.command else {
        return match &arguments.prompt {
            Some(prompt) => {
                let app = app()?;
                terminal::slash::refuse_command(&app, prompt)?;
                script::prompt(&app, prompt, arguments).await
            }
            None => terminal::run(&app()?, arguments).await,
        };
    };
    match command {
        Command::Wait { id, here, caps } => {
            let caps = caps.over(&arguments.task.caps);
            return script::wait(&app()?, id.as_deref(), *here, &caps, &arguments.run).await;
        }
        Command::Shared(command) => return run_shared(&app()?, command, arguments).await,
        Command::Service(command) => return command.run(&app::settings()?.0),
        Command::Doctor => return Ok(doctor::run().await),
        Command::Mcp(Mcp::Serve) => lending::serve(&app()?).await?,
        Command::Mcp(Mcp::Servers(action)) => return action.run().await,
        Command::Daemon { once: false } => background::daemon(&app()?).await?,
        Command::Daemon { once: true } => background::daemon_once(&app()?).await?,
        Command::Detached => background::detached(&app()?).await?,
        Command::Supervise { token } => background::supervisor(&app()?, token).await?,
        Command::Session(command) => command.run(&app()?)?,
        Command::Context(command) => command.run(&app()?)?,
        Command::CheckJournal(command) => command.run(app()?)?,
        Command::Completions { shell } => manual::print_completions(*shell),
        Command::Man => manual::print_page(),
    }
    Ok(Exit::Done)
}

async fn run_shared(app: &App, command: &Shared, arguments: &Arguments) -> Result<Exit, Failure> {
    command.prompt().map_or(Ok(()), |it| terminal::slash::refuse_command(app, it))?;
    let mut keyboard = command.may_ask().then(Keyboard::open).flatten();
    let next = command.run(app, Caller::Shell(arguments), keyboard.as_mut()).await?;
    drop(keyboard);
    match next {
        Some(next) => script::go_on(app, &next, &arguments.run).await,
        None => Ok(Exit::Done),
    }
}
