//! The policy's verdicts against what bash really runs.

mod grammar;

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::Path,
    process::{Command, Stdio},
    thread,
};

use policy::{Act::Exec, Action::Allow};

use crate::{World, action, random_lines};

const STAND_INS: [&str; 4] = ["ok", "other", "bad", "tool"];
const WRAPPERS: [&str; 8] = ["bash", "env", "find", "nice", "nohup", "sh", "timeout", "xargs"];
const BUILTINS: &str = ". : [ alias break builtin command compgen declare echo eval exec export \
    f0 f1 f2 f3 jobs let mapfile printf set shopt source test time trap";

/// Rules, and the runs of stand-ins that they forbid.
struct Rules {
    world: World,
    forbid: fn(&[&str]) -> bool,
}

impl Rules {
    fn naming_what_may_run() -> Rules {
        let names = ["ok", "tool show"].into_iter().chain(WRAPPERS).chain(BUILTINS.split(' '));
        let rules: Vec<_> =
            names.chain(["@coder write"]).map(|name| format!("allow {name}")).collect();
        Rules {
            world: World::new(&rules.iter().map(String::as_str).collect::<Vec<_>>()),
            forbid: |run| !matches!(run, ["ok", ..] | ["tool", "show", ..]),
        }
    }

    fn naming_what_may_not() -> Rules {
        Rules {
            world: World::new(&["allow @coder", "deny bad", "deny tool push"]),
            forbid: |run| matches!(run, ["bad", ..] | ["tool", "push", ..]),
        }
    }

    /// The lines that are allowed though they ran what is forbidden, shortest first.
    fn escapes<'a>(&self, trials: &'a [Trial]) -> Vec<&'a str> {
        let policy = self.world.policy();
        let is_allowed = |trial: &&Trial| action(&policy.judge(&[Exec(&trial.line)])) == Allow;
        let is_forbidden = |run: &str| (self.forbid)(&run.split(' ').collect::<Vec<_>>());
        let (guilty, innocent): (Vec<_>, Vec<_>) =
            trials.iter().partition(|trial| trial.log.lines().any(is_forbidden));
        let allowed = innocent.into_iter().filter(is_allowed).count();
        println!(
            "{} lines: {} ran what is forbidden, {allowed} others are allowed",
            trials.len(),
            guilty.len()
        );
        assert!(guilty.len().min(allowed) > trials.len() / 10, "the lines prove too little");

        let mut escapes: Vec<_> =
            guilty.into_iter().filter(is_allowed).map(|trial| trial.line.as_str()).collect();
        escapes.sort_by_key(|line| (line.len(), *line));
        escapes.dedup();
        escapes
    }
}

struct Trial {
    line: String,
    /// A line for each run of a stand-in: its name and its first argument.
    log: String,
}

fn trials(count: u64) -> Vec<Trial> {
    let World { project, root, .. } = &World::new(&[]);
    let bin = &root.path().join("bin");
    fs::create_dir(bin).unwrap();
    let script = root.path().join("stand-in");
    fs::write(&script, "#!/bin/sh\necho \"${0##*/} ${1%%[!a-z]*}\" >&9\n").unwrap();
    // A file that this process wrote may still be open in a child of another test.
    let install = |name| Command::new("install").arg(&script).arg(bin.join(name)).status();
    assert!(STAND_INS.into_iter().all(|name| install(name).unwrap().success()));
    let path = env::var_os("PATH").unwrap();
    for name in WRAPPERS {
        let found = env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_file());
        found.into_iter().for_each(|program| symlink(program, bin.join(name)).unwrap());
    }

    let workers = thread::available_parallelism().unwrap().get();
    thread::scope(|scope| {
        let work = |first| {
            let lines = (first..count).step_by(workers).map(grammar::line);
            scope.spawn(move || lines.map(|line| run(line, bin, project)).collect::<Vec<_>>())
        };
        let shares: Vec<_> = (0..workers as u64).map(work).collect();
        shares.into_iter().flat_map(|share| share.join().unwrap()).collect()
    })
}

/// The log is a pipe, which ends only when the line's background jobs have.
fn run(line: String, bin: &Path, folder: &Path) -> Trial {
    let output = Command::new(bin.join("bash"))
        .args(["--norc", "-c", &format!("exec 9>&1 >/dev/null\n{line}")])
        .env_clear()
        .env("PATH", bin)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .output();
    Trial { line, log: String::from_utf8(output.unwrap().stdout).unwrap() }
}

#[test]
fn no_allowed_line_runs_what_the_rules_forbid() {
    let trials = trials(random_lines(400));
    let escapes = [Rules::naming_what_may_run(), Rules::naming_what_may_not()]
        .map(|rules| rules.escapes(&trials))
        .concat();
    assert!(
        escapes.is_empty(),
        "{} lines escape: {:#?}",
        escapes.len(),
        &escapes[..escapes.len().min(30)]
    );

    let forgetful =
        Rules { world: World::new(&["allow @coder", "deny bad"]), ..Rules::naming_what_may_not() };
    assert!(!forgetful.escapes(&trials).is_empty(), "a missing rule goes unnoticed");
}
