//! Calls that a model writes in its text.

use crate::story::*;

const TOUCH: &str =
    r#"<tool_call name="@coder" args='{"cmd":"exec","args":{"cmd":"touch 'it ran'"}}' />"#;
const PARK: &str = r#"<tool_call name="@park"
    args='{"cmd":"delay","args":{"duration":"300ms"}}' />"#;

#[test]
fn a_model_without_tools_runs_and_parks() {
    on_every_wire(|wire| {
        let s = story_on(wire, [says(format!("First:\n{TOUCH}")), says(PARK), says("Done")]);
        assert_eq!(s.task(&["--yes", "--tool-protocol", "text"]).exits(0).stdout, "Done\n");
        assert!(s.exists("it ran"));
        assert!(s.model.requests()[0].mentions("<tool_call"), "the prompt teaches the envelope");
        let request = s.model.last_request();
        assert!(request.tool_names().is_empty() && request.tool_results().is_empty());
        assert_has(&request.last_user_text(), "outcome: elapsed");
    });
}

#[test]
fn an_envelope_works_beside_native_tools_and_asks_like_them() {
    on_every_wire(|wire| {
        let s = story_on(wire, [says(PARK), says(TOUCH)]);
        s.task(&[]).exits(77);
        assert!(s.model.last_request().mentions("outcome: elapsed"));
        assert!(!s.exists("it ran"));
    });
}

#[test]
fn an_envelope_anywhere_else_is_only_text() {
    for (prompt, reply) in [
        ("/coder Show me", says(format!("```xml\n{TOUCH}\n```"))),
        ("/chat Just chatting", says(TOUCH)),
        ("/coder Both kinds", says(TOUCH).and_calls("exec", json!({"cmd": "true"}))),
        ("/coder In a file", calls("read", json!({"path": "example"}))),
        (&format!("/coder {TOUCH}"), says("That is an envelope")),
    ] {
        let s = story([reply, says("Done")]);
        s.write("example", TOUCH);
        s.run(&["--yes", "-p", prompt]).exits(0);
        assert!(
            s.model.last_request().last_user_text().contains(prompt.split_once(' ').unwrap().1)
        );
        assert!(!s.exists("it ran"), "{prompt}");
    }
}
