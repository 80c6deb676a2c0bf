//! What must hold however often the program died.

use std::{collections::HashSet, fs};

use serde_json::Value;
use testkit::wait_until;
use transcript::{Entry, Prompt, Wake};

use crate::{
    model::{ECHOED, INTERRUPTED, NEW, NOT_RUN, OLD, RAN, WORDS, job_in, mark_of},
    user::User,
};

impl User {
    /// For when all work has been seen to its end.
    pub fn check_invariants(&self) {
        let rejections = self.model.take_rejections();
        assert!(rejections.is_empty(), "a request was not valid: {rejections:?}");
        wait_until("every process to end", || self.sandbox.residents().next().is_none());
        let logs: Vec<_> = self.logs().into_iter().map(|(_, log)| log).collect();
        for event in &self.shown {
            assert!(is_saved(event, logs.iter().flatten()), "shown and not saved: {event}");
        }
        let read = |name| fs::read_to_string(self.sandbox.path(name)).unwrap_or_default();
        let ran = read(RAN) + &read(ECHOED);
        let mut marks = HashSet::new();
        for mark in ran.lines() {
            assert!(marks.insert(mark), "a command ran twice: {mark}");
        }
        for log in &logs {
            check_parks_end_once(log);
            check_results_are_true(log, &marks);
            check_jobs_finish(log);
            check_halts_are_final(log);
            check_words_come_once(log);
        }
        assert!(self.journal().parks().open().unwrap().is_empty(), "a park is still open");
        self.check_files_are_whole();
    }

    /// For any moment.
    pub fn check_files_are_whole(&self) {
        let read = |name| fs::read_to_string(self.sandbox.path(name)).ok();
        let (old, new) = (read("old"), read("new"));
        assert!(matches!(old.as_deref(), Some(OLD | NEW)), "a replaced file holds {old:?}");
        assert!(matches!(new.as_deref(), None | Some(NEW)), "a new file holds {new:?}");
        for folder in [self.sandbox.project(), self.sandbox.home().join("parked")] {
            let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path());
            for path in paths.filter(|path| path.extension().is_some_and(|end| end == "json")) {
                let Ok(bytes) = fs::read(&path) else { continue };
                let is_json = serde_json::from_slice::<Value>(&bytes).is_ok();
                assert!(is_json || bytes.starts_with(b"CHATCLI_ENC"), "{path:?} is torn");
            }
        }
    }
}

fn is_saved<'a>(event: &Value, mut entries: impl Iterator<Item = &'a Entry>) -> bool {
    let kind = event["type"].as_str().unwrap();
    kind == "done"
        || kind == "error"
        || entries.any(|entry| match (kind, entry) {
            ("text", Entry::Reply(reply)) => event["text"] == reply.text,
            ("tool_call" | "approval_needed", Entry::Reply(reply)) => {
                reply.calls.iter().any(|call| event["id"] == call.id)
            }
            ("tool_result", Entry::Answered { call, output, .. }) => {
                event["id"] == *call && event["output"] == output.text
            }
            ("parked", Entry::Parked { token, .. }) => event["token"] == *token,
            ("woke", Entry::Woke(wake)) => {
                event["token"] == wake.token && event["report"] == wake.report
            }
            // A wake that waited for its turn is reported anew.
            ("woke", Entry::Resumed { token, report: Some(report), .. }) => {
                event["token"] == *token && event["report"] == *report
            }
            _ => false,
        })
}

fn check_parks_end_once(log: &[Entry]) {
    for entry in log {
        let Entry::Parked { token: park, .. } = entry else { continue };
        let (mut wakes, mut turns_due, mut turns) = (0, 0, 0);
        for entry in log {
            match entry {
                Entry::Woke(wake) if wake.token == *park => {
                    wakes += 1;
                    turns_due += usize::from(!wake.cancelled);
                }
                Entry::Resumed { token, .. } if token == park => turns += 1,
                _ => {}
            }
        }
        assert!(wakes == 1, "a park ended {wakes} times");
        let is_halted = log.iter().any(|entry| matches!(entry, Entry::Halted(_)));
        assert!(
            turns == turns_due || is_halted && turns == 0,
            "a park woke the model {turns} times"
        );
    }
}

fn check_halts_are_final(log: &[Entry]) {
    for task in log.split(|entry| matches!(entry, Entry::Prompt(_))) {
        let mut after = task.iter().skip_while(|entry| !matches!(entry, Entry::Halted(_)));
        let step = after.find(|entry| {
            matches!(entry, Entry::Reply(_) | Entry::Started { .. } | Entry::Parked { .. })
        });
        assert!(step.is_none(), "a step came after a stop: {step:?}");
    }
}

/// Words with a number come from one `tell` each, and only a stop keeps the model from them.
fn check_words_come_once(log: &[Entry]) {
    let mut seen = HashSet::new();
    for (at, entry) in log.iter().enumerate() {
        let (Entry::Told(words) | Entry::Prompt(Prompt { text: words, .. })) = entry else {
            continue;
        };
        if words.starts_with(&format!("{WORDS} ")) {
            assert!(seen.insert(words), "told twice: {words}");
            let is_end = |it: &Entry| matches!(it, Entry::Reply(_) | Entry::Halted(_));
            assert!(log[at..].iter().any(is_end), "never heard: {words}");
        }
    }
}

/// A command that the model was told has run did run.
fn check_results_are_true(log: &[Entry], marks: &HashSet<&str>) {
    let mut call_in_hand = None;
    for entry in log {
        let has_run = match entry {
            Entry::Reply(reply) => {
                call_in_hand = reply.calls.first();
                false
            }
            Entry::Answered { output, .. } if output.text.contains(INTERRUPTED) => false,
            Entry::Answered { output, .. } if output.text.starts_with(NOT_RUN) => false,
            Entry::Answered { output, .. } => {
                let is_timed = call_in_hand.unwrap().arguments.get("timeout").is_some();
                assert!(is_timed || !output.is_error, "a call failed: {}", output.text);
                !is_timed && ["exec", "mcp"].contains(&&*call_in_hand.unwrap().name)
            }
            // No reply makes the call of a served wait, and its scenario looks for the mark.
            Entry::Woke(wake) => wake.outcome == "exited" && call_in_hand.is_some(),
            _ => false,
        };
        if has_run {
            let mark = mark_of(&call_in_hand.unwrap().id);
            assert!(marks.contains(mark), "a command has a result and never ran: {mark}");
        }
    }
}

fn check_jobs_finish(log: &[Entry]) {
    for entry in log {
        let Entry::Prompt(prompt) = entry else { continue };
        let Some(job) = job_in(&prompt.text) else { continue };
        let answer = format!("{job} finished");
        let is_answer = |entry: &&Entry| matches!(entry, Entry::Reply(reply) if reply.text.starts_with(&answer));
        let is_cancelled = |entry: &Entry| {
            matches!(entry, Entry::Halted(_) | Entry::Woke(Wake { cancelled: true, .. }))
        };
        let answers = log.iter().filter(is_answer).count();
        assert!(answers == 1 || log.iter().any(is_cancelled), "{answer} {answers} times");
    }
}
