use std::{fs, thread};

use policy::{
    Action::{Allow, Deny},
    Pattern, Policy, Rule, Source, forget_rule, save_rule,
};
use serde_json::{Value, json};

use crate::{FILE, World};

fn pattern(text: &str) -> Pattern {
    text.parse().unwrap()
}

#[test]
fn patterns_have_a_short_form_and_compare_by_meaning() {
    assert_eq!(pattern(" git push ").to_string(), "@coder exec --cmd git push");
    assert_eq!(pattern("git  'push'"), pattern("@coder exec --cmd=git push"));
    assert_eq!(pattern("@coder write --file ./a/"), pattern("@coder write --file a"));
    assert_ne!(pattern("git push"), pattern("git Push"));
    assert!(" ".parse::<Pattern>().is_err());
}

#[test]
fn a_file_that_a_person_saved_opens_as_the_clean_one() {
    let text = "\u{feff}{\r\n\"v\": 1, \"Rules\": [{\"PATTERN\": \"Make\", \"Action\": \"Deny\", \"x\": []}]}";
    let world = World::new(&[]);
    let expected = [Rule { pattern: pattern("Make"), action: Deny, source: Source::Home }];
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        fs::write(world.home.join(FILE), bytes).unwrap();
        assert_eq!(world.policy().rules(), expected);
    }
    for text in ["{}", r#"{"rules": null}"#] {
        fs::write(world.home.join(FILE), text).unwrap();
        assert_eq!(world.policy().rules(), []);
    }
}

#[test]
fn a_broken_file_is_an_error_and_is_never_overwritten() {
    let world = World::new(&[]);
    let path = world.home.join(FILE);
    let huge = " ".repeat((1 << 20) + 1);
    for (text, hint) in [
        ("{\n\"rules\": [,]}", "line 2 column 11"),
        ("{\"rules\": [\n{\"pattern\": \"a\", \"action\": \"block\"}]}", "`deny` at line 2"),
        (r#"{"rules": [{"pattern": "a"}]}"#, "`action`"),
        (r#"{"rules": [{"pattern": "", "action": "deny"}]}"#, "empty"),
        (r#"{"rules": [], "Rules": []}"#, "duplicate"),
        (r#"{"rule": [{"pattern": "a", "action": "deny"}]}"#, "`rules`"),
        ("[]", "line 1"),
        ("", "line 1"),
        (&huge, "1 MiB"),
    ] {
        fs::write(&path, text).unwrap();
        let error = Policy::load(&world.home, &world.project, &policy::Grant::default())
            .unwrap_err()
            .to_string();
        assert!(error.contains(FILE) && error.contains(hint), "{error}");
        assert!(save_rule(&world.home, &pattern("a"), Allow).is_err());
        assert!(forget_rule(&world.home, &world.project, &pattern("a")).is_err());
        assert!(fs::read_to_string(&path).unwrap() == text);
    }
}

#[test]
fn editing_keeps_what_it_does_not_know() {
    let world = World::new(&[]);
    let path = world.home.join(FILE);
    let with = |action| json!({"v": 1, "Rules": [{"Pattern": "a", "Action": action, "why": "B"}]});
    fs::write(&path, with("allow").to_string()).unwrap();
    save_rule(&world.home, &pattern("a"), Deny).unwrap();
    save_rule(&world.home, &pattern("b"), Allow).unwrap();
    assert!(forget_rule(&world.home, &world.project, &pattern("b")).unwrap());
    assert!(!forget_rule(&world.home, &world.project, &pattern("b")).unwrap());
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap(), with("deny"));
}

#[test]
fn saves_at_the_same_time_lose_nothing() {
    let world = World::new(&[]);
    fs::remove_dir_all(&world.home).unwrap();
    assert!(!forget_rule(&world.home, &world.project, &pattern("a")).unwrap());
    thread::scope(|scope| {
        for number in 0..8 {
            let home = &world.home;
            scope.spawn(move || save_rule(home, &pattern(&format!("a{number}")), Allow).unwrap());
        }
    });
    assert_eq!(world.policy().rules().len(), 8);
}
