use super::*;
use crate::ErrorKind;

/// Streams reasoning, the text "Olá", and a call with an id and two pieces of arguments.
type ReasonedCall = fn(&str, &str, &str) -> Vec<Value>;

const WIRES: [(Provider, ReasonedCall); 3] = [
    (Provider::Anthropic, anthropic::reasoned_call),
    (Provider::OpenAi, responses::reasoned_call),
    (Provider::DeepSeek, chat::reasoned_call),
];

fn content(reply: &Reply) -> Value {
    json!([reply.text, reply.calls, reply.native, reply.ending])
}

#[test]
fn a_stream_cut_at_any_byte_is_an_outage_or_the_whole_reply() {
    for (provider, stream) in WIRES {
        let events = stream("a", r#"{"p":"#, r#""é"}"#);
        let whole = content(&reply(provider, &events));
        let body = sse(&events).into_bytes();
        for cut in 0..body.len() {
            match read(provider, &body[..cut], 64) {
                Ok((reply, _)) => {
                    assert_eq!(endpoint(provider).wire, Wire::Chat, "cut at {cut}");
                    assert_eq!(content(&reply), whole, "cut at {cut}");
                }
                Err(failure) => assert_eq!(failure.kind, ErrorKind::Outage { retry_after: None }),
            }
        }
    }
}

#[test]
fn framing_changes_nothing() {
    for (provider, stream) in WIRES {
        let events = stream("a", r#"{"p":"#, r#""é"}"#);
        let noise =
            "\u{feff}: comment\n\nevent: ping\ndata: ping\n\ndata: {\"type\":\"novel\"}\n\n";
        let body = format!("{noise}{}", sse(&events)).replace('\n', "\r\n");
        let (found, _) = read(provider, body.as_bytes(), 1).unwrap();
        assert_eq!(content(&found), content(&reply(provider, &events)));
    }
}

#[test]
fn an_unusable_id_is_replaced_in_the_native_form_too() {
    for (provider, stream) in WIRES {
        for id in ["", "taken"] {
            let reply = reply(provider, &stream(id, "{", "}"));
            let fresh = &reply.calls[0].id;
            assert!(fresh.starts_with("call_") && native(&reply).contains(fresh), "{provider}");
        }
    }
}

#[test]
fn bad_arguments_reach_the_caller_as_text_and_are_not_replayed() {
    let deep = format!(r#"{{"bad":{}{}}}"#, "[".repeat(120), "]".repeat(120));
    for (provider, stream) in WIRES {
        for written in [r#"{"bad":"#, r#"["bad"]"#, &deep] {
            let reply = reply(provider, &stream("a", written, ""));
            assert_eq!(reply.calls[0].arguments, written);
            assert!(!native(&reply).contains("bad"), "{provider}");
        }
    }
}

#[test]
fn a_request_repeats_the_bytes_of_the_one_before_and_of_the_native_reply() {
    for (provider, stream) in WIRES {
        let (reply, tools) = (reply(provider, &stream("a", "{", "}")), tools());
        let mut request = request("m", &tools, vec![Turn::words("Hi"), turn(&reply)]);
        let before = encode(provider, &request);
        assert!(before.contains(native(&reply).trim_matches(['[', ']'])), "{before}");

        request.view.turns.push(Turn::words("Sum up"));
        request.may_call_tools = false;
        let after = encode(provider, &request);
        assert!(after.starts_with(before.strip_suffix("]}").unwrap()), "{after}");
        assert!(after.split_once("tool_choice").unwrap().1.contains("none"));
    }
}

#[test]
fn bodies_that_are_no_reply() {
    let endless = format!("data: {}", "x".repeat(stream::MAX_REPLY_BYTES));
    for (provider, _) in WIRES {
        for (body, kind, detail) in [
            (r#"{"choices":[]}"#, ErrorKind::Malformed, "ignored `stream: true`"),
            ("<title>Sign in</title>", ErrorKind::Malformed, "Sign in"),
            ("data: {\"type\"\n\n", ErrorKind::Malformed, "not valid JSON"),
            (r#"{"error":{"code":401,"message":"who?"}}"#, ErrorKind::BadKey, "who?"),
            (
                "data: {\"error\":{\"code\":402,\"message\":\"pay\"}}\n\n",
                ErrorKind::NoCredit,
                "pay",
            ),
            (&endless, ErrorKind::TooLarge, "32 MiB"),
        ] {
            let failure = read(provider, body.as_bytes(), 1 << 20).unwrap_err();
            assert_eq!(failure.kind, kind, "{detail}");
            assert!(failure.detail.contains(detail), "{failure}");
        }
    }
}
