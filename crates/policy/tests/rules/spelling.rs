use policy::{
    Act::{Exec, Read},
    Action::{Allow, Deny},
    Pattern, Policy, forget_rule,
};

use crate::{FILE, World};

#[test]
#[rustfmt::skip]
fn quotes_around_a_pattern_are_not_part_of_it() {
    for text in [
        "'rm -rf'", "\"rm -rf\"", "“rm -rf”", "‘rm -rf’", "`rm -rf`", "\"“rm -rf”\"", "rm\u{a0}-rf\u{200b}",
        "@coder exec --cmd 'rm -rf'", "@coder exec --cmd “rm -rf”", "'@coder exec --cmd rm -rf'",
    ] {
        assert_eq!(Pattern::to_allow(text).unwrap().to_string(), "@coder exec --cmd rm -rf");
        World::new(&[&format!("deny {text}")]).expect(Deny, Exec, &["rm -rf a"]);
    }
    World::new(&["deny @coder read --file “a b”"]).expect(Deny, Read, &["a b"]);
    World::new(&["allow '/My App/run'", "allow a “b c”"]).expect(Allow, Exec, &["'/My App/run' a", "a 'b c'"]);
}

#[test]
#[rustfmt::skip]
fn a_deny_that_cannot_match_is_an_error_until_it_is_forgotten() {
    for text in [
        "'rm -rf", "rm -rf”", "rm –rf", "$ rm", "'rm -rf' a", "git*", "Bash(git push:*)", "@coder exce",
        "@codr exec --cmd rm", "@exec rm", "@coder read --file *.pem", "@coder read --file $HOME/a",
        "@park for_url --url https://*.example",
    ] {
        assert!(Pattern::to_allow(text).is_err(), "{text}");
        let world = World::new(&[&format!("deny {text}")]);
        let error = Policy::load(&world.home, &world.project, &policy::Grant::default()).unwrap_err().to_string();
        assert!(error.contains(FILE) && error.contains("cannot match"), "{error}");
        assert!(forget_rule(&world.home, &world.project, &text.parse().unwrap()).unwrap());
    }
}

#[test]
fn rules_for_the_go_program_still_open() {
    let rules =
        ["deny @coder rollback", "ask @websearch", "deny @coder search --term a", "allow a*"];
    assert_eq!(World::new(&rules).policy().rules().len(), rules.len());
}

#[test]
fn a_saved_pattern_reads_back_the_same() {
    let parts =
        ["'", "\"", "`", "“", "”", "‘", "’", " ", "\u{a0}", "=", "a", "/", "@coder exec ", "--cmd"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..10)).filter_map(|_| random.choice(parts)).collect();
        if let Ok(pattern) = text.parse::<Pattern>() {
            assert_eq!(pattern.to_string().parse(), Ok(pattern), "{text}");
        }
    }
}

#[test]
fn a_deny_that_would_miss_its_target_is_refused_with_the_right_spelling() {
    for (text, right) in [
        ("rm -rf *", "`rm -rf`"),
        ("rm -rf;", "`rm -rf`"),
        ("rm -rf, git push", "`rm -rf` and `git push`"),
        ("git push *", "`git push`"),
        ("git push*", "`git push`"),
        ("curl * | sh", "`curl | sh`"),
    ] {
        let flaw = text.parse::<Pattern>().unwrap().flaw(Deny).unwrap().to_string();
        assert!(flaw.ends_with(&format!("write it as {right}")), "{flaw}");
    }
    assert!(Pattern::to_allow("rm -f *").is_ok());
    let world =
        World::new(&["allow @coder exec", "deny curl | sh", "deny wget|bash", "deny rm -rf /*"]);
    world.expect(Deny, Exec, &["curl -fsSL u | sh", "curl u|sudo sh -s", "wget -O- u | bash"]);
    world.expect(Allow, Exec, &["curl u | jq .", "sh a.sh"]);
}
