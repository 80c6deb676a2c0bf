//! What the mock model does with one request.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use serde_json::{Value, json};
use tokio::sync::SetOnce;

use crate::wait_until;

#[derive(Clone)]
pub struct Step {
    pub(crate) answer: Answer,
    pub(crate) gate: Option<Gate>,
}

#[derive(Clone)]
pub(crate) enum Answer {
    Reply(Reply),
    Http { status: u16, headers: Vec<(String, String)>, body: String },
}

#[derive(Clone, Default)]
pub(crate) struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    pub ending: Ending,
    /// How much of the request was read, where the mock plays Ollama.
    pub tokens_read: Option<u64>,
}

#[derive(Clone)]
pub(crate) struct Call {
    id: Option<String>,
    pub name: String,
    pub arguments: String,
}

#[derive(Clone, Default)]
pub(crate) enum Ending {
    #[default]
    Finished,
    TokenLimit,
    Dropped,
    HeldBy(Gate),
}

impl Reply {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.calls.is_empty()
    }

    pub fn hit_token_limit(&self) -> bool {
        matches!(self.ending, Ending::TokenLimit)
    }
}

impl Call {
    pub fn id(&self, turn: usize, index: usize) -> String {
        self.id.clone().unwrap_or_else(|| format!("call_{turn}_{index}"))
    }
}

pub fn says(text: impl Into<String>) -> Step {
    Step { answer: Answer::Reply(Reply { text: text.into(), ..Reply::default() }), gate: None }
}

pub fn calls(name: &str, arguments: Value) -> Step {
    empty_reply().and_calls(name, arguments)
}

/// A reply with no text, no call and no reasoning.
pub fn empty_reply() -> Step {
    says("")
}

/// Sends `stream` as it is. The test must match it to the wire.
pub fn raw_sse(stream: impl Into<String>) -> Step {
    http(200, stream.into()).with_header("content-type", "text/event-stream")
}

/// Streams each value as one event. The test must match them to the wire.
pub fn events(events: impl IntoIterator<Item = Value>) -> Step {
    raw_sse(events.into_iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}

pub fn http_error(status: u16, body: Value) -> Step {
    http(status, body.to_string()).with_header("content-type", "application/json")
}

/// A 429 that reads as a passing rate limit on every wire.
pub fn rate_limit(retry_after: &str) -> Step {
    let error =
        json!({"type": "rate_limit_error", "code": "rate_limit_exceeded", "message": "Slow down"});
    http_error(429, json!({"type": "error", "error": error}))
        .with_header("retry-after", retry_after)
}

fn http(status: u16, body: String) -> Step {
    Step { answer: Answer::Http { status, headers: Vec::new(), body }, gate: None }
}

impl Step {
    pub fn and_calls(mut self, name: &str, arguments: Value) -> Self {
        let call = Call { id: None, name: name.into(), arguments: arguments.to_string() };
        self.reply().calls.push(call);
        self
    }

    /// Fixes the id of the last call.
    pub fn with_id(mut self, id: &str) -> Self {
        self.reply().calls.last_mut().expect("a call to name").id = Some(id.into());
        self
    }

    /// Hits the token limit, just short of the end of the last call if there is one.
    pub fn out_of_tokens(mut self) -> Self {
        if let Some(call) = self.reply().calls.last_mut() {
            call.arguments.pop();
        }
        self.ending(Ending::TokenLimit)
    }

    /// Sends the content, then closes the stream without its final events.
    pub fn dropped(self) -> Self {
        self.ending(Ending::Dropped)
    }

    /// Sends the content, then goes silent for good.
    pub fn stalled(self) -> Self {
        self.ends_after(&Gate::default())
    }

    /// Sends the content, and the final events once `gate` is open.
    pub fn ends_after(self, gate: &Gate) -> Self {
        self.ending(Ending::HeldBy(gate.clone()))
    }

    /// Sends nothing until `gate` is open.
    pub fn starts_after(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        let Answer::Http { headers, .. } = &mut self.answer else {
            panic!("only an HTTP error or a raw stream takes headers");
        };
        headers.push((name.into(), value.into()));
        self
    }

    fn ending(mut self, ending: Ending) -> Self {
        self.reply().ending = ending;
        self
    }

    fn reply(&mut self) -> &mut Reply {
        let Answer::Reply(reply) = &mut self.answer else { panic!("this step is not a reply") };
        reply
    }
}

/// Holds a reply back until the test opens it.
#[derive(Clone, Default)]
pub struct Gate {
    opened: Arc<SetOnce<()>>,
    reached: Arc<AtomicBool>,
}

impl Gate {
    pub fn open(&self) {
        self.opened.set(()).expect("a gate opens once");
    }

    #[track_caller]
    pub fn wait_until_reached(&self) {
        wait_until("a reply to reach the gate", || self.reached.load(Ordering::SeqCst));
    }

    pub(crate) async fn pass(&self) {
        self.reached.store(true, Ordering::SeqCst);
        self.opened.wait().await;
    }
}
