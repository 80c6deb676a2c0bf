//! Running the binary to its end under the kernel's meter.

use std::{
    io::{Read, Write},
    process::Stdio,
    time::{Duration, Instant},
};

use testkit::Sandbox;
use wait4::Wait4;

pub const MB: u64 = 1_000_000;

/// What one process took.
#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    /// In bytes. The kernel counts it from the fork, so a benchmark must itself stay small.
    pub peak_memory: u64,
}

impl Cost {
    /// The shortest times, since other work on the machine only adds to them, and the most memory.
    pub fn over(runs: usize, mut run: impl FnMut() -> Self) -> Self {
        let first = run();
        (1..runs).map(|_| run()).fold(first, |so_far, next| Self {
            wall: so_far.wall.min(next.wall),
            cpu: so_far.cpu.min(next.cpu),
            peak_memory: so_far.peak_memory.max(next.peak_memory),
        })
    }

    pub fn print(&self, what: &str) {
        let (wall, cpu) = (self.wall.as_millis(), self.cpu.as_millis());
        let memory = self.peak_memory as f64 / MB as f64;
        println!("{what:<44}{wall:>6} ms {cpu:>6} ms CPU {memory:>7.1} MB");
    }
}

/// Runs chatcli to a successful end, and gives its stdout. `input` must fit in a pipe.
pub fn run(sandbox: &Sandbox, args: &[&str], input: &str) -> (Cost, String) {
    let mut command = sandbox.command(args);
    command.stdin(Stdio::piped()).stderr(Stdio::inherit());
    let started = Instant::now();
    let mut child = command.spawn().expect("chatcli starts");
    child.stdin.take().expect("a pipe").write_all(input.as_bytes()).expect("it takes input");
    let mut stdout = String::new();
    child.stdout.take().expect("a pipe").read_to_string(&mut stdout).expect("it prints text");
    let ended = child.wait4().expect("it ends");
    let (wall, usage) = (started.elapsed(), ended.rusage);
    assert!(ended.status.success(), "chatcli {args:?} ended with {}\n{stdout}", ended.status);
    (Cost { wall, cpu: usage.utime + usage.stime, peak_memory: usage.maxrss }, stdout)
}
