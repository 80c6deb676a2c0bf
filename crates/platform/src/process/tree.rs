//! A command with everything that it started.

use std::{process::Stdio, time::Duration};

use rustix::process::{
    Pid, Signal, kill_process_group, test_kill_process, test_kill_process_group,
};
use tokio::{process::Child, time::sleep};

use super::unix::detached_script;

/// There is no portable way to wait for a process that is not our child.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Dropping it kills every process in it.
pub struct Tree {
    /// The shell, which leads a session and a process group. `None` once nothing is to be killed.
    leader: Option<Pid>,
    /// Those that were signalled. They stay in the tree when their parents die.
    members: Vec<Pid>,
}

impl Tree {
    pub fn led_by(shell: &Child) -> Self {
        let leader = shell.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Self { leader, members: Vec::new() }
    }

    /// Lets whatever is left run on.
    pub fn spare(mut self) {
        self.leader = None;
    }

    pub fn terminate(&mut self) {
        self.signal(Signal::TERM, "TERM");
    }

    /// Returns when all that were asked to terminate have.
    pub async fn ended(&mut self) {
        while self.leader.is_some_and(|leader| test_kill_process_group(leader).is_ok())
            || !self.members.is_empty()
        {
            sleep(POLL_INTERVAL).await;
            self.members.retain(|&member| test_kill_process(member).is_ok());
        }
    }

    /// Blocks for one scan of the process table. The scan is a script because the guard, which
    /// needs it too, runs when this process is gone.
    fn signal(&mut self, signal: Signal, name: &str) {
        let Some(leader) = self.leader else { return };
        let known = [&leader].into_iter().chain(&self.members);
        let scan = detached_script(concat!(include_str!("tree.sh"), r#"signal_tree "$@""#))
            .arg(name)
            .args(known.map(|pid| pid.as_raw_nonzero().to_string()))
            .stdout(Stdio::piped())
            .output();
        match scan {
            Ok(scan) if scan.status.success() => {
                self.members = String::from_utf8_lossy(&scan.stdout)
                    .split_whitespace()
                    .filter_map(|pid| Pid::from_raw(pid.parse().ok()?))
                    .collect();
            }
            // A runaway command may have left no room for another process.
            _ => _ = kill_process_group(leader, signal),
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.signal(Signal::KILL, "KILL");
    }
}
