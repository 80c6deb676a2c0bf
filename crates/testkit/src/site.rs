//! A web site for URL probes.

use std::future::ready;

use axum::http::request::Parts;

use crate::{
    server::{Server, header, response},
    wait::{Shared, wait_for},
};

/// Gives one answer on every path, until the test changes it.
pub struct Site {
    server: Server,
    state: Shared<State>,
}

#[derive(Default)]
struct State {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
    hits: Vec<Hit>,
}

/// A request that a [`Site`] got.
#[derive(Clone, Debug)]
pub struct Hit(Parts);

impl Hit {
    pub fn method(&self) -> &str {
        self.0.method.as_str()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.0, name)
    }
}

impl Site {
    pub fn new(status: u16, body: &str) -> Self {
        let state = Shared::new(State { status, body: body.into(), ..State::default() });
        let shared = state.clone();
        let server = Server::start(move |head, _| {
            let mut state = shared.lock();
            state.hits.push(Hit(head));
            Box::pin(ready(response(state.status, &state.headers, state.body.clone())))
        });
        Self { server, state }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    pub fn answer(&self, status: u16, body: &str) {
        self.answer_with_headers(status, &[], body);
    }

    pub fn answer_with_headers(&self, status: u16, headers: &[(&str, &str)], body: &str) {
        let mut state = self.state.lock();
        state.status = status;
        state.headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        state.body = body.into();
    }

    pub fn hits(&self) -> Vec<Hit> {
        self.state.lock().hits.clone()
    }

    /// Returns once the answers to `count` requests are settled.
    #[track_caller]
    pub fn wait_for_hits(&self, count: usize) {
        let reached = || (self.hits().len() >= count).then_some(());
        wait_for(&format!("{count} hits"), reached, || format!("{:#?}", self.hits()));
    }
}
