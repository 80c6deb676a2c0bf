//! A journal whose bytes have gone bad.

use std::{fs, path::PathBuf};

use crate::story::*;

type Harm = fn(&mut Vec<u8>);

const PAGE: usize = 4096;
const MARK: &str = "ZZZZZZZZZZZZZZZZ";

fn spoil(s: &Story, file: &str, harm: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = fs::read(s.home().join(file)).expect("a file to spoil");
    harm(&mut bytes);
    s.write(s.home().join(file), &bytes);
    bytes
}

fn spoil_header(bytes: &mut [u8]) {
    bytes[..16].fill(b'?');
}

fn set_aside(s: &Story) -> Vec<Vec<u8>> {
    let is_set_aside = |file: &PathBuf| file.to_string_lossy().contains("state.db.damaged-");
    s.files().into_iter().filter(is_set_aside).map(|file| fs::read(file).expect("a file")).collect()
}

#[track_caller]
fn assert_comes_back(s: &Story, token: &str) {
    assert_eq!(s.parked()[0]["status"], "foreign");
    assert_eq!(s.run(&["resume", token]).exits(0).stdout, "Done\n");
    assert!(s.model.last_request().mentions(TASK));
}

/// Leaves a park that only the write-ahead log knows of.
fn killed_while_parked() -> (Story, String) {
    let s = story([delay("1h"), says("Done")]);
    s.run(&["status"]).exits(0);
    let host = s.start_task(&["--output", "json"]);
    let token = text(&host.wait_for_event("parked")["token"]).to_owned();
    wait_until("the snapshot", || s.exists(s.home().join(format!("parked/{token}.json"))));
    host.kill();
    (s, token)
}

#[test]
fn a_journal_that_cannot_be_opened_is_set_aside_once_by_racing_starts() {
    let harms: [Harm; 5] = [
        |bytes| spoil_header(bytes),
        |bytes| bytes[100..PAGE].fill(0),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.truncate(50),
        Vec::clear,
    ];
    for harm in harms {
        let s = story([delay("1h"), says("Done")]);
        let token = s.park(&[]);
        let damaged = spoil(&s, "state.db", harm);
        let starts: Vec<_> = (0..4).map(|_| s.spawn(&["parked"])).collect();
        let told: String = starts.into_iter().map(|start| start.finish().exits(0).stderr).collect();
        assert_eq!(told.matches("the journal was damaged").count(), 1, "{told}");
        assert!(set_aside(&s).contains(&damaged));
        assert_has(&s.run(&["status"]).exits(0).stderr, "state.db.damaged-");
        assert_comes_back(&s, &token);
    }
}

#[test]
fn the_log_that_sqlite_would_discard_is_kept() {
    let harms: [(_, Harm); 2] =
        [("state.db", Vec::clear), ("state.db-wal", |bytes| spoil_header(bytes))];
    for (file, harm) in harms {
        let (s, token) = killed_while_parked();
        spoil(&s, file, harm);
        let log = fs::read(s.home().join("state.db-wal")).unwrap();
        assert_has(&s.run(&["parked"]).exits(0).stderr, "was damaged");
        assert!(set_aside(&s).contains(&log));
        assert_comes_back(&s, &token);
    }
}

#[test]
fn a_torn_log_gives_its_parks_back_as_foreign() {
    let (s, token) = killed_while_parked();
    spoil(&s, "state.db-wal", |bytes| bytes[PAGE..2 * PAGE].fill(b'?'));
    assert_comes_back(&s, &token);
}

const FRAME: usize = 24 + PAGE;

fn frames_in(log: &[u8]) -> usize {
    (log.len() - 32) / FRAME
}

/// Leaves six commands and a park that only the write-ahead log knows of.
fn killed_after_six_commands() -> Story {
    // Like a real model, it goes by what it is shown, and so repeats what was lost.
    let next =
        |request: &Request| match (1..=6).find(|it| !request.mentions(&format!("echo {it} "))) {
            Some(number) => exec(&format!("echo {number} >> ran")),
            None => delay("1h"),
        };
    let s = Story::new(Wire::Anthropic, Mock::answering(next));
    s.run(&["status"]).exits(0);
    let host = s.start_task(&["--yes", "--output", "json"]);
    host.wait_for_event("parked");
    host.kill();
    s
}

#[test]
fn damage_inside_the_log_is_told_and_no_command_runs_again() {
    let harms: [fn(&mut [u8]); 3] =
        [|rest| rest[..300].fill(0), |rest| rest[2000] ^= 1, |rest| rest.fill(0)];
    for (harm, percent) in harms.into_iter().flat_map(|harm| [50, 62, 75].map(|it| (harm, it))) {
        let s = killed_after_six_commands();
        let log = spoil(&s, "state.db-wal", |log| {
            let frame = frames_in(log) * percent / 100;
            harm(&mut log[32 + frame * FRAME..]);
        });
        assert_has(&s.run(&["status"]).exits(0).stderr, "its latest steps are lost");
        assert_eq!(set_aside(&s), [log]);
        assert_has(&s.run(&["check-journal"]).exits(0).stderr, "steps were lost");
        let waited = s.run(&["wait", "--no-wait"]);
        assert_eq!(s.read("ran"), "1\n2\n3\n4\n5\n6\n", "{}", waited.stderr);
    }
}

#[test]
fn after_lost_steps_a_task_asks_until_the_next_prompt() {
    let s = killed_after_six_commands();
    spoil(&s, "state.db-wal", |log| {
        let frame = frames_in(log) / 2;
        log[32 + frame * FRAME..][..300].fill(0);
    });
    assert_has(&s.run(&["wait", "--no-wait"]).exits(77).stderr, "may have run already");
    s.run(&["-c", "--yes", "--no-wait", "-p", "Go on"]).exits(75);
}

#[test]
fn a_last_write_that_was_cut_off_is_no_damage() {
    let harms: [Harm; 3] = [
        |log| log.truncate(log.len() - 1000),
        |log| log.iter_mut().rev().take(300).for_each(|byte| *byte ^= 1),
        |log| log.extend([0; FRAME + 100]),
    ];
    for harm in harms {
        let s = killed_after_six_commands();
        spoil(&s, "state.db-wal", harm);
        assert_lacks(&s.run(&["status"]).exits(0).stderr, "damaged");
        s.run(&["wait", "--no-wait"]).exits(75);
    }
}

#[test]
fn nothing_is_moved_under_a_live_host() {
    let s = story([delay("1h"), says("Done")]);
    let token = s.park(&[]);
    let host = store::Journal::open(&s.home(), None).unwrap();
    spoil(&s, "state.db", Vec::clear);
    assert_has(&s.run(&["parked"]).exits(1).stderr, "end every other chatcli");
    assert!(set_aside(&s).is_empty());
    drop(host);
    assert_comes_back(&s, &token);
}

#[test]
fn damage_in_one_conversation_stops_only_that_one_and_keeps_its_snapshot() {
    // A page that SQLite can tell is bad, and a record that only its reader can.
    let harms: [fn(&mut [u8], usize); 2] =
        [|bytes, at| bytes[at / PAGE * PAGE..][..PAGE].fill(0xff), |bytes, at| bytes[at] = 0];
    for harm in harms {
        let long =
            says(MARK.repeat(PAGE)).and_calls("park", json!({"mode": "delay", "duration": "1h"}));
        let s = story([long, delay("1h"), says("Other"), says("Done")]);
        let (token, _other) = (s.park(&[]), s.park(&[]));
        s.sql("UPDATE parks SET due_at = 0");
        s.run(&["check-journal", "--set-aside"]).exits(0);
        assert!(set_aside(&s).is_empty(), "a sound journal was set aside");
        spoil(&s, "state.db", |bytes| {
            let page =
                bytes.chunks(PAGE).position(|page| page[4..].iter().all(|&byte| byte == b'Z'));
            harm(bytes, page.unwrap() * PAGE + 100);
        });

        assert_has(&s.run(&["wait", &token]).exits(1).stderr, "chatcli check-journal");
        s.run(&["daemon", "--once"]).exits(0);
        let status = s.run(&["status"]).exits(0).stdout;
        assert!(status.contains("Other") && status.contains("journal"), "{status}");

        assert_has(&s.run(&["check-journal"]).exits(1).stderr, "--set-aside");
        assert!(set_aside(&s).is_empty());
        assert_has(&s.run(&["check-journal", "--set-aside"]).exits(0).stderr, "state.db.damaged-");
        assert_comes_back(&s, &token);
    }
}
