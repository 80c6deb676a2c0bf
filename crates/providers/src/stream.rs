//! Reads response bodies, within limits of size and silence.

use std::{pin::pin, time::Duration};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt, stream::try_unfold};
use platform::{http, text::json_flaw};
use reqwest::Response;
use serde_json::{Value, json};
use sse_stream::{Sse, SseByteStream};
use tokio::time::timeout;

use crate::{
    ErrorKind, Progress,
    failure::{Failure, summarise},
    wire::{Assembler, Flow},
};

pub const MAX_REPLY_BYTES: usize = 32 << 20;
/// How much of a body is kept, to say what it was if it turns out not to be a stream.
const OPENING_BYTES: usize = 4 << 10;

pub fn timed_out(limit: Duration) -> Failure {
    Failure::outage(format!("timed out: nothing arrived for {limit:?}"))
}

pub fn chunks(response: Response, idle: Duration) -> impl Stream<Item = Result<Bytes, Failure>> {
    try_unfold(response, move |mut response| async move {
        let chunk = timeout(idle, response.chunk()).await.map_err(|_| timed_out(idle))?;
        let chunk = chunk.map_err(|error| {
            Failure::outage(format!("the connection broke: {}", http::root_cause(error)))
        })?;
        Ok(chunk.map(|chunk| (chunk, response)))
    })
}

/// The first `limit` bytes of a body.
pub async fn text(response: Response, idle: Duration, limit: usize) -> Result<String, Failure> {
    let mut chunks = pin!(chunks(response, idle));
    let mut body = Vec::new();
    while body.len() < limit
        && let Some(chunk) = chunks.try_next().await?
    {
        body.extend(chunk.iter().take(limit - body.len()));
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}

/// Feeds server-sent events to `assembler`, and fails unless the stream ends properly.
pub async fn assemble(
    chunks: impl Stream<Item = Result<Bytes, Failure>>,
    assembler: &mut Assembler,
    on: &mut dyn FnMut(Progress<'_>),
) -> Result<(), Failure> {
    let mut opening = Vec::new();
    let mut bytes_read = 0;
    {
        let counted = chunks.and_then(|chunk| {
            opening.extend(chunk.iter().take(OPENING_BYTES - opening.len()));
            bytes_read += chunk.len();
            std::future::ready(if bytes_read <= MAX_REPLY_BYTES {
                Ok(chunk)
            } else {
                Err(too_large())
            })
        });
        let mut events = pin!(SseByteStream::new(counted));
        while let Some(event) = events.try_next().await.map_err(unwrap_failure)? {
            if feed(assembler, event, on)? == Flow::Finished {
                return Ok(());
            }
        }
    }
    if assembler.may_end_here() { Ok(()) } else { Err(unfinished(&opening)) }
}

fn feed(
    assembler: &mut Assembler,
    event: Sse,
    on: &mut dyn FnMut(Progress<'_>),
) -> Result<Flow, Failure> {
    let data = event.data.as_deref().unwrap_or_default().trim();
    let name = event.event.as_deref().unwrap_or("message");
    match data {
        "" => return Ok(Flow::Continues),
        "[DONE]" => return assembler.accept_done(),
        _ => {}
    }
    let json: Value = match serde_json::from_str(data) {
        Ok(json) => json,
        Err(_) if name == "error" => json!({ "error": data }),
        // A keep-alive of some gateway.
        Err(_) if name != "message" && !data.starts_with('{') => return Ok(Flow::Continues),
        Err(error) => {
            return Err(Failure::malformed(format!(
                "an event is not valid JSON: {}",
                json_flaw(&error)
            )));
        }
    };
    if name == "error" || json["type"] == "error" || !json["error"].is_null() {
        return Err(Failure::from_event(&json));
    }
    assembler.accept(&json, on)
}

fn too_large() -> Failure {
    Failure::new(
        ErrorKind::TooLarge,
        format!("one reply may be at most {} MiB", MAX_REPLY_BYTES >> 20),
    )
}

fn unwrap_failure(error: sse_stream::Error) -> Failure {
    match error {
        sse_stream::Error::Body(source) => source
            .downcast()
            .map_or_else(|other| Failure::outage(other.to_string()), |failure| *failure),
        other => Failure::malformed(format!("the stream cannot be read: {other}")),
    }
}

/// Why a body that began with `opening` did not make a reply.
fn unfinished(opening: &[u8]) -> Failure {
    let opening = String::from_utf8_lossy(opening);
    match opening.trim_start().chars().next() {
        Some('<') => {
            Failure::malformed(format!("{} came in place of a stream", summarise(&opening)))
        }
        Some('{' | '[') => match serde_json::from_str::<Value>(&opening) {
            Ok(json) if !json["error"].is_null() => Failure::from_event(&json),
            _ => Failure::malformed(
                "the server ignored `stream: true`; it must send server-sent events",
            ),
        },
        _ => Failure::outage("the stream ended before the reply did"),
    }
}
