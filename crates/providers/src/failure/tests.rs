use ErrorKind::*;
use serde_json::json;

use super::*;

const LIMITED: ErrorKind = RateLimited { retry_after: None };
const OUTAGE: ErrorKind = Outage { retry_after: None };

fn response(status: u16, body: &str) -> Failure {
    Failure::from_response(StatusCode::from_u16(status).unwrap(), &HeaderMap::new(), body)
}

#[test]
fn responses() {
    for (status, kind, body) in [
        (401, BadKey, ""),
        (400, BadKey, r#"[{"error":{"code":400,"message":"API key not valid."}}]"#),
        (400, BadKey, r#"{"code":"x","error":"Incorrect API key provided"}"#),
        (402, NoCredit, "{}"),
        (429, NoCredit, r#"{"error":{"type":"insufficient_quota"}}"#),
        (429, NoCredit, r#"{"error":{"code":"project_spend_limit_exceeded"}}"#),
        (429, NoCredit, r#"{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}"#),
        (400, NoCredit, r#"{"error":{"message":"Your credit balance is too low"}}"#),
        (429, LIMITED, r#"{"error":{"message":"Quota of input token count per minute"}}"#),
        (529, OUTAGE, r#"{"error":{"type":"overloaded_error"}}"#),
        (408, OUTAGE, ""),
        (400, Overflow, r#"{"error":{"message":"Prompt is too long: 9 > 8"}}"#),
        (400, Overflow, r#"{"error":{"code":"context_length_exceeded"}}"#),
        (400, Overflow, r#"{"error":{"metadata":{"raw":"prompt is too long"}}}"#),
        (500, Overflow, r#"{"error":"no user query found in messages"}"#),
        (413, Overflow, "<html></html>"),
        (400, ReasoningRefused, r#"{"error":{"message":"bound to a different conversation"}}"#),
        (400, ReasoningRefused, r#"{"error":{"code":null,"message":"It could not be verified"}}"#),
        (404, UnknownModel, r#"{"error":{"type":"not_found_error","message":"model: x"}}"#),
        (404, UnknownModel, r#"{"error":{"message":"model 'x' not found"}}"#),
        (404, Rejected, "Cannot GET /v1/models"),
        (403, Rejected, r#"{"error":{"type":"permission_error"}}"#),
        (307, Rejected, ""),
    ] {
        assert_eq!(response(status, body).kind, kind, "{status} {body}");
    }
}

#[test]
fn errors_inside_a_stream() {
    for (kind, event) in [
        (OUTAGE, r#"{"type":"error","error":{"type":"overloaded_error"}}"#),
        (OUTAGE, r#"{"error":"the runner died"}"#),
        (LIMITED, r#"{"type":"error","code":"rate_limit_exceeded"}"#),
        (NoCredit, r#"{"error":{"code":402}}"#),
        (Overflow, r#"{"error":{"code":"context_length_exceeded"}}"#),
        (Overflow, r#"{"error":{"code":400,"metadata":{"error_type":"context_length_exceeded"}}}"#),
        (Rejected, r#"{"error":{"type":"invalid_request_error"}}"#),
        (Rejected, r#"{"error":{"code":"bio_policy"}}"#),
        (Rejected, r#"{"error":{"code":"misalignment_policy_violation"}}"#),
        (Rejected, r#"{"error":{"code":"data_residency_mismatch"}}"#),
    ] {
        assert_eq!(
            Failure::from_event(&serde_json::from_str(event).unwrap()).kind,
            kind,
            "{event}"
        );
    }
}

#[test]
fn the_detail_is_the_servers_own_message() {
    for (body, detail) in [
        (r#"{"error":{"message":"try later"}}"#, "try later"),
        (r#"{"detail":"try later"}"#, "try later"),
        ("try later", "try later"),
        ("<html><TITLE> Proxy down </TITLE><p>…", "a web page titled \"Proxy down\""),
        ("</title><title>", "a web page"),
        ("", "Bad Gateway"),
    ] {
        assert_eq!(response(502, body).detail, detail);
    }
}

fn saying(status: u16, message: &str) -> Failure {
    response(
        status,
        &json!({"error": {"type": "invalid_request_error", "message": message}}).to_string(),
    )
}

#[test]
fn overflow_is_told_by_its_sense() {
    for message in [
        "Input is too long for requested model.",
        "Please reduce the length of the messages or completion.",
        "The input (9 tokens) is longer than the model's context length (8 tokens).",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "invalid params, context window exceeds limit",
        "Your request exceeded model token limit: 8 (requested: 9)",
        "Prompt too long",
        "Range of input length should be [1, 8192]",
        "{'message': 'input too long', 'request_id': 'req_1'}",
        "Too many tokens: the total number of tokens cannot exceed 4081",
        "the prompt is longer than the context length currently available to the model; shorten it",
        "Your input exceeds the context window of this model.",
        "the request exceeds the available context size",
        "Context size has been exceeded.",
        "prompt token count of 9 exceeds the limit of 8",
        "Prompt contains 9 tokens, too large for model",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192",
    ] {
        assert_eq!(saying(400, message).kind, Overflow, "{message}");
    }
    for (status, kind, message) in [
        (400, Rejected, "Invalid 'input[3].call_id': string too long."),
        (400, Rejected, "The request's max_tokens exceeds the limit of 8192"),
        (400, LIMITED, "Your request exceeds the limit of input tokens per minute"),
        (429, LIMITED, "This would exceed 30,000 input tokens. Reduce the prompt length."),
        (429, LIMITED, "Rate limit reached on tokens: Limit 300, Used 290, Requested 58."),
        (429, Overflow, "Request too large for m on tokens per min (TPM): Limit 30, Requested 36."),
        (429, Overflow, "Rate limit reached on tokens per day: Limit: 6,000, Requested ~9,100"),
        (500, OUTAGE, "context deadline exceeded"),
        (503, OUTAGE, "The request queue size was exceeded"),
        (503, OUTAGE, "The request exceeded the upstream's capacity. Reduce batch size"),
        (403, Rejected, "The request exceeds the size that this token may send"),
        (400, Rejected, "messages.3: tool call id must be a-z, A-Z, 0-9, with a length of 9."),
        (504, OUTAGE, "The request took too long"),
    ] {
        assert_eq!(saying(status, message).kind, kind, "{message}");
    }
}

#[test]
fn a_delay_is_read_from_the_body_where_no_header_has_it() {
    let limited = |seconds| RateLimited { retry_after: Some(Duration::from_secs_f64(seconds)) };
    for (message, seconds) in [
        ("Limit 250000, Used 250000, Requested 58487. Please try again in 14.25s. Visit us", 14.25),
        ("Please try again in 250ms.", 0.25),
        ("Try again in 7m12.5s", 432.5),
        ("3 requests in 1 minute are allowed. Please retry after 20 seconds.", 20.0),
        ("Please wait 1 minute and 30 seconds before retrying", 90.0),
        ("Your quota resets in about 2 hours.", 7200.0),
        ("Try again in 99 days", MAX_RETRY_AFTER.as_secs_f64()),
    ] {
        assert_eq!(saying(429, message).kind, limited(seconds), "{message}");
        let event = json!({"error": {"code": "rate_limit_exceeded", "message": message}});
        assert_eq!(Failure::from_event(&event).kind, limited(seconds), "{message}");
    }
    assert_eq!(saying(429, "Try again later, or call 555 0100").kind, LIMITED);
    for (delay, seconds) in [("59s", 59.0), ("0.5s", 0.5), ("65205s", 65205.0)] {
        let details = json!([{"violations": []}, {"retryDelay": delay}]);
        let error =
            json!({"code": 429, "message": "You exceeded your current quota", "details": details});
        assert_eq!(response(429, &json!([{"error": error}]).to_string()).kind, limited(seconds));
    }
}

#[test]
fn a_call_that_the_server_could_not_read_is_asked_for_again() {
    for code in ["tool_use_failed", "output_parse_failed"] {
        let error =
            json!({"error": {"type": "invalid_request_error", "code": code, "status_code": 400}});
        for failure in [response(400, &error.to_string()), Failure::from_event(&error)] {
            assert_eq!((failure.kind, failure.should_retry), (Malformed, Some(true)), "{code}");
        }
    }
}

#[test]
fn a_lack_of_tools_is_told_from_an_unknown_model() {
    for (status, message) in [
        (400, "registry.ollama.ai/library/gemma:2b does not support tools"),
        (404, "No endpoints found that support tool use. Try another model ."),
        (400, r#""auto" tool choice requires --enable-auto-tool-choice to be set"#),
        (500, "tools param requires --jinja flag"),
    ] {
        assert_eq!(saying(status, message).kind, NoTools, "{message}");
    }
}
