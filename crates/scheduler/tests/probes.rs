//! Probes against real shells and loopback servers.
#![cfg(test)]

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use platform::{Clock, Workplace};
use scheduler::{Kind, Next, Observation, Outcome, Poll, Wait};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpSocket},
};

const MATCHED: Next = Next::End(Outcome::Matched);
#[cfg(unix)]
const ERROR: Next = Next::End(Outcome::Error);

fn poll(call: Value) -> Poll {
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    let Kind::Poll(poll) = Wait::from_arguments(&call, &now).unwrap().kind else {
        panic!("{call}")
    };
    poll
}

async fn run(poll: &Poll) -> (Observation, Next) {
    let directory = tempfile::tempdir().unwrap();
    let variables = [("PATH", "/usr/bin:/bin"), ("TOKEN", "hunter2")];
    let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let secrets = platform::Secrets::new([platform::Secret {
        name: "TOKEN".into(),
        value: "hunter2".into(),
    }]);
    poll.probe(
        None,
        &Workplace { directory: directory.path().into(), variables, secrets, sandbox: None },
        &Clock::system(),
    )
    .await
}

#[cfg(unix)]
async fn command(line: &str, success_when: &str) -> (Observation, Next) {
    run(&poll(json!({"mode": "for_cmd", "cmd": line, "success_when": success_when}))).await
}

async fn post(url: &str, success_when: &str) -> (Observation, Next) {
    let headers = json!({"X-Key": "key ${TOKEN}"});
    let call = json!({"mode": "for_url", "url": url, "method": "POST", "headers": headers, "success_when": success_when});
    run(&poll(call)).await
}

/// Answers each request's head with what `reply` makes of it, and returns the server's URL.
async fn serve(reply: impl Fn(&str) -> String + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        loop {
            let mut stream = BufReader::new(listener.accept().await.unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            // A probe hangs up on a body that is over its limit.
            let _ = stream.write_all(reply(&head).as_bytes()).await;
        }
    });
    url
}

fn reply(status: u16, header: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{header}\r\n{body}")
}

fn redirect(status: u16, location: &str) -> String {
    reply(status, &format!("Location: {location}\r\n"), "")
}

fn keeps_polling(next: Next) -> bool {
    matches!(next, Next::ProbeAt(_))
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_is_judged_by_its_code_or_its_output() {
    assert_eq!(command("true", "").await.1, MATCHED);
    assert_eq!(command("exit 127", "exit=127").await.1, MATCHED);
    assert_eq!(command("echo OK; exit 3", "body matches:^OK$").await.1, MATCHED);
    assert_eq!(command("printf b >&2; printf a", r"body matches:^a\nb$").await.1, MATCHED);

    let (seen, next) = command("echo one; echo two; exit 1", "").await;
    assert_eq!((seen.summary().as_str(), seen.output()), ("exit 1: two", "one\ntwo"));
    assert!(keeps_polling(next));
}

#[cfg(unix)]
#[tokio::test]
async fn a_matcher_sees_far_more_output_than_is_stored() {
    let line = "yes | head -c 4000000; echo needle; yes | head -c 4000000; echo end";
    let (seen, next) = command(line, "needle").await;
    assert_eq!((next, seen.output().len()), (MATCHED, 8 * 1024));
    assert!(seen.output().ends_with("y\nend"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_probe_that_cannot_work_is_an_error_at_once() {
    assert_eq!(command("./no-such-program", "").await.1, ERROR);
    assert_eq!(command("touch plain; ./plain", "").await.1, ERROR);

    let mut check = poll(json!({"mode": "for_cmd", "cmd": "true"}));
    let directory = tempfile::tempdir().unwrap().path().join("removed");
    let (seen, next) = check
        .probe(
            None,
            &Workplace {
                directory,
                variables: [].into(),
                secrets: Default::default(),
                sandbox: None,
            },
            &Clock::system(),
        )
        .await;
    assert_eq!((next, seen.summary().contains("removed")), (ERROR, true));

    check.success_when = ["body matches:("].into_iter().collect();
    assert_eq!(run(&check).await.1, ERROR);

    let url = serve(|_| reply(200, "", "")).await;
    let (seen, next) =
        run(&poll(json!({"mode": "url", "url": url, "headers": {"A": "${UNSET}"}}))).await;
    assert_eq!((next, seen.summary().contains("UNSET")), (ERROR, true));
}

#[cfg(unix)]
#[tokio::test]
async fn a_probe_long_after_the_deadline_still_counts() {
    for (line, outcome) in [("true", Outcome::Matched), ("false", Outcome::Timeout)] {
        let mut late = poll(json!({"mode": "for_cmd", "cmd": line}));
        late.deadline = Timestamp::UNIX_EPOCH;
        assert_eq!(run(&late).await.1, Next::End(outcome));
    }
}

#[tokio::test]
async fn a_service_that_is_starting_is_polled_again() {
    let not_listening = TcpSocket::new_v4().unwrap();
    not_listening.bind(([127, 0, 0, 1], 0).into()).unwrap();
    for (url, summary) in [
        (format!("http://{}", not_listening.local_addr().unwrap()), "refused"),
        (serve(|_| reply(503, "", "starting")).await, "HTTP 503"),
        (serve(|_| redirect(302, "/again")).await, "more than 10 redirects"),
        (serve(|_| redirect(302, "mailto:nobody")).await, "HTTP 302"),
    ] {
        let (seen, next) = post(&url, "").await;
        let said = seen.summary();
        assert!(said.contains(summary) && !said.contains("os error"), "{said}");
        assert!(keeps_polling(next), "{said}");
    }
}

#[tokio::test]
async fn retry_after_delays_the_next_probe() {
    let url = serve(|_| reply(429, "Retry-After: 600\r\n", "")).await;
    let earliest = Timestamp::now() + SignedDuration::from_secs(600);
    assert!(matches!(post(&url, "").await.1, Next::ProbeAt(due) if due >= earliest));
}

#[tokio::test]
async fn a_secret_is_sent_but_never_kept() {
    let url = serve(|head| reply(200, "", head)).await;
    let (seen, next) = post(&url, "x-key: key hunter2").await;
    assert_eq!(next, MATCHED);
    assert!(seen.output().contains("x-key: key ${TOKEN}"));
    assert!(!serde_json::to_string(&seen).unwrap().contains("hunter2"));
}

#[tokio::test]
async fn headers_follow_a_redirect_only_within_their_origin() {
    let elsewhere = serve(|head| reply(200, "", head)).await;
    let url = serve(move |head| match head.split(' ').nth(1).unwrap() {
        "/moved" => redirect(307, "/here"),
        "/left" => redirect(302, &elsewhere),
        _ => reply(200, "", head),
    })
    .await;

    let (seen, _) = post(&format!("{url}/moved"), "").await;
    assert!(seen.output().starts_with("POST /here ") && seen.output().contains("x-key"));

    let (seen, _) = post(&format!("{}/left", url.replace("//", "//ana:secret@")), "").await;
    assert!(seen.output().starts_with("GET / "));
    assert!(!seen.output().contains("x-key") && !seen.output().contains("authorization"));
}

#[tokio::test]
async fn a_body_is_read_up_to_its_limit() {
    let url = serve(|_| reply(200, "", &(".".repeat(8 * 1024 * 1024 - 4) + "lastover"))).await;
    let (seen, next) = post(&url, "last").await;
    assert_eq!((next, seen.output().ends_with(".last")), (MATCHED, true));
}

#[tokio::test]
async fn a_body_that_breaks_off_is_judged_by_what_came() {
    let url = serve(|_| reply(200, "Content-Length: 99\r\n", "ready")).await;
    assert_eq!(post(&url, "ready").await.1, MATCHED);
}

#[cfg(unix)]
#[tokio::test]
async fn a_gate_compares_with_its_last_firing() {
    let directory = tempfile::tempdir().unwrap();
    let workplace = Workplace {
        directory: directory.path().into(),
        variables: [("PATH".to_owned(), "/usr/bin:/bin".to_owned())].into(),
        secrets: platform::Secrets::default(),
        sandbox: None,
    };
    let when = ["json:$ changed", "json:$>1"].into_iter().collect();
    let gate = scheduler::Gate::new(scheduler::Probe::Command("cat n".into()), when).unwrap();
    let mut baseline = scheduler::Baseline::default();
    for (n, holds) in
        [("2", false), ("?", false), ("1", false), ("2", false), ("3", true), ("3", false)]
    {
        std::fs::write(directory.path().join("n"), n).unwrap();
        let check = gate.check(baseline, &workplace, &Clock::system()).await;
        assert_eq!(check.holds, holds, "{n}");
        baseline = check.next_baseline(check.holds);
    }
}
