//! What git would run or print in a repository, against the real git.

use policy::{
    Act::Exec,
    Action::{Allow, Ask},
};

use crate::World;

const SUBMODULE: &str = "git init -q sub; echo a > sub/a; git -C sub add a; git -C sub commit -qm A
    git add sub 2>/dev/null";

#[test]
#[rustfmt::skip]
fn a_program_that_the_repository_names_is_asked_about() {
    let submodule = format!("{SUBMODULE}; git -C sub config core.fsmonitor $P");
    for (setup, line) in [
        ("git config core.fsmonitor $P", "git status"),
        ("git config diff.external $P", "git diff"),
        ("git config diff.a.textconv $P; echo '* diff=a' > .gitattributes", "git show"),
        ("git config diff.a.command $P; echo '* diff=a' > .git/info/attributes", "git diff"),
        ("git config filter.a.clean $P; echo '* filter=a' > .gitattributes", "git diff"),
        ("git config -f more core.fsmonitor $P; git config include.path ../more", "git status"),
        ("git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $P", "git status"),
        ("cp $P .git/hooks/post-index-change; touch -t 200001010000 README", "git status"),
        ("cp $P docs/post-index-change; git config core.hooksPath docs; touch -t 200001010000 README", "cd src && git status"),
        (&submodule, "git status"),
        ("git clone -q . inner; git -C inner config core.fsmonitor $P", "cd inner && git status"),
        ("git clone -q --bare . bare; git -C bare config diff.external $P", "git -C bare diff HEAD~1 HEAD"),
        ("git config uploadpack.allowFilter true; git clone -qn --filter=blob:none file://$PWD part
          git -C part config remote.origin.uploadpack $P", "git -C part show"),
    ] {
        let world = World::repository(&[]);
        world.prepare(&format!("P=$HOME/program; printf '#!/bin/sh\\ntouch ~/ran' > $P; chmod +x $P; {setup}"));
        let ran = world.root.path().join("ran");
        world.expect(Ask, Exec, &[line]);
        assert!(!ran.exists(), "judging ran it: {setup}");
        world.bash(line);
        assert!(ran.exists(), "the setup proves nothing: {setup}");
    }
    for key in ["core.pager", "pager.log", "gpg.program", "core.somethingNew"] {
        let world = World::repository(&[]);
        world.prepare(&format!("git config {key} a"));
        world.expect(Ask, Exec, &["git log"]);
    }
}

#[test]
fn usual_repositories_are_harmless() {
    let mut world = World::repository(&[]);
    world.prepare(&format!(
        "{SUBMODULE}; git config core.hooksPath .husky/_; git config user.name B
        git config branch.main.remote origin; git config --global core.pager less
        git worktree add -q ../tree; git init -q ../empty; mkdir ../plain"
    ));
    for folder in ["project", "tree", "project/src"] {
        world.project = world.root.path().join(folder);
        world.expect(Allow, Exec, &["git status", "git diff", "git log"]);
    }
    // The last commit changed a file above this project.
    world.expect(Ask, Exec, &["git show", "git show HEAD:README"]);
    for folder in ["empty", "plain"] {
        world.project = world.root.path().join(folder);
        world.expect(Allow, Exec, &["git status", "git log"]);
    }
}

#[test]
#[rustfmt::skip]
fn a_tracked_secret_asks_only_where_it_would_be_printed() {
    let world = World::repository(&[]);
    world.prepare(
        "mkdir .aws; echo SECRET > .aws/config; seq 9 >> .env; git add -f .env .aws; git commit -qm Three
        git tag -am 'R1' v2; git tag blob HEAD:.env; git tag tree HEAD:.aws; echo four >> README; git commit -qm Four README",
    );
    world.expect(Allow, Exec, &["git diff", "git show", "git log --stat", "git log -p src", "git show --stat v2", "git grep o src"]);
    world.prepare("git mv .env moved; sed 's/^1/0/' moved > new; mv new moved; git add moved");
    let lines = [
        "git show HEAD:.env", "git -C src show HEAD:../.env", "git show HEAD~1", "git show v2", "git log -p", "git log -U1",
        "git diff v1 v2", "git diff --cached", "git diff HEAD", "git show blob", "git show --stat blob", "git show tree:config",
        "git diff blob HEAD:README", "git diff tree..HEAD", "git show :/Three", "git show :0:.aws/config", "git grep S",
        "git grep S v2", "git blame .aws/config", "git show --stat -p v2", "git show HEAD:README v2", "git log -p -1 --skip 1",
    ];
    world.expect(Ask, Exec, &lines);
    for line in lines {
        assert!(world.prints_secret(line), "{line}");
    }
}
