//! A command with everything that it started.

use std::{io, time::Duration};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use super::{detached_script, guard::Watch, search, start_in_new_session};
use crate::{off_thread, process::interruption::note_stopper};

/// Dropping it stops every process in it, without waiting for that.
pub struct Tree {
    /// The shell, which leads a session and a process group. `None` once nothing is to be stopped.
    leader: Option<Pid>,
    grace: Duration,
    _watch: Watch,
}

impl Tree {
    pub fn start(mut shell: std::process::Command, grace: Duration) -> io::Result<(Child, Self)> {
        let watch = Watch::new()?;
        start_in_new_session(&mut shell, Some(watch.announcement()));
        let shell = Command::from(shell).spawn()?;
        let leader = shell.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok((shell, Self { leader, grace, _watch: watch }))
    }

    /// Lets whatever is left run on.
    pub fn leave_running(mut self) {
        self.leader = None;
    }

    /// Kills the shell's group. Bubblewrap's first process is in it, and takes all others along.
    pub fn kill(mut self) {
        if let Some(leader) = self.leader.take() {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }

    /// Returns when all of it has ended or been killed.
    pub async fn stop(mut self) {
        if let Some(mut script) = self.begin_stopping() {
            let _ = script.wait().await;
        }
    }

    fn begin_stopping(&mut self) -> Option<Child> {
        start_stopper(self.leader.take()?, &[], self.grace)
    }
}

/// Stops each process that was started with this `NAME=VALUE`, as [`Tree::stop`] would.
pub async fn stop_all_with(assignment: String, grace: Duration) {
    let found = off_thread(move |_| search::started_with(&assignment)).await;
    if let Some((&first, others)) = found.split_first()
        && let Some(mut script) = start_stopper(first, others, grace)
    {
        let _ = script.wait().await;
    }
}

/// A script does the work, so that the grace neither blocks this process nor ends with it.
fn start_stopper(leader: Pid, others: &[Pid], grace: Duration) -> Option<Child> {
    let mut script = detached_script(concat!(include_str!("tree.sh"), include_str!("stop.sh")));
    script.arg(grace.as_millis().div_ceil(100).to_string());
    script.args([leader].iter().chain(others).map(|pid| pid.as_raw_nonzero().to_string()));
    // A runaway command may have left no room for another process.
    Command::from(script).spawn().inspect_err(|_| _ = kill_process_group(leader, Signal::KILL)).ok()
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.begin_stopping().into_iter().for_each(note_stopper);
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader},
        process::Stdio,
    };

    use super::*;

    #[test]
    fn without_proc_a_child_in_another_group_is_found() {
        let mut shell = std::process::Command::new("bash");
        shell
            .args(["-mc", "(echo started; sleep 20; echo survived) & wait"])
            .stdout(Stdio::piped());
        start_in_new_session(&mut shell, None);
        let mut shell = shell.stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(shell.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "started");

        let script = include_str!("tree.sh").replace("/proc/", "/no-proc/");
        detached_script(&format!("{script}signal_tree KILL {}", shell.id())).status().unwrap();
        assert_eq!(lines.next(), None);
        shell.wait().unwrap();
    }
}
