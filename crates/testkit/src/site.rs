//! A web site for URL probes.

use std::{convert::Infallible, future::ready};

use axum::{
    body::{Body, Bytes},
    http::request::Parts,
};
use futures_util::{StreamExt, stream};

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
    body: Bytes,
    never_ends: bool,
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
        let state = Shared::new(State { status, body: body.to_owned().into(), ..State::default() });
        let shared = state.clone();
        let server = Server::start(move |head, _| {
            let mut state = shared.lock();
            state.hits.push(Hit(head));
            let body = state.body.clone();
            let body = if state.never_ends {
                Body::from_stream(
                    stream::iter([Ok::<_, Infallible>(body)]).chain(stream::pending()),
                )
            } else {
                body.into()
            };
            Box::pin(ready(response(state.status, &state.headers, body)))
        });
        Self { server, state }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    pub fn answer(&self, status: u16, body: &str) {
        self.answer_with_headers(status, &[], body);
    }

    pub fn answer_with_headers(
        &self,
        status: u16,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) {
        let mut state = self.state.lock();
        state.status = status;
        state.headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        state.body = Bytes::copy_from_slice(body.as_ref());
    }

    /// From now on, a reply stays open after its body.
    pub fn never_end(&self) {
        self.state.lock().never_ends = true;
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
