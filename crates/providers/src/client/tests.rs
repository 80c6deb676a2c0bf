use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
    sync::mpsc::{UnboundedReceiver, unbounded_channel},
};

use super::*;
use crate::{
    local::first_chat_model,
    wire::tests::{endpoint, request, sse},
};

/// Answers one connection with each response and holds it open. Reports the requests' heads.
async fn serve(provider: Provider, responses: Vec<String>) -> (Client, UnboundedReceiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (sender, heads) = unbounded_channel();
    tokio::spawn(async move {
        let mut open = Vec::new();
        for response in responses {
            let (mut socket, _) = listener.accept().await.unwrap();
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                head.push(socket.read_u8().await.unwrap().into());
            }
            let _ = sender.send(head);
            socket.write_all(response.as_bytes()).await.unwrap();
            open.push(socket);
        }
        std::future::pending::<()>().await;
    });
    let endpoint = Endpoint { address, ..endpoint(provider) };
    let key = Some(Key::new(provider.key_variables()[0], "sk-hush".into()));
    (Client::new(endpoint, key, Duration::from_secs(30)), heads)
}

fn response(status: u16, header: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 {status} X\r\n{header}connection: close\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}

fn says(text: &str) -> String {
    sse(&[json!({"choices": [{"delta": {"content": text}}]})])
}

async fn ask(client: &Client) -> (Result<Reply, Error>, Vec<String>) {
    let mut seen = Vec::new();
    let mut on = |progress: Progress| match progress {
        Progress::Text(text) | Progress::Reasoning(text) => seen.push(text.to_owned()),
        Progress::Retrying { .. } => seen.push("retry".to_owned()),
    };
    (client.clone().ask(request("m", &[], Vec::new()), &mut on).await, seen)
}

#[tokio::test]
async fn a_cut_stream_is_asked_for_again_and_its_half_is_not_kept() {
    let whole = says("Hello") + "data: [DONE]\n\n";
    let responses = vec![response(200, "", &says("Hel")), response(200, "", &whole)];
    let (client, _) = serve(Provider::Xai, responses).await;
    let (reply, seen) = ask(&client).await;
    assert_eq!(reply.unwrap().text, "Hello");
    assert_eq!(seen, ["Hel", "retry", "Hello"]);
}

#[tokio::test]
async fn silence_times_out_before_and_after_the_headers() {
    for response in [String::new(), format!("HTTP/1.1 200 X\r\n\r\n{}", says("Hel"))] {
        let (mut client, _) = serve(Provider::Xai, vec![response]).await;
        client.idle_timeout = Duration::from_millis(50);
        let request = request("m", &[], Vec::new());
        let failure = client
            .attempt(&request, Bytes::new(), &mut Usage::default(), &mut |_| {})
            .await
            .unwrap_err();
        assert!(failure.detail.starts_with("timed out") && retry::delay(&failure, 0).is_some());
    }
}

#[tokio::test]
async fn failures_are_retried_twice_at_most() {
    for (status, header, requests, hint) in [
        (503, "retry-after: 0\r\n", 3, "try again"),
        (429, "retry-after: 3600\r\n", 1, "3600 s"),
        (401, "", 1, "XAI_API_KEY"),
        (307, "location: /elsewhere\r\n", 1, "XAI_BASE_URL"),
    ] {
        let failure = response(status, header, r#"{"error":"not with sk-hush"}"#);
        let (client, heads) = serve(Provider::Xai, vec![failure; 4]).await;
        let error = ask(&client).await.0.unwrap_err();
        assert_eq!(heads.len(), requests, "{error}");
        assert!(error.to_string().ends_with(&format!("(HTTP {status}): not with [key]")));
        assert!(error.hint().unwrap().contains(hint), "{error:?}");
    }
}

#[tokio::test]
async fn a_key_travels_in_the_one_header_that_suits_it() {
    for (provider, variable, header) in [
        (Provider::Anthropic, "ANTHROPIC_API_KEY", "x-api-key: sk-hush"),
        (Provider::Anthropic, ANTHROPIC_AUTH_TOKEN, "authorization: Bearer sk-hush"),
        (Provider::Gemini, "GEMINI_API_KEY", "authorization: Bearer sk-hush"),
    ] {
        let list = response(200, "", r#"{"data":[{"id":"m"},{"id":"models/gemini-4"}]}"#);
        let (mut client, mut heads) = serve(provider, vec![list]).await;
        client.key = Some(Key::new(variable, "sk-hush".into()));
        assert_eq!(client.models().await.unwrap(), ["m", "gemini-4"]);
        let head = heads.recv().await.unwrap();
        assert_eq!(head.lines().filter(|line| line.contains("hush")).collect::<Vec<_>>(), [header]);
    }
}

#[tokio::test]
async fn a_key_is_checked_where_a_bad_one_is_refused() {
    for (provider, path) in [(Provider::OpenRouter, "/key"), (Provider::Xai, "/models")] {
        let responses = vec![response(401, "", ""), response(200, "", r#"{"data":[]}"#)];
        let (client, mut heads) = serve(provider, responses).await;
        assert_eq!(client.check_key().await.unwrap_err().kind, ErrorKind::BadKey);
        assert!(heads.recv().await.unwrap().starts_with(&format!("GET {path} ")));
        client.check_key().await.unwrap();
    }
}

#[tokio::test]
async fn a_local_server_counts_only_with_a_chat_model() {
    for (list, model) in [
        (r#"{"data":[{"id":"nomic-embed-text"},{"id":"qwen"}]}"#, Some("qwen")),
        (r#"{"data":null}"#, None),
        ("<html>", None),
    ] {
        let (client, _) = serve(Provider::Ollama, vec![response(200, "", list)]).await;
        assert_eq!(first_chat_model(client).await.map(|(_, model)| model).as_deref(), model);
    }
}
