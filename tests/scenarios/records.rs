//! Finding, sharing and removing the journal's records, and living with a damaged one.

use crate::story::*;

fn number(s: &Story, sql: &str) -> i64 {
    s.database().query_row(sql, (), |row| row.get(0)).expect("a number")
}

fn entries_with(s: &Story, words: &str) -> i64 {
    number(s, &format!("SELECT count(*) FROM entries WHERE instr(CAST(body AS TEXT), '{words}')"))
}

fn agreeable() -> Story {
    Story::new(Wire::Anthropic, Mock::answering(|_| says("Agreed")))
}

#[test]
fn deleting_a_session_removes_just_what_no_other_shares() {
    let s = agreeable();
    let input = "Shared\n/session save one\nUndone\n/session save\n/rewind 1\nOwn\n/session save\n\
                 /session fork two\nForked\n/session save\n";
    s.run_with_input(&[], input).exits(0);
    s.run(&["session", "delete", "one"]).exits(0);
    let left = ["Shared", "Undone", "Own", "Forked"].map(|words| entries_with(&s, words));
    assert_eq!(left, [1, 0, 1, 1]);
    s.run(&["session", "delete", "two"]).exits(0);
    assert_eq!(number(&s, "SELECT count(*) FROM entries"), 0);
}

#[test]
fn with_autosave_off_a_session_is_stored_once() {
    for key in ["", KEY] {
        let mut s = story([says("One"), delay("10ms"), says("Two"), says("Three"), says("Four")]);
        s.set("CHATCLI_AUTOSAVE", "off");
        s.use_key(key);
        s.run(&["--session", "s", "-p", &"long ".repeat(10_000)]).exits(0);
        s.task(&["--session", "s"]).exits(0);
        s.run(&["--session", "s", "-p", "Again"]).exits(0);
        s.run_with_input(&[], "/session load s\nTyped\n/session save\n").exits(0);
        assert!(["long long", TASK, "Again"].iter().all(|it| s.model.last_request().mentions(it)));
        assert_eq!(number(&s, "SELECT count(*) FROM entries WHERE length(body) > 50000"), 1);
        s.run_with_input(&[], "/session load s\n").exits(0);
        s.run(&["session", "delete", "s"]).exits(0);
        assert_eq!(number(&s, "SELECT count(*) FROM entries"), 0);
    }
}

#[test]
fn search_counts_shared_entries_for_each_conversation_and_sees_through_json() {
    for key in ["", KEY] {
        let mut s = story([says("No"), exec("echo 'ÉTÉ \"a\\b\"'"), says("Done"), says("No")]);
        s.use_key(key);
        let input = "Say été \"A\\B\"\n/coder Go\n/rewind 1\nSomething else\n";
        s.run_with_input(&["--yes"], input).exits(0);
        let found = s.run(&["session", "search", "été \"a\\b\""]).exits(0).stdout;
        assert!(found.contains("3 places") && found.contains("1 place\n"), "{found}");
        assert_eq!(found.matches("  Say été").count(), 2);
        assert_has(&s.run(&["session", "search", "key_hash"]).exits(0).stdout, "nothing holds");
    }
}

#[test]
fn search_names_a_damaged_conversation_and_goes_on() {
    let s = agreeable();
    s.run(&["-p", "Walrus one"]).exits(0);
    s.sql("UPDATE entries SET body = CAST('{' AS BLOB) WHERE id = 1");
    s.run(&["-p", "Walrus two"]).exits(0);
    let run = s.run(&["session", "search", "walrus"]).exits(0);
    assert_has(&run.stdout, "Walrus two");
    assert_has(&run.stderr, "was not searched");
}

#[test]
fn a_damaged_park_is_named_stops_no_command_and_can_be_removed() {
    for (key, damage) in [
        ("", "plan = CAST('{' AS BLOB)"),
        ("", "last_probe = x''"),
        (KEY, "plan = substr(plan, 1, 60)"),
    ] {
        let mut s = story([delay("1h"), delay("1h")]);
        s.use_key(key);
        let (damaged, sound) = (s.park(&[]), s.park(&[]));
        s.sql(&format!("UPDATE parks SET {damage} WHERE token = '{damaged}'"));
        let (damaged, sound) = (&damaged[..8], &sound[..8]);
        for list in ["parked", "jobs", "status"] {
            let listed = s.run(&[list]).exits(0).stdout;
            [damaged, "damaged", sound].iter().for_each(|part| assert_has(&listed, part));
        }
        assert_eq!(s.parked()[1]["status"], "damaged");
        assert_has(&s.run(&["doctor"]).exits(1).stdout, damaged);
        s.use_key(KEY);
        for command in ["parked prune", "parked gc 1h", "config encrypt --yes"] {
            assert_has(&s.run(&Vec::from_iter(command.split(' '))).exits(0).stderr, damaged);
        }
        assert_not_on_disk(&s, TASK);
        let terminal = Terminal::open(&s, &[], 50, 200);
        terminal.wait_for(&format!("park {damaged} is damaged"));
        terminal.wait_for(sound);

        let removed = s.run(&["parked", "gc", "0s"]).exits(0).stdout;
        [damaged, sound, "removed 2 parks"].iter().for_each(|part| assert_has(&removed, part));
        assert!(s.parked().is_empty());
        s.run(&["check-journal"]).exits(0);
    }
}

#[test]
fn a_damaged_park_can_be_cancelled_alone_and_its_conversation_goes_on() {
    let s = story([delay("1h"), says("Fine")]);
    let token = s.park(&[]);
    s.sql("UPDATE parks SET plan = x'00'");
    assert_has(&s.run(&["resume", &token]).exits(1).stderr, "chatcli cancel-park");
    s.run(&["cancel-park", &token[..6]]).exits(0);
    assert_lacks(&s.run(&["status"]).exits(0).stdout, "parked");
    s.run(&["-c", "-p", "And now?"]).exits(0);
    assert_has(&s.last_result(), "was damaged");
}

#[test]
fn any_other_damaged_record_is_named_and_stops_no_command() {
    for damage in [
        "entries SET body",
        "conversations SET title",
        "conversations SET failure",
        "environments SET body",
        "trail SET line",
    ] {
        let mut s = story([delay("1h")]);
        let token = s.park(&[]);
        s.sql(&format!("UPDATE {damage} = CAST('{{' AS BLOB)"));
        let id = text(&s.parked()[0]["conversation"]).to_owned();
        let report = s.run(&["doctor"]).exits(1).stdout;
        assert!(report.contains(&id) || report.contains(&token), "{report}");
        s.use_key(KEY);
        let logs = format!("jobs logs {token}");
        for command in
            ["jobs", &logs, "status", "session recent", "config encrypt --yes", "parked gc 0s"]
        {
            s.run(&Vec::from_iter(command.split(' '))).exits(0);
        }
        assert!(s.parked().is_empty(), "{damage}");
    }
}

#[test]
fn an_ambiguous_name_lists_its_candidates() {
    let s = story([delay("1h"), delay("1h")]);
    let tokens = [s.park(&[]), s.park(&[])];
    let ids: Vec<_> =
        s.parked().iter().map(|park| text(&park["conversation"]).to_owned()).collect();
    s.sql("DELETE FROM trail");
    s.sql("UPDATE parks SET token = 'ff00ff' || token");
    for (command, candidates) in [
        ("resume ff00ff", &tokens[..]),
        ("cancel-park ff00ff", &tokens),
        ("jobs show ff00ff", &tokens),
        ("wait ff00ff", &ids),
    ] {
        let stderr = s.run(&Vec::from_iter(command.split(' '))).exits(1).stderr;
        candidates.iter().for_each(|candidate| assert_has(&stderr, candidate));
    }
}
