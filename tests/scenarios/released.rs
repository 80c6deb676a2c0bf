//! What earlier releases stored still opens, and its tasks still finish.

use std::fs;

use crate::story::*;

const SCHEMA: &str = include_str!("../../crates/store/migrations/001_journal.sql");
const ROWS: &str = include_str!("released/journal-1.sql");

fn home_of_the_first_release(site: &Site) -> Story {
    let mut s = Story::new(Wire::Chat, Mock::answering(|_| says("Done")));
    s.set("CHATCLI_SESSION_TTL", "0");
    let rows = ROWS
        .replace("PROJECT", &s.project().to_string_lossy())
        .replace("HOME_FOLDER", &s.home().to_string_lossy())
        .replace("MODEL_URL", s.model.url())
        .replace("SITE_URL", site.url());
    fs::create_dir(s.home()).expect("a home");
    let script = format!("PRAGMA journal_mode = WAL; PRAGMA user_version = 1; {SCHEMA} {rows}");
    s.database().execute_batch(&script).expect("a journal");
    s
}

#[test]
fn every_kind_of_task_goes_on() {
    let site = Site::new(200, "{}");
    let s = home_of_the_first_release(&site);
    s.run(&["check-journal"]).exits(0);
    for (command, id, in_history) in [
        ("resume", "68c4f3fd", "created a.txt"),
        ("resume", "72724932", "mode: for_url"),
        ("resume", "7a544566", "mode: for_cmd"),
        ("resume", "352cc316", "mode: until"),
        ("wait", "dd064a31", "outcome: exited"),
        ("approve --call c4", "d645bad7", "exit code: 0"),
    ] {
        let arguments: Vec<_> = command.split(' ').chain([id]).collect();
        assert_eq!(s.run(&arguments).exits(0).stdout, "Done\n");
        assert_has(&s.results().concat(), in_history);
    }
    assert!(s.exists("approved") && s.parked().is_empty());
}

#[test]
fn imported_and_encrypted_conversations_continue() {
    let mut s = home_of_the_first_release(&Site::new(200, "{}"));
    s.set(ENCRYPTION_KEY, KEY);
    for (id, said) in [("39d2ebcf", "An otter was here"), ("f9827a24", "The narwhal is secret")] {
        s.run(&[&format!("--continue={id}"), "-p", "Again"]).exits(0);
        assert!(s.model.last_request().mentions(said), "{said}");
    }
}
