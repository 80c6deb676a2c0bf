//! `kill -9` at random moments, while a daemon and the user's commands race.
//! Now and then the journal is locked or the disk is full, and a kill may fall into that time.

use std::{env, ffi::OsStr, fs, sync::Mutex, thread, time::Duration};

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::Value;
use testkit::{Process, Signal, Wire, wait_until};
use transcript::Entry;

use crate::{
    mishaps::Mishap,
    model::{INTERRUPTED, KNOCK, WORDS, job_in},
    side_by_side,
    user::{User, prompt},
};

/// Then the home is seen to its end and checked, and the next round has a new one.
const KILLS_A_ROUND: usize = 50;
const HOMES_AT_ONCE: usize = 6;
const LONGEST_PAUSE_MICROS: u64 = 20_000;
const KILLS_A_MISHAP: usize = 12;
const LONGEST_MISHAP_MILLIS: u64 = 400;
const STEPS: [&str; 11] = [
    "exec", "exec", "mcp", "delay", "nap", "until", "for_url", "for_cmd", "for_exit", "for_mcp",
    KNOCK,
];

#[derive(Clone, Copy)]
enum Host {
    Daemon,
    Wait,
    Resume,
    Stop,
    Tell,
    Signal,
    Schedule,
    Prompt,
}

const HOSTS: [Host; 8] = {
    use Host::*;
    [Daemon, Wait, Resume, Stop, Tell, Signal, Schedule, Prompt]
};

#[derive(Debug, Default)]
struct Tally {
    kills: usize,
    tasks: usize,
    parks: usize,
    words: usize,
    stops: usize,
    slots: usize,
    calls: usize,
    calls_cut_off: usize,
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
        Host::Signal => user.sandbox.spawn_ignoring_xfsz(&["signal", KNOCK]),
        Host::Schedule => {
            let job = random_job(random);
            let add = ["schedule", "add", job_in(&job).unwrap(), "-p", &prompt(&job), "--yes"];
            let timing = ["--at", "300ms", "--if-cmd", "true"];
            user.sandbox.spawn_ignoring_xfsz(&[&add[..], &timing].concat())
        }
        Host::Prompt => spawn(&["-p", &prompt(&random_job(random)), "--yes"]),
    }
}

fn random_job(random: &mut Rng) -> String {
    let steps: Vec<_> = (0..4).map(|_| STEPS[random.usize(..STEPS.len())]).collect();
    format!("job{} {}", random.u32(..), steps.join(" "))
}

/// Fires the slots that are left, and gives the names of all schedules, which are their jobs'.
fn fire_the_rest(user: &mut User) -> Vec<String> {
    let list = user.run(&["schedule", "list", "--json"]);
    let schedules: Vec<Value> = serde_json::from_str(&list.stdout).unwrap();
    for slot in schedules.iter().filter_map(|it| it["next_run"].as_str()) {
        wait_until("the slot", || Timestamp::now() > slot.parse().unwrap());
    }
    user.run_to_its_end(&["daemon", "--once"]);
    schedules.iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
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
    user.add_mcp_server();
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
    let scheduled = fire_the_rest(&mut user);
    user.finish_all();
    user.check_invariants();
    let logs = user.logs();
    let entries = || logs.iter().flat_map(|(_, log)| log);
    for job in &scheduled {
        let is_its = |it: &&Entry| matches!(it, Entry::Prompt(it) if job_in(&it.text) == Some(job));
        assert_eq!(entries().filter(is_its).count(), 1, "the slot of {job} did not fire once");
    }
    let mut tally = tally.lock().unwrap();
    tally.kills += kills;
    tally.slots += scheduled.len();
    for entry in entries() {
        match entry {
            Entry::Prompt(_) => tally.tasks += 1,
            Entry::Parked { .. } => tally.parks += 1,
            Entry::Told(_) => tally.words += 1,
            Entry::Halted(_) => tally.stops += 1,
            Entry::Answered { output, .. } => {
                tally.calls += 1;
                tally.calls_cut_off += usize::from(output.text.contains(INTERRUPTED));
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
