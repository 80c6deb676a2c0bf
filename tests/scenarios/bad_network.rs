//! Servers that never end, send in circles, or are a proxy's page.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use crate::story::*;

const PAGE: &str = "<html><title>Sign in to the guest network</title><body>…</body></html>";

/// Answers each request with `opening`, then `filler` until the client hangs up.
fn endless(opening: &str, filler: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("a bound port"));
    let (opening, filler) = (opening.to_owned(), filler.repeat((64 << 10) / filler.len()));
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let head = BufReader::new(&socket).lines().map_while(Result::ok);
            head.take_while(|line| !line.is_empty()).for_each(drop);
            let mut next = &opening;
            while socket.write_all(next.as_bytes()).is_ok() {
                next = &filler;
            }
        }
    });
    url
}

fn talking_to(url: &str, wire: Wire) -> Story {
    let mut s = story_on(wire, []);
    s.set(if wire == Wire::Anthropic { "ANTHROPIC_BASE_URL" } else { "OPENAI_BASE_URL" }, url);
    s
}

#[test]
fn an_endless_answer_from_a_provider_is_cut_off() {
    for (opening, filler, cause) in [
        ("HTTP/1.1 200 OK\r\n\r\ndata: ", "x", "32 MiB"),
        ("HTTP/1.1 200 OK\r\n\r\n", &*format!(": {}\n\n", "x".repeat(999)), "32 MiB"),
        ("HTTP/1.1 400 Bad\r\n\r\n", "x", "HTTP 400"),
        ("HTTP/1.1 200 OK\r\nx: ", "x", "too large"),
    ] {
        let s = talking_to(&endless(opening, filler), Wire::Chat);
        let told = s.run_capped(&["-p", TASK]).exits(1).stderr;
        assert_has(&told, cause);
        assert!(told.len() < 4096, "{} bytes of it were shown", told.len());
    }
}

#[test]
fn an_endless_list_of_models_is_cut_off() {
    let s = talking_to(&endless("HTTP/1.1 200 OK\r\n\r\n{\"data\":[", " "), Wire::Chat);
    let run = s.spawn_in_shell(&format!(r#"{MEMORY_CAP}; echo /model | "$@""#), &[]).finish();
    assert_has(&run.exits(0).stderr, "list of models");
}

#[test]
fn an_endless_answer_to_a_probe_is_judged_by_its_beginning() {
    let url = endless("HTTP/1.1 200 OK\r\n\r\n", "x");
    let s = story([poll(json!({"mode": "for_url", "url": url})), says("Done")]);
    s.run_capped(&["--yes", "-p", "/coder Wait"]).exits(0);
    s.assert_woke("for_url", "matched");
}

#[test]
fn a_redirect_loop_ends() {
    let site = Site::new(200, "");
    site.answer_with_headers(307, &[("location", "/again")], "");
    assert_has(&talking_to(site.url(), Wire::Chat).task(&[]).exits(1).stderr, "HTTP 307");
    assert_eq!(site.hits().len(), 1, "the key followed a redirect");

    let s = story([for_url(&site)]);
    let token = s.park(&["--yes"]);
    s.run(&["daemon", "--once"]).exits(0);
    s.model.append([says("Done")]);
    s.run(&["resume", &token]).exits(0);
    assert_has(&s.last_result(), "more than 10 redirects");
}

#[test]
fn a_page_from_a_proxy_is_named_by_its_title_and_the_task_is_kept() {
    on_every_wire(|wire| {
        for status in [200, 403, 407, 502] {
            let site = Site::new(200, "");
            site.answer_with_headers(status, &[("retry-after", "0")], PAGE);
            let s = talking_to(site.url(), wire);
            let told = s.task(&[]).exits(1).stderr;
            assert_has(&told, "Sign in to the guest network");
            assert_lacks(&told, "<body>");
            assert_has(&s.run(&["status"]).exits(0).stdout, TASK);
        }
    });
}

#[test]
fn a_stream_cut_inside_an_event_runs_nothing() {
    let call =
        json!({"id": "a", "function": {"name": "exec", "arguments": r#"{"cmd":"touch é"}"#}});
    let stream = format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [call]}}]}));
    thread::scope(|scope| {
        for cut in [0, 3, 40, stream.len() - 2, stream.len() - 1, stream.len()] {
            let s = story_on(Wire::Chat, [raw_sse(&stream[..cut]), says("Whole")]);
            scope.spawn(move || {
                assert_eq!(s.task(&["--yes"]).exits(0).stdout, "Whole\n");
                assert!(!s.exists("é"), "cut at {cut}");
            });
        }
    });
}
