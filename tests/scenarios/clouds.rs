//! The settings that the manual gives for Azure and Bedrock, with the mock as the host.

use crate::story::*;

const CLOUD_KEY: &str = "cloud-key-0123456789";

/// Takes a task through a wake, and gives the last request.
fn wake_at(wire: Wire, path: &str, [address, key]: [&str; 2], model: &str) -> Request {
    let mut s = story_on(wire, [delay("1h"), says("Done")]);
    s.unset("ANTHROPIC_API_KEY");
    let url = format!("{}{path}", s.model.url());
    s.set(address, url);
    s.set(key, CLOUD_KEY);
    s.run(&["resume", &s.park(&["--model", model])]).exits(0);
    assert_not_on_disk(&s, CLOUD_KEY);
    let request = s.model.last_request();
    assert_eq!(request.header("authorization"), Some(&*format!("Bearer {CLOUD_KEY}")));
    assert_eq!((request.model(), request.reasoning_count()), (model, 1));
    request
}

#[test]
fn azure_and_bedrock_serve_gpt_on_responses() {
    for model in ["my-deployment", "openai.gpt-6-astra"] {
        let variables = ["OPENAI_BASE_URL", "OPENAI_API_KEY"];
        let request = wake_at(Wire::Responses, "/openai/v1/", variables, model);
        assert_eq!(request.target(), "/openai/v1/responses");
    }
}

#[test]
fn bedrock_serves_claude_on_messages() {
    let variables = ["ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"];
    let request = wake_at(Wire::Anthropic, "/anthropic", variables, "anthropic.claude-opus-5-5");
    assert_eq!(request.target(), "/anthropic/v1/messages");
    assert_eq!(request.json["thinking"]["type"], "adaptive");
}

#[test]
fn a_missing_deployment_is_an_unknown_model() {
    let error = json!({"code": "DeploymentNotFound", "message": "The deployment does not exist."});
    let s = story_on(Wire::Responses, [http_error(404, json!({"error": error}))]);
    assert_has(&s.run(&["-p", "Hi"]).exits(1).stderr, "--model");
}
