//! The journal as several programs share it.
#![cfg(test)]

use std::{fs, sync::Barrier, thread};

use jiff::{Timestamp, tz::TimeZone};
use scheduler::{Outcome, Wait};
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
            connection.unwrap().parks().end(&park, outcome, String::new(), NOW).unwrap()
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
    journal.parks().end(&park, Outcome::Cancelled, String::new(), NOW).unwrap();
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

fn parked_conversation(journal: &Journal, id: &str) -> Park {
    let owner = &journal.hosts().register(store::Role::Run).unwrap();
    let directory = "/project".as_ref();
    journal
        .conversations()
        .create(NewConversation { head: None, title: "", id, directory, environment: &(), owner })
        .unwrap();
    let arguments = json!({"mode": "delay", "duration": "1h"});
    let plan = Plan {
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
