//! The command of a `for_exit` park, which runs under a host of its own: its supervisor.
//!
//! Any owner may launch a supervisor, any number of times. Only the one whose claim is committed
//! starts the command, and its host lock tells the others whether it is still there.

use std::{io, process::Stdio, time::Duration};

use scheduler::{Outcome, Supervision, Work};
use store::Park;
use tokio::{io::AsyncReadExt, process::Command};

use super::probing::{check_may_run, confine, workplace_of};
use crate::{Result, host::Host, settings::Settings};

/// The hidden subcommand that calls [`supervise`]. It writes to stdout once the command runs.
pub const SUPERVISE: &str = "supervise";
/// How often an owner looks at whether a supervisor lives.
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// How often a supervisor looks at whether its park is still open.
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

/// The owner's part: has the command started, and ends the park if its supervisor could not.
pub(crate) async fn look_after_command(host: &Host, park: &Park) -> Result<()> {
    let (journal, parks) = (&host.journal, host.parks());
    let next_check = || host.clock.now() + CHECK_INTERVAL;
    let mut unstarted = (Outcome::Timeout, "the deadline came first".to_owned());
    if park.supervisor.is_none() && journal.conversations().get(&park.conversation)?.is_at_loss() {
        unstarted = (
            Outcome::Error,
            "the journal lost its latest steps, so it may or may not have run".to_owned(),
        );
    } else if park.supervisor.is_none() && host.clock.now() < park.plan.wait.ends_by() {
        if host.retry_while_busy(|| check_may_run(host, park, next_check())).await?.is_none() {
            return Ok(());
        }
        let cause = launch(&host.settings, park).await.unwrap_or_else(|error| error.to_string());
        unstarted = (Outcome::Error, format!("its supervisor could not start: {}", cause.trim()));
    }
    let check = || {
        let park = journal.parks().find(&park.token)?;
        match &park.supervisor {
            None => parks.end(&park, unstarted.0, Some(&unstarted.1)).map(drop),
            Some(id) if journal.hosts().is_alive(id) => {
                Ok(journal.queue().postpone(&park.token, next_check())?)
            }
            Some(_) => {
                let recorded = parks.progress_of(&park).and_then(|progress| progress.outcome);
                parks.end(&park, recorded.unwrap_or(Outcome::Error), None).map(drop)
            }
        }
    };
    host.retry_while_busy(check).await
}

/// Returns once the command runs or the supervisor has ended, with what that complained of.
async fn launch(settings: &Settings, park: &Park) -> io::Result<String> {
    // It inherits this process's variables, and so finds the same secrets.
    let mut command = platform::process::own_program()?;
    settings.pass_to(&mut command);
    let mut command = Command::from(command);
    command
        .args([SUPERVISE, &park.token])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut supervisor = platform::fault::around("spawn", || command.spawn())?;
    if let Some(stdout) = &mut supervisor.stdout
        && stdout.read_u8().await.is_ok()
    {
        return Ok(String::new());
    }
    Ok(String::from_utf8_lossy(&supervisor.wait_with_output().await?.stderr).into_owned())
}

/// The supervisor's part. `told_to_end` is first polled once the command has started.
pub async fn supervise(
    host: &Host,
    token: &str,
    told_to_end: impl Future<Output = ()>,
) -> Result<()> {
    let (journal, park) = (&host.journal, host.journal.parks().find(token)?);
    let (token, Work::Command(command)) = (&park.token, park.plan.wait.work()) else {
        return Ok(());
    };
    let _at_work = journal.hosts().mark_work(&park.conversation, &host.lock)?;
    let Some(workplace) = confine(host, &park, workplace_of(host, &park)?).await? else {
        return Ok(());
    };
    let claim = || Ok(journal.parks().claim_run(token, &host.lock, host.clock.now())?);
    if !host.retry_while_busy(claim).await? {
        return Ok(());
    }

    // A journal that cannot be read is no reason to stop a long build.
    let has_ended = || matches!(journal.parks().is_open(token), Ok(false));
    let park_ended = async {
        while !has_ended() {
            // Its conversation may have no owner to do this.
            let row = journal.conversations().get(&park.conversation);
            if row.is_ok_and(|row| row.deadline.is_some_and(|it| it <= host.clock.now())) {
                let _ = host.stops().time_out(&park.conversation);
            }
            host.clock.sleep(WATCH_INTERVAL).await;
        }
    };
    let stop = async {
        tokio::select! {
            biased;
            () = told_to_end => "stopped, because its supervisor was told to end",
            () = park_ended => "stopped, because its park has ended",
        }
    };
    let progress = journal.files().progress();
    let supervision = Supervision {
        workplace: &workplace,
        clock: &host.clock,
        report: &|so_far| _ = progress.save(token, so_far),
    };
    let end = command.run(supervision, stop).await;
    if has_ended() {
        return Ok(progress.remove(token)?);
    }
    // If a later build has migrated the journal meanwhile, its host ends the park from this file.
    let _ = progress.save(token, &end);
    let park = Park { last_probe: Some(end.seen), ..park.clone() };
    let outcome = end.outcome.unwrap_or(Outcome::Error);
    host.retry_while_busy(|| host.parks().end(&park, outcome, None)).await.map(drop)
}
