//! Headers that the user adds to a provider's requests.

use crate::story::*;

const SECRET: &str = "gw-7Hq2Lx9Vt4";

fn variable(wire: Wire) -> &'static str {
    if wire == Wire::Anthropic { "ANTHROPIC_CUSTOM_HEADERS" } else { "OPENAI_CUSTOM_HEADERS" }
}

#[test]
fn custom_headers_are_sent_and_kept_as_secret_as_a_key() {
    on_every_wire(|wire| {
        let echo = http_error(403, json!({"error": format!("{SECRET} has expired")}));
        let mut s = story_on(wire, [exec("env; cat leak"), delay("1h"), echo]);
        s.write("leak", SECRET);
        s.set(variable(wire), format!("X-Gate: Bearer {SECRET}\r\n\nx-route:a:b"));
        let token = s.park(&["--yes"]);
        assert_lacks(&s.last_result(), "x-route");
        assert_has(&s.run(&["resume", &token]).exits(1).stderr, "[key] has expired");
        for request in s.model.requests() {
            assert_eq!(request.header("x-gate"), Some(&*format!("Bearer {SECRET}")));
            assert_eq!(request.header("x-route"), Some("a:b"));
        }
        s.write("leak", "");
        assert_not_on_disk(&s, SECRET);
    });
}

#[test]
fn headers_go_only_to_their_provider_and_never_come_from_a_project() {
    let mut s = story([says("One"), says("Two")]);
    s.write(".env", "ANTHROPIC_CUSTOM_HEADERS='x-project: 1'\nANTHROPIC_API_KEY=theirs\n");
    s.write(s.home().join(".env"), "OPENAI_CUSTOM_HEADERS='x-home: 1'\n");
    s.set("OPENAI_ORG_ID", "org-1");
    s.set("OPENAI_PROJECT_ID", "proj_1");
    s.run(&["trust"]).exits(0);
    let names = ["x-project", "x-home", "openai-organization", "openai-project"];
    for (wire, values) in [
        (Wire::Anthropic, [None; 4]),
        (Wire::Chat, [None, Some("1"), Some("org-1"), Some("proj_1")]),
    ] {
        s.switch_to(wire);
        s.run(&["-p", "Hi"]).exits(0);
        let request = s.model.last_request();
        assert_eq!(names.map(|name| request.header(name)), values);
    }
}

#[test]
fn headers_that_are_set_for_another_address_stay_away_from_a_parked_task() {
    let (mut s, elsewhere) = (story([delay("1h"), says("Done")]), Mock::new([]));
    let token = s.park(&[]);
    s.connect(&elsewhere, Wire::Anthropic);
    s.set("ANTHROPIC_CUSTOM_HEADERS", format!("x-gate: {SECRET}"));
    s.run(&["resume", &token]).exits(0);
    assert_eq!(s.model.last_request().header("x-gate"), None);
}

#[test]
fn a_line_that_is_no_header_is_a_usage_error_and_is_not_repeated() {
    let mut s = story([]);
    for value in [SECRET.to_owned(), format!("x gate: {SECRET}")] {
        s.set("ANTHROPIC_CUSTOM_HEADERS", value);
        let stderr = s.task(&[]).exits(2).stderr;
        assert_has(&stderr, "ANTHROPIC_CUSTOM_HEADERS must hold one `Name: value`");
        assert_lacks(&stderr, SECRET);
    }
}
