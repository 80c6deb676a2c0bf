//! One host with many parks, broken parks, a busy journal and a stopped clock.

use jiff::{SignedDuration, Timestamp};
use scheduler::{Kind, Outcome};
use store::{Journal, Park, Role, State};

use crate::story::*;

/// Adds a park like `model` to its conversation.
fn add_park(journal: &Journal, model: &Park, kind: Kind) -> String {
    let mut plan = model.plan.clone();
    plan.wait.kind = kind;
    let park = Park::new(&model.conversation, plan, Timestamp::now()).expect("a token");
    journal
        .parks()
        .insert(&park, &journal.hosts().register(Role::Run).expect("a lock"))
        .expect("a park");
    park.token
}

fn make_due(s: &Story) {
    s.database().execute("UPDATE parks SET due_at = 0", ()).expect("a change");
}

#[test]
fn probes_beyond_64_wait_for_a_place_and_delay_no_timer() {
    let s = story([for_cmd("echo $$ >> probes; exec sleep 600"), says("Woke")]);
    let token = s.park(&["--yes"]);
    let journal = Journal::open(&s.home(), None).unwrap();
    let park = journal.parks().find(&token).unwrap();
    (0..65).for_each(|_| _ = add_park(&journal, &park, park.plan.wait.kind.clone()));
    let when = Timestamp::now() + SignedDuration::from_hours(1);
    let timer = add_park(&journal, &park, Kind::Until { when, deadline: None });
    let started = || if s.exists("probes") { s.read("probes").lines().count() } else { 0 };
    let probing = || journal.parks().open().unwrap().into_iter().filter(|park| park.probing);

    let _host = s.spawn(&["wait"]);
    wait_until("64 probes", || started() >= 64);
    journal.queue().postpone(&timer, Timestamp::now()).unwrap();
    wait_until("the timer", || !journal.parks().is_open(&timer).unwrap());
    assert_eq!((started(), probing().count()), (64, 64));

    s.run(&["cancel-park", &probing().next_back().unwrap().token]).exits(0);
    wait_until("the free place to be taken", || started() == 65);
}

#[test]
fn a_broken_park_stops_only_its_own_conversation() {
    for damage in [
        "UPDATE parks SET plan = x'00' WHERE token = ?1",
        // Ending the park fails on this, in the transaction that it shares with the other.
        "CREATE TRIGGER broken BEFORE INSERT ON trail WHEN new.token = ?1
         BEGIN SELECT RAISE(ABORT, 'it cannot be read'); END",
        "UPDATE conversations SET key_id = 'other'
         WHERE id = (SELECT conversation FROM parks WHERE token = ?1)",
    ] {
        let s = story([delay("1h"), delay("1h"), says("Woke")]);
        let (broken, sound) = (s.park(&[]), s.park(&[]));
        let journal = Journal::open(&s.home(), None).unwrap();
        let id = journal.parks().find(&broken).unwrap().conversation;
        let _daemon = s.spawn(&["daemon"]);
        let is_owned = |token| {
            journal
                .conversations()
                .find(token)
                .is_ok_and(|row| journal.hosts().live_owner(&row).is_some())
        };
        wait_until("a host", || is_owned(&broken) && is_owned(&sound));

        s.sql(&damage.replace("?1", &format!("'{broken}'")));
        make_due(&s);
        s.model.wait_for_requests(3);
        assert_eq!(journal.parks().find(&sound).unwrap().ended.unwrap().0, Outcome::Elapsed);
        assert!(journal.queue().has_stuck(&id).unwrap(), "{damage}");
        let row = journal.conversations().get(&id).unwrap();
        if !row.locked {
            wait_until("the failure", || {
                journal.conversations().get(&id).unwrap().state == State::Failed
            });
            assert_has(&journal.conversations().failure(&id).unwrap().unwrap(), "cannot be read");
        }
    }
}

#[test]
fn a_wait_on_a_park_that_cannot_be_ended_fails_with_the_reason() {
    let s = story([delay("1h")]);
    s.park(&[]);
    s.sql("CREATE TRIGGER broken BEFORE INSERT ON trail BEGIN SELECT RAISE(ABORT, 'no way'); END");
    make_due(&s);
    assert_has(&s.run(&["wait"]).exits(1).stderr, "no way");
}

#[test]
fn an_answer_that_meets_a_busy_journal_is_kept() {
    let cmd = "echo $$ >> pid; until test -f go; do sleep 0.05; done";
    let s = story([for_cmd(cmd), says("Done")]);
    let host = s.start_task(&["--yes"]);
    let probe = s.pid_in("pid");
    let database = s.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    s.write("go", "");
    wait_until_gone(probe);
    let until = Timestamp::now() + SignedDuration::from_secs(2);
    wait_until("the host to have been refused", || Timestamp::now() > until);
    database.execute_batch("COMMIT").unwrap();

    host.finish().exits(0);
    s.assert_woke("for_cmd", "matched");
    assert_eq!(s.pid_in("pid"), probe);
}

#[test]
fn a_probe_that_is_no_longer_wanted_has_its_grace_and_holds_nobody_up() {
    for (command, exit) in [(Some("cancel-park"), 1), (Some("resume"), 0), (None, 130)] {
        let s = story([for_cmd(HANG_TIDILY), says("Resumed")]);
        let host = s.start_task(&["--yes"]);
        s.pid_in("pid");
        match command {
            Some(command) => _ = s.run(&[command, text(&s.parked()[0]["token"])]).exits(0),
            None => host.signal(Signal::INT),
        }
        host.finish().exits(exit);
        s.assert_stopped_gently();
    }
}

#[test]
fn a_host_stopped_past_the_deadline_probes_once_more_and_says_how_late_it_is() {
    // Its first answer, a miss, comes while the host is stopped.
    let cmd = "test -f pid && exit; echo $$ > pid; until test -f go; do sleep 0.05; done; false";
    let s = story([poll(json!({"mode": "for_cmd", "cmd": cmd, "deadline": "3s"})), says("Late")]);
    let host = s.start_task(&["--yes"]);
    s.pid_in("pid");
    host.signal(Signal::STOP);
    s.write("go", "");
    let late = Timestamp::now() + SignedDuration::from_secs(3 + 5);
    wait_until("the deadline to lie well behind", || Timestamp::now() > late);
    host.signal(Signal::CONT);

    host.finish().exits(0);
    s.assert_woke("for_cmd", "matched");
    assert_has(&s.last_result(), "\nlate: ");
    assert_has(&s.last_result(), "\nprobes: 2");
}
