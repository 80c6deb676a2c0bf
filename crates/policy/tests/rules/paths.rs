use std::{fs, os::unix::fs::symlink, path::Path};

use policy::{
    Act::{Edit, Read, Search, Write},
    Action::{Allow, Ask, Deny},
};

use crate::World;

fn linked(rules: &[&str]) -> World {
    let world = World::new(rules);
    fs::create_dir(world.project.join("prod")).unwrap();
    let links = [
        ("out", ".."),
        ("dangling", "../new"),
        ("live", "prod"),
        ("notes", ".env"),
        ("loop", "loop"),
    ];
    for (name, target) in links {
        symlink(target, world.project.join(name)).unwrap();
    }
    world
}

#[test]
fn by_default_only_reading_in_the_project_is_allowed() {
    let world = linked(&[]);
    let inside = ["", ".", "a", "./~/a", "new/../a", "out/project/a", ".env.example", "loop/a"];
    world.expect(Allow, Read, &inside);
    world.expect(Allow, Search, &inside);
    world.expect(Ask, Write, &inside);
    world.expect(Ask, Edit, &inside);
}

#[test]
#[rustfmt::skip]
fn broad_allows_stop_at_guarded_paths() {
    for rules in [&["allow @coder"][..], &["allow @coder read --file .", "allow @coder write --file out/"]] {
        let world = linked(rules);
        let guarded = [
            "..", "../project2/a", "/a", "out/a", "dangling", "new/../out/a", "live/../../a", "notes",
            "~/a", "$HOME/a", ".env", "a/.ENV.local", "tls.pem", ".ssh/config", "../home/a",
        ];
        world.expect(Ask, Read, &guarded);
        world.expect(Ask, Write, &guarded);
        world.expect(Ask, Write, &["coder_policy.json", ".git/hooks/pre-push", "a/.git/config", "a/.git"]);
        world.expect(Allow, Read, &["coder_policy.json", ".git/config"]);
    }
}

#[test]
fn a_rule_that_names_a_guarded_path_allows_it_and_no_other() {
    let world = linked(&["allow @coder read --file .env", "allow @coder read --file .."]);
    world.expect(Allow, Read, &[".env", "../a", "out/a"]);
    world.expect(Ask, Read, &[".env.local", "../.env", "../home/a"]);
}

#[test]
fn path_rules_match_resolved_components() {
    let world = linked(&[
        "allow @coder write",
        "deny @coder write --file prod/",
        "deny @coder write ~/.bashrc",
    ]);
    let denied = ["prod/a", "./prod//a", "x/../prod/a", "live/a", "../project/prod", "../.bashrc"];
    world.expect(Deny, Write, &denied);
    world.expect(Deny, Edit, &denied);
    world.expect(Allow, Write, &["production/a", "x/prod/a", "prod/../a"]);
    world.expect(Ask, Edit, &["a"]);
}

#[test]
fn a_search_skips_secrets_the_home_and_what_is_denied() {
    let world = linked(&["deny @coder read --file prod", "deny @coder search --dir 'a b'"]);
    let policy = world.policy();
    for file in [".env", "notes", "prod/a", "live/a", "a b/c", "../home/a"] {
        assert!(!policy.may_search(&world.project, Path::new(file)), "{file}");
        assert!(!policy.may_search(&world.project, &world.project.join(file)), "{file}");
    }
    assert!(policy.may_search(&world.project, &world.project.join("src/main.rs")));
    world.expect(Deny, Search, &["prod"]);
}

#[test]
fn a_search_shows_what_a_rule_asks_about_only_if_that_rule_asked_about_the_search() {
    let world = linked(&["ask @coder read --file prod", "ask @coder read --file prod/keys"]);
    world.expect(Allow, Search, &["."]);
    world.expect(Ask, Search, &["prod"]);
    for (root, file, is_shown) in [
        (".", "prod/a", false),
        ("prod", "prod/a", true),
        ("prod/a", "prod/a", true),
        ("prod", "prod/keys/a", false),
    ] {
        assert_eq!(world.policy().may_search(Path::new(root), Path::new(file)), is_shown, "{file}");
    }
}

#[test]
fn always_names_where_the_path_lands() {
    let world = linked(&[]);
    let outside = world.root.path().canonicalize().unwrap().join("a");
    let rule = format!("@coder read --file {}", outside.display());
    assert_eq!(world.suggestions(Read("out/a")), [rule]);
    assert_eq!(world.suggestions(Edit("live/a b")), ["@coder patch --file 'prod/a b'"]);
}
