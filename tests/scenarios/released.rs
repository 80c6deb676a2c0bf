//! What earlier releases stored still opens, and its tasks still finish.
//!
//! `released/schema-1` holds a home and a project as chatcli 0.1.0 wrote them. Never edit them.

use std::{
    fs::{self, File},
    path::Path,
};

use crate::story::*;

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios/released/schema-1");
/// Where the files were written, and the server that was both their model and their polled site.
const FORMER_ROOT: &str = "/tmp/chatcli-released";
const FORMER_SERVER: &str = "http://127.0.0.1:37657";
const TIMER: &str = "8366ef5fcf5c279dc5ab4f3317691a07";

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("a folder");
    for entry in fs::read_dir(from).expect("a folder").flatten() {
        let copy = to.join(entry.file_name());
        match entry.path() {
            folder if folder.is_dir() => copy_folder(&folder, &copy),
            file => _ = fs::copy(file, copy).expect("a copy"),
        }
    }
}

/// Points the plain records at this test's folders and servers. The encrypted ones keep the former
/// address, so a test goes on with those only under a new prompt.
fn home_of_the_first_release(site: &Site) -> Story {
    let mut s = Story::new(Wire::Chat, Mock::answering(|_| says("Done")));
    s.set("CHATCLI_SESSION_TTL", "0");
    let root = s.home().with_file_name("");
    copy_folder(FILES.as_ref(), &root);
    let root = root.components().as_path().display().to_string();
    for (table, column, former, present) in [
        ("conversations", "directory", FORMER_ROOT, root.as_str()),
        ("environments", "body", FORMER_ROOT, &root),
        ("entries", "body", FORMER_ROOT, &root),
        ("entries", "body", FORMER_SERVER, s.model.url()),
        ("parks", "plan", FORMER_SERVER, site.url()),
    ] {
        let sql = format!(
            "UPDATE {table} SET {column} = CAST(replace({column}, ?1, ?2) AS BLOB)
             WHERE instr({column}, CAST(?1 AS BLOB))"
        );
        assert_ne!(s.database().execute(&sql, [former, present]).expect("an update"), 0);
    }
    s
}

fn schema(s: &Story) -> u32 {
    s.database().pragma_query_value(None, "user_version", |row| row.get(0)).expect("a version")
}

/// Acts as a live host of the first release that owns the timer's conversation.
fn older_host(s: &Story, state: &str) -> File {
    let id = "4242-daemon-0123456789ab";
    s.write(s.home().join("hosts").join(id), "");
    let lock = File::open(s.home().join("hosts").join(id)).expect("a file");
    lock.lock().expect("a lock");
    s.sql(&format!(
        "UPDATE conversations SET owner = '{id}', state = '{state}'
         WHERE id = (SELECT conversation FROM parks WHERE token = '{TIMER}')"
    ));
    lock
}

#[test]
fn every_kind_of_task_goes_on() {
    let site = Site::new(200, "{}");
    let s = home_of_the_first_release(&site);
    s.run(&["check-journal"]).exits(0);
    for (command, id, in_history) in [
        ("resume", TIMER, "created a.txt"),
        ("resume", "323c8ad6", "mode: for_url"),
        ("resume", "6b4f6dea", "mode: for_cmd"),
        ("resume", "c4393a25", "mode: until"),
        ("wait", "eda3428b", "outcome: exited"),
        ("approve --call 0012a3fa", "842d3246", "exit code: 0"),
    ] {
        let arguments: Vec<_> = command.split(' ').chain([id]).collect();
        assert_eq!(s.run(&arguments).exits(0).stdout, "Done\n");
        assert_has(&s.results().concat(), in_history);
    }
    assert!(s.exists("approved") && !s.exists("refused"));
    assert_eq!(s.parked().len(), 1, "only the encrypted park is left");
}

#[test]
fn imported_and_encrypted_conversations_continue() {
    let site = Site::new(200, "{}");
    let mut s = home_of_the_first_release(&site);
    s.set(ENCRYPTION_KEY, KEY);
    s.run(&["check-journal"]).exits(0);
    s.run(&["cancel-park", "61031c23"]).exits(0);
    for (id, said) in [
        ("caf1bbdd", "An otter was here"),
        ("ee24c86b", "The narwhal is secret"),
        ("5e011b82", "The beluga is secret"),
    ] {
        s.run(&[&format!("--continue={id}"), "-p", "Again"]).exits(0);
        assert!(s.model.last_request().mentions(said), "{said}");
    }
}

#[test]
fn sessions_snapshots_and_notes_open_without_their_journal() {
    let mut s = Story::new(Wire::Chat, Mock::answering(|_| says("Done")));
    s.set(ENCRYPTION_KEY, KEY);
    s.set("CHATCLI_SESSION_TTL", "0");
    copy_folder(FILES.as_ref(), &s.home().with_file_name(""));
    fs::remove_file(s.home().join("state.db")).unwrap();
    for (name, said) in [("notes", "walrus"), ("brought", "brown"), ("sealed", "narwhal")] {
        assert_has(&s.run(&["session", "show", name, "--json"]).exits(0).stdout, said);
    }
    assert_has(&s.run(&["memory", "list"]).exits(0).stdout, "The heron fishes");
    let parks = s.parked();
    assert_eq!(parks.len(), 6);
    for park in parks {
        assert_eq!(s.run(&["resume", text(&park["token"])]).exits(0).stdout, "Done\n");
        assert_has(&s.last_result(), "outcome: manual");
    }
}

#[test]
fn an_older_host_that_still_runs_can_do_nothing_after_the_upgrade() {
    // The first release reads `held` from the first statement's row before each append.
    const ITS_STATEMENTS: [&str; 5] = [
        "SELECT held FROM conversations",
        "UPDATE conversations SET owner = 'older', held = 0",
        "SELECT token FROM parks WHERE outcome IS NULL AND NOT probing AND NOT stuck",
        "UPDATE parks SET stuck = 1, probing = 0",
        "UPDATE parks SET probing = 1",
    ];
    let site = Site::new(200, "{}");
    let s = home_of_the_first_release(&site);
    let (_lock, connection) = (older_host(&s, "parked"), s.database());
    let works = |sql: &&str| {
        let _undone = connection.unchecked_transaction().unwrap();
        let mut statement = connection.prepare_cached(sql)?;
        statement.exists(())
    };
    assert!(ITS_STATEMENTS.iter().all(|sql| works(sql).is_ok()));

    assert_eq!(s.run(&["resume", TIMER]).exits(0).stdout, "Done\n");
    assert_eq!(ITS_STATEMENTS.iter().find(|sql| works(sql).is_ok()), None);
    assert!(schema(&s) > 1);
}

#[test]
fn the_upgrade_is_refused_while_an_older_host_is_in_the_middle_of_a_task() {
    let site = Site::new(200, "{}");
    let s = home_of_the_first_release(&site);
    let lock = older_host(&s, "running");
    assert_has(&s.run(&["parked"]).exits(1).stderr, "an older chatcli (process 4242)");
    assert_eq!(schema(&s), 1);

    drop(lock);
    assert_eq!(s.parked().len(), 6);
}
