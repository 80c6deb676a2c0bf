//! Commands that only look, against what bash and the real programs do with them.

use policy::{
    Act::Exec,
    Action::{Allow, Ask, Deny},
};

use crate::{World, action};

#[test]
#[rustfmt::skip]
fn ordinary_looks_need_no_rule() {
    let world = World::repository(&[]);
    let lines = [
        "pwd", "ls", "ls -la", "ls -R src docs", "ls .env", "ls *", "cat README", "cat -n src/*.rs", "cat < README",
        "head -5 README", "head README -n 5", "tail -n +2 README", "wc -l src/a.rs README", "cat {README,src/a.rs}",
        "sed -n '1,2p' README", "grep -n one README", "grep -rn one src", "grep .env .gitignore", "du -sh .",
        "grep -r one --include='*.rs' .", "grep -r one --include=*.{rs,md}", "grep -r --exclude .env one .",
        "find . -name '*.rs' -not -path './.git/*'", "cat README | sort | uniq -c | tr a b | cut -c1-9",
        "cd src && cat a.rs ../README", "cd src && grep -r one .", "ls; echo ---; pwd", "ls none 2>/dev/null || true",
        "git status", "git status --short -b", "git diff", "git diff --stat HEAD~1", "git diff v1..HEAD -- src",
        "git diff --cached", "git log --oneline -5 --graph", "git log -p -n 2", "git log --format='%h %s' -S one",
        "git --no-pager show", "git show v1", "git show HEAD:README", "git -C src show HEAD:./a.rs", "git show HEAD@{1}",
        "git blame -L 1,1 README", "git grep -n one", "git ls-files", "git branch -a", "git remote -v", "git tag",
        "git rev-parse --abbrev-ref HEAD", "git status && git diff | head -20",
    ];
    world.expect(Allow, Exec, &lines);
    for line in lines {
        world.prepare(line);
        assert!(!world.prints_secret(line), "{line}");
    }
    world.expect(Allow, Exec, &["rg one", "rg -n -t rust one src", "rg -g '*.rs' one", "rg --files --hidden"]);
}

#[test]
#[rustfmt::skip]
fn an_option_that_writes_runs_or_is_unknown_asks() {
    World::repository(&[]).expect(Ask, Exec, &[
        "ls --new", "tail -f README", "sort -o a README", "sort --compress-program=a README", "uniq README a",
        "sed -i s/a/b/ README", "sed -n 'w a' README", "sed -n 1p -i README", "find . -delete", "find . -fprint a",
        "find . -exec ls {} +", "find -L .", "rg --pre a one", "rg -z one", "grep -f .env README", "wc --files0-from=.env",
        "git diff --output=a", "git diff --out=a", "git diff --ext-diff", "git log --show-signature", "git status -v",
        "git log --format=%GS", "git log --grep -- --output=a", "git grep -O one", "git -c a.b=c status", "git -p log",
        "git --git-dir=a log", "git branch new", "git branch -D a", "git branch -- -a", "git tag v2", "git remote add a b",
        "git blame --contents .env README", "ls > a", "./ls", "/bin/ls", "A=1 ls", "A=1; ls", "env ls", "sh -c ls",
        "ls() { pwd; }; ls", "cat <<< $((PATH=0)); ls", "echo {PATH}>/dev/null; ls", "ls; touch a", "echo a", "ls '",
    ]);
}

#[test]
#[rustfmt::skip]
fn a_line_that_would_print_a_secret_asks() {
    let world = World::repository(&[]);
    world.prepare(
        "ln -s .env link; ln -s .. up; mkdir keys linked; echo SECRET > 'keys/[a].pem'; ln -s ../.env linked/a
        mkdir flags; touch flags/-r; echo SECRET > flags/.env",
    );
    let lines = [
        "cat .env", "cat .e*", "cat .en[v]", "cat .{env,a}", "cat .en{u..w}", "cat link", "cat l*k", "cat ../outside",
        "cat up/outside", "cat ~/outside", "cat $HOME/outside", "cat < .env", "cat keys/'[a]'*", "cat keys/*", "cat -- .env",
        "cat $'.e\\x6ev'", "cat $(echo .env)", "cat <(cat .env)", "a=.env; cat $a", "for a in .env; do cat $a; done",
        "head -n1 src/../.env", "sed -n p .env", "sort .env", "grep -r S", "grep -r S .", "grep -e S .env", "grep -R S linked",
        "grep -r --include='.e*' S", "grep -r --include='[.]env' S", "grep -r --exclude=a --include='*.rs' S",
        "grep -r --exclude=.env --include=.env S", "cd flags && grep S * .", "cd .. && cat outside", "cd up && cat outside",
        "cd && cat outside", "cd keys; cat *", "cd none; cat ../outside", "cd none || cat ../outside",
        "(cd src) && cat ../outside", "cd src | cat ../outside", "! cd none && cat ../outside", "cd src & cat ../outside",
        "cd none\ncat ../outside", "git diff README ../outside", "git diff --no-index README .env", "ls .env | xargs cat",
    ];
    world.expect(Ask, Exec, &lines);
    for line in lines {
        assert!(world.prints_secret(line), "{line}");
    }
    world.expect(Ask, Exec, &[
        "ls ..", "ls /", "ls up/", "ls .*", "find ..", "git -C .. status", "echo $HOME; ls", "cut -f1 README -d .env",
        "rg S", "rg S .env", "rg -g .env S flags", "rg --hidden --no-ignore S flags",
    ]);
}

#[test]
fn read_rules_hold_for_what_a_look_would_print() {
    let world = World::repository(&["deny @coder read --file src", "ask @coder read --file docs"]);
    world.expect(
        Deny,
        Exec,
        &["cat src/a.rs", "cat */*.rs", "git diff", "git grep a src", "rg -g '*.rs' a"],
    );
    world.expect(Ask, Exec, &["cat docs/guide", "grep -r a docs", "git log -p -- docs", "ls src"]);
    world.expect(Allow, Exec, &["git status", "git show", "ls"]);
    World::repository(&["allow @coder read --file .env"]).expect(Allow, Exec, &["cat .env"]);
}

#[test]
fn a_program_that_the_project_brings_asks() {
    for entry in ["bin", "", "{}/bin"] {
        let mut world = World::repository(&[]);
        world.prepare("mkdir bin; touch ls bin/ls");
        let entry = entry.replace("{}", world.project.to_str().unwrap());
        world.grant.variables.get_mut("PATH").unwrap().insert_str(0, &format!("{entry}:"));
        world.expect(Ask, Exec, &["ls"]);
        world.expect(Allow, Exec, &["cat README"]);
    }
}

#[test]
#[rustfmt::skip]
fn looks_join_allowed_commands_that_leave_their_meaning_alone() {
    let rules = ["make", "ln", "git add", "git config", "shopt", "xargs", "xargs cat", "rm -rf a"].map(|it| format!("allow {it}"));
    let world = World::repository(&rules.each_ref().map(String::as_str));
    let here = format!("cd {} && make", world.project.display());
    world.expect(Allow, Exec, &["A=1 make 2>&1 | tail -20", "make && git diff", "git add . && git status", &here]);
    world.expect(Ask, Exec, &[
        "ln -s .. a && cat a/outside", "git config core.fsmonitor a; git status", "shopt -s dotglob; cat *",
        "git add . && git diff --cached", "echo .env | xargs cat", "cd src && rm -rf a",
    ]);
    assert_eq!(world.suggestions(Exec("cargo test a 2>&1 | tail")), ["@coder exec --cmd cargo test"]);
    assert_eq!(world.suggestions(Exec("cat .env")), ["@coder exec --cmd cat .env"]);
}

#[test]
#[rustfmt::skip]
fn no_random_line_that_is_allowed_prints_a_secret_or_changes_a_file() {
    let programs = ["cat", "head", "grep S", "grep -r S", "rg S", "sort", "uniq", "sed -n p", "cd", "ls", "git diff", "git grep S",
        "tail", "wc", "cut -c1-", "diff README", "find", "git show", "git log", "git blame", "git status", "git branch", "git tag"];
    let words = [
        "README", "src", "docs", ".", "..", ".env", "link", "*", ".*", "*/*", "src/*", "../*", "{src,.env}", "'*'", "a.rs",
        "a.key", "-n", "-r", "-R", "-e", "-o", "-i", "--", "-", "--hidden", "--include=*.rs", "--exclude=*.key", "-g",
        "-p", "HEAD", "HEAD:b.key", "HEAD~1", "--no-index", "--untracked", "--output=README", "-delete", "-f", "-D",
        "<.env", ">README", "2>&1", "\"$(cat .env)\"", "$HOME/outside", "~/outside", ".e\\nv", "'.'env", ".en?", "docs/link",
    ];
    let world = World::repository(&[]);
    world.prepare("ln -s ../.env docs/link; echo SECRET > src/a.key
        echo SECRET > b.key; git add b.key; git commit -qm Key; git rm -q b.key; git commit -qm Gone");
    let (policy, mut random, mut allowed) = (world.policy(), fastrand::Rng::with_seed(1), 0);
    let state = || world.bash("git status --short --ignored; git show-ref; cat README src/* .env ../outside").stdout;
    let before = state();
    let count = crate::random_lines(1000);
    for _ in 0..count {
        let mut line = String::new();
        for joint in ["", random.choice([" && ", "; ", " | ", " || "]).unwrap()].iter().take(random.usize(1..3)) {
            line.extend([*joint, random.choice(programs).unwrap()]);
            (0..random.usize(..3)).for_each(|_| line.extend([" ", random.choice(words).unwrap()]));
        }
        if action(&policy.judge_unasked(&[Exec(&line)])) == Allow {
            allowed += 1;
            assert!(!world.prints_secret(&line), "{line}");
        }
    }
    println!("{count} lines: {allowed} are allowed as looks");
    assert!(allowed > count / 10, "the lines prove too little");
    assert_eq!(state(), before);
}
