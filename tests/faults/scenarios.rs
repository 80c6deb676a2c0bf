//! What the user sets out to do. Each must come to the same end wherever the program dies.

use std::{fs, time::Duration};

use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::{Borrower, wait_until};

use transcript::Entry;

use crate::{
    mishaps::Mishap,
    model::{INTERRUPTED, NEW, OLD, RAN, SECRET, WORDS},
    user::{User, prompt},
};

pub struct Scenario {
    pub name: &'static str,
    pub play: fn(&mut User),
}

const YES: &[&str] = &["--yes"];
const GO_ON: &[&str] = &["--yes", "-c"];
const SESSION_FILE: &str = ".chatcli_session_work.json";

pub const ALL: [Scenario; 24] = [
    Scenario { name: "tools", play: tools },
    Scenario { name: "timers", play: |user| user.ask("job1 delay exec until", YES) },
    Scenario { name: "probes", play: |user| user.ask("job1 for_url exec for_cmd", YES) },
    Scenario { name: "for_exit", play: |user| user.ask("job1 for_exit overrun", YES) },
    Scenario { name: "resume", play: |user| user.ask("job1 nap exec", &["--yes", "--no-wait"]) },
    Scenario { name: "approval", play: |user| user.ask("job1 exec for_cmd", &[]) },
    Scenario { name: "detach", play: |user| user.ask("job1 exec delay", &["--yes", "--detach"]) },
    Scenario { name: "race", play: race },
    Scenario { name: "mcp", play: mcp },
    Scenario { name: "changed", play: changed },
    Scenario { name: "stop", play: stop },
    Scenario { name: "tell", play: tell },
    Scenario { name: "signals", play: signals },
    Scenario { name: "timeout", play: timeout },
    Scenario { name: "schedule", play: schedule },
    Scenario { name: "served", play: served },
    Scenario { name: "compaction", play: compaction },
    Scenario { name: "save", play: save },
    Scenario { name: "scripted session", play: scripted_session },
    Scenario { name: "rewind", play: rewind },
    Scenario { name: "encrypt", play: encrypt },
    Scenario { name: "with a key", play: with_a_key },
    Scenario { name: "locked journal", play: |user| ride_out(user, Mishap::LockedJournal) },
    Scenario { name: "full disk", play: |user| ride_out(user, Mishap::FullDisk) },
];

fn tools(user: &mut User) {
    user.ask("job1 exec hang read replace create", YES);
    assert_eq!(user.sandbox.read("new"), NEW);
    assert_no_drafts(user);
}

fn mcp(user: &mut User) {
    user.add_mcp_server();
    user.ask("job1 mcp for_mcp exec", YES);
    let results = user.model.last_request().tool_results();
    assert!(results.iter().any(|it| it.output.contains("mode: for_mcp\noutcome: matched")));
}

fn race(user: &mut User) {
    user.ask("job1 race cancel exec", YES);
    assert!(user.has_entry(|it| matches!(it, Entry::Reply(it) if it.text.contains("finished"))));
    assert!(user.journal().parks().open().unwrap().is_empty(), "the slower park is still open");
}

fn changed(user: &mut User) {
    user.ask("job1 changed", YES);
    let wake = user.model.last_request().last_result();
    assert!(wake.contains("\nbody before") || wake.contains("probes: 1\n"), "no baseline: {wake}");
}

/// Stops a task that is parked, one in a command and one in a `for_exit` job.
fn stop(user: &mut User) {
    for (job, step) in [("job1", "nap"), ("job2", "gated"), ("job3", "endless")] {
        let task = user.sandbox.spawn(&["-p", &prompt(&format!("{job} {step} exec")), "--yes"]);
        let has_begun = || match step {
            "nap" => user.sandbox.exists(user.sandbox.home().join("parked")),
            _ => user.sandbox.exists(RAN) && user.sandbox.read(RAN).contains(job),
        };
        // Its supervisor may die before the command begins, and then the task goes on to its end.
        wait_until("the step to begin", || has_begun() || task.is_over());
        user.run_to_its_end(&["stop", "--all"]);
        let ran = fs::read(user.sandbox.path(RAN)).ok();
        drop(user.witness(task.finish()));
        user.finish_all();
        assert_eq!(fs::read(user.sandbox.path(RAN)).ok(), ran, "something ran after the stop");
    }
}

/// Tells a task that is parked, and one that has finished.
fn tell(user: &mut User) {
    user.ask("job0", YES);
    let id = park_for_an_hour(user, "job1 nap");
    let is_told = |entry: &Entry| matches!(entry, Entry::Told(_));
    while !user.has_entry(is_told) {
        drop(user.run(&["tell", &id, WORDS, "--no-wait", "--output", "json"]));
    }
    user.finish_all();
    while !user.has_entry(|entry| matches!(entry, Entry::Prompt(p) if p.text.starts_with("job2"))) {
        drop(user.run(&["tell", &id, "job2 exec: again", "--output", "json"]));
    }
    user.finish_all();
    let request = user.model.last_request().json.to_string();
    assert_eq!(request.matches(WORDS).count(), 1, "the words were not heard exactly once");
}

/// The first signal finds the task parked, and the second comes before its park.
fn signals(user: &mut User) {
    user.ask("job0", YES);
    park_for_an_hour(user, "job1 for_signal exec for_signal");
    let sent = |user: &User| -> usize {
        let journal = rusqlite::Connection::open(user.sandbox.home().join("state.db")).unwrap();
        let count =
            journal.query_row("SELECT count(*) FROM signals", (), |row| row.get::<_, u32>(0));
        count.unwrap() as usize
    };
    let words = ["the first", "the second"];
    while let Some(data) = words.get(sent(user)) {
        let before = sent(user);
        let has_died = user.run(&["signal", "go", "--data", data]).code.is_none();
        assert!(has_died || sent(user) > before, "a signal was confirmed and not saved");
    }
    user.finish_all();
    let results = user.model.last_request().tool_results();
    let heard: Vec<_> =
        results.iter().filter_map(|it| it.output.split_once("consent):\n")).collect();
    assert_eq!(heard.iter().map(|(_, data)| *data).collect::<Vec<_>>(), words);
}

fn timeout(user: &mut User) {
    let job = prompt("job1 nap exec");
    while user.logs().is_empty() {
        drop(user.run(&["-p", &job, "--yes", "--timeout", "500ms"]));
    }
    user.run_to_its_end(&["wait"]);
    assert!(user.has_entry(|entry| matches!(entry, Entry::Halted(_))) && !user.sandbox.exists(RAN));
}

/// One slot, behind a gate, begins one conversation.
fn schedule(user: &mut User) {
    let (job, timing) = (prompt("job1 exec"), ["--at", "1s", "--if-cmd", "true", "--yes"]);
    let list = |user: &mut User| loop {
        if let Ok(list) =
            serde_json::from_str::<Value>(&user.run(&["schedule", "list", "--json"]).stdout)
        {
            return list;
        }
    };
    while list(user)[0].is_null() {
        drop(user.run(&[&["schedule", "add", "a", "-p", &job], &timing[..]].concat()));
    }
    let slot: Timestamp = list(user)[0]["next_run"].as_str().unwrap().parse().unwrap();
    wait_until("the slot", || Timestamp::now() > slot);
    for _ in 0..2 {
        user.run_to_its_end(&["daemon", "--once"]);
        assert_eq!(user.logs().len(), 1, "the slot did not fire exactly once");
    }
    assert_eq!(list(user)[0]["last_result"], "done");
}

/// Another agent borrows waits, and starts the server again whenever it has died.
fn served(user: &mut User) {
    let mut client = Borrower::new(&user.sandbox);
    let mut call = |tool, arguments| {
        let content = client.call(tool, arguments);
        if content.is_null() {
            client = Borrower::new(&user.sandbox);
        }
        content
    };
    let job = json!({"mode": "for_exit", "cmd": format!("echo served >> {RAN}")});
    for (arguments, tool, outcomes) in [
        // A job whose supervisor has died ends in an error.
        (job, "wait_result", &["exited", "error"][..]),
        (json!({"mode": "for_cmd", "cmd": "true"}), "wait_result", &["matched"]),
        (json!({"mode": "delay", "duration": "1h"}), "wait_cancel", &["cancelled"]),
    ] {
        // A call that got no answer may have been stored all the same, and then it goes on.
        let is_stored = |entry: &Entry| matches!(entry, Entry::Served { call, .. } if call.arguments == arguments);
        while !user.has_entry(is_stored) {
            let token = call("wait_start", arguments.clone())["token"].take();
            assert!(token.is_null() || user.has_entry(is_stored), "a token of no stored wait");
        }
        let mut outcome = Value::Null;
        wait_until("the wait to end", || {
            let list = call("wait_list", json!({}));
            let mut waits = list["waits"].as_array().into_iter().flatten();
            if let Some(wait) = waits.find(|wait| wait["mode"] == arguments["mode"]) {
                outcome =
                    call(tool, json!({"token": wait["token"], "timeout": 1}))["outcome"].take();
            }
            !outcome.is_null()
        });
        assert!(outcomes.iter().any(|it| outcome == *it), "{arguments} ended with {outcome}");
        assert!(outcome != "exited" || user.sandbox.read(RAN) == "served\n");
    }
    wait_until("each wait's last step", || {
        call("wait_list", json!({}));
        user.logs().iter().all(|(row, _)| row.state == store::State::Done)
    });
    assert_eq!(user.model.request_count(), 0);
}

/// Gives the conversation's id.
fn park_for_an_hour(user: &mut User, job: &str) -> String {
    while !user.has_entry(|entry| matches!(entry, Entry::Prompt(p) if p.text.starts_with(job))) {
        drop(user.run(&["-p", &prompt(job), "-c", "--yes", "--no-wait"]));
    }
    while user.journal().parks().open().unwrap().is_empty() {
        drop(user.run(&["wait", "--no-wait"]));
    }
    user.logs().remove(0).0.id
}

fn compaction(user: &mut User) {
    let compactions = |user: &User| {
        user.logs()[0].1.iter().filter(|entry| matches!(entry, Entry::Compacted(_))).count()
    };
    user.ask("job1 exec exec overflow", YES);
    assert_eq!(compactions(user), 1);
    user.ask("job2", GO_ON);
    user.type_line("/compact", "compacted", |user| compactions(user) == 2);
    user.ask("job3", GO_ON);
}

fn save(user: &mut User) {
    user.ask("job1", YES);
    save_as_work(user);
    user.ask("job2", GO_ON);
    user.type_line("/session save", "saved work", |user| is_saved(user, "job2 finished"));
    assert_no_drafts(user);
}

fn scripted_session(user: &mut User) {
    let flags = ["--yes", "--no-wait", "--session", "work"];
    user.ask("job1 nap", &flags);
    assert!(session_has(user, "job1 finished"), "a finished task is not in its session");
    user.ask("job2", &flags);
    assert!(session_has(user, "job1 finished") && session_has(user, "job2 finished"));
}

fn rewind(user: &mut User) {
    user.ask("job1", YES);
    save_as_work(user);
    user.ask("job2 read replace create", GO_ON);
    let is_parked = |user: &User| !user.journal().parks().open().unwrap().is_empty();
    park_for_an_hour(user, "job3 nap");
    user.type_line("/rewind 2 --files", "rewound", |user| user.logs().len() == 2);
    assert!(!is_parked(user), "a park outlived its prompt");
    let are_back = user.sandbox.read("old") == OLD && !user.sandbox.exists("new");
    assert!(are_back, "it rewound and left the files");
    user.ask("job4", GO_ON);
    assert!(!user.model.last_request().mentions("job2"), "it went on from what was undone");
    user.type_line("/session save", "saved work", |user| is_saved(user, "job4 finished"));
}

fn encrypt(user: &mut User) {
    user.ask("job1 delay", YES);
    // One attempt, so that whatever a death leaves behind is there to be found.
    let saving = user.sandbox.run_with_input(&["-c"], "/session save work\n");
    drop(user.witness(saving));
    drop(user.run(&["memory", "save", SECRET]));
    drop(user.run(&["-p", &prompt("job2 nap"), "--no-wait"]));
    let was_saved = user.sandbox.exists(SESSION_FILE);
    user.set_key();
    while user.run(&["config", "encrypt", "--yes"]).code.is_none() {}
    for file in user.sandbox.files() {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains(SECRET), "{file:?} is still in the clear");
    }
    assert_eq!(session_has(user, "job1 finished"), was_saved);
    user.finish_all();
}

fn with_a_key(user: &mut User) {
    user.set_key();
    user.ask("job1 exec for_exit", YES);
}

/// The mishap strikes as a command ends.
fn ride_out(user: &mut User, mishap: Mishap) {
    let job = prompt("job1 gated replace");
    let task = user.sandbox.spawn_ignoring_xfsz(&["-p", &job, "--yes", "--output", "json"]);
    wait_until("the command to begin", || user.sandbox.exists(RAN) || task.is_over());
    mishap.strike(user, Duration::from_millis(600), || user.sandbox.write("go", ""));
    let has_died = user.witness(task.finish()).code.is_none();
    user.finish_all();
    assert!(has_died || !user.model.last_request().mentions(INTERRUPTED), "a result was lost");
}

/// After a death the file may be there without the journal knowing whose it is, hence `--force`.
fn save_as_work(user: &mut User) {
    user.type_line("/session save work --force", "saved work", |user| is_saved(user, "finished"));
}

/// Whether the latest conversation is all in its session, which holds `text`.
fn is_saved(user: &User, text: &str) -> bool {
    let (row, _) = &user.logs()[0];
    let link = user.journal().links().of(&row.id).unwrap();
    link.is_some_and(|link| link.head == row.head) && session_has(user, text)
}

fn session_has(user: &User, text: &str) -> bool {
    let (journal, project) = (user.journal(), user.sandbox.project());
    let file = journal.files().sessions(&project, u64::MAX).read(&"work".parse().unwrap()).unwrap();
    file.is_some_and(|file| format!("{:?}", file.messages).contains(text))
}

fn assert_no_drafts(user: &User) {
    for file in user.sandbox.files() {
        assert!(!file.to_string_lossy().contains("draft"), "{file:?} was left behind");
    }
}
