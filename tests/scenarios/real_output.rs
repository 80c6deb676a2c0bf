//! Output that is coloured, redrawn, compressed or in another encoding.

use std::io::Read;

use flate2::{
    Compression,
    read::{GzEncoder, ZlibEncoder},
};

use crate::story::*;

fn bytes_of(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).expect("compression in memory");
    bytes
}

fn gzip(text: &str) -> Vec<u8> {
    bytes_of(GzEncoder::new(text.as_bytes(), Compression::fast()))
}

/// What the model gets of `output` from `exec`, `for_exit` and `for_cmd`.
fn results_of(output: impl AsRef<[u8]>, success_when: &str) -> Vec<String> {
    let probe = poll(json!({"mode": "for_cmd", "cmd": "cat log", "success_when": success_when}));
    let mut s = story([exec("cat log"), for_exit("cat log"), probe, says("Done")]);
    s.set("DEPLOY_TOKEN", "Zq7Lm2Xv9Rt4Kp8W");
    s.write("log", output);
    s.task(&["--yes"]).exits(0);
    s.assert_woke("for_cmd", "matched");
    s.results()
}

#[test]
fn colours_are_gone_before_output_is_matched_or_hidden() {
    let output = "Tests: \x1b[1;32m12 passed\x1b[0m with Zq7Lm2Xv\x1b[1m9Rt4Kp8W\n";
    for result in results_of(output, "body contains:Tests: 12 passed") {
        assert_has(&result, "\nTests: 12 passed with ${DEPLOY_TOKEN}");
        assert_lacks(&result, "UTF-8");
    }
}

#[test]
fn a_redrawn_line_counts_once() {
    for redraw in ["\r", "\x1b[2K\x1b[1G", "\n\x1b[1A"] {
        let bar: Vec<_> = (1..=3_000).map(|step| format!("downloading {step}")).collect();
        let bar = bar.join(redraw);
        for result in results_of(format!("{bar}\nwarning: old\n{bar}\n"), "") {
            assert_has(&result, "\ndownloading 3000\nwarning: old\ndownloading 3000");
        }
    }
}

#[test]
fn output_that_is_not_utf8_comes_with_a_note() {
    for result in results_of(b"\xB4\xED\xCE\xF3: 41\n", "") {
        assert_has(&result, "not UTF-8");
        assert_has(&result, "?: 41");
    }
}

#[test]
fn a_body_is_matched_as_the_text_that_it_stands_for() {
    let text = "café is ready";
    let deflated = bytes_of(ZlibEncoder::new(text.as_bytes(), Compression::fast()));
    for (header, body, outcome, shown) in [
        (("content-encoding", "gzip"), gzip(text), "matched", text),
        (("content-encoding", "deflate"), deflated, "matched", text),
        (
            ("content-type", "text/plain; charset=ISO-8859-1"),
            b"caf\xE9 is ready".into(),
            "matched",
            text,
        ),
        (("content-type", "text/plain"), "café is \x1b[32mready".into(), "matched", text),
        (("content-encoding", "br"), vec![0x1B, 0xFF], "error", "compressed with br"),
    ] {
        let site = Site::new(200, "");
        site.answer_with_headers(200, &[header], body);
        let s = story([poll(json!({"url": site.url(), "success_when": text})), says("Done")]);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_url", outcome);
        assert_has(s.last_result().split("last probe").last().unwrap(), shown);
    }
}

#[test]
fn a_gateway_may_compress_a_reply_unasked() {
    let chunk = json!({"choices": [{"delta": {"content": "Unpacked"}, "finish_reason": "stop"}]});
    let gateway = Site::new(200, "");
    let headers = [("content-type", "text/event-stream"), ("content-encoding", "gzip")];
    gateway.answer_with_headers(200, &headers, gzip(&format!("data: {chunk}\n\ndata: [DONE]\n\n")));
    let mut s = story_on(Wire::Chat, []);
    s.set("OPENAI_BASE_URL", gateway.url());
    assert_eq!(s.task(&[]).exits(0).stdout, "Unpacked\n");
    assert_eq!(gateway.hits()[0].header("accept-encoding"), Some("identity"));
}
