//! An HTTP server on a free loopback port, with a thread of its own.

use std::{net::Ipv4Addr, thread};

use axum::{
    Router,
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::request::Parts,
    response::Response,
    serve::ListenerExt,
};
use futures_util::future::BoxFuture;
use tokio::{net::TcpListener, runtime, sync::oneshot};

/// Serves until it is dropped.
pub(crate) struct Server {
    pub url: String,
    _stop: oneshot::Sender<()>,
}

impl Server {
    pub fn start(
        answer: impl Fn(Parts, Bytes) -> BoxFuture<'static, Response> + Clone + Send + Sync + 'static,
    ) -> Self {
        let runtime = runtime::Builder::new_current_thread().enable_all().build().expect("runtime");
        let listener =
            runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound port"));
        // Small pieces must leave at once, as they do from a real service.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let router = Router::new().fallback(async move |request: Request| {
            let (head, body) = request.into_parts();
            match to_bytes(body, usize::MAX).await {
                Ok(body) => answer(head, body).await,
                Err(_) => response(400, &[], "the request was cut short"),
            }
        });
        let (stop, stopped) = oneshot::channel();
        runtime.spawn(axum::serve(listener, router).into_future());
        thread::spawn(move || runtime.block_on(stopped));
        Self { url, _stop: stop }
    }
}

pub(crate) fn response(
    status: u16,
    headers: &[(String, String)],
    body: impl Into<Body>,
) -> Response {
    let head = Response::builder().status(status);
    let head = headers.iter().fold(head, |head, (name, value)| head.header(name, value));
    head.body(body.into()).expect("a valid status and headers")
}

pub(crate) fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}
