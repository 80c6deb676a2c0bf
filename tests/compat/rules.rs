use std::fs;

use agent::Request;
use jiff::{Timestamp, tz::TimeZone};
use policy::{Policy, Verdict};
use tempfile::TempDir;
use transcript::Call;

use crate::{Reading, compare, fixture, rows, text};

const RULES: &str = "coder_policy.json";

/// Go matches a call's text, and we judge what the call would do.
const DIFFERENCES: &[(&str, &str)] = &[
    // Every command in a line counts, whatever stands before it.
    (r#"@coder {"cmd":"exec","args":{"cmd":"make test; echo extra"}}"#, "ask"),
    (r#"@coder {"cmd":"exec","args":{"cmd":"true; rm a.txt"}}"#, "deny"),
    (r#"@coder {"cmd":"exec","args":{"allow-unsafe":true,"cmd":"rm a.txt"}}"#, "deny"),
    // A probe is a command.
    (
        r#"@park {"cmd":"for_cmd","args":{"cmd":"rm a.txt","interval":"5s","deadline":"1m"}}"#,
        "deny",
    ),
    // An alias is its mode.
    (r#"@park {"cmd":"sleep","args":{"duration":"5m"}}"#, "allow"),
    // A file's content is no command.
    (r#"@coder {"cmd":"write","args":{"file":"a.txt","content":"use sudo"}}"#, "allow"),
];

#[test]
#[ignore = "needs the Go program's fixtures"]
fn rules_decide_the_same() {
    let (home, project) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::copy(fixture(RULES), home.path().join(RULES)).unwrap();
    let policy = Policy::load(home.path(), project.path(), &policy::Grant::default()).unwrap();
    let now = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);

    let rows = rows("expected/policy-decisions.json");
    let readings = rows.iter().map(|row| {
        let call =
            Call { id: "1".into(), name: text(row, "tool").into(), arguments: row["args"].clone() };
        let input = format!("{} {}", call.name, call.arguments);
        let request =
            Request::read(&call, &now).unwrap_or_else(|refusal| panic!("{input}: {refusal:?}"));
        let ours = match policy.judge(&request.acts()) {
            Verdict::Allow { .. } => "allow",
            Verdict::Ask { .. } => "ask",
            Verdict::Deny { .. } => "deny",
        };
        Reading { input, go: text(row, "decision"), ours }
    });
    compare(readings, DIFFERENCES);
}
