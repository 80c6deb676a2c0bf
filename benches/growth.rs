//! Cost follows the work: each job is done at one size and at ten times that size.

mod cost;
mod measure;

use std::{
    error::Error,
    fs,
    process::ExitCode,
    sync::{Arc, OnceLock, mpsc},
    time::{Duration, Instant},
};

use cost::{Cost, MB};
use measure::Targets;
use rusqlite::Connection;
use serde_json::json;
use testkit::{Mock, Sandbox, Site, calls, says};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 5;
const TASK: [&str; 3] = ["--yes", "-p", "/coder Go"];
const WAKES: usize = 12;
const SESSION: &str = ".chatcli_session_large.json";

fn main() -> Result<ExitCode> {
    let mut targets = Targets::default();
    // These come first, because a child's peak memory is never below this process's own.
    memory(&mut targets, "session list", list_session);
    memory(&mut targets, "a JSON condition", match_json);
    full_journals(&mut targets)?;

    println!("\n4 and 40 runs of --session with autosave off");
    growth(&mut targets, "room", [room_of_runs(4)?, room_of_runs(40)?], 10.0);
    println!("\n3 and 30 edits to a file of 490 KB");
    growth(&mut targets, "room", [room_of_edits(3)?, room_of_edits(30)?], 3.0);
    if cfg!(target_os = "linux") {
        println!("\na wake in a session of 100 KB and of 1 MB");
        growth(&mut targets, "bytes written", [MB / 10, MB].map(written_by_a_wake), 2.0);
    }
    Ok(targets.exit_code())
}

fn growth(targets: &mut Targets, what: &str, bytes: [u64; 2], limit: f64) {
    let [small, large] = bytes.map(|bytes| bytes as f64 / MB as f64);
    targets.at_most(&format!("{what}, {small:.2} to {large:.2} MB"), large / small, limit);
}

/// `run` gets a JSON array to put in its input.
fn memory(targets: &mut Targets, what: &str, run: fn(&str) -> Cost) {
    println!("\n{what}");
    let [small, large] = [15_000, 150_000].map(|objects| {
        let mut array = String::from("[");
        array.extend((1..objects).map(|id| format!(r#"{{"id": {id}}}, "#)));
        array += r#"{"id": 0}]"#;
        let cost = run(&array);
        cost.print(&format!("{objects} objects"));
        (cost.peak_memory as f64, array.len() as f64)
    });
    targets.at_most(
        "bytes of memory for each further byte",
        (large.0 - small.0) / (large.1 - small.1),
        6.0,
    );
}

fn list_session(array: &str) -> Cost {
    let model = Mock::new([]);
    let sandbox = measure::sandbox(&model);
    let history = json!([{"role": "user", "content": "Walruses"}]);
    let file = format!(r#"{{"version": 2, "chat_history": {history}, "shared_memory": {array}}}"#);
    sandbox.write(SESSION, file);
    let (cost, stdout) = cost::run(&sandbox, &["session", "list"], "");
    assert!(stdout.contains("Walruses"), "{stdout}");
    cost
}

fn match_json(array: &str) -> Cost {
    let site = Site::new(200, &format!(r#"{{"runs": {array}, "state": "done"}}"#));
    let wait = json!({
        "mode": "for_url",
        "url": site.url(),
        "success_when": "json:$.state=done",
        "interval": "5s",
        "deadline": "10s",
    });
    let model = Mock::new([calls("park", wait), says("Done")]);
    let cost = cost::run(&measure::sandbox(&model), &TASK, "").0;
    assert!(model.last_request().last_result().contains("outcome: matched"));
    cost
}

fn full_journals(targets: &mut Targets) -> Result<()> {
    let model = Mock::answering(|_| says("A short answer"));
    let mut measured = Vec::new();
    for conversations in [200, 2000] {
        println!("\na journal of {conversations} conversations");
        let mut journal = FullJournal::new(&model, conversations)?;
        let costs = [journal.delete(), journal.purge(), journal.search()];
        for (cost, what) in costs.iter().zip(["session delete", "purge", "session search"]) {
            cost.print(what);
        }
        measured.push((costs.map(|cost| cost.cpu), journal.plain_scan()?));
    }
    let ((small, _), (large, scan)) = (measured[0], measured[1]);
    let [delete, purge, search] = [0, 1, 2].map(|job| large[job].div_duration_f64(small[job]));
    let over_scan = large[2].div_duration_f64(scan);
    targets.at_most("session delete, CPU over that of 200", delete, 2.5);
    targets.at_most("purge, CPU over that of 200", purge, 2.5);
    println!("  search: {search:.2} times that of 200, {over_scan:.2} times a scan of {scan:.1?}");
    targets.at_most("session search, the lesser of the two", search.min(over_scan), 3.0);
    Ok(())
}

struct FullJournal {
    sandbox: Sandbox,
    database: Connection,
}

impl FullJournal {
    /// One conversation of ten exchanges, copied with SQL.
    fn new(model: &Mock, conversations: u32) -> Result<Self> {
        let sandbox = measure::sandbox(model);
        sandbox.run_with_input(&[], "A short prompt\n".repeat(10)).exits(0);
        let database = Connection::open(sandbox.home().join("state.db"))?;
        database.execute_batch(&format!(
            "CREATE TEMP TABLE copies AS
             WITH RECURSIVE numbers (n) AS (
                 VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {conversations}
             ) SELECT printf('%016x', n) AS name, n * (SELECT max(id) FROM entries) AS shift
             FROM numbers;
             INSERT INTO entries (id, parent, body)
             SELECT id + shift, parent + shift, body FROM copies, entries ORDER BY 1;
             INSERT INTO conversations (id, directory, head, title, state, updated_at)
             SELECT name, directory, head + shift, title, state, updated_at
             FROM copies, conversations;
             INSERT INTO environments SELECT name, body FROM copies, environments;
             PRAGMA wal_checkpoint(TRUNCATE)"
        ))?;
        Ok(Self { sandbox, database })
    }

    fn delete(&self) -> Cost {
        Cost::over(RUNS, || {
            self.sandbox.run(&["--session", "s", "-p", "Hi"]).exits(0);
            cost::run(&self.sandbox, &["session", "delete", "s"], "").0
        })
    }

    fn purge(&mut self) -> Cost {
        self.sandbox.set("CHATCLI_SESSION_TTL", "90d");
        Cost::over(RUNS, || {
            let trash =
                "UPDATE conversations SET trashed_at = unixepoch('now', '-40 days') * 1000000000
                         WHERE id = (SELECT min(id) FROM conversations)";
            self.database.execute(trash, ()).expect("a conversation for the trash");
            let cost = cost::run(&self.sandbox, &["-p", "Hi"], "").0;
            let left = "SELECT count(*) FROM conversations WHERE trashed_at IS NOT NULL";
            assert_eq!(self.database.query_row(left, (), |row| row.get(0)).ok(), Some(0));
            cost
        })
    }

    fn search(&self) -> Cost {
        self.sandbox.run(&["-p", "Where do walruses sleep?"]).exits(0);
        Cost::over(RUNS, || {
            let (cost, stdout) =
                cost::run(&self.sandbox, &["session", "search", "do walruses"], "");
            assert_eq!(stdout.matches("1 place").count(), 1, "{stdout}");
            cost
        })
    }

    fn plain_scan(&self) -> Result<Duration> {
        let sql = "SELECT count(*) FROM entries WHERE CAST(body AS TEXT) LIKE '%do walruses%'";
        let mut shortest = Duration::MAX;
        for _ in 0..RUNS {
            let started = Instant::now();
            assert_eq!(self.database.query_row(sql, (), |row| row.get::<_, u32>(0))?, 1);
            shortest = shortest.min(started.elapsed());
        }
        Ok(shortest)
    }
}

fn room_of_runs(runs: usize) -> Result<u64> {
    let model = Mock::answering(|_| says("Noted"));
    let mut sandbox = measure::sandbox(&model);
    sandbox.set("CHATCLI_AUTOSAVE", "off");
    for run in 0..runs {
        let text = format!("word {run:04} ").repeat(1000);
        sandbox.run(&["--session", "s", "-p", &text]).exits(0);
    }
    assert_eq!(model.last_request().user_texts().len(), runs);
    room(&sandbox)
}

fn room_of_edits(edits: usize) -> Result<u64> {
    let edit = |line| {
        let (old, new) = (format!("old {line:05}"), format!("new {line:05}"));
        calls("edit", json!({"path": "file", "old": old, "new": new}))
    };
    let model = Mock::new((0..edits).map(edit).chain([says("Done")]));
    let sandbox = measure::sandbox(&model);
    let line = |number| format!("old {number:05} {:038x}\n", fastrand::u128(..));
    sandbox.write("file", (0..10_000).map(line).collect::<String>());
    sandbox.run(&TASK).exits(0);
    assert_eq!(sandbox.read("file").matches("new").count(), edits);
    room(&sandbox)
}

fn room(sandbox: &Sandbox) -> Result<u64> {
    let in_home = sandbox.files().into_iter().filter(|file| file.starts_with(sandbox.home()));
    in_home.map(|file| Ok(fs::metadata(file)?.len())).sum()
}

/// The median of what the process writes from one request to the next.
fn written_by_a_wake(session_size: u64) -> u64 {
    let (process, (sender, totals)) = (Arc::new(OnceLock::new()), mpsc::channel());
    let nap = |_| calls("park", json!({"mode": "delay", "duration": "10ms"}));
    let (id, mut script) = (process.clone(), (0..WAKES).map(nap));
    let model = Mock::answering(move |_| {
        sender.send(written_by(*id.wait()).expect("the kernel's count")).expect("a receiver");
        script.next().unwrap_or_else(|| says("Done"))
    });
    let sandbox = measure::sandbox(&model);
    let message = |number: u64| {
        let role = if number.is_multiple_of(2) { "user" } else { "assistant" };
        json!({"role": role, "content": format!("{number:01000}")})
    };
    sandbox
        .write(SESSION, json!(Vec::from_iter((0..session_size / 1000).map(message))).to_string());
    let running = sandbox.spawn(&[&["--session", "large"], &TASK[..]].concat());
    process.get_or_init(|| running.id());
    running.finish().exits(0);

    let totals: Vec<u64> = totals.try_iter().collect();
    let mut wakes: Vec<_> = totals.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_eq!(wakes.len(), WAKES);
    wakes.sort_unstable();
    wakes[WAKES / 2]
}

fn written_by(process: u32) -> Result<u64> {
    let counters = fs::read_to_string(format!("/proc/{process}/io"))?;
    let bytes = counters.lines().find_map(|line| line.strip_prefix("write_bytes: "));
    Ok(bytes.ok_or("no write_bytes")?.parse()?)
}
