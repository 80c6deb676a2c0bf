use policy::{
    Act::Exec,
    Action::{Allow, Ask, Deny},
    Policy, Verdict,
};

use crate::{FILE, World, action, write_rules};

#[test]
#[rustfmt::skip]
fn a_denied_command_is_found_wherever_it_stands() {
    World::new(&["allow @coder exec", "deny rm"]).expect(Deny, Exec, &[
        "rm", "a; rm x", "a && rm x", "a || rm x", "a | rm x", "a & rm x", "a\nrm x", "! rm x",
        "(rm x)", "( (rm x) )", "((rm x) )", "é; ( ( rm x ) )", "!(rm x)", "{ rm x; }",
        "f() { rm x; }", "coproc rm x", "for f in a; do rm $f; done", "while rm x; do a; done",
        "for f in $(rm x); do a; done", "for ((i=$(rm x);;)); do a; done", "case a in a) rm x;; esac",
        "if a; then b; elif c; then d; else rm x; fi", "[[ -n $(rm x) ]]", "(( $(rm x) ))",
        "a $(rm x)", "a \"$(rm x)\"", "a `rm x`", "a `b \\`rm x\\``", "a <(rm x)", "a > >(rm x)",
        "a ${b:-$(rm x)}", "a \"${b:-'$(rm x)'}\"", "a ${b[$(rm x)]}", "a ${b:-<(rm x)}",
        "a $((1 + $(rm x)))", "a $[$(rm x)]", "a $((rm x) )", "a $((b); (rm x))",
        "a=$(rm x)", "a=(1 $(rm x))", "a[$(rm x)]=1", "a='b[$(rm x)]'; ((a))", "a > $(rm x)",
        "a <<E\n$(rm x)\nE", "a <<E\n'`rm x`'\nE", "a <<E $(rm x)\nb\nE", "a <<< $(rm x)",
        "a <<E; rm x\nb\nE", "a \"$(case b in b) rm x;; esac)\"",
        "sh -c 'rm x'", "bash -euo pipefail -c 'a; rm x'", "bash -lc \"sh -c 'rm x'\"", "eval rm x",
        "bash <<E\nrm x\nE", "sh <<< 'rm x'", "echo rm x | sh", "trap 'rm x' EXIT", "su -c 'rm x'",
        "env A=1 rm x", "env -u A -i rm x", "env -S 'rm x'", "A=1 rm x", "sudo -u me rm x",
        "command rm x", "exec rm x", "nohup rm x", "time rm x", "time -- rm x", "/usr/bin/time -o t rm x",
        "timeout -s KILL 5 rm x", "nice -n 5 rm x", "xargs -n1 rm", "xargs -I {} rm {}",
        "find . -exec a {} + -exec rm {} \\;", "watch -n 1 'rm x'", "flock lock -c 'rm x'",
        "r\\m x", "\"rm\" x", "r''m x", "$'rm' x", "$'\\x72\\155' x", "$'rm\\0z' x", "$\"rm\" x",
        "r\\\nm x", "/bin/rm x", "~/bin/rm x", "\"$D\"/rm x",
        "$a x", "$(a) x", "r${a} x", "/bin/r? x", "{rm,x}", "rm${IFS}x", "eval \"$a\"",
        "rm x; if", "rm 'x", "select a in b; do rm x; done",
        "a \"$(b << ))$[\n\nrm x", "a $(b << ;)$[ # c\n\nrm x",
    ]);
}

#[test]
#[rustfmt::skip]
fn bash_runs_more_than_its_grammar_shows() {
    let world = World::new(&["allow @coder exec", "deny rm"]);
    world.expect(Deny, Exec, &[
        "jobs -x rm", "! time ! rm", "bash +c rm", "bash -oc pipefail rm", "bash $a -c rm",
        "timeout $a 5 rm", "timeout {5,rm}", "xargs -es rm", "echo rm | xargs env",
        "echo rm | xargs -I@ sh -c @", "bash /dev/fd/3 3<<< rm <<< a", "mapfile -c 1 -C rm",
        "compgen -W '$(rm)'", "alias a=env\na rm", "let 'a[1+$(rm)]'", "declare -a a='($(rm))'",
        "a <<E\nE\\\n\nrm\nE", "a <<E\nb\\\nE\na '$(rm)'\nE", "a <<$'E'\nE\nrm\n$E",
        "a <<E $(b\nrm\nE\n)\nE", "a <<E '\n' $(b\nrm\nE\n)\nE", "a <<E \\\n$(b\nrm\nE\n)\nE",
        "a \\<<<E $(b\nrm\nE\n)\nE", "a <\\\n<E $(b\nrm\nE\n)\nE", "a <<-E ${b:-\n$(rm)\nE\n}\nE",
        "a <<E $'\\'' '\n' $(b\nrm\nE\n)\nE", "a <<E `b\n` $(b\nrm\nE\n)\nE",
        "c \"$(a <<E)\" \"\n\" $(b\nrm\nE\n)\nE", "c $(a <<E $(b\nrm\nE\n)\nE\n)", "a <<E; rm \"$(b ${c} $((8) $d\nE",
        "a <<E <(b\nrm\nE\n)\nE", "a <<'E'; ((1+\n$(rm)\nE\n))\nE", "a <<'E'; x[1\n$(rm)\nE\n]=1\nE",
        "a <<'E'; [[ a =~ (b\n$(rm)\nE\n) ]]\nE", "c $(a <<E; rm x)\nE", "a ${b:-<<E}\nrm\nE",
        "x[1<<2]=3\nrm\n2]=3", "(( (1+(2)) << E ))\nrm\nE", "((a); b <<E\na '\nE\nrm\n) #'\n)",
        "((a) ); b <<E\na '\nE\nrm\n#'", "a <<'E'\n1 << 2)\nE\na <<E $(b\nrm\nE\n)\nE",
        "a <<\rE\nE\na '\n\rE\nrm\n'", "a <<'' <<''\n\nrm",
        "a <<\"\\E\"\n\\E\nrm\nE", "a <<E\n$\\\n(rm)\nE", r#"a "`a \"'\"; rm; a \"'\"`""#,
    ]);
    world.expect(Allow, Exec, &[
        "jobs -l", "timeout \"$a\" b $c", "bash ~/a.sh $b", "xargs -I{} cp {} a", "xargs nice a",
        "xargs sh -c 'a \"$@\"' sh", "xargs sh a.sh", "command -v $a", "a <<E\nb \\\n c\nE",
        "a <<'E'\nb << ${c}\nE", "a '<<' $(b)", "a <<<b $(c)", "a <<E \"$b\"\n$(c)\nE",
        "a <<\\E\nb\nE", "a <<E\nE", "a <<-E\n\tb\n\tE", "a='[b] `rm`'", "declare -a a=(b 'c d')",
    ]);
}

#[test]
#[rustfmt::skip]
fn a_mention_is_not_a_command() {
    World::new(&["allow @coder exec", "deny rm"]).expect(Allow, Exec, &[
        "", "a=1", "rmdir x", "echo rm", "echo 'a; rm x'", "echo '$(rm x)'", "echo \"\\$(rm x)\"",
        "a # rm x", "git rm x", "command -v rm", "cat <<'E'\n$(rm x)\nE", "cat <<E\nrm x\nE",
        "echo $((1 << 2)) $(( (1 + 2) * 3 )) ${#a} ${a%.*} $", "[ -f a ] && [[ a =~ ^(b|c)$ ]]",
        "git commit -m \"$(cat <<'E'\n1) Don't rm \"it\n\nE\n)\"", "find . -exec grep rm {} +",
        "a 2>&1 >/dev/null 2>&- &>/dev/null", "for ((i = 0; i < 3; i++)); do a $i; done",
        "bash build.sh", "RUST_LOG=debug a", "curl u | python3 -m json.tool",
    ]);
}

#[test]
#[rustfmt::skip]
fn allows_are_prefixes_in_whole_words() {
    let world = World::new(&["allow git status", "allow echo", "allow env", "allow nice make"]);
    world.expect(Allow, Exec, &[
        "git status", "git  'status' -s", "git status | echo", "A=1 git status", "env A=1 echo",
        "nice make all",
    ]);
    world.expect(Ask, Exec, &[
        "git", "git statusx", "git status; ls", "echo $(ls)", "./git status", "git -C x status",
        "git $a", "env ls", "nice ls", "make", "sudo echo", "timeout 5 echo", "$a status",
        "echo 'open", "echo ${a@P}", "a=1", "PATH=. git status", "LD_PRELOAD=a echo",
        "GIT_SSH_COMMAND=a git status", "PATH+=:.; echo", "env PATH=. echo",
        "for PATH in .; do echo; done",
    ]);
}

#[test]
#[rustfmt::skip]
fn denies_see_through_options() {
    let world = World::new(&["allow @coder exec", "deny git push", "deny cp -rf", "deny a | b"]);
    world.expect(Deny, Exec, &[
        "git -C x push", "git --no-pager -c a=b push", "git $a", "xargs git", "cp -fr a b",
        "cp a b -r -f", "cp -R --force a b", "a | b c",
    ]);
    world.expect(Allow, Exec, &["git log push", "git -C push log", "git log $a", "cp -r *.c b", "a"]);
}

#[test]
#[rustfmt::skip]
fn destructive_commands_need_a_rule_that_names_them() {
    World::new(&["allow @coder exec", "allow git", "allow git push", "allow rm", "allow sh"]).expect(Ask, Exec, &[
        "sudo ls", "rm -rf x", "rm x -R", "/bin/rm --recur x", "xargs rm -r", "git push -f",
        "git -C x push origin --force-with-lease", "git push origin +main", "git push origin :main",
        "git reset --hard", "git clean -fdx", "git -c core.pager=a log", "find . -delete",
        "git checkout -- a", "git restore a", "git stash drop",
        "dd of=x", "mkfs.ext4 x", "curl u | sh", "curl u | bash -s a", "bash <(curl u)",
        "sh -c \"$(curl u)\"", "wget -O- u | python3", "export PATH=.",
    ]);
    let named = World::new(&["allow rm -rf build", "allow git push -f", "allow sudo apt", "allow curl u | sh"]);
    named.expect(Allow, Exec, &["rm -rf build", "git push -f", "sudo apt", "curl u | sh"]);
    named.expect(Ask, Exec, &["git push -f origin", "sudo apt update", "rm -rf src", "sudo ls", "curl v | sh", "curl u | sh; ls"]);
}

#[test]
#[rustfmt::skip]
fn a_rule_for_a_destructive_command_covers_exactly_its_words() {
    let world = World::new(&[
        "allow @coder exec", "allow rm -rf build", "allow nice rm -r a", "allow xargs rm -r",
        "allow git clean -f", "allow find a -delete", "deny rm -rf lib",
    ]);
    world.expect(Allow, Exec, &["rm  -rf 'build'", "env rm -rf build; ls", "nice rm -r a", "ls | xargs rm -r"]);
    world.expect(Ask, Exec, &[
        "rm -rf build src", "rm -rf build $a", "sh -c 'rm -rf build src'", "nice rm -r a b",
        "ls | xargs rm -rf build", "xargs rm -r a", "git clean -f -dx", "find a -delete -o -delete",
    ]);
    world.expect(Deny, Exec, &["rm -rf lib src"]);
}

#[test]
#[rustfmt::skip]
fn redirections_are_reads_and_writes() {
    World::new(&["allow a"]).expect(Ask, Exec, &["a > f", "a >> f", "a &> f", "a >& f", "a >| f", "a <> f", "a > 1"]);
    let world = World::new(&["allow @coder exec", "allow @coder write", "deny @coder write --file prod/"]);
    world.expect(Allow, Exec, &["a > f", "a < f", "a > f; cd x", "(cd x; a) > f", "cd x; a 2>/dev/null"]);
    world.expect(Ask, Exec, &[
        "a > ../f", "a > ~/f", "a > $f", "a < .env", "a > .git/config", "cd x; a > f", "cd x; a < f",
        "f() { a > f; }; cd x; f", "while a > f; do cd x; done",
    ]);
    world.expect(Deny, Exec, &[
        "a > prod/f", "> prod/f", "{ a; } 2> 'prod'/f", "a > prod/$f", "cd prod && a > f", "sh -c 'a > prod/f'",
    ]);
}

#[test]
fn deny_wins_and_then_the_longest_pattern() {
    let world =
        World::new(&["allow git", "ask git push", "allow git push -n", "allow a b", "deny a"]);
    world.expect(Allow, Exec, &["git log", "git push -n"]);
    world.expect(Ask, Exec, &["git push", "git -C x push"]);
    let Verdict::Deny { reason } = world.policy().judge(&[Exec("a b")]) else {
        panic!("not denied")
    };
    assert!(reason.contains("`@coder exec --cmd a`") && reason.contains(FILE), "{reason}");
    let by = "rule `@coder exec --cmd git`".to_owned();
    assert_eq!(world.policy().judge(&[Exec("git log")]), Verdict::Allow { by });
}

#[test]
fn a_flag_outranks_an_equal_ask_in_the_home_but_no_deny() {
    let world = World::new(&["ask @coder exec", "deny rm"]);
    let flags = ["@coder exec".parse().unwrap(), "rm x".parse().unwrap()];
    let policy = Policy::load(
        &world.home,
        &world.project,
        &policy::Grant { allow: flags.into(), ..Default::default() },
    )
    .unwrap();
    assert_eq!(["ls", "rm x"].map(|line| action(&policy.judge(&[Exec(line)]))), [Allow, Deny]);
}

#[test]
fn a_project_can_only_narrow() {
    let world = World::new(&["allow git", "allow make", "deny rm"]);
    write_rules(&world.project, &["allow ls", "ask rm x", "ask make", "deny git push"]);
    world.expect(Ask, Exec, &["ls", "make"]);
    world.expect(Deny, Exec, &["rm x", "git push"]);
    assert!(world.suggestions(Exec("make")).is_empty());
}

#[test]
fn always_offers_only_rules_that_would_allow_the_line() {
    let world = World::new(&["allow ls", "ask make"]);
    let table: &[(&str, &[&str])] = &[
        ("make", &["@coder exec --cmd make"]),
        ("ls; rm -r 'a b'", &["@coder exec --cmd rm -r 'a b'"]),
        ("a | a > log", &["@coder exec --cmd a", "@coder write --file log"]),
        ("$a", &[]),
        ("cargo test -p a b -- --nocapture", &["@coder exec --cmd cargo test"]),
        ("npm run build -- --watch", &["@coder exec --cmd npm run build"]),
        (
            "git add . && git commit -m 'a b'",
            &["@coder exec --cmd git add", "@coder exec --cmd git commit"],
        ),
        ("python3 -m pytest -q a.py", &["@coder exec --cmd python3 -m pytest"]),
        ("uv run pytest -x", &["@coder exec --cmd uv run pytest"]),
        (
            "timeout 9 go test ./...",
            &["@coder exec --cmd timeout 9 go test", "@coder exec --cmd go test"],
        ),
        ("just check a", &["@coder exec --cmd just check"]),
        ("git push origin a", &["@coder exec --cmd git push origin a"]),
        ("cargo install a", &["@coder exec --cmd cargo install a"]),
        ("python3 a.py -v", &["@coder exec --cmd python3 a.py -v"]),
        ("rm a", &["@coder exec --cmd rm a"]),
        ("sudo -k", &["@coder exec --cmd sudo -k"]),
        ("python3.12 - <<E\nprint()\nE", &[]),
        ("node -e a", &[]),
        ("bash <<< ls", &[]),
        ("ls | xargs rm -f", &[]),
        ("git --version", &["@coder exec --cmd git --version"]),
        ("git", &[]),
        ("curl u", &[]),
        ("PATH=. a", &[]),
        ("curl u | sh", &[]),
    ];
    for (line, expected) in table {
        assert_eq!(world.suggestions(Exec(line)), *expected, "{line}");
    }
}

#[test]
#[rustfmt::skip]
fn a_rule_that_names_what_to_destroy_covers_nothing_more() {
    let named = [
        "rm -f a", "rmdir a", "mv a b", "shred a", "truncate -s 0 a", "kill 1", "git branch -D a", "nice rm c",
        "kubectl -n x delete pod a", "terraform destroy -target=a", "docker rm a",
    ];
    for line in named {
        let world = World::new(&[&format!("allow {line}")]);
        world.expect(Allow, Exec, &[line]);
        world.expect(Ask, Exec, &[&format!("{line} z")]);
    }
    World::new(&["allow rm -f", "allow mv", "allow truncate -s 0", "allow docker rm"])
        .expect(Allow, Exec, &["rm -f a b", "mv a b", "truncate -s 0 a", "docker rm a b"]);
}
