//! `AGENTS.md` and its kin.

use std::os::unix::fs::symlink;

use crate::story::*;

#[test]
fn each_file_comes_from_the_git_root_or_else_the_home() {
    let s = story([says("Hello")]);
    s.write(".git/HEAD", "");
    s.write("AGENTS.md", "root-agents");
    s.write("deep/AGENTS.md", "deep-agents");
    s.write(s.home().join("AGENTS.md"), "home-agents");
    s.write(s.home().join("SOUL.md"), "home-soul");
    Process::start(s.command(&["-p", "Hi"]).current_dir(s.path("deep"))).finish().exits(0);
    let system = s.model.last_request().system();
    let given = ["root-agents", "home-soul", "deep-agents", "home-agents"];
    assert_eq!(given.map(|word| system.contains(word)), [true, true, true, false]);
    assert!(system.find("root-agents") < system.find("deep-agents"));
}

#[test]
fn a_folder_s_instructions_come_once_with_the_first_of_its_files() {
    on_every_wire(|wire| {
        let read = |path: &str| json!({"path": path});
        let s = story_on(
            wire,
            [
                calls("read", read("top.js")),
                calls("read", read("web/a.js")).and_calls("read", read("web/b.js")),
                calls("write", json!({"path": "web/ui/new/c.js", "content": "c"})),
                calls("read", read("../outside/d.js")),
                says("Done"),
            ],
        );
        for file in ["top.js", "web/a.js", "web/b.js", "../outside/d.js"] {
            s.write(file, "code");
        }
        let folders = ["web", "web/ui", "api", "../outside"];
        for (number, folder) in folders.iter().enumerate() {
            s.write(format!("{folder}/AGENTS.md"), format!("rule-{number}"));
        }
        s.task(&["--yes"]).exits(0);
        let given = |request: &Request| {
            [0, 1, 2, 3].map(|it| request.json.to_string().matches(&format!("rule-{it}")).count())
        };
        let given: Vec<_> = s.model.requests().iter().map(given).collect();
        assert_eq!(given, [[0; 4], [0; 4], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 0, 0]]);
    });
}

#[test]
fn a_change_takes_over_at_a_prompt_and_not_at_a_wake() {
    on_every_wire(|wire| {
        let s = story_on(wire, [delay("1h"), says("Woke"), says("Again")]);
        s.write("RULES.md", "old-rule");
        s.run(&["memory", "save", "old-note"]).exits(0);
        let token = s.park(&[]);
        assert_lacks(&s.read(s.home().join(format!("parked/{token}.json"))), "old-");
        s.write("RULES.md", "new-rule");
        s.run(&["memory", "save", "new-note"]).exits(0);
        s.run(&["resume", &token]).exits(0);
        s.run(&["-c", "-p", "Go on"]).exits(0);
        let systems: Vec<_> = s.model.requests().iter().map(Request::system).collect();
        assert_has(&systems[0], "old-rule");
        assert_eq!(systems[0], systems[1]);
        assert_has(&systems[2], "new-rule");
        assert_has(&systems[2], "new-note");
    });
}

#[test]
fn a_bad_link_or_a_huge_file_warns_and_is_left_out() {
    let s = story([says("Hello")]);
    s.write(".env", "A=leaked");
    s.write(s.home().join("diary"), "leaked");
    s.write("CLAUDE.md", "linked-inside");
    s.write("RULES.md", "leaked".repeat(30_000));
    symlink(".env", s.path("AGENTS.md")).expect("a link");
    symlink(s.home().join("diary"), s.path("SOUL.md")).expect("a link");
    symlink("CLAUDE.md", s.path("USER.md")).expect("a link");
    let warnings = s.run(&["-p", "Hi"]).exits(0).stderr;
    for cause in ["may hold secrets", "out of the project", "limit of 128 KiB"] {
        assert_has(&warnings, cause);
    }
    assert!(!s.model.last_request().mentions("leaked"));
    assert_has(&s.model.last_request().system(), "linked-inside");
}
