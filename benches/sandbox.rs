//! What the sandbox adds to a command, beyond what bubblewrap itself costs.

mod measure;

use std::{
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use measure::Targets;
use serde_json::json;
use testkit::{Mock, calls, says};

const RUNS: usize = 5;
const STEPS: u32 = 20;
const FILES: u32 = 500;

fn main() -> ExitCode {
    let model = Mock::new([]);
    let user = measure::sandbox(&model);
    (0..FILES).for_each(|number| user.write(format!("src/{}/{number}.rs", number % 25), ""));
    [".env", "../user/.ssh/id_rsa"].iter().for_each(|secret| user.write(secret, ""));
    succeed(Command::new("git").args(["init", "-q"]).current_dir(user.project()));

    let task = |flags: &[&str], steps| {
        fastest(|| {
            let script = (0..steps).map(|_| calls("exec", json!({"cmd": "sh -c :"})));
            model.append(script.chain([says("Done")]));
            user.run(&[&["-p", "/coder Go"], flags].concat()).exits(0);
        })
    };
    // The first step pays for what a process does once.
    let step = |flags| task(flags, 1 + STEPS).saturating_sub(task(flags, 1)) / STEPS;
    let (free, confined) = (step(&["--yes"]), step(&["--access", "project"]));
    let bare = "--unshare-all --ro-bind / / --dev /dev --proc /proc true".split(' ');
    let bare = fastest(|| succeed(Command::new("bwrap").args(bare.clone())))
        .saturating_sub(fastest(|| succeed(&mut Command::new("true"))));
    println!("a step takes {free:.1?}, and {confined:.1?} confined; bare bwrap takes {bare:.1?}");

    let mut targets = Targets::default();
    let added = confined.saturating_sub(free + bare);
    targets.at_most("added to bare bwrap, ms", added.as_secs_f64() * 1000.0, 5.0);
    targets.exit_code()
}

fn fastest(mut run: impl FnMut()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        run();
        start.elapsed()
    };
    (0..RUNS).map(time).min().unwrap_or_default()
}

fn succeed(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
}
