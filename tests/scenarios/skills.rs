//! What people bring from other agents: `CLAUDE.md`, skills and custom commands.

use std::{fs, os::unix::fs::symlink};

use crate::story::*;

fn skill(name: &str) -> String {
    format!(
        "---\nname: {name}\ndescription: Use when: {name}-about\nallowed-tools: Bash\n---\n{name}-body"
    )
}

#[test]
fn claude_md_stands_in_for_agents_md_and_imports_only_the_project_s_plain_files() {
    let s = story([calls("read", json!({"path": "web/a.js"})), says("Done")]);
    s.write("CLAUDE.md", "top @docs/a.md @.env @../out.md @link.md @private.md `@code.md` @team");
    s.write("docs/a.md", "first-hop @b.md @../CLAUDE.md");
    s.write("docs/b.md", "second-hop @a.md");
    for file in [".env", "../out.md", "private.md", "code.md", "web/CLAUDE.md"] {
        s.write(file, "# withheld");
    }
    symlink("../out.md", s.path("link.md")).unwrap();
    s.write("web/AGENTS.md", "web-agents");
    s.write("web/a.js", "code");
    s.write("../user/.claude/CLAUDE.md", "users-own");
    s.edit_rules("deny", "@coder read --file private.md");
    let run = s.task(&[]).exits(0);
    let request = s.model.last_request().json.to_string();
    for word in ["top @docs", "first-hop", "second-hop", "web-agents", "users-own"] {
        assert_eq!(request.matches(word).count(), 1, "{word}");
    }
    assert_lacks(&request, "withheld");
    assert_has(&run.stderr, ".env is left out: it may hold secrets");
}

#[test]
fn no_import_or_link_brings_in_what_the_task_may_not_read() {
    let s = story([calls("read", json!({"path": "web/a.js"})), says("Done")]);
    s.write("CLAUDE.md", "@open.md @private/a.md @vendor/lib/.git/config");
    s.write("web/CLAUDE.md", "@../private/b.md");
    s.write("web/a.js", "code");
    s.write("open.md", "open-words");
    for file in ["private/a.md", "private/b.md", "private/c.md", "vendor/lib/.git/config"] {
        s.write(file, "withheld");
    }
    symlink("private/c.md", s.path("RULES.md")).unwrap();
    let run = s.task(&["--deny", "@coder read --file private"]).exits(0);
    let request = s.model.last_request();
    assert!(request.mentions("open-words") && !request.mentions("withheld"));
    for file in ["a.md", "b.md"] {
        assert_has(&run.stderr, &format!("{file} is left out: a rule guards reading it"));
    }
}

#[test]
fn instructions_are_found_through_links_and_past_an_empty_file() {
    let s = story([says("First"), says("Second")]);
    s.write("CLAUDE.md", "@style.md");
    s.write("style.md", "project-style");
    symlink("CLAUDE.md", s.path("AGENTS.md")).unwrap();
    s.write("../user/.codex/AGENTS.md", "\n");
    s.write("../user/.claude/CLAUDE.md", "@tone.md @keys.md");
    s.write("../dotfiles/tone.md", "users-tone");
    s.write("../dotfiles/.env", "withheld");
    symlink(s.path("../dotfiles/tone.md"), s.path("../user/.claude/tone.md")).unwrap();
    symlink(s.path("../dotfiles/.env"), s.path("../user/.claude/keys.md")).unwrap();
    let counts = || {
        s.task(&[]).exits(0);
        let system = s.model.last_request().system();
        ["project-style", "users-tone", "withheld", "overriding"]
            .map(|it| system.matches(it).count())
    };
    assert_eq!(counts(), [1, 1, 0, 0]);
    s.write("AGENTS.override.md", "overriding");
    assert_eq!(counts(), [0, 1, 0, 1]);
}

#[test]
fn skills_are_listed_once_and_a_broken_one_hides_no_other() {
    let s = story([says("None"), says("Some")]);
    s.task(&[]).exits(0);
    assert_lacks(&s.model.last_request().system(), "Skills");

    s.write(
        ".agents/skills/pdf/SKILL.md",
        format!("\u{feff}{}", skill("pdf").replace('\n', "\r\n")),
    );
    s.write(".claude/skills/broken/SKILL.md", "---\nname: broken");
    s.write(".claude/skills/manual/SKILL.md", "---\ndisable-model-invocation: true\n---\nby-hand");
    symlink("../../.agents/skills/pdf", s.path(".claude/skills/pdf")).unwrap();
    symlink(".", s.path(".claude/skills/loop")).unwrap();
    s.write("../elsewhere/SKILL.md", skill("foreign"));
    symlink(s.path("../elsewhere"), s.path(".claude/skills/foreign")).unwrap();
    s.write("../user/.claude/skills/pdf/SKILL.md", skill("pdf"));
    s.write("../user/.codex/skills/group/csv/SKILL.md", skill("csv"));
    let run = s.task(&[]).exits(0);
    let system = s.model.last_request().system();
    let file = s.path(".agents/skills/pdf/SKILL.md");
    assert_has(&system, &format!("- pdf: Use when: pdf-about ({})", file.display()));
    let words = ["pdf-about", "csv-about", "-body", "by-hand", "foreign"];
    assert_eq!(words.map(|word| system.matches(word).count()), [1, 1, 0, 0, 0]);
    assert_has(&run.stderr, "broken/SKILL.md is left out: its front matter");
    assert_has(&s.run(&["doctor"]).stdout, "foreign/SKILL.md is left out: it links out");
}

#[test]
fn a_skill_s_files_are_read_unasked_and_nothing_else_is() {
    let read = |path: &str| calls("read", json!({"path": format!("~/.claude/skills/{path}")}));
    let paths = ["pdf/SKILL.md", "pdf/more/notes.md", "pdf/link.md", "pdf/.env", "../auth.json"];
    let s = story(paths.map(read).into_iter().chain([says("Done"), exec("touch ran")]));
    s.write("../dotfiles/pdf/SKILL.md", skill("pdf"));
    s.write("../dotfiles/pdf/more/notes.md", "pdf-notes");
    for file in ["../dotfiles/pdf/.env", "../dotfiles/other.md", "../user/.claude/auth.json"] {
        s.write(file, "withheld");
    }
    symlink("../other.md", s.path("../dotfiles/pdf/link.md")).unwrap();
    fs::create_dir(s.path("../user/.claude/skills")).unwrap();
    symlink(s.path("../dotfiles/pdf"), s.path("../user/.claude/skills/pdf")).unwrap();
    s.task(&["--access", "read"]).exits(0);
    let results = s.results();
    assert_has(&results[0], "pdf-body");
    assert_has(&results[1], "pdf-notes");
    results[2..].iter().for_each(|result| assert_has(result, "denied"));

    s.run(&["-p", "/pdf a.pdf"]).exits(77);
    assert_has(&s.model.last_request().last_user_text(), "pdf-body\n\nARGUMENTS: a.pdf");
    assert!(!s.exists("ran"));
}

#[test]
fn a_skill_s_prices_are_no_places_for_arguments() {
    let s = story([says("First"), says("Second")]);
    s.write(".claude/skills/price/SKILL.md", "From $1 to $0 is a leap.");
    s.write(".claude/skills/seo/SKILL.md", "---\nargument-hint: [job] [page]\n---\nDo $1 on $2.");
    for (prompt, words) in [
        ("/price our plans", "From $1 to $0 is a leap.\n\nARGUMENTS: our plans"),
        ("/seo audit home", "Do audit on home."),
    ] {
        s.run(&["-p", prompt]).exits(0);
        assert_has(&s.model.last_request().last_user_text(), words);
    }
}

#[test]
fn a_command_is_called_under_p_and_by_a_schedule_and_runs_nothing_itself() {
    let s = story([says("1"), says("2"), says("3"), says("4")]);
    let file = "---\nargument-hint: [a] [b]\n---\nFix $ARGUMENTS. !`touch ran` @notes.txt";
    s.write(".claude/commands/git/fix.md", file);
    s.write("notes.txt", "withheld");
    s.write(s.home().join("commands/dev.md"), "Develop $1");
    s.write(".claude/commands/help.md", "Shadowed");
    s.run(&["--yes", "-p", "/git:fix it's 12"]).exits(0);
    let request = s.model.last_request();
    assert_has(&request.last_user_text(), "Fix it's 12. !`touch ran`");
    assert!(request.may_call_tools() && !request.mentions("withheld") && !s.exists("ran"));

    s.run(&["--mode", "chat", "-p", "/dev app"]).exits(0);
    assert_has(&s.model.last_request().last_user_text(), "Develop app");
    assert!(!s.model.last_request().may_call_tools());
    s.run(&["-p", "/chat /dev app"]).exits(0);
    assert_has(&s.model.last_request().last_user_text(), "/dev app");
    s.run(&["-p", "/help"]).exits(2);
    s.run(&["-p", "/fixx"]).exits(2);

    s.run(&["schedule", "add", "nightly", "--every", "1h", "--yes", "-p", "/fix 7"]).exits(0);
    s.run(&["schedule", "run", "nightly"]).exits(0);
    assert!(s.model.last_request().mentions("Fix 7."));
}

#[test]
fn the_terminal_completes_lists_and_calls_commands() {
    let s = story([says("First answer"), says("Second answer")]);
    s.write(
        ".claude/commands/triage.md",
        "---\ndescription: Sorts bugs\n---\nSort $ARGUMENTS @b.txt",
    );
    s.write(".claude/commands/help.md", "Shadowed");
    s.write("a.txt", "typed-file");
    s.write("b.txt", "withheld");
    let terminal = testkit::Terminal::open(&s, &["/triage @a.txt"], 70, 100);
    terminal.wait_for("First answer");
    let request = s.model.last_request();
    assert!(request.mentions("typed-file") && !request.mentions("withheld"));
    terminal.wait_for_ending("coder>");
    terminal.send("/tria\t");
    terminal.wait_for_ending("/triage");
    terminal.send_line("all");
    terminal.wait_for("Second answer");
    assert_has(&s.model.last_request().last_user_text(), "Sort all");
    terminal.wait_for_ending("coder>");
    terminal.send_line("/help");
    terminal.wait_for("Sorts bugs");
    assert_lacks(&terminal.screen(), "Shadowed");
}
