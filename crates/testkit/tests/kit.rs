//! The kit at work, with a plain socket for a client and `sh` for the binary.
#![cfg(unix)]

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
};

use serde_json::json;
use testkit::{Gate, Mock, Sandbox, Signal, Site, Terminal, Wire, calls, rate_limit, says};

fn post(url: &str, body: &str) -> String {
    let mut socket = TcpStream::connect(url.trim_start_matches("http://")).expect("a connection");
    let head = format!("POST /v1/chat/completions HTTP/1.0\r\ncontent-length: {}", body.len());
    write!(socket, "{head}\r\n\r\n{body}").expect("the request is sent");
    let mut response = String::new();
    socket.read_to_string(&mut response).expect("a response");
    response
}

fn ask(mock: &Mock, text: &str) -> String {
    let body =
        json!({"model": "m", "stream": true, "messages": [{"role": "user", "content": text}]});
    post(mock.url(), &body.to_string())
}

fn shell() -> Sandbox {
    Sandbox::new("/bin/sh", &Mock::new([]), Wire::Chat)
}

#[test]
fn the_mock_follows_its_script() {
    let mock = Mock::new([says("Hello"), rate_limit("7"), says("Half").dropped()]);
    mock.append([calls("exec", json!({"cmd": "ls"})).out_of_tokens()]);
    assert!(ask(&mock, "1").ends_with("data: [DONE]\n\n"));
    assert!(ask(&mock, "2").contains("retry-after: 7"));
    let dropped = ask(&mock, "3");
    assert!(dropped.contains("Half") && !dropped.contains("[DONE]"));
    assert!(ask(&mock, "4").contains(r#""finish_reason":"length""#));
    assert!(ask(&mock, "5").contains("400 Bad Request"));
    assert!(mock.take_rejections()[0].contains("run out"));
}

#[test]
fn a_gate_holds_one_reply_and_no_other() {
    let gate = Gate::default();
    let mock = Mock::answering(|request| says(request.last_user_text()));
    mock.append([says("Late").ends_after(&gate)]);
    thread::scope(|scope| {
        let held = scope.spawn(|| ask(&mock, "First"));
        gate.wait_until_reached();
        assert!(ask(&mock, "Echo").contains("Echo"));
        assert!(!held.is_finished());
        gate.open();
        assert!(held.join().unwrap().contains("[DONE]"));
    });
}

#[test]
#[should_panic(expected = "the mock rejected a request")]
fn a_rejection_that_nobody_took_fails_the_test() {
    ask(&Mock::new([says("Hello")]), " ");
}

#[test]
fn a_site_changes_its_answer() {
    let site = Site::new(503, "starting");
    assert!(post(site.url(), "").contains("503"));
    site.answer(200, "up");
    assert!(post(site.url(), "").ends_with("up"));
    assert_eq!(site.hits().len(), 2);
}

#[test]
fn a_sandbox_passes_input_and_no_variable_of_the_tester() {
    let run = shell().run_with_input(&["-c", "cat; echo $CARGO$CHATCLI_MODEL; exit 3"], "in ");
    assert_eq!(run.exits(3).stdout, "in mock-model\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_kills_what_was_left_behind() {
    let sandbox = shell();
    let process = sandbox.spawn(&["-c", "sleep 600 & echo $!; wait"]);
    let orphan = process.wait_for_stdout("").parse().unwrap();
    process.kill();
    assert!(testkit::is_running(orphan));
    drop(sandbox);
    testkit::wait_until("the orphan to end", || !testkit::is_running(orphan));
}

#[test]
fn a_terminal_acts_like_a_real_one() {
    let script = r"
        seq 20; echo 'name?'; read name; stty size; stty raw -echo
        printf '\a\033[2;3H\033[6n'; answer=$(head -c 6 | tail -c 5)
        printf '\033[5H\r\n%s at %s' $name $answer; exec sleep 600";
    let sandbox = shell();
    let mut terminal = Terminal::open(&sandbox, &["-c", script], 5, 40);
    terminal.wait_for("name?");
    assert_eq!(terminal.modes(), terminal.modes_at_start());
    terminal.resize(5, 50);
    terminal.paste("Ada\n");
    terminal.wait_for("Ada at [2;3R");
    assert!(terminal.scrollback().starts_with("1\n2\n3\n"));
    assert!(terminal.screen().contains("5 50"));
    assert_eq!(terminal.bells(), 1);
    assert_ne!(terminal.modes(), terminal.modes_at_start());
    terminal.signal(Signal::TERM);
    assert!(terminal.finish().signal().is_some());
}
