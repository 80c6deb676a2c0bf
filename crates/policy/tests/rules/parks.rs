use policy::{
    Act,
    Action::{Allow, Ask, Deny},
    Park,
};

use crate::World;

fn timer(mode: &str) -> Act<'_> {
    Act::Park(if mode == "delay" { Park::Delay } else { Park::Until })
}

fn for_url(url: &str) -> Act<'_> {
    Act::Park(Park::ForUrl(url))
}

fn for_cmd(line: &str) -> Act<'_> {
    Act::Park(Park::ForCmd(line))
}

#[test]
fn timers_are_allowed_unless_a_rule_says_otherwise() {
    World::new(&[]).expect(Allow, timer, &["delay", "until"]);
    for park in [Park::ForUrl("http://a.test"), Park::ForCmd("a"), Park::ForExit("a")] {
        World::new(&[]).expect(Ask, |_| Act::Park(park), &[park.into()]);
    }
    World::new(&["deny @park sleep"]).expect(Deny, timer, &["delay"]);
    World::new(&["deny @park delay --duration 5m"]).expect(Ask, timer, &["delay"]);
}

#[test]
#[rustfmt::skip]
fn urls_match_by_host_and_whole_segments() {
    let world = World::new(&[
        "allow @park for_url --url http://ci.test", "allow @park for_url --url https://b.test/api",
        "deny @park for_url --url http://no.test/",
    ]);
    world.expect(Allow, for_url, &["http://ci.test", "http://CI.test:80/a?b", "https://b.test/api/1"]);
    world.expect(Ask, for_url, &[
        "http://ci.test.other.test/", "http://ci.test@other.test/", "http://ci.test:81/",
        "https://b.test/api2", "https://b.test/api/../admin", "http://b.test/api", "nonsense",
    ]);
    world.expect(Deny, for_url, &["https://no.test/", "http://me@NO.test.:81/a"]);
    let rules = world.suggestions(for_url("http://me:pw@c.test/a?key=1"));
    assert_eq!(rules, ["@park for_url --url http://c.test/a"]);
}

#[test]
fn a_park_rule_can_restrict_a_command_but_not_allow_it() {
    let world = World::new(&["allow @park", "allow a", "deny rm", "deny @park for_cmd --cmd a b"]);
    world.expect(Allow, for_cmd, &["a"]);
    world.expect(Ask, for_cmd, &["ls"]);
    world.expect(Deny, for_cmd, &["rm x", "a; a b"]);
    let asking = World::new(&["ask @park for_cmd", "allow a"]);
    assert_eq!(asking.suggestions(for_cmd("a")), ["@park for_cmd --cmd a"]);
}
