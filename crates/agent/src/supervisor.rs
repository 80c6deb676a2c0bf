//! The command of a `for_exit` park, which runs under a host of its own: its supervisor.
//!
//! Any owner may launch a supervisor, any number of times. Only the one whose claim is committed
//! starts the command, and its host lock tells the others whether it is still there.

use std::{io, process::Stdio, time::Duration};

use jiff::Timestamp;
use scheduler::{Observation, Outcome, Progress, Supervision};
use store::Park;
use tokio::{io::AsyncReadExt, process::Command};

use crate::{Host, Result, settings::ENCRYPTION_KEY};

/// The hidden subcommand that calls [`Host::supervise`]. It writes to stdout once the command runs.
pub const SUPERVISE: &str = "supervise";
/// How often an owner looks at whether a supervisor lives.
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// How often a supervisor looks at whether its park is still open.
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

impl Host {
    /// The owner's part: has the command started, and ends the park if its supervisor could not.
    pub(crate) async fn look_after_command(&self, park: &Park) -> Result<()> {
        let next_check = || Timestamp::now() + CHECK_INTERVAL;
        let mut unstarted = (Outcome::Timeout, "the deadline came first".to_owned());
        if park.supervisor.is_none() && Timestamp::now() < park.plan.wait.ends_by() {
            if self.persist(|| self.clear_to_run(park, next_check())).await?.is_none() {
                return Ok(());
            }
            let cause =
                self.launch_supervisor(park).await.unwrap_or_else(|error| error.to_string());
            unstarted =
                (Outcome::Error, format!("its supervisor could not start: {}", cause.trim()));
        }
        self.persist(|| {
            let park = self.journal.parks().find(&park.token)?;
            match &park.supervisor {
                None => self.end_park(&park, unstarted.0, Some(&unstarted.1)).map(drop),
                Some(id) if self.journal.hosts().is_alive(id) => {
                    Ok(self.journal.queue().postpone(&park.token, next_check())?)
                }
                Some(_) => {
                    let recorded = self.progress_of(&park).and_then(|progress| progress.outcome);
                    self.end_park(&park, recorded.unwrap_or(Outcome::Error), None).map(drop)
                }
            }
        })
        .await
    }

    /// Returns once the command runs or the supervisor has ended, with what that complained of.
    async fn launch_supervisor(&self, park: &Park) -> io::Result<String> {
        let mut command = Command::from(platform::process::own_program()?);
        // It inherits this process's variables, and so finds the same secrets.
        command
            .args([SUPERVISE, &park.token])
            .current_dir(&self.settings.home)
            .env("CHATCLI_HOME", &self.settings.home)
            .env("CHATCLI_PARK_DIR", &self.settings.park_folder)
            .envs(self.settings.get(ENCRYPTION_KEY).map(|key| (ENCRYPTION_KEY, key)))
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

    /// The supervisor's part. `dismissed` is first polled once the command has started.
    pub async fn supervise(&self, token: &str, dismissed: impl Future<Output = ()>) -> Result<()> {
        let (journal, park) = (&self.journal, self.journal.parks().find(token)?);
        let (token, scheduler::Work::Command(background)) = (&park.token, park.plan.wait.work())
        else {
            return Ok(());
        };
        let directory = journal.conversations().get(&park.conversation)?.directory;
        let environment = self.environment(&park.conversation, &directory)?;
        if !self
            .persist(|| Ok(journal.parks().claim_run(token, &self.lock, Timestamp::now())?))
            .await?
        {
            return Ok(());
        }
        // A journal that cannot be read is no reason to stop a long build.
        let has_ended = || matches!(journal.parks().is_open(token), Ok(false));
        let park_ended = async {
            while !has_ended() {
                tokio::time::sleep(WATCH_INTERVAL).await;
            }
        };
        let stop = async {
            tokio::select! {
                biased;
                () = dismissed => "stopped, because its supervisor was told to end",
                () = park_ended => "stopped, because its park has ended",
            }
        };
        let supervision = Supervision {
            clock: &platform::Clock::system(),
            workplace: &environment.workplace(&self.settings, &directory, &park.plan.provider),
            report: &|progress| _ = journal.files().progress().save(token, progress),
        };
        let end = background.run(supervision, stop).await;
        if has_ended() {
            return Ok(journal.files().progress().remove(token)?);
        }
        // From the file, the owner can end the park if this build no longer may.
        let _ = journal.files().progress().save(token, &end);
        let park = Park { last_probe: Some(end.seen), ..park.clone() };
        let outcome = end.outcome.unwrap_or(Outcome::Error);
        let report = self.report(&park, outcome, None);
        self.persist(|| {
            journal.commit(|| {
                journal.check_schema()?;
                Ok(journal.parks().end(&park, outcome, report.clone(), Timestamp::now())?)
            })
        })
        .await?;
        self.tidy_after(&park);
        Ok(())
    }

    /// What has become of the park's command, if the park is ended now by another than its
    /// supervisor. `None` if it has no command.
    pub fn fate_of_command(&self, park: &Park) -> Option<Observation> {
        let scheduler::Work::Command(_) = park.plan.wait.work() else { return None };
        let Some(supervisor) = &park.supervisor else {
            return Some(Observation::unfinished(
                None,
                "not started on this machine, and never will be",
            ));
        };
        // In this order, because it records the end before it goes.
        let reason = if self.journal.hosts().is_alive(supervisor) {
            "it had not finished, and is now stopped with SIGTERM"
        } else {
            "its supervisor is gone, as after a reboot, so it may or may not have finished; \
             it is not started again"
        };
        Some(match self.progress_of(park) {
            Some(Progress { outcome: Some(_), seen }) => seen,
            progress => Observation::unfinished(progress.map(|progress| progress.seen), reason),
        })
    }

    /// A file that cannot be read tells as little as none.
    fn progress_of(&self, park: &Park) -> Option<Progress> {
        self.journal.files().progress().read(&park.token).ok()?
    }
}
