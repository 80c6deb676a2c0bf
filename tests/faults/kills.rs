//! `kill -9` at random moments, while a daemon, `wait`, `resume`, `stop`, `tell` and `-p` race.
//! Now and then the journal is locked or the disk is full, and a kill may fall into that time.

use std::{env, ffi::OsStr, fs, sync::Mutex, thread, time::Duration};

use fastrand::Rng;
use testkit::{Process, Signal, Wire};
use transcript::Entry;

use crate::{
    mishaps::Mishap,
    model::{INTERRUPTED, WORDS},
    side_by_side,
    user::{User, prompt},
};

/// Then the home is seen to its end and checked, and the next round has a new one.
const KILLS_A_ROUND: usize = 50;
const HOMES_AT_ONCE: usize = 6;
const LONGEST_PAUSE_MICROS: u64 = 20_000;
const KILLS_A_MISHAP: usize = 12;
const LONGEST_MISHAP_MILLIS: u64 = 400;
const STEPS: [&str; 8] =
    ["exec", "exec", "delay", "nap", "until", "for_url", "for_cmd", "for_exit"];

#[derive(Clone, Copy)]
enum Host {
    Daemon,
    Wait,
    Resume,
    Stop,
    Tell,
    Prompt,
}

const HOSTS: [Host; 6] =
    [Host::Daemon, Host::Wait, Host::Resume, Host::Stop, Host::Tell, Host::Prompt];

#[derive(Debug, Default)]
struct Tally {
    kills: usize,
    tasks: usize,
    parks: usize,
    words: usize,
    commands: usize,
    commands_cut_off: usize,
}

fn start(host: Host, user: &User, random: &mut Rng) -> Process {
    let spawn = |arguments: &[&str]| {
        user.sandbox.spawn_ignoring_xfsz(&[arguments, &["--output", "json"]].concat())
    };
    match host {
        Host::Daemon => user.sandbox.spawn_ignoring_xfsz(&["daemon"]),
        Host::Resume if let Some(token) = random.choice(tokens(user)) => spawn(&["resume", &token]),
        Host::Stop if let Some(token) = random.choice(tokens(user)) => {
            user.sandbox.spawn_ignoring_xfsz(&["stop", &token])
        }
        Host::Tell if let Some(token) = random.choice(tokens(user)) => {
            spawn(&["tell", &token, &format!("{WORDS} {}", random.u64(..))])
        }
        Host::Wait | Host::Resume | Host::Stop | Host::Tell => spawn(&["wait"]),
        Host::Prompt => {
            let steps: Vec<_> = (0..4).map(|_| STEPS[random.usize(..STEPS.len())]).collect();
            let job = format!("job{} {}", random.u64(..), steps.join(" "));
            spawn(&["-p", &prompt(&job), "--yes"])
        }
    }
}

/// From the snapshots' names. To open the journal would spare the hosts its recovery.
fn tokens(user: &User) -> Vec<String> {
    let files = fs::read_dir(user.sandbox.home().join("parked")).into_iter().flatten().flatten();
    files
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.into()))
        .collect()
}

fn round(binary: &OsStr, seed: u64, tally: &Mutex<Tally>) {
    let mut random = Rng::with_seed(seed);
    let mut user = User::new(binary, Wire::ALL[random.usize(..Wire::ALL.len())]);
    if random.bool() {
        user.set_key();
    }
    let mut running: Vec<_> = HOSTS.map(|host| (host, start(host, &user, &mut random))).into();
    let mut kills = 0;
    while !running.is_empty() {
        thread::sleep(Duration::from_micros(random.u64(..LONGEST_PAUSE_MICROS)));
        let (host, process) = running.swap_remove(random.usize(..running.len()));
        let kill = || process.signal(Signal::KILL);
        if random.usize(..KILLS_A_MISHAP) == 0 {
            let mishap = if random.bool() { Mishap::LockedJournal } else { Mishap::FullDisk };
            user.has_had_full_disk |= matches!(mishap, Mishap::FullDisk);
            mishap.strike(&user, Duration::from_millis(random.u64(..LONGEST_MISHAP_MILLIS)), kill);
        } else {
            kill();
        }
        // One that had exited by then has a code, and does not count.
        kills += usize::from(user.witness(process.finish()).code.is_none());
        if kills + running.len() < KILLS_A_ROUND {
            running.push((host, start(host, &user, &mut random)));
        }
    }
    // From here on nothing may fail.
    user.has_had_full_disk = false;
    user.finish_all();
    user.check_invariants();
    let logs = user.logs();
    let mut tally = tally.lock().unwrap();
    tally.kills += kills;
    for entry in logs.iter().flat_map(|(_, log)| log) {
        match entry {
            Entry::Prompt(_) => tally.tasks += 1,
            Entry::Parked { .. } => tally.parks += 1,
            Entry::Told(_) => tally.words += 1,
            Entry::Answered { output, .. } => {
                tally.commands += 1;
                tally.commands_cut_off += usize::from(output.text.contains(INTERRUPTED));
            }
            _ => {}
        }
    }
    println!("with seed {seed}: {tally:?}");
}

fn kill(binary: &OsStr, kills: usize) {
    let tally = Mutex::new(Tally::default());
    let seeds = 0..kills.div_ceil(KILLS_A_ROUND) as u64;
    side_by_side(HOMES_AT_ONCE, seeds, |seed| round(binary, seed, &tally));
    assert!(tally.into_inner().unwrap().kills >= kills);
}

#[test]
fn a_round_of_kills() {
    kill(env!("CARGO_BIN_EXE_chatcli").as_ref(), KILLS_A_ROUND);
}

#[test]
#[ignore = "takes minutes"]
fn ten_thousand_kills() {
    let binary = env::var_os("CHATCLI_BINARY").expect("CHATCLI_BINARY names a release build");
    kill(fs::canonicalize(binary).unwrap().as_os_str(), 10_000);
}
