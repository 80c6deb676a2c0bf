//! `chatcli service`, against a stand-in for `systemctl`, which is all that is on `PATH`.
#![cfg(target_os = "linux")]

use std::{fs, os::unix::fs::symlink, path::PathBuf};

use crate::story::*;

/// Checked in, since a script that one thread has just written may be too busy to run.
const STAND_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios/service");
const INSTALL: &[&str] = &["service", "install"];
const UNINSTALL: &[&str] = &["service", "uninstall"];
const STATUS: &[&str] = &["service", "status"];

fn with_systemctl() -> Story {
    let mut s = story([]);
    s.set("PATH", STAND_INS);
    s
}

fn units(s: &Story) -> Vec<PathBuf> {
    s.files().into_iter().filter(|file| file.extension().is_some_and(|e| e == "service")).collect()
}

fn printed(s: &Story) -> String {
    s.run(&["service", "install", "--print"]).exits(0).stdout
}

#[test]
fn install_status_and_uninstall() {
    let mut s = with_systemctl();
    s.unset("CHATCLI_HOME");
    assert!(s.run(STATUS).exits(1).stdout.contains("Not installed"));
    let text = printed(&s);
    assert!(units(&s).is_empty() && !s.exists("calls"));

    assert!(s.run(INSTALL).exits(0).stdout.contains("loginctl enable-linger"));
    let unit = units(&s).remove(0);
    assert!(unit.ends_with("user/.config/systemd/user/chatcli.service"));
    assert_eq!(s.read(&unit), text);
    s.run(INSTALL).exits(0);
    assert!(s.run(STATUS).exits(0).stdout.contains("Running"));
    assert_eq!(s.read("enabled"), unit.to_string_lossy());

    s.write("state", "activating");
    assert!(s.run(STATUS).exits(1).stdout.contains("Not running"));
    s.run(UNINSTALL).exits(0);
    assert!(units(&s).is_empty());
    assert_eq!([s.read("state"), s.read("enabled")], ["inactive", ""]);
    assert!(s.run(UNINSTALL).exits(0).stdout.contains("No service"));
}

#[test]
fn keys_that_only_the_shell_has_are_named_and_never_written() {
    let mut s = with_systemctl();
    s.write(s.home().join(".env"), "XAI_API_KEY=hush-saved\nOPENAI_API_KEY=hush-old\n");
    s.set("XAI_API_KEY", "hush-saved");
    s.set("OPENAI_API_KEY", "hush-new");
    s.set("GEMINI_API_KEY", "hush-shell");
    s.set("CHATCLI_ENCRYPTION_KEY", format!("hush{}=", "A".repeat(39)));
    let output = s.run(INSTALL).exits(0);
    assert!(output.stdout.contains(&*s.home().join(".env").to_string_lossy()));
    for name in ["OPENAI_API_KEY", "GEMINI_API_KEY", "CHATCLI_ENCRYPTION_KEY"] {
        assert!(output.stderr.contains(name), "{name}");
    }
    assert!(!output.stderr.contains("XAI_API_KEY"));
    assert!(![output.stdout, output.stderr, s.read(&units(&s)[0])].concat().contains("hush"));
}

#[test]
fn each_home_has_one_service_however_it_is_spelled() {
    let mut s = with_systemctl();
    for (home, services) in [("one", 1), ("./one/", 1), ("two", 2)] {
        s.set("CHATCLI_HOME", home);
        s.run(INSTALL).exits(0);
        assert_eq!(units(&s).len(), services, "{home}");
    }
}

#[test]
fn the_daemon_gets_the_shells_park_folder() {
    let mut s = with_systemctl();
    let (project, xdg) = (s.project(), s.path("xdg"));
    let carries = |folder: &str| format!("CHATCLI_PARK_DIR={}/{folder}\"", project.display());
    s.write(s.home().join(".env"), "CHATCLI_PARK_DIR=~/saved\n");
    assert!(!printed(&s).contains("CHATCLI_PARK_DIR"), "it would override later edits of .env");
    s.set("CHATCLI_PARK_DIR", "parks");
    assert!(printed(&s).contains(&carries("parks")));
    s.unset("CHATCLI_PARK_DIR");
    s.unset("CHATCLI_HOME");
    s.set("XDG_CONFIG_HOME", xdg);
    assert!(printed(&s).contains(&carries("xdg/chatcli/parked")));
}

#[test]
fn a_file_that_is_not_ours_is_left_alone() {
    let s = with_systemctl();
    s.run(INSTALL).exits(0);
    let unit = units(&s).remove(0);
    s.write(&unit, "[Service]\n");
    s.write("calls", "");
    for command in [INSTALL, UNINSTALL] {
        assert!(s.run(command).exits(1).stderr.contains("did not write"));
    }
    assert_eq!([s.read(&unit), s.read("calls")], ["[Service]\n", ""]);

    fs::remove_file(&unit).expect("the file goes");
    symlink("missing", &unit).expect("a link");
    s.run(INSTALL).exits(1);
    assert!(unit.is_symlink());
}

#[test]
fn without_a_manager_the_error_names_the_way_out() {
    let mut s = with_systemctl();
    s.set("REFUSE", "show");
    for path in [STAND_INS.into(), s.project()] {
        s.set("PATH", path);
        assert!(s.run(INSTALL).exits(1).stderr.contains("chatcli daemon --once"));
        assert!(units(&s).is_empty());
    }
}

#[test]
fn a_managers_refusal_is_no_success() {
    let mut s = with_systemctl();
    s.set("REFUSE", "restart");
    assert!(s.run(INSTALL).exits(1).stderr.contains("restart is refused"));
    s.set("REFUSE", "stop");
    s.run(INSTALL).exits(0);
    assert!(s.run(UNINSTALL).exits(1).stderr.contains("did not stop"));
    assert_eq!(units(&s).len(), 1);
}

#[test]
fn another_managers_file_is_only_printed() {
    let s = with_systemctl();
    for (manager, root) in [("launchd", "<plist"), ("schtasks", "<Task")] {
        s.run(&["service", "install", "--manager", manager]).exits(2);
        let output = s.run(&["service", "install", "--print", "--manager", manager]).exits(0);
        assert!(output.stdout.contains(root));
    }
}

#[test]
fn a_path_with_a_line_break_is_refused() {
    let mut s = with_systemctl();
    s.set("CHATCLI_HOME", "two\nlines");
    assert!(s.run(INSTALL).exits(2).stderr.contains("control characters"));
    assert!(units(&s).is_empty());
}
