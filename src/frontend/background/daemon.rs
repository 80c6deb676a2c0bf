//! `chatcli daemon`: the host of last resort.

use std::{
    env, fs, io,
    path::PathBuf,
    process::{self, Command},
    time::{Duration, Instant, SystemTime},
};

use super::log::{log, serve};
use crate::{
    app::App,
    messages::{failure::Failure, wording::count},
};

/// However busy the journal is, looking for ownerless work this often is enough.
const ROUND: Duration = Duration::from_millis(500);

pub async fn run(app: &App) -> Result<(), Failure> {
    log(app, &format!("daemon {} serves {}", process::id(), app.host.settings.home.display()));
    let mut program = Program::running().ok();
    let (mut next_round, mut is_replaced) = (Instant::now(), false);
    serve(app, |is_idle| {
        if Instant::now() >= next_round {
            next_round = Instant::now() + ROUND;
            // A locked or full journal may be mended by the next round.
            adopt(app).unwrap_or_else(|error| log(app, &error.to_string()));
            is_replaced = is_idle && program.as_mut().is_some_and(Program::is_replaced);
        }
        Ok(!is_replaced)
    })
    .await?;
    match program.filter(|_| is_replaced) {
        Some(program) => {
            log(app, "the program has been replaced; starting the new one");
            let mut successor = Command::new(program.path);
            Err(platform::process::replace_self(successor.args(env::args_os().skip(1))).into())
        }
        None => Ok(()),
    }
}

/// Does what is due now, and what follows from that without a wait.
pub async fn run_once(app: &App) -> Result<(), Failure> {
    let start = app.host.now().timestamp();
    adopt(app)?;
    serve(app, |is_idle| Ok(!is_idle || app.host.ownership().has_park_due_by(start)?)).await
}

fn adopt(app: &App) -> agent::Result<()> {
    if let adopted @ 1.. = app.host.ownership().adopt_ownerless()? {
        log(app, &format!("took over {}", count(adopted, "conversation")));
    }
    Ok(())
}

/// The file that this process was started from.
struct Program {
    path: PathBuf,
    at_start: (u64, SystemTime),
    at_last_look: (u64, SystemTime),
}

impl Program {
    fn running() -> io::Result<Self> {
        let path = env::current_exe()?;
        let at_start = version_of(&path)?;
        Ok(Self { path, at_start, at_last_look: at_start })
    }

    /// A file that has changed since the last look may still be being written.
    fn is_replaced(&mut self) -> bool {
        let Ok(now) = version_of(&self.path) else { return false };
        std::mem::replace(&mut self.at_last_look, now) == now && now != self.at_start
    }
}

fn version_of(program: &std::path::Path) -> io::Result<(u64, SystemTime)> {
    let file = fs::metadata(program)?;
    Ok((file.len(), file.modified()?))
}
