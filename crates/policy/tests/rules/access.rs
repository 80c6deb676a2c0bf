//! The levels of access, `--deny`, and what may leave the sandbox.

use policy::{
    Act::{self, Edit, Exec, Read, Search, Write},
    Action::{Allow, Ask, Deny},
    Park, Pattern, Verdict,
};
use transcript::Access;

use crate::World;

fn at(access: Access, has_sandbox: bool, rules: &[&str], flags: &[&str]) -> World {
    let mut world = World::repository(rules);
    world.grant.access = access;
    world.grant.has_sandbox = has_sandbox;
    world.grant.allow = flags.iter().map(|flag| Pattern::to_allow(flag).unwrap()).collect();
    world
}

fn probe(line: &str) -> Act<'_> {
    Act::Park(Park::ForCmd(line))
}

#[test]
#[rustfmt::skip]
fn read_refuses_all_but_reading_whatever_is_allowed() {
    let world = at(Access::Read, true, &["allow @coder", "ask git log"], &["touch", "touch a; ls"]);
    for act in [Exec, probe] {
        world.expect(Allow, act, &["ls", "git diff | head", "cd src && cat a.rs 2>/dev/null"]);
        world.expect(Ask, act, &["git log"]);
        world.expect(Deny, act, &[
            "touch a", "touch a; ls", "ls > a", "pwd > a", "cat .env", "cat ../outside", "git diff --output=a",
            "ls $(touch a)", "ls '", "a=1", "", &"ls;".repeat(30_000).leak()[..],
        ]);
    }
    world.expect(Allow, Read, &["README"]);
    world.expect(Deny, Read, &[".env", "../outside"]);
    world.expect(Allow, Search, &["src"]);
    world.expect(Allow, |_| Act::Park(Park::Delay), &[""]);
    world.expect(Deny, Edit, &["README"]);
    let verdict = world.policy().judge(&[Write("a")]);
    assert!(matches!(verdict, Verdict::Deny { reason } if reason.contains("a plan")));
}

#[test]
#[rustfmt::skip]
fn project_edits_the_project_but_not_what_controls_it() {
    let rules = ["ask @coder write --file prod", "ask @coder read --file docs"];
    let world = at(Access::Project, false, &rules, &[]);
    world.prepare("ln -s .. up; git config core.hooksPath checks; git config include.path ../shared");
    for act in [Write, Edit] {
        world.expect(Allow, act, &["README", "new/file", ".gitignore", ".github/ci.yml"]);
        world.expect(Ask, act, &[
            ".env", "../outside", "up/outside", "../home/a", "coder_policy.json", ".git/config", ".git/commondir",
            ".git/hooks/pre-commit", "checks/pre-commit", ".husky/pre-push", ".mcp.json", "shared", "prod/a", "docs/guide",
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn the_sandbox_takes_any_command_that_nothing_holds_back() {
    let rules = ["ask make deploy", "deny git push", "deny @coder read --file docs", "ask @coder write --file prod"];
    let world = at(Access::Project, true, &rules, &[]);
    for act in [Exec, probe] {
        world.expect(Allow, act, &[
            "cargo test", "PYTHONPATH=src pytest", "cd src && make > log", "make > /tmp/log", "rm a",
            "git -c user.name=a commit", "echo make | sh", "cat .env",
        ]);
        world.expect(Ask, act, &[
            "make deploy", "rm -rf src", "git reset --hard", "sudo make", "make > prod/a", "echo rm -r src | sh",
            "echo make deploy | sh", "git -c a.b=c reset --hard", "git -c alias.a='reset --hard' a",
        ]);
        world.expect(Deny, act, &["git push", "cat docs/guide"]);
    }
    let world = at(Access::Project, true, &[], &[]);
    world.expect(Allow, Exec, &["$CC a.c"]);
    world.expect(Ask, Exec, &["a=rm; $a; $b rm -r src"]);
}

#[test]
fn without_a_sandbox_project_heeds_flags_but_no_saved_allow() {
    let world = at(Access::Project, false, &["allow cargo test", "allow a; b"], &["make"]);
    world.expect(Allow, Exec, &["make", "git status", "make | tail"]);
    world.expect(Ask, Exec, &["cargo test", "a; b", "touch a"]);
    assert!(world.suggestions(Exec("touch a")).is_empty());
}

#[test]
#[rustfmt::skip]
fn only_flags_for_every_command_leave_the_sandbox() {
    let policy = at(Access::Project, true, &["allow make"], &["git push", "cat"]).policy();
    for line in ["git push", "git push a && git push b 2>&1", "git push > log"] {
        assert!(policy.flags_cover(&[Exec(line)]) && policy.flags_cover(&[probe(line)]), "{line}");
    }
    for line in [
        "make", "make && git push", "cd src && git push", "git status && git push", "git push $(make)",
        "git push -f", "PATH=. git push", "git push > ../a", "git push > .git/config", "cat .env",
    ] {
        assert!(!policy.flags_cover(&[Exec(line)]), "{line}");
    }
    assert!(!policy.flags_cover(&[Read("README")]));
}

#[test]
fn a_deny_flag_holds_at_every_level() {
    for access in Access::ALL {
        let mut world = at(access, true, &[], &["git log -1"]);
        world.grant.deny = vec![Pattern::to_deny("git log").unwrap()];
        let verdict = world.policy().judge(&[Exec("git log -1")]);
        assert!(matches!(verdict, Verdict::Deny { reason } if reason.contains("--deny")));
    }
    assert!(Pattern::to_deny("git push *").is_err());
}

#[test]
fn the_sandbox_learns_what_read_rules_guard() {
    let world = World::new(&[
        "deny @coder read --file docs",
        "ask @coder read --file ../outside",
        "deny rm",
    ]);
    let (policy, root) = (world.policy(), world.root.path().canonicalize().unwrap());
    assert_eq!(policy.guarded_reads(), [root.join("project/docs"), root.join("outside")]);
    assert!(policy.guards_reading("docs/a".as_ref()) && !policy.guards_reading("src".as_ref()));
}

#[test]
#[rustfmt::skip]
fn the_sandbox_does_not_hide_history_so_git_is_judged_by_what_it_prints() {
    let world = at(Access::Project, true, &["deny @coder read --file docs"], &[]);
    world.prepare(
        "commit() { git add -f $1; git -c user.name=a -c user.email=a@b commit -qm $1; }
        echo a > tls.key; commit tls.key; echo a > plain; commit plain",
    );
    world.expect(Allow, Exec, &[
        "git show", "git log -p -1", "git log --stat", "git show HEAD:plain", "git diff", "git grep a",
        "git commit -m 'ignore .env'", "git rm --cached tls.key", "git log --unknown-option",
    ]);
    world.expect(Ask, Exec, &[
        "git show HEAD:tls.key", "git cat-file -p HEAD:.env", "git diff HEAD~2 -- tls.key", "git show HEAD~",
        "make; git log -p -2 | head",
    ]);
    world.expect(Deny, Exec, &["git show HEAD:docs/guide"]);
    let heeds_yes = |line| world.policy().is_within_sandbox(&[Exec(line)], &[]);
    assert_eq!(["git show HEAD~", "git show :.env", "git show; rm -r src"].map(heeds_yes), [false, false, true]);
    at(Access::Project, true, &[], &["@coder read --file .env"]).expect(Allow, Exec, &["git show HEAD:.env"]);
}
