//! `chatcli daemon`: the host of last resort.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::{self, Command, Stdio},
    time::{Duration, Instant, SystemTime},
};

use agent::{Runner, Stay};
use jiff::Timestamp;

use super::log::{log, serve};
use crate::{
    app::App,
    messages::{failure::Failure, wording::count},
    service,
};

/// However busy the journal is, looking for ownerless work this often is enough.
const ROUND: Duration = Duration::from_millis(500);

pub async fn run(app: &App) -> Result<(), Failure> {
    log(app, &format!("daemon {} serves {}", process::id(), app.host.settings.home.display()));
    let (runner, mut program) = (app.runner(Stay::UntilPause), Program::running().ok());
    runner.fire_schedules_until(Timestamp::MAX);
    let mut next_round = Instant::now();
    let goes_on = |is_idle| {
        if Instant::now() >= next_round {
            next_round = Instant::now() + ROUND;
            if let Some(program) = program.as_mut().filter(|_| is_idle) {
                program.hand_over_if_replaced(app);
            }
            // A locked or full journal may be mended by the next round.
            adopt(app, &runner).unwrap_or_else(|error| log(app, &error.to_string()));
        }
        Ok(true)
    };
    serve(app, &runner, goes_on).await
}

/// Does what is due now, and what follows from that without a wait.
pub async fn run_once(app: &App) -> Result<(), Failure> {
    let (runner, start) = (app.runner(Stay::UntilPause), app.host.now().timestamp());
    adopt(app, &runner)?;
    runner.fire_schedules_until(start);
    let goes_on = |is_idle: bool| {
        let (parks, schedules) = (app.host.ownership(), app.host.schedules());
        Ok(!is_idle || parks.has_park_due_by(start)? || schedules.has_due_by(start)?)
    };
    serve(app, &runner, goes_on).await
}

fn adopt(app: &App, runner: &Runner) -> agent::Result<()> {
    if let adopted @ 1.. = runner.adopt_ownerless()? {
        log(app, &format!("took over {}", count(adopted, "conversation")));
    }
    Ok(())
}

/// The name that this process was started by. A package manager may point that link elsewhere.
struct Program {
    path: PathBuf,
    running: Version,
    at_last_look: Version,
}

/// The file behind the name, with its size and its time.
type Version = (PathBuf, u64, SystemTime);

impl Program {
    fn running() -> io::Result<Self> {
        let path = service::program()?;
        let running = version_of(&path)?;
        Ok(Self { path, at_last_look: running.clone(), running })
    }

    /// Becomes the new program, once that has stopped changing and has shown that it starts.
    fn hand_over_if_replaced(&mut self, app: &App) {
        let Ok(now) = version_of(&self.path) else { return };
        let is_steady = std::mem::replace(&mut self.at_last_look, now.clone()) == now;
        let starts = || {
            let mut trial = Command::new(&self.path);
            trial.arg("--version").stdin(Stdio::null()).output().is_ok_and(|it| it.status.success())
        };
        if is_steady && now != self.running && starts() {
            log(app, "the program has been replaced; starting the new one");
            let mut successor = Command::new(&self.path);
            app.host.settings.pass_to(successor.args(env::args_os().skip(1)));
            let error = platform::process::replace_self(&mut successor);
            log(app, &format!("the new program did not start, so this one serves on: {error}"));
            self.running = now;
        }
    }
}

fn version_of(program: &Path) -> io::Result<Version> {
    let file = fs::metadata(program)?;
    Ok((platform::path::real(program)?, file.len(), file.modified()?))
}
