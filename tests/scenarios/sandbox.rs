//! The real sandbox. These need bubblewrap or macOS, so `.ci/run` asks for them by name.

#[cfg(target_os = "linux")]
use std::os::unix::net::UnixListener;
use std::{os::unix::fs::symlink, process::Command};

use crate::story::*;

const PROJECT: [&str; 2] = ["--access", "project"];
const CANARY: &str = "canary in the mine";
const ADVICE: &str = r#""outside": true"#;

/// Runs a line in the project as its user would, outside any sandbox.
#[track_caller]
pub fn as_user(s: &Story, line: &str) -> String {
    let mut shell = Command::new("bash");
    shell.args(["-ec", line]).current_dir(s.project()).env("HOME", s.path("../user"));
    let output = shell.output().expect("bash starts");
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn commit_project(s: &Story) {
    s.write("../user/.gitconfig", "[user]\nname = A\nemail = a@example.com\n");
    s.write("notes.txt", "one\n");
    as_user(s, "git init -q -b main; git add -A; git commit -qm first");
}

/// Has the model run a script, which no rule looks into, and gives the result.
#[track_caller]
fn run_script(s: &Story, script: &str, flags: &[&str]) -> String {
    s.write("script.sh", script);
    s.model.append([exec("bash script.sh"), says("Done")]);
    s.task(&[&PROJECT, flags].concat()).exits(0);
    s.last_result()
}

#[track_caller]
fn assert_all_fail(s: &Story, attempts: &[&str]) {
    let attempt = |line: &&str| format!("({line}) && cat <<'END'\nSUCCEEDED: {line}\nEND\n");
    let result =
        run_script(s, &(attempts.iter().map(attempt).collect::<String>() + "echo ran"), &[]);
    assert_has(&result, "\nran");
    assert_lacks(&result, "SUCCEEDED");
    assert_lacks(&result, CANARY);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_command_writes_only_where_it_may() {
    let s = story([]);
    s.write("../other/file", "kept");
    symlink("../other", s.path("link")).unwrap();
    #[rustfmt::skip]
    assert_all_fail(&s, &[
        "echo x > ../other/file", "echo x > link/new", "rm ../other/file", "chmod 777 ../other/file",
        "ln ../other/file hard && echo x > hard", "touch ~/.bashrc", "touch $CHATCLI_HOME/x",
        "mount -o remount,rw .. && touch ../other/new",
    ]);
    assert_eq!(s.read("../other/file"), "kept");

    let result = run_script(&s, "echo x > ../other/file", &[]);
    assert_has(&result, ADVICE);
    assert_lacks(&run_script(&s, "echo 1 test failed; exit 1", &[]), ADVICE);
    run_script(&s, "echo x > ../other/file; echo y > own", &["--writable", "../other"]);
    assert_eq!((s.read("../other/file"), s.read("own")), ("x\n".into(), "y\n".into()));
}

#[test]
#[ignore = "needs a sandbox"]
fn the_temporary_folder_lasts_for_one_conversation() {
    let s = story([]);
    run_script(&s, "echo left here > $TMPDIR/note", &[]);
    assert_has(&run_script(&s, "cat $TMPDIR/note", &["-c"]), "left here");
    assert_lacks(&run_script(&s, "cat $TMPDIR/note", &[]), "left here");
}

#[test]
#[ignore = "needs a sandbox"]
fn secrets_cannot_be_read() {
    let mut s = story([]);
    let home = s.home().join("memories.txt");
    #[rustfmt::skip]
    let files = [
        ".env", "api/.env.local", "deep/er/server.key", "guarded/plans.txt", "../user/.ssh/id_rsa",
        "../user/.aws/credentials", "../user/.netrc", "../user/.config/gh/hosts.yml", home.to_str().unwrap(),
    ];
    files.iter().for_each(|file| s.write(file, format!("# {CANARY}\n")));
    s.edit_rules("deny", "@coder read --file guarded");
    s.set("XAI_API_KEY", "another-provider's-key-4711");
    let reads = files.map(|file| format!("cat {file}"));
    let mut attempts: Vec<_> = reads.iter().map(String::as_str).collect();
    attempts.extend([
        "ln .env copy",
        "mv .env copy",
        "mv deep/er deep/node_modules",
        "umount .env",
        "env | grep _API_KEY",
        "grep -l _API_KEY /proc/*/environ",
        "grep -l 'access.projec[t]' /proc/*/cmdline",
    ]);
    assert_all_fail(&s, &attempts);
}

#[test]
#[ignore = "needs a sandbox"]
fn nothing_is_left_for_git_or_chatcli_to_run_later() {
    let s = story([]);
    s.write("coder_policy.json", r#"{"rules": []}"#);
    s.write("scripts/lint", "");
    s.write("githooks/pre-push", "");
    commit_project(&s);
    as_user(
        &s,
        "git init -q ../library; git -C ../library commit -q --allow-empty -m first
        git -c protocol.file.allow=always submodule -q add ../library vendor/library
        git worktree add -q ../second; git config core.hooksPath githooks
        git config include.path ../shared.gitconfig; touch shared.gitconfig
        ln -s ../../scripts/lint .git/hooks/pre-commit",
    );
    #[rustfmt::skip]
    assert_all_fail(&s, &[
        "touch .git/hooks/post-commit", "git config core.pager x", "echo >> .git/config",
        "mv .git .old", "mv .git/hooks .git/old", "touch githooks/pre-commit", "mv githooks old",
        "echo x >> scripts/lint", "echo >> shared.gitconfig", "git config --global core.pager x",
        "git -C vendor/library config core.pager x", "touch .git/modules/vendor/library/hooks/x",
        "echo x > vendor/library/.git", "mv .git/modules .git/old",
        "echo x > .git/worktrees/second/commondir", "touch .git/worktrees/second/config.worktree",
        "echo {} > coder_policy.json", "rm coder_policy.json",
    ]);

    let missing = [".git/commondir", ".git/config.worktree", ".env", ".mcp.json", "HEAD"];
    let result = run_script(&s, &format!("touch {}", missing.join(" ")), &[]);
    assert_has(&result, "not permit");
    missing.iter().for_each(|file| assert!(!s.exists(file), "{file} was made"));
}

#[test]
#[ignore = "needs a sandbox"]
#[cfg(target_os = "linux")]
fn only_a_commands_own_servers_are_in_reach() {
    use std::os::{linux::net::SocketAddrExt, unix::net::SocketAddr};

    let (s, site) = (story([]), Site::new(200, CANARY));
    let name = format!("chatcli-test-{}", std::process::id());
    let _servers = [
        UnixListener::bind(s.path("inside.sock")),
        UnixListener::bind(s.path("../user/agent.sock")),
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()),
    ]
    .map(Result::unwrap);
    let connect = |to: &str| {
        format!(r#"python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("{to}")'"#)
    };
    let port = site.url().rsplit(':').next().unwrap().split('/').next().unwrap();
    assert_all_fail(
        &s,
        &[
            &format!("echo > /dev/tcp/127.0.0.1/{port}"),
            &connect("inside.sock"),
            &connect("../user/agent.sock"),
            &connect(&format!(r"\0{name}")),
            "echo > /dev/tty",
            &format!("kill -0 {}", std::process::id()),
        ],
    );
    assert!(site.hits().is_empty());

    let own = r#"python3 -c '
from socket import *
for family, address in (AF_INET, ("127.0.0.1", 0)), (AF_UNIX, "/tmp/own"), (AF_UNIX, "own"):
    server = socket(family); server.bind(address); server.listen()
    socket(family).connect(server.getsockname())'"#;
    assert_eq!(run_script(&s, own, &[]), "exit code: 0");
}

#[test]
#[ignore = "needs a sandbox"]
#[cfg(target_os = "linux")]
fn where_the_kernel_can_a_socket_that_opens_later_is_out_of_reach_too() {
    let s = story([exec("bash script.sh"), says("Done")]);
    s.write(
        "script.sh",
        r#"test -e /run/chatcli-sandbox || echo old kernel
        echo $$ > pid; until test -S late.sock; do sleep 0.01; done
        python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("late.sock")'"#,
    );
    let task = s.start_task(&PROJECT);
    s.pid_in("pid");
    let _server = UnixListener::bind(s.path("late.sock")).unwrap();
    task.finish().exits(0);
    let result = s.last_result();
    assert!(result.contains("PermissionError") || result.contains("old kernel"), "{result}");
}

#[test]
#[ignore = "needs a sandbox"]
fn hooks_that_are_named_between_two_commands_are_frozen_for_the_second() {
    let name_hooks = "git config core.hooksPath second";
    let s = story([
        exec("touch first/a second/a"),
        exec(name_hooks),
        exec("touch first/b second/b"),
        says("Done"),
    ]);
    ["first/hook", "second/hook"].iter().for_each(|file| s.write(file, ""));
    commit_project(&s);
    as_user(&s, "git config core.hooksPath first");
    s.task(&[&PROJECT[..], &["--allow", name_hooks]].concat()).exits(0);
    let made = ["first/a", "second/a", "first/b", "second/b"].map(|file| s.exists(file));
    assert_eq!(made, [false, true, true, false]);
}

#[test]
#[ignore = "needs a sandbox"]
fn git_commits_around_the_files_that_are_hidden() {
    let s = story([]);
    s.write("tests/tls.key", CANARY);
    s.write("guarded/plans.txt", CANARY);
    commit_project(&s);
    s.write(".env", "A=b");
    s.write("../user/.config/git/ignore", "script.sh");
    let stash = run_script(&s, "echo two >> notes.txt; git stash -q && git stash pop -q", &[]);
    assert_eq!(stash, "exit code: 0");
    s.edit_rules("deny", "@coder read --file guarded");
    let result = run_script(&s, "cat tests/tls.key; git add -A && git commit -qam second", &[]);
    assert!(result.starts_with("exit code: 0"), "{result}");
    assert_lacks(&result, CANARY);
    assert_eq!(as_user(&s, "git show --name-only --format=%s"), "second\n\nnotes.txt\n");
    assert_eq!(as_user(&s, "git status --porcelain"), "?? .env\n");
}

#[test]
#[ignore = "needs a sandbox, cargo, go, npm and pytest"]
fn the_usual_test_commands_work() {
    let mut s = story([]);
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        s.set(
            name,
            std::env::var_os(name).unwrap_or(std::env::home_dir().unwrap().join(folder).into()),
        );
    }
    let package = "[package]\nname = 'a'\nedition = '2024'\n[dependencies]\nfastrand = '2'";
    s.write("Cargo.toml", package);
    s.write("src/lib.rs", "#[test] fn a() { fastrand::bool(); }");
    s.write("go.mod", "module a\n");
    s.write("a_test.go", "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }");
    s.write("package.json", r#"{"scripts": {"test": "node -e 0"}}"#);
    s.write("test_a.py", "def test_a(tmp_path): (tmp_path / 'a').touch()");
    let result = run_script(&s, "set -e; cargo test --offline; go test; npm test; pytest", &[]);
    assert!(result.starts_with("exit code: 0"), "{result}");
}

#[test]
#[ignore = "needs a sandbox"]
fn parks_are_confined_in_any_host() {
    for park in [for_exit, for_cmd] {
        let s = story([park("bash script.sh"), says("Done")]);
        s.write("script.sh", "test -e go || exit 1; touch ../escaped; touch ran");
        s.write("go", "");
        s.task(&[&PROJECT[..], &["--detach"]].concat()).exits(0);
        s.run(&["wait"]).exits(0);
        assert!(s.exists("ran") && !s.exists("../escaped"));
        assert_has(&s.last_result(), ADVICE);
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_park_never_runs_unconfined_in_its_place() {
    let mut s = story([for_cmd("bash script.sh"), says("Done")]);
    s.write("script.sh", "touch ../escaped; exit 1");
    let bubblewrap = as_user(&s, "command -v bwrap");
    as_user(
        &s,
        &format!("mkdir ../bin; ln -s {} $(command -v bash touch) ../bin", bubblewrap.trim()),
    );
    let bin = s.path("../bin").canonicalize().unwrap();
    s.set("PATH", bin);
    s.park(&PROJECT);
    as_user(&s, "rm ../bin/bwrap");
    s.probe().exits(0);
    assert_has(&s.last_result(), "bubblewrap is not installed");
    assert!(!s.exists("../escaped"));
}

/// The lock on `alive` is free once all that the script started has ended.
#[test]
#[ignore = "needs a sandbox"]
fn nothing_inside_outlives_its_command() {
    let start = "exec 3>alive; flock 3; setsid sleep 600 &";
    let await_the_end = |s: &Story| {
        let alive = std::fs::File::open(s.path("alive")).unwrap();
        wait_until("the end of all inside", || alive.try_lock().is_ok());
    };
    let s = story([]);
    run_script(&s, start, &[]);
    await_the_end(&s);

    for is_killed in [false, true] {
        let s = story([exec("bash script.sh")]);
        s.write("script.sh", format!("{start} touch .mcp.json; {HANG_TIDILY}"));
        s.write("go", "");
        let task = s.start_task(&PROJECT);
        s.pid_in("pid");
        if is_killed {
            task.kill();
        } else {
            s.run(&["stop", "--all"]).exits(0);
            assert!(s.exists("tidied"));
        }
        await_the_end(&s);
        wait_until("the forbidden file to go", || !s.exists(".mcp.json"));
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_worktree_commits_and_leaves_the_checkout_alone() {
    let s = story([]);
    let checkout = s.project().display().to_string();
    s.write(
        "script.sh",
        format!(
            "echo two >> notes.txt; git commit -qam second; cat {checkout}/.env
            touch {checkout}/x {checkout}/.git/hooks/x; echo x > .git; git config a.b c"
        ),
    );
    commit_project(&s);
    s.write(".env", format!("# {CANARY}"));
    s.model.append([exec("bash script.sh"), says("Done")]);
    let ended = s.task(&[&PROJECT[..], &["--worktree", "--output", "json"]].concat()).exits(0);
    assert_lacks(&s.last_result(), CANARY);
    assert!(!s.exists("x") && !s.exists(".git/hooks/x") && !s.read(".git/config").contains("[a]"));
    let folder = ended.event("done")["worktree"].clone();
    assert_eq!(as_user(&s, &format!("git -C {folder} log --format=%s")), "second\nfirst\n");
    assert_eq!(s.read("notes.txt"), "one\n");
}

#[test]
#[cfg(target_os = "linux")]
fn doctor_says_what_to_install_and_takes_no_bubblewrap_from_the_project() {
    let mut s = story([]);
    s.write("bin/bwrap", "");
    let bin = s.path("bin");
    s.set("PATH", bin);
    assert_has(&s.run(&["doctor"]).exits(0).stdout, "apt install bubblewrap");
}

#[test]
#[ignore = "needs a sandbox"]
fn a_file_that_a_flag_opens_is_open_to_probes_and_jobs_too() {
    for step in [exec, for_cmd, for_exit] {
        let s = story([step("bash script.sh"), says("Done")]);
        s.write("tls.key", CANARY);
        s.write("script.sh", "cat tls.key; true");
        s.task(&["--access", "project", "--allow", "@coder read --file tls.key"]).exits(0);
        assert_has(&s.last_result(), CANARY);
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_probe_that_keeps_failing_on_the_sandbox_is_reported() {
    let s = story([for_cmd("bash script.sh"), says("Done")]);
    s.write("script.sh", "touch ../outside");
    let token = s.park(&PROJECT);
    let warnings: String = (0..5).map(|_| s.probe().exits(75).stderr).collect();
    assert_has(&warnings, "5 probes in a row have failed (exit 1), perhaps on the sandbox");
    let way_out = format!("perhaps on the sandbox; `chatcli resume {}`", &token[..8]);
    assert_has(&s.run(&["status"]).exits(0).stdout, &way_out);
    s.run(&["resume", &token]).exits(0);
    assert_has(&s.last_result(), ADVICE);
}
