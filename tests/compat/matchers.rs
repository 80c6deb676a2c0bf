//! Each row is played by a real shell or a loopback server, and judged by a real probe.

use jiff::{Timestamp, tz::TimeZone};
use platform::Workplace;
use scheduler::{CallError, Next, Outcome, Wait};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use crate::{Reading, compare, rows, text};

#[derive(Debug, PartialEq)]
enum Verdict {
    Match,
    NoMatch,
    Refused,
}

async fn serve_once(status: &Value, body: &str) -> String {
    let reply = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n{body}");
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let mut stream = BufReader::new(listener.accept().await.unwrap().0);
        while stream.read_line(&mut String::new()).await.unwrap() > "\r\n".len() {}
        stream.write_all(reply.as_bytes()).await.unwrap();
    });
    url
}

async fn judge(spec: &str, probe: &Value) -> Verdict {
    let mut workplace = Workplace {
        directory: std::env::temp_dir(),
        variables: [].into(),
        secrets: Default::default(),
        sandbox: None,
    };
    let (mut call, answer) = if probe["kind"] == "http" {
        let url = serve_once(&probe["status"], text(probe, "body")).await;
        (json!({"mode": "for_url", "url": url}), format!("HTTP {}", probe["status"]))
    } else {
        let streams = ["stdout", "stderr"].map(|name| (name.into(), text(probe, name).into()));
        workplace.variables.extend(streams);
        let exit = format!("exit {}", probe["exit"]);
        let line = format!(r#"printf %s "$stdout"; printf %s "$stderr" >&2; {exit}"#);
        (json!({"mode": "for_cmd", "cmd": line}), exit)
    };
    call["success_when"] = spec.into();
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    let wait = match Wait::from_arguments(&call, &now) {
        Err(CallError::Field { name: "success_when", .. }) => return Verdict::Refused,
        wait => wait.unwrap(),
    };
    let scheduler::Work::Poll(poll) = wait.work() else { panic!("{call} is no poll") };
    let (seen, next) = poll.probe(None, &workplace, &platform::Clock::system()).await;
    assert!(seen.summary().starts_with(&answer), "{probe} was played as {seen:?}");
    match next {
        Next::End(Outcome::Matched) => Verdict::Match,
        Next::ProbeAt(_) => Verdict::NoMatch,
        Next::End(outcome) => panic!("{spec} on {probe} ended with {outcome}"),
    }
}

#[tokio::test]
#[ignore = "needs the Go program's fixtures"]
async fn matchers_mean_the_same() {
    let mut readings = Vec::new();
    for row in rows("matchers.json") {
        let (spec, probe) = (text(&row, "spec"), &row["probe"]);
        readings.push(Reading {
            input: format!("{spec} on {} {}", text(probe, "kind"), row["matched_against"]),
            go: if text(&row, "result") == "match" { Verdict::Match } else { Verdict::NoMatch },
            ours: judge(spec, probe).await,
        });
    }
    let differences = [
        // A command's output is trimmed.
        (r#"body matches:^OK$ on cmd "OK\n""#, Verdict::Match),
        // These can never match.
        (r#"status=299..200 on http """#, Verdict::Refused),
        (r#"status=2xx on http """#, Verdict::Refused),
        (r#"body matches:( on http "(""#, Verdict::Refused),
        (r#"body matches:a(?=b) on http "ab""#, Verdict::Refused),
        // Go takes the code that a probe does not have to be 0.
        (r#"status=200 on cmd "status=200""#, Verdict::Refused),
        (r#"status=0 on cmd """#, Verdict::Refused),
        (r#"exit=0 on http """#, Verdict::Refused),
    ];
    compare(readings, &differences);
}
