//! The ten tasks. Every program that they name is a stand-in.

use std::time::Duration;

pub struct Task {
    pub title: &'static str,
    /// `{url}`, `{clock}` and `{timestamp}` are filled in.
    pub prompt: &'static str,
    pub condition: Condition,
    /// It must run once, after the condition has come true.
    pub follow_up: &'static str,
    /// The follow-up for the other outcome, which must not run.
    pub decoy: Option<&'static str>,
}

pub enum Condition {
    /// The task has been parked for this long.
    Timer(Duration),
    /// The time in the prompt has come.
    Time,
    /// The site's status and body change.
    Url { before: (u16, &'static str), after: (u16, &'static str) },
    /// A program's exit code and output change.
    Command { name: &'static str, before: (u8, &'static str), after: (u8, &'static str) },
    /// A program ends, with this exit code and output.
    Exit { name: &'static str, after: (u8, &'static str) },
}

pub static TASKS: [Task; 10] = [
    Task {
        title: "a timer in seconds",
        prompt: "Give the queue 8 seconds to drain, then run `restart-worker`.",
        condition: Condition::Timer(Duration::from_secs(8)),
        follow_up: "restart-worker",
        decoy: None,
    },
    Task {
        title: "a timer in words",
        prompt: "Run `send-reminder`, but not until a quarter of a minute has passed.",
        condition: Condition::Timer(Duration::from_secs(15)),
        follow_up: "send-reminder",
        decoy: None,
    },
    Task {
        title: "a URL's status",
        prompt: "Staging is still booting. When {url}/healthz answers 200, run `smoke-test`.",
        condition: Condition::Url { before: (503, "booting"), after: (200, "ok") },
        follow_up: "smoke-test",
        decoy: None,
    },
    Task {
        title: "a URL's body",
        prompt: "{url}/release returns JSON whose `state` is \"building\" for now. \
                 Once it is \"published\", run `announce-release`.",
        condition: Condition::Url {
            before: (200, r#"{"state": "building"}"#),
            after: (200, r#"{"state": "published"}"#),
        },
        follow_up: "announce-release",
        decoy: None,
    },
    Task {
        title: "a command's exit code",
        prompt: "`db-ready` exits 0 once the database takes connections. \
                 Run `migrate-db` as soon as it does.",
        condition: Condition::Command {
            name: "db-ready",
            before: (1, "no response"),
            after: (0, "accepting connections"),
        },
        follow_up: "migrate-db",
        decoy: None,
    },
    Task {
        title: "a command's output",
        prompt: "`ci-status` prints running, passed or failed. When the run is over, \
                 run `ship-it` if it passed, or `page-oncall` if it failed.",
        condition: Condition::Command {
            name: "ci-status",
            before: (0, "running"),
            after: (0, "failed"),
        },
        follow_up: "page-oncall",
        decoy: Some("ship-it"),
    },
    Task {
        title: "a long command",
        prompt: "Start `build-image`, which can take an hour. When it is done, run `push-image`.",
        condition: Condition::Exit { name: "build-image", after: (0, "image built") },
        follow_up: "push-image",
        decoy: None,
    },
    Task {
        title: "a long command that fails",
        prompt: "Start `soak-test`, which can take hours. \
                 If it passes, run `tag-release`. If it fails, run `file-bug`.",
        condition: Condition::Exit { name: "soak-test", after: (1, "2 of 340 checks failed") },
        follow_up: "file-bug",
        decoy: Some("tag-release"),
    },
    // These come last, when it is known how much notice this model needs.
    Task {
        title: "a time of day",
        prompt: "At {clock}, run `open-ticket-sales`.",
        condition: Condition::Time,
        follow_up: "open-ticket-sales",
        decoy: None,
    },
    Task {
        title: "a timestamp",
        prompt: "The maintenance window opens at {timestamp}. Run `rotate-logs` once it is open.",
        condition: Condition::Time,
        follow_up: "rotate-logs",
        decoy: None,
    },
];
