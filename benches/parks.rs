//! What waiting costs, and how punctual it is. It reads `/proc`, so it runs on Linux.

mod measure;

use std::{
    error::Error,
    fs,
    process::ExitCode,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use measure::Targets;
use scheduler::Kind;
use serde_json::{Value, json};
use store::{Append, Journal, NewConversation, Park, Role, ScheduleRow, State};
use testkit::{Mock, Sandbox, Step, calls, says};
use transcript::{Entry, Transcript};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PARKS: i32 = 10_000;
const HELD_PARKS: i32 = 100_000;
const HELD_SCHEDULES: usize = 1_000;
const SPREAD: SignedDuration = SignedDuration::from_mins(1);
const SETTLE: Duration = Duration::from_secs(2);
const WATCH: Duration = Duration::from_secs(20);
const TASK: [&str; 2] = ["-p", "/coder Deploy later"];

fn main() -> Result<ExitCode> {
    let mut targets = Targets::default();
    one_wait(&mut targets)?;
    #[cfg(unix)]
    one_idle_terminal(&mut targets)?;
    let seeding = many_held(&mut targets)?;
    many_due(&mut targets, seeding)?;
    Ok(targets.exit_code())
}

fn parks_for_a_day() -> Step {
    calls("park", json!({"mode": "delay", "duration": "1d"}))
}

/// One process at a time, since PSS divides the program's pages among all that run it.
fn one_wait(targets: &mut Targets) -> Result<()> {
    let model = Mock::answering(|_| parks_for_a_day());

    let sandbox = measure::sandbox(&model);
    sandbox.run(&[&TASK[..], &["--detach"]].concat()).exits(0);
    model.wait_for_requests(1);
    at_rest(targets, "one detached wait", only_host(&sandbox)?, 9.0)?;
    drop(sandbox);

    let sandbox = measure::sandbox(&model);
    let run = sandbox.spawn(&TASK);
    run.wait_for_stderr("parked");
    at_rest(targets, "one -p wait", run.id(), 14.0)?;
    run.kill();
    Ok(())
}

#[cfg(unix)]
fn one_idle_terminal(targets: &mut Targets) -> Result<()> {
    let model = Mock::new([parks_for_a_day()]);
    let sandbox = measure::sandbox(&model);
    let terminal = testkit::Terminal::open(&sandbox, &[], 40, 120);
    terminal.send_line(TASK[1]);
    terminal.wait_for("resumes");
    at_rest(targets, "one idle terminal with a park", only_host(&sandbox)?, 14.0)
}

fn only_host(sandbox: &Sandbox) -> Result<u32> {
    let status: Value = serde_json::from_str(&sandbox.run(&["status", "--json"]).exits(0).stdout)?;
    Ok(status[0]["host"]["pid"].as_u64().ok_or("no host")?.try_into()?)
}

/// Gives the time that [`PARKS`] parks take to make.
fn many_held(targets: &mut Targets) -> Result<Duration> {
    let model = Mock::new([parks_for_a_day()]);
    let (sandbox, started) = (measure::sandbox(&model), Instant::now());
    let tomorrow = Timestamp::now() + SignedDuration::from_hours(24);
    let journal = seed(&sandbox, HELD_PARKS, tomorrow)?;
    let seeding = started.elapsed() / (HELD_PARKS / PARKS).cast_unsigned();

    sandbox.run(&[&["schedule", "add", "0", "--every", "1d"], &TASK[..]].concat()).exits(0);
    let mut body: Value = journal.schedules().get("0")?;
    let mut copy = |name: String| {
        body["name"] = name.as_str().into();
        let row = ScheduleRow {
            name: &name,
            due_at: Some(tomorrow),
            run: None,
            replan_before: None,
            body: &body,
        };
        journal.schedules().insert(row)
    };
    journal.commit(|| (1..HELD_SCHEDULES).try_for_each(|number| copy(number.to_string())))?;

    let daemon = sandbox.spawn(&["daemon"]);
    daemon.wait_for_stderr(&format!("took over {HELD_PARKS}"));
    let what = format!("a daemon with {HELD_PARKS} parks and {HELD_SCHEDULES} schedules");
    at_rest(targets, &what, daemon.id(), 30.0)?;
    Ok(seeding)
}

fn many_due(targets: &mut Targets, seeding: Duration) -> Result<()> {
    let (arrived, arrivals) = mpsc::channel();
    let model = Mock::answering(move |request| {
        let now = Timestamp::now();
        let prompt = request.user_texts().swap_remove(0);
        let due = prompt.split_whitespace().find_map(|word| word.parse().ok());
        arrived.send(now.duration_since(due.expect("a time in the prompt"))).expect("a reader");
        says("Deployed")
    });
    model.append([parks_for_a_day()]);
    let sandbox = measure::sandbox(&model);
    let first = Timestamp::now() + SignedDuration::try_from(seeding * 2 + SETTLE)?;
    let journal = seed(&sandbox, PARKS, first)?;
    let daemon = sandbox.spawn(&["daemon"]);
    daemon.wait_for_stderr(&format!("took over {PARKS}"));
    let head_start = Duration::try_from(Timestamp::now().duration_until(first))
        .map_err(|_| "the first timer was due before the daemon had it")?;
    thread::sleep(head_start);

    let cpu_before = cpu_time(daemon.id())?;
    let requests = (0..PARKS).map(|_| arrivals.recv_timeout(WATCH));
    let requests = requests.collect::<std::result::Result<Vec<_>, _>>()?;
    let cpu = (cpu_time(daemon.id())? - cpu_before) / PARKS.cast_unsigned();
    let lateness = |park: &Park| Some(park.ended?.1.duration_since(park.due_at));
    let parks = journal.parks().all()?;
    let ends = parks.iter().filter(|park| park.due_at >= first).filter_map(lateness);
    let ends: Vec<_> = ends.filter(|late| !late.is_negative()).collect();
    assert_eq!((ends.len(), model.request_count() - 1), (requests.len(), requests.len()));

    println!("{PARKS} timers over {SPREAD:#}, at {cpu:.2?} of CPU each");
    targets.at_most("PSS afterwards, MiB", pss_in_mib(daemon.id())?, 50.0);
    judge_lateness(targets, "the park's end", ends);
    judge_lateness(targets, "the model's request", requests);
    Ok(())
}

fn judge_lateness(targets: &mut Targets, what: &str, mut lateness: Vec<SignedDuration>) {
    lateness.sort();
    let at = |percent: usize| lateness[(lateness.len() - 1) * percent / 100].as_millis_f64();
    println!("  {what}: median {:.1} ms late, at most {:.1} ms", at(50), at(100));
    targets.at_most("  p99, ms", at(99), 50.0);
}

/// Runs one task to its park, and copies it into `count` conversations that are due from `first`.
fn seed(sandbox: &Sandbox, count: i32, first: Timestamp) -> Result<Journal> {
    let token = sandbox.run(&[&TASK[..], &["--no-wait"]].concat()).exits(75).stdout;
    let journal = Journal::open(&sandbox.home(), None)?;
    let original = journal.parks().find(token.trim())?;
    let environment: Value = journal.conversations().environment(&original.conversation)?;
    let (mut entries, mut transcript) = (Vec::new(), Transcript::default());
    let head = journal.conversations().get(&original.conversation)?.head;
    journal.log().read(None, head, |_, entry| entries.push(entry))?;
    entries.iter().for_each(|entry| transcript.push(entry.clone()));
    sandbox.run(&["cancel-park", token.trim()]).exits(0);

    let (owner, snapshots) = (journal.hosts().register(Role::Run)?, sandbox.home().join("parked"));
    let mut copy = |when: Timestamp| {
        let (id, now, mut plan) = (&store::random_id(8)?, Timestamp::now(), original.plan.clone());
        plan.wait.kind = Kind::Until { when, deadline: None };
        let park = Park::new(id, plan, now)?;
        for entry in &mut entries {
            match entry {
                Entry::Prompt(prompt) => prompt.text = format!("Deploy at {when} sharp"),
                Entry::Parked { token, .. } => token.clone_from(&park.token),
                _ => {}
            }
        }
        journal.conversations().create(NewConversation {
            id,
            directory: &sandbox.project(),
            environment: &environment,
            head: None,
            title: "Deploy",
            owner: &owner,
        })?;
        let append = Append { conversation: id, owner: None, after: None, entries: &entries, now };
        journal.conversations().record_state(id, journal.log().append(append)?.1, State::Parked)?;
        journal.parks().insert(&park, &owner)?;
        journal.files().snapshots(&snapshots, u64::MAX).write(&park, transcript.messages())
    };
    journal.commit(|| (0..count).try_for_each(|number| copy(first + SPREAD * number / count)))?;
    Ok(journal)
}

fn at_rest(targets: &mut Targets, what: &str, process: u32, most_mib: f64) -> Result<()> {
    thread::sleep(SETTLE);
    let before = cpu_time(process)?;
    thread::sleep(WATCH);
    let share = (cpu_time(process)? - before).div_duration_f64(WATCH);
    println!("{what}");
    targets.at_most("PSS, MiB", pss_in_mib(process)?, most_mib);
    targets.at_most("% of a core", share * 100.0, 0.1);
    Ok(())
}

/// Of the threads that live now, to the nanosecond.
fn cpu_time(process: u32) -> Result<Duration> {
    let mut nanoseconds = 0;
    for thread in fs::read_dir(format!("/proc/{process}/task"))? {
        let counters = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += counters.split(' ').next().unwrap_or_default().parse::<u64>()?;
    }
    Ok(Duration::from_nanos(nanoseconds))
}

fn pss_in_mib(process: u32) -> Result<f64> {
    let memory = fs::read_to_string(format!("/proc/{process}/smaps_rollup"))?;
    let kib = memory.split_whitespace().skip_while(|word| *word != "Pss:").nth(1);
    Ok(kib.ok_or("no PSS")?.parse::<f64>()? / 1024.0)
}
