//! Each tool once, from end to end. Their crate tests the details.

use crate::story::*;

fn edit(path: &str, old: &str, new: &str) -> Step {
    calls("edit", json!({"path": path, "old": old, "new": new}))
}

#[test]
fn a_file_is_written_found_read_and_edited() {
    let s = story([
        calls("write", json!({"path": "src/app.ini", "content": "port = 80\r\nhost = a\r\n"})),
        calls("search", json!({"pattern": "port = \\d+"})),
        calls("read", json!({"path": "src/app.ini"})),
        edit("src/app.ini", "80\nhost", "443\nhost"),
        says("Done"),
    ]);
    s.task(&["--yes"]).exits(0);
    assert_has(&s.results()[1], "app.ini");
    assert_has(&s.results()[2], "host = a");
    assert_eq!(s.read("src/app.ini"), "port = 443\r\nhost = a\r\n");
}

#[test]
fn a_file_that_changed_during_a_park_is_not_overwritten() {
    let overwrite = calls("write", json!({"path": "notes", "content": "the model's\n"}));
    let s = story([calls("read", json!({"path": "notes"})), delay("1h"), overwrite, says("Oops")]);
    s.write("notes", "first\n");
    let token = s.park(&["--yes"]);
    s.write("notes", "the user's own\n");
    s.run(&["resume", &token]).exits(0);
    assert_eq!(s.read("notes"), "the user's own\n");
}

#[test]
fn a_file_past_the_limit_is_not_edited() {
    let s = story([edit("huge", "x", "y"), says("Oops")]);
    s.write("huge", vec![b'x'; 11 << 20]);
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), "10 MiB");
}

#[test]
fn a_flood_of_output_is_cut_to_head_and_tail() {
    let s = story([exec("echo first; seq 500000; printf '\\377\\0last'"), says("Done")]);
    s.task(&["--yes"]).exits(0);
    let result = s.last_result();
    assert!(result.len() < 34 << 10, "{} bytes", result.len());
    assert_has(&result, "first");
    assert_has(&result, "last");
}

#[test]
fn a_command_past_its_time_is_killed_and_pointed_to_park() {
    let s = story([calls("exec", json!({"cmd": HANG, "timeout": "1s"})), says("Done")]);
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), "park");
    wait_until_gone(s.pid_in("pid"));
}

#[test]
fn a_command_can_take_no_keys_from_the_users_terminal() {
    let s = story([exec("cat; (: < /dev/tty) || touch no-terminal"), says("Done")]);
    let mut terminal = Terminal::open(&s, &["--yes", "-p", "/coder Log in"], 24, 80);
    assert!(terminal.finish().success(), "{}", terminal.scrollback());
    assert!(s.exists("no-terminal"));
}
