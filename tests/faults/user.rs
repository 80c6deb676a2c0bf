//! Someone whose chatcli keeps dying, and who starts it again until the work is done.

use std::{ffi::OsStr, path::PathBuf, thread, time::Duration};

use serde_json::{Value, json};
use store::{ConversationRow, Journal, Key};
use testkit::{Finished, Mock, Sandbox, Site, Wire};
use transcript::Entry;

use crate::model::{self, KNOCK, OLD, SECRET};

const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
/// Far more than any scenario needs, so that a task that is stuck fails the test.
const MOST_RESTARTS: usize = 200;
const HALTED: [&str; 3] = ["was stopped", "ran out of time", "cannot be resumed"];
const FULL_DISK: [&str; 2] = ["disk I/O error", "File too large"];

pub struct User {
    pub sandbox: Sandbox,
    pub model: Mock,
    /// The JSON events that any process printed.
    pub shown: Vec<Value>,
    /// A process may have failed for want of the journal, and the user starts it again.
    pub has_had_full_disk: bool,
    _site: Site,
}

impl User {
    pub fn new(binary: impl AsRef<OsStr>, wire: Wire) -> Self {
        let site = Site::new(200, "up");
        let model = model::start(site.url());
        let sandbox = Sandbox::new(PathBuf::from(&binary), &model, wire);
        sandbox.write("old", OLD);
        Self { sandbox, model, shown: Vec::new(), has_had_full_disk: false, _site: site }
    }

    pub fn set_key(&mut self) {
        self.sandbox.set("CHATCLI_ENCRYPTION_KEY", KEY);
    }

    pub fn add_mcp_server(&self) {
        let servers = json!({"mcpServers": {"test": testkit::mcp_program()}});
        self.sandbox.write(self.sandbox.home().join("mcp.json"), servers.to_string());
    }

    /// Gives a job, again if it died before it had taken it, and sees it to its end.
    pub fn ask(&mut self, job: &str, flags: &[&str]) {
        let prompt = prompt(job);
        while !self.has_entry(|entry| matches!(entry, Entry::Prompt(p) if p.text.starts_with(job)))
        {
            let run = self.run(&[&["-p", &prompt, "--output", "json"], flags].concat());
            if run.code.is_some() {
                break;
            }
            self.finish_all();
        }
        self.finish_all();
    }

    /// Types a line into the latest conversation until `is_done`, which must hold once the program
    /// has printed `confirmation`.
    pub fn type_line(&mut self, line: &str, confirmation: &str, is_done: impl Fn(&Self) -> bool) {
        loop {
            let run = self.sandbox.run_with_input(&["-c"], format!("{line}\n"));
            let run = self.witness(run);
            let is_confirmed = run.stdout.contains(confirmation);
            assert!(is_confirmed || run.code.is_none(), "`{line}` failed: {run}");
            if is_done(self) {
                return;
            }
            assert!(!is_confirmed, "`{line}` was confirmed and not saved: {run}");
        }
    }

    /// Does what `status` asks for, until it lists nothing unfinished.
    pub fn finish_all(&mut self) {
        for _ in 0..MOST_RESTARTS {
            let status = self.run(&["status", "--json"]);
            if status.code.is_none() {
                continue;
            }
            let mut rows: Vec<Value> = serde_json::from_str(&status.stdout).unwrap();
            rows.retain(|row| row["status"] != "done" && row["status"] != "stopped");
            if rows.is_empty() {
                return;
            }
            rows.iter().for_each(|row| self.carry_on(row));
        }
        panic!("the task does not finish");
    }

    fn carry_on(&mut self, row: &Value) {
        let (id, park) = (row["conversation"].as_str().unwrap(), &row["parks"][0]);
        let is_nap = park["mode"] == "delay" && park["description"].to_string().contains("1h");
        if park["description"].to_string().contains(KNOCK) {
            drop(self.run(&["signal", KNOCK, "--to", id]));
        }
        let command = match row["status"].as_str() {
            Some("needs_approval") => vec!["approve", id, "--call", row["call"].as_str().unwrap()],
            _ if is_nap => vec!["resume", park["token"].as_str().unwrap()],
            _ => vec!["wait", id],
        };
        // A wait that only the user ends may lie ahead, and must not be waited for.
        let title = self.journal().conversations().title(id).unwrap();
        let needs_user = title.contains("nap") || title.contains(KNOCK);
        let flags = if needs_user { &["--no-wait"][..] } else { &[] };
        if self.run(&[&command[..], &["--output", "json"], flags].concat()).code == Some(75) {
            thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn run(&mut self, arguments: &[&str]) -> Finished {
        let run = self.sandbox.run(arguments);
        self.witness(run)
    }

    /// Runs a command again for as long as it dies.
    pub fn run_to_its_end(&mut self, arguments: &[&str]) {
        while self.run(arguments).code.is_none() {}
    }

    /// Takes note of what a process showed. It may have been killed, but must not have failed.
    pub fn witness(&mut self, run: Finished) -> Finished {
        let lost_another = ["cannot start a detached process", "a daemon already runs"];
        let was_halted = || self.has_entry(|entry| matches!(entry, Entry::Halted(_)));
        let is_excused = lost_another.iter().any(|cause| run.stderr.contains(cause))
            || HALTED.iter().any(|cause| run.stderr.contains(cause)) && was_halted()
            || self.has_had_full_disk
                && FULL_DISK.iter().any(|cause| run.to_string().contains(cause));
        assert!(matches!(run.code, None | Some(0 | 75 | 77)) || is_excused, "it failed: {run}");
        let lines = run.stdout.lines().filter_map(|line| serde_json::from_str(line).ok());
        self.shown.extend(lines.filter(Value::is_object));
        if run.code.is_none() {
            self.check_files_are_whole();
        }
        run
    }

    pub fn journal(&self) -> Journal {
        Journal::open(&self.sandbox.home(), Key::from_base64(KEY)).unwrap()
    }

    /// Each conversation with its log, the latest first.
    pub fn logs(&self) -> Vec<(ConversationRow, Vec<Entry>)> {
        // To open it here would do the program's first start for it.
        if !self.sandbox.exists(self.sandbox.home().join("state.db")) {
            return Vec::new();
        }
        let journal = self.journal();
        let with_log = |row: ConversationRow| {
            let mut log = Vec::new();
            journal.log().read(None, row.head, |_, entry| log.push(entry)).unwrap();
            (row, log)
        };
        journal
            .conversations()
            .recent_in(None, u32::MAX)
            .unwrap()
            .into_iter()
            .map(with_log)
            .collect()
    }

    pub fn has_entry(&self, is_it: impl Fn(&Entry) -> bool) -> bool {
        self.logs().iter().any(|(_, log)| log.iter().any(&is_it))
    }
}

pub fn prompt(job: &str) -> String {
    format!("/coder {job}: {SECRET}")
}
