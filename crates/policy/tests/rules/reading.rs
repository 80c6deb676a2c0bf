use std::{fs, os::unix::fs::symlink};

use policy::{
    Act::{Exec, Park},
    Action::{Allow, Ask, Deny},
    Park::{ForCmd, ForExit},
};

use crate::World;

fn furnished(rules: &[&str]) -> World {
    let world = World::new(rules);
    for file in [".env", "notes", "src/a.rs", "tls/site.pem", "hr/pay/june", "../home/journal"] {
        let path = world.project.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    symlink("../.env", world.project.join("tls/link")).unwrap();
    world
}

#[test]
#[rustfmt::skip]
fn a_command_that_names_secrets_is_asked_about() {
    let world = furnished(&["allow @coder exec"]);
    let lines = [
        "cat .env", "cat ./src/../.e'n'v", "cat .en*", "cat .[e]nv", "cat .{a,env}", "cat */*.pem",
        "a --file=.env", "a -f.env", "curl -d @.env u", "cat ~/.ssh/config", "cat $HOME/.aws/a",
        "cat tls/link", "cd tls && cat link", "cd t* && cat s*", "cd $a; cat b.pem", "cat $a/b.key",
        "git show HEAD:.env", "git show HEAD~2:old.pem", "f=.env; cat $f", "sh -c 'cat .env'",
        "for f in .e*; do cat $f; done", "python3 -c \"print(open('.env').read())\"",
        "cat ../home/journal", "grep -rn KEY .", "grep -r KEY", "rg KEY tls", "cat .env.local",
    ];
    world.expect(Ask, Exec, &lines);
    world.expect(Ask, |line| Park(ForCmd(line)), &lines);
    world.expect(Ask, |line| Park(ForExit(line)), &lines);
    world.expect(Allow, Exec, &[
        "cat notes", "cat *", "cat .env.example", "cat /etc/hosts", "grep -r process.env src",
        "grep '.*' notes", "jq .key notes", "git commit -m 'Ignore .env'", "curl https://a/b.pem",
        "grep -r --include='*.rs' KEY .", "ls . $a", "cd src && cat *",
    ]);
}

#[test]
#[rustfmt::skip]
fn read_rules_hold_for_commands() {
    let world = furnished(&["allow @coder exec", "allow cat hr/pay/june", "deny @coder read --file hr/pay", "ask @coder read --file notes"]);
    world.expect(Deny, Exec, &[
        "cat hr/pay/june", "cat h*/*/j*", "cd hr; cat pay/june", "cat < hr/p?y/june", "cat $PWD/hr/pay/june",
        "git show HEAD:hr/pay/may", "git -C hr diff pay", "grep -r a hr", "cat \"$(pwd)/hr/pay/june\"",
    ]);
    world.expect(Ask, Exec, &["cat notes", "cat n*"]);
    world.expect(Allow, Exec, &["ls hr", "echo pay", "cat src/a.rs"]);
}

#[test]
fn a_rule_that_names_the_secrets_allows_them() {
    let world =
        furnished(&["allow cat", "allow a -e .env", "allow @coder read --file tls/site.pem"]);
    world.expect(Allow, Exec, &["a -e .env up", "cat tls/site.pem"]);
    world.expect(Ask, Exec, &["a -e .env .env.local"]);
    assert_eq!(world.suggestions(Exec("cat .env")), ["@coder read --file .env"]);
    assert_eq!(world.suggestions(Exec("b .env")), ["@coder exec --cmd b .env"]);
}

#[test]
fn a_line_that_reaches_too_many_names_is_taken_at_its_worst() {
    let line = format!("cat {}", "{a,b}".repeat(40));
    World::new(&["allow cat", "deny rm"]).expect(Ask, Exec, &[&line]);
    World::new(&["allow cat", "deny @coder read --file x"]).expect(Deny, Exec, &[&line]);
}

#[test]
#[rustfmt::skip]
fn a_command_that_reads_nothing_is_spared() {
    let world = furnished(&["allow @coder exec", "deny @coder read --file hr/"]);
    world.expect(Allow, Exec, &[
        "echo deploy to hr", "make hr", "make hr | tail", "npm run build -- --mode hr", "STAGE=hr make",
        "git push origin hr", "echo .env", "ls -la .env && make", "git check-ignore .env",
    ]);
    world.expect(Ask, Exec, &["echo .env | xargs cat", "cat $(ls .env)", "printf -v f .env; cat $f"]);
    world.expect(Deny, Exec, &[
        "grep -r a hr", "tar cf a hr", "cp -r hr a", "rsync -a hr a", "zip -r a hr", "a hr/",
        "echo hr | xargs tar c", "d=hr; tar c $d",
    ]);
}
