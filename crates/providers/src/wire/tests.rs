//! Streams go in as bytes, and requests come out as bytes.

mod anthropic;
mod chat;
mod every_wire;
mod responses;

use std::borrow::Cow;

use bytes::Bytes;
use futures_util::{FutureExt, stream::iter};
use serde_json::{Value, json};
use transcript::{Exchange, Reply, ToolSpec, Turn, View};

use super::{Assembler, Options, Wire};
use crate::{Endpoint, Progress, Provider, Request, failure::Failure, stream};

pub fn endpoint(provider: Provider) -> Endpoint {
    Endpoint::configured(provider, &Default::default()).unwrap()
}

pub fn request<'a>(model: &'a str, tools: &'a [ToolSpec], turns: Vec<Turn<'a>>) -> Request<'a> {
    Request {
        model,
        view: View { system: "Be brief.".into(), tools, turns },
        effort: None,
        may_call_tools: true,
        cache_key: "c1",
        call_id_taken: &|id| id == "taken",
    }
}

pub fn sse(events: &[Value]) -> String {
    let data = |event: &Value| event.as_str().map_or_else(|| event.to_string(), str::to_owned);
    events.iter().map(|event| format!("data: {}\n\n", data(event))).collect()
}

/// The reply, and the text that was shown while it came in.
fn read(provider: Provider, body: &[u8], chunk_size: usize) -> Result<(Reply, String), Failure> {
    let endpoint = endpoint(provider);
    let chunks = iter(body.chunks(chunk_size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))));
    let mut shown = String::new();
    let mut on = |progress: Progress| {
        if let Progress::Text(text) = progress {
            shown.push_str(text);
        }
    };
    let mut assembler = Assembler::new(endpoint.wire);
    stream::assemble(chunks, &mut assembler, &mut on).now_or_never().unwrap()?;
    Ok((assembler.finish(&endpoint, &request("m", &[], Vec::new()))?, shown))
}

fn try_reply(provider: Provider, events: &[Value]) -> Result<Reply, Failure> {
    let (reply, shown) = read(provider, sse(events).as_bytes(), 4096)?;
    assert_eq!(shown.trim(), reply.text.trim());
    Ok(reply)
}

fn reply(provider: Provider, events: &[Value]) -> Reply {
    try_reply(provider, events).unwrap()
}

fn native(reply: &Reply) -> &str {
    reply.native.as_ref().unwrap().json.get()
}

fn turn(reply: &Reply) -> Turn<'_> {
    let exchanges = reply.calls.iter().map(|call| Exchange {
        id: Cow::Borrowed(&call.id),
        name: Cow::Borrowed(&call.name),
        arguments: Cow::Borrowed(&call.arguments),
        output: "gone".into(),
        images: Vec::new(),
        is_error: true,
    });
    let native = reply.native.as_ref().map(|native| &*native.json);
    Turn::Model { text: Cow::Borrowed(&reply.text), exchanges: exchanges.collect(), native }
}

fn tools() -> [ToolSpec; 1] {
    [ToolSpec {
        name: "read".into(),
        description: "Reads.".into(),
        parameters: json!({"type": "object"}),
    }]
}

fn encode(provider: Provider, request: &Request) -> String {
    let options = Options { provider, temperature: None, max_tokens: None, refused: &[] };
    String::from_utf8(endpoint(provider).wire.encode(request, &options).unwrap()).unwrap()
}

/// The request after one failed call that another provider's model made.
fn round_of_another_model(provider: Provider, model: &str) -> Value {
    let call =
        transcript::Call { id: "a".into(), name: "read".into(), arguments: json!({"p": "\""}) };
    let reply = Reply { text: "On it.".into(), calls: vec![call], ..Reply::default() };
    let tools = tools();
    let request = request(model, &tools, vec![Turn::words("Hi"), turn(&reply)]);
    serde_json::from_str(&encode(provider, &request)).unwrap()
}
