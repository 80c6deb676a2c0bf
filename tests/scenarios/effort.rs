//! How hard the model is asked to think.

use crate::story::*;

#[test]
fn the_effort_stays_with_its_task() {
    on_every_wire(|wire| {
        let s = story_on(wire, [delay("1h"), says("Done"), says("Welcome")]);
        s.run(&["resume", &s.park(&["--effort", "HIGH"])]).exits(0);
        s.run(&["-c", "-p", "Thanks"]).exits(0);
        let field = match wire {
            Wire::Anthropic => "/output_config/effort",
            Wire::Responses => "/reasoning/effort",
            Wire::Chat => "/reasoning_effort",
        };
        let sent: Vec<_> =
            s.model.requests().iter().map(|it| it.json.pointer(field).cloned()).collect();
        assert_eq!(sent, [Some(json!("high")), Some(json!("high")), None]);
    });
}

#[test]
fn each_provider_gets_a_level_in_its_own_terms() {
    for (provider, model, level, field, value) in [
        ("anthropic", "claude-opus-5-6", "minimal", "/output_config/effort", json!("low")),
        ("anthropic", "claude-opus-4-8", "none", "/thinking/type", json!("disabled")),
        ("anthropic", "claude-haiku-4-5", "high", "/thinking/budget_tokens", json!(16_384)),
        ("gemini", "gemini-4-carbon", "max", "/reasoning_effort", json!("high")),
        ("openrouter", "a/b", "xhigh", "/reasoning/effort", json!("xhigh")),
        ("xai", "grok-4.7", "max", "/reasoning_effort", json!("xhigh")),
        ("deepseek", "deepseek-flash", "none", "/thinking/type", json!("disabled")),
    ] {
        let mut s = story([says("Done")]);
        let url = format!("{}/v1", s.model.url());
        s.set(&format!("{}_BASE_URL", provider.to_uppercase()), url);
        s.run(&["-p", "Hi", "--provider", provider, "--model", model, "--effort", level]).exits(0);
        assert_eq!(s.model.last_request().json.pointer(field), Some(&value), "{model}");
    }
}

#[test]
fn a_level_that_the_model_lacks_is_left_out_and_another_is_still_sent() {
    let model = Mock::answering(|request| match request.json["reasoning"]["effort"] == "max" {
        true => {
            http_error(400, json!({"error": {"message": "No max", "param": "reasoning.effort"}}))
        }
        false => says("Done"),
    });
    let s = Story::new(Wire::Responses, model);
    let lines = "/effort max\nOne\nTwo\n/effort low\nThree\n/effort default\nFour";
    let output = s.run_with_input(&[], lines).exits(0);
    assert_has(&(output.stdout + &output.stderr), "No max");
    let sent: Vec<_> =
        s.model.requests().iter().map(|it| it.json["reasoning"]["effort"].clone()).collect();
    assert_eq!(json!(sent), json!(["max", null, null, "low", null]));
    assert_has(&s.run(&["-p", "Hi", "--effort", "huge"]).exits(2).stderr, "xhigh");
}
