//! The journal as several programs share it.
#![cfg(test)]

use std::{fs, sync::Barrier, thread};

use jiff::{Timestamp, tz::TimeZone};
use scheduler::{Observation, Outcome, Wait};
use serde::de::DeserializeOwned;
use serde_json::json;
use store::{Error, Journal, NewConversation, Park, Plan};
use tempfile::TempDir;
use transcript::{Entry, Mode};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

#[test]
fn a_newer_schema_is_refused_by_name_and_left_untouched() {
    let home = TempDir::new().unwrap();
    let path = home.path().join("state.db");
    drop(Journal::open(home.path(), None).unwrap());
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(&path).unwrap();

    let Err(error @ Error::NewerSchema { .. }) = Journal::open(home.path(), None) else {
        panic!("the schema was not refused");
    };
    assert!(error.to_string().starts_with(&format!("{} has schema 999", path.display())));
    assert!(error.hint("chatcli ").unwrap().contains("upgrade"));
    assert!(fs::read(&path).unwrap() == before, "the journal has changed");
}

#[test]
fn of_connections_that_race_to_end_a_park_exactly_one_wins() {
    let home = TempDir::new().unwrap();
    let journal = Journal::open(home.path(), None).unwrap();
    let outcomes = [Outcome::Elapsed, Outcome::Manual, Outcome::Cancelled, Outcome::Error];
    for round in 0..10 {
        let park = parked_conversation(&journal, &format!("round {round}"));
        let start = Barrier::new(outcomes.len());
        let race = |outcome| {
            let connection = Journal::open(home.path(), None);
            start.wait();
            connection.unwrap().parks().end(&park, outcome, String::new(), None, NOW).unwrap()
        };
        let winners: Vec<_> = thread::scope(|scope| {
            let racers =
                outcomes.map(|outcome| scope.spawn(move || race(outcome).then_some(outcome)));
            racers.into_iter().filter_map(|racer| racer.join().unwrap()).collect()
        });

        let [winner] = winners[..] else { panic!("the winners are {winners:?}") };
        assert_eq!(journal.parks().find(&park.token).unwrap().ended, Some((winner, NOW)));
        let (head, mut log) =
            (journal.conversations().get(&park.conversation).unwrap().head, Vec::new());
        journal.log().read(None, head, |_, entry| log.push(entry)).unwrap();
        assert!(matches!(&log[..], [Entry::Woke(wake)] if wake.outcome == winner.to_string()));
    }
}

#[test]
fn a_conversation_is_purged_only_after_its_time_in_the_trash() {
    let home = TempDir::new().unwrap();
    let journal = Journal::open(home.path(), None).unwrap();
    let [trashed, later] = [1, 2].map(|second| Timestamp::from_second(second).unwrap());
    parked_conversation(&journal, "parked");
    let park = parked_conversation(&journal, "ended");
    journal.parks().end(&park, Outcome::Cancelled, String::new(), None, NOW).unwrap();
    let ids = journal.trash().expire("/project".as_ref(), trashed, trashed, "").unwrap();
    assert_eq!(ids, ["ended"]);

    journal.trash().purge(trashed, "").unwrap();
    assert!(journal.conversations().get("ended").is_ok());
    journal.trash().purge(later, "").unwrap();
    assert!(
        journal.conversations().get("ended").is_err()
            && journal.conversations().get("parked").is_ok()
    );
}

#[test]
fn an_open_journal_writes_nothing_after_a_later_migration() {
    let home = TempDir::new().unwrap();
    let journal = Journal::open(home.path(), None).unwrap();
    let park = parked_conversation(&journal, "parked");
    let host = journal.hosts().register(store::Role::Daemon).unwrap();
    let later = rusqlite::Connection::open(home.path().join("state.db")).unwrap();
    later.execute("UPDATE conversations SET state = 'parked'", ()).unwrap();
    later.pragma_update(None, "user_version", 999).unwrap();

    for outcome in [
        journal.owners().claim("parked", &host, NOW).map(drop),
        journal.owners().claim_ownerless(&host).map(drop),
        journal.queue().begin_probe(&park.token),
        journal.parks().end(&park, Outcome::Elapsed, String::new(), None, NOW).map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::NewerSchema { .. })), "{outcome:?}");
    }
    assert!(journal.parks().is_open(&park.token).unwrap());
}

#[test]
fn a_snapshot_is_not_removed_inside_a_transaction() {
    let home = TempDir::new().unwrap();
    let journal = Journal::open(home.path(), None).unwrap();
    let park = parked_conversation(&journal, "parked");
    let snapshots = journal.files().snapshots(home.path(), u64::MAX);
    snapshots.write(&park, &[]).unwrap();
    let remove = || journal.parks().remove_snapshot(&snapshots, &park);

    assert!(matches!(journal.commit(remove), Err(Error::Uncommitted)) && snapshots.exists(&park));
    assert!(remove().unwrap() && !snapshots.exists(&park));
}

/// Puts an unknown field into each object of the released records in turn.
#[test]
fn records_refuse_fields_that_they_do_not_know() {
    let home = TempDir::new().unwrap();
    let path = home.path().join("state.db");
    fs::copy("../../tests/scenarios/released/schema-1/home/state.db", &path).unwrap();
    let database = rusqlite::Connection::open(path).unwrap();
    refuses_unknown_fields::<Entry>(&database, "SELECT body FROM entries");
    refuses_unknown_fields::<Plan>(&database, "SELECT plan AS body FROM parks");
    refuses_unknown_fields::<Observation>(&database, "SELECT last_probe AS body FROM parks");
}

fn refuses_unknown_fields<T: DeserializeOwned>(database: &rusqlite::Connection, records: &str) {
    // Those left out hold JSON that is not the journal's own, or that another crate reads.
    let sql = format!(
        "SELECT text, json_set(text, node.fullkey || '.later', 1)
         FROM (SELECT CAST(body AS TEXT) AS text FROM ({records}) WHERE substr(body, 1, 1) = x'7b'),
              json_tree(text) AS node
         WHERE type = 'object' AND NOT EXISTS (
             SELECT 1 FROM json_each(?1) AS open WHERE instr(node.fullkey, '.' || open.value)
         )"
    );
    let open = json!(["parameters", "arguments", "json", "unknown", "headers", "endpoint"]);
    let mut statement = database.prepare(&sql).unwrap();
    let pairs = statement.query_map([open.to_string()], |row| row.try_into()).unwrap();
    let pairs: Vec<(String, String)> = pairs.map(Result::unwrap).collect();
    assert!(!pairs.is_empty());
    for (known, later) in pairs {
        assert!(serde_json::from_str::<T>(&known).is_ok(), "{known}");
        assert!(serde_json::from_str::<T>(&later).is_err(), "{later}");
    }
}

#[test]
fn a_progress_file_may_have_unknown_fields() {
    let home = TempDir::new().unwrap();
    let journal = Journal::open(home.path(), None).unwrap();
    let files = journal.files().progress();
    let later = json!({"outcome": "exited", "seen": {"ending": {"exit": 0}, "a": 1}, "b": 2});
    fs::create_dir(home.path().join("runs")).unwrap();
    fs::write(files.path("token"), later.to_string()).unwrap();
    assert!(files.read("token").unwrap().unwrap().seen.exited_with_zero());
}

fn parked_conversation(journal: &Journal, id: &str) -> Park {
    let owner = &journal.hosts().register(store::Role::Run).unwrap();
    let directory = "/project".as_ref();
    journal
        .conversations()
        .create(NewConversation { head: None, title: "", id, directory, environment: &(), owner })
        .unwrap();
    let arguments = json!({"mode": "delay", "duration": "1h"});
    let plan = Plan {
        shell: 0,
        restraint: None,
        wait: Wait::from_arguments(&arguments, &NOW.to_zoned_datetime(TimeZone::UTC)).unwrap(),
        call: "call".into(),
        mode: Mode::Coder,
        provider: "provider".into(),
        model: "model".into(),
    };
    let park = Park::new(id, plan, NOW).unwrap();
    journal.parks().insert(&park, owner).unwrap();
    park
}
