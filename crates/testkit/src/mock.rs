//! The mock model: three wires on one port, as strict as the real services.

use std::{collections::VecDeque, convert::Infallible, future::ready, mem, thread};

use axum::{body::Body, http::request::Parts, response::Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::{
    MODEL, Request, Step, Wire,
    script::{Answer, Ending, Reply},
    server::{Server, response},
    wait::{Shared, wait_for},
};

/// Dropping it fails the test if it rejected a request, or had no step left for one, unless the
/// test took those with [`Mock::take_rejections`].
pub struct Mock {
    server: Server,
    state: Shared<State>,
}

type Responder = Box<dyn FnMut(&Request) -> Step + Send>;

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    responder: Option<Responder>,
    requests: Vec<Request>,
    rejections: Vec<String>,
    /// Set where the mock plays Ollama.
    window: Option<usize>,
}

impl Mock {
    /// Answers each valid request with the next step.
    pub fn new(script: impl IntoIterator<Item = Step>) -> Self {
        Self::start(State { script: script.into_iter().collect(), ..State::default() })
    }

    /// Asks `responder` for each step, after any that were appended.
    pub fn answering(responder: impl FnMut(&Request) -> Step + Send + 'static) -> Self {
        Self::start(State { responder: Some(Box::new(responder)), ..State::default() })
    }

    fn start(state: State) -> Self {
        let state = Shared::new(state);
        let shared = state.clone();
        let server = Server::start(move |head, body| Box::pin(serve(shared.clone(), head, body)));
        Self { server, state }
    }

    /// The address, without `/v1`.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Plays Ollama: reads at most `tokens` of a request, and says nothing of the rest. Once a
    /// request has loaded the model, `/api/ps` has its window.
    pub fn with_window(self, tokens: usize) -> Self {
        self.state.lock().window = Some(tokens);
        self
    }

    pub fn append(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().script.extend(steps);
    }

    /// Every request for a reply so far, also the rejected ones.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().requests.clone()
    }

    pub fn request_count(&self) -> usize {
        self.state.lock().requests.len()
    }

    #[track_caller]
    pub fn last_request(&self) -> Request {
        self.state.lock().requests.last().expect("a request to the model").clone()
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        let reached = || (self.request_count() >= count).then_some(());
        wait_for(&format!("{count} requests"), reached, || format!("got {}", self.request_count()));
    }

    pub fn take_rejections(&self) -> Vec<String> {
        mem::take(&mut self.state.lock().rejections)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let rejections = self.take_rejections();
        for rejection in &rejections {
            eprintln!("the mock rejected {rejection}");
        }
        assert!(rejections.is_empty() || thread::panicking(), "the mock rejected a request");
    }
}

impl State {
    fn step_for(&mut self, request: &Request) -> Result<(usize, Step), String> {
        self.requests.push(request.clone());
        let turn = self.requests.len();
        let step = request.wire.check(request).and_then(|()| {
            let step = self.script.pop_front();
            let step = step.or_else(|| self.responder.as_mut().map(|respond| respond(request)));
            step.ok_or_else(|| "the script has run out".to_owned())
        });
        if let Err(reason) = &step {
            self.rejections
                .push(format!("request {turn}: {reason}\n{:.8000}", request.json.to_string()));
        }
        Ok((turn, step?))
    }
}

async fn serve(state: Shared<State>, head: Parts, body: Bytes) -> Response {
    let wire = match head.uri.path() {
        // The longer paths are those of Azure and Bedrock.
        "/v1/messages" | "/anthropic/v1/messages" => Wire::Anthropic,
        "/v1/responses" | "/openai/v1/responses" => Wire::Responses,
        "/v1/chat/completions" => Wire::Chat,
        "/v1/models" => {
            return json_response(200, &json!({"data": [{"id": MODEL}], "has_more": false}));
        }
        "/api/ps" => {
            let state = state.lock();
            let window = state.window.filter(|_| !state.requests.is_empty());
            let loaded =
                window.map(|it| json!({"name": format!("{MODEL}:latest"), "context_length": it}));
            return json_response(200, &json!({"models": loaded.as_slice()}));
        }
        _ => return error_response(404, "not_found_error", "no such path"),
    };
    let request = Request::new(wire, head, body);
    let (turn, step) = match state.lock().step_for(&request) {
        Ok(next) => next,
        Err(reason) => return error_response(400, "invalid_request_error", &reason),
    };
    if let Some(gate) = step.gate {
        gate.pass().await;
    }
    match step.answer {
        Answer::Http { status, headers, body } => response(status, &headers, body),
        Answer::Reply(mut reply) => {
            reply.tokens_read = state.lock().window.map(|window| tokens_read(&request, window));
            stream_response(reply, turn, &request)
        }
    }
}

/// Ollama drops the oldest messages of a request that is too long, which may leave little.
fn tokens_read(request: &Request, window: usize) -> u64 {
    (if request.tokens() > window { window / 2 } else { request.tokens() }) as u64
}

fn stream_response(reply: Reply, turn: usize, request: &Request) -> Response {
    let events = request.wire.events(&reply, turn, request);
    let ending = async move {
        match reply.ending {
            Ending::Finished | Ending::TokenLimit => {}
            Ending::HeldBy(gate) => gate.pass().await,
            Ending::Dropped => return String::new(),
        }
        events.ending.concat()
    };
    let pieces = stream::iter(events.content).chain(stream::once(ending));
    let pieces = pieces.filter(|piece| ready(!piece.is_empty())).then(async |piece| {
        // Lets the server write each piece by itself.
        tokio::task::yield_now().await;
        Ok::<_, Infallible>(piece)
    });
    response(200, &content_type("text/event-stream"), Body::from_stream(pieces))
}

fn error_response(status: u16, kind: &str, message: &str) -> Response {
    json_response(status, &json!({"type": "error", "error": {"type": kind, "message": message}}))
}

fn json_response(status: u16, body: &Value) -> Response {
    response(status, &content_type("application/json"), body.to_string())
}

fn content_type(value: &str) -> [(String, String); 1] {
    [("content-type".into(), value.into())]
}
