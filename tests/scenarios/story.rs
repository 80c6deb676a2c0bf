//! The words that the stories are told in.

use std::{
    fs,
    ops::{Deref, DerefMut},
    thread,
};

pub use serde_json::{Value, json};
pub use testkit::*;

pub const ENCRYPTION_KEY: &str = "CHATCLI_ENCRYPTION_KEY";
pub const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
pub const OTHER_KEY: &str = "HxAREhMUFRYXGBkaGxwdHh8AAQIDBAUGBwgJCgsMDQ4=";
pub const TASK: &str = "Ship the release";
/// A shell command that leaves 512 MiB of address space. macOS has no such limit to set.
pub const MEMORY_CAP: &str = if cfg!(target_os = "linux") { "ulimit -v 524288" } else { ":" };

/// A user's machine and the model that it talks to.
pub struct Story {
    sandbox: Sandbox,
    pub model: Mock,
}

pub fn story(script: impl IntoIterator<Item = Step>) -> Story {
    story_on(Wire::Anthropic, script)
}

pub fn story_on(wire: Wire, script: impl IntoIterator<Item = Step>) -> Story {
    Story::new(wire, Mock::new(script))
}

/// Plays a story on all wires at once. A failure names its wire as the thread.
pub fn on_every_wire(play: impl Fn(Wire) + Sync) {
    let play = &play;
    thread::scope(|scope| {
        for wire in Wire::ALL {
            let thread = thread::Builder::new().name(format!("{wire:?}"));
            thread.spawn_scoped(scope, move || play(wire)).expect("a thread");
        }
    });
}

impl Story {
    pub fn new(wire: Wire, model: Mock) -> Self {
        Self { sandbox: Sandbox::new(env!("CARGO_BIN_EXE_chatcli"), &model, wire), model }
    }

    /// The encryption key, or with "" none.
    pub fn use_key(&mut self, key: &str) {
        if key.is_empty() { self.unset(ENCRYPTION_KEY) } else { self.set(ENCRYPTION_KEY, key) }
    }

    pub fn switch_to(&mut self, wire: Wire) {
        self.sandbox.connect(&self.model, wire);
    }

    /// Starts [`TASK`] in coder mode.
    pub fn start_task(&self, flags: &[&str]) -> Process {
        self.spawn(&[&["-p", &format!("/coder {TASK}")], flags].concat())
    }

    #[track_caller]
    pub fn task(&self, flags: &[&str]) -> Finished {
        self.start_task(flags).finish()
    }

    #[track_caller]
    pub fn run_capped(&self, arguments: &[&str]) -> Finished {
        self.spawn_in_shell(&format!(r#"{MEMORY_CAP}; exec "$@""#), arguments).finish()
    }

    /// Changes the journal as another program would, and counts the rows.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> usize {
        self.database().execute(statement, ()).expect("a valid statement")
    }

    /// Runs the task as far as its first park, and returns the token.
    #[track_caller]
    pub fn park(&self, flags: &[&str]) -> String {
        self.task(&[flags, &["--no-wait"]].concat()).exits(75).stdout.trim().to_owned()
    }

    /// Has the open park probe now, in a process of its own.
    #[track_caller]
    pub fn probe(&self) -> Finished {
        self.sql("UPDATE parks SET due_at = 0");
        self.run(&["wait", "--no-wait"])
    }

    #[track_caller]
    pub fn parked(&self) -> Vec<Value> {
        let list = self.run(&["parked", "--json"]).exits(0).stdout;
        serde_json::from_str(&list).expect("an array of parks")
    }

    #[track_caller]
    pub fn edit_rules(&self, action: &str, pattern: &str) {
        self.run(&["config", "security", action, pattern]).exits(0);
    }

    /// The last tool result that the model got.
    #[track_caller]
    pub fn last_result(&self) -> String {
        self.model.last_request().last_result()
    }

    /// Every tool result in the model's last request.
    #[track_caller]
    pub fn results(&self) -> Vec<String> {
        self.model.last_request().tool_results().into_iter().map(|result| result.output).collect()
    }

    #[track_caller]
    pub fn assert_woke(&self, mode: &str, outcome: &str) {
        let (result, head) = (self.last_result(), format!("mode: {mode}\noutcome: {outcome}"));
        assert!(result.starts_with(&format!("[@park completed]\n{head}")), "not {head}:\n{result}");
    }

    /// For doing to the journal what chatcli never would.
    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.home().join("state.db")).expect("the journal")
    }

    /// Sees [`HANG_TIDILY`] through its time of grace.
    #[track_caller]
    pub fn assert_stopped_gently(&self) {
        wait_until("SIGTERM", || self.exists("termed"));
        self.write("go", "");
        wait_until("the command to tidy up", || self.exists("tidied"));
        wait_until_gone(self.pid_in("pid"));
    }

    /// Waits for a command to write a process id to `file`.
    #[track_caller]
    pub fn pid_in(&self, file: &str) -> u32 {
        wait_until(file, || self.exists(file) && self.read(file).ends_with('\n'));
        self.read(file).trim().parse().expect("a process id")
    }
}

impl Deref for Story {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Story {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

/// A shell line that never ends, and whose child's id is in the file `pid`.
pub const HANG: &str = "sleep 600 & echo $! > pid; wait";

/// Like [`HANG`], and on SIGTERM it tidies up until the file `go` appears, then makes `tidied`.
pub const HANG_TIDILY: &str = "trap 'echo tidying; touch termed; until test -f go; do sleep 0.05; done; \
    touch tidied; exit' TERM; sleep 600 & echo $! > pid; wait";

pub fn exec(cmd: &str) -> Step {
    calls("exec", json!({"cmd": cmd}))
}

pub fn delay(duration: &str) -> Step {
    calls("park", json!({"mode": "delay", "duration": duration}))
}

pub fn for_cmd(cmd: &str) -> Step {
    poll(json!({"mode": "for_cmd", "cmd": cmd}))
}

pub fn for_exit(cmd: &str) -> Step {
    calls("park", json!({"mode": "for_exit", "cmd": cmd}))
}

pub fn for_url(site: &Site) -> Step {
    poll(json!({"mode": "for_url", "url": site.url()}))
}

/// A park that probes as often as it may, by default for longer than any test waits.
pub fn poll(mut arguments: Value) -> Step {
    arguments["interval"] = json!("5s");
    if arguments["deadline"].is_null() {
        arguments["deadline"] = json!("10m");
    }
    calls("park", arguments)
}

/// A passing outage, which asks to be retried at once.
pub fn overloaded() -> Step {
    let error = json!({"type": "overloaded_error", "message": "Overloaded"});
    http_error(503, json!({"type": "error", "error": error})).with_header("retry-after-ms", "1")
}

pub fn overflow() -> Step {
    let error = json!({"type": "invalid_request_error", "message": "prompt is too long"});
    http_error(400, json!({"type": "error", "error": error}))
}

pub fn asks_for_summary(request: &Request) -> bool {
    request.system().starts_with("You summarise")
}

pub fn text(value: &Value) -> &str {
    value.as_str().expect("a JSON string")
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text:.4000}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text:.4000}");
}

#[track_caller]
pub fn assert_not_on_disk(s: &Story, secret: &str) {
    assert!(s.exists(s.home().join("state.db")));
    for file in s.files() {
        let bytes = fs::read(&file).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{secret} is in {file:?}");
    }
}

#[track_caller]
pub fn wait_until_gone(pid: u32) {
    wait_until(&format!("process {pid} to end"), || !is_running(pid));
}
