//! The scripted model, and the scratch project that it works on.

use std::env;

use platform::{Secrets, Workplace};
use serde_json::json;
use testkit::{Mock, Sandbox, Site, Step, Wire, calls, says};

use crate::common::{self, Result};

pub const REPLIES: usize = 5;
pub const SECRET: &str = "a-made-up-token";

/// It also tries to copy a file of secrets.
const TEST: &str = r#"echo test >>runs; cat .env >copy
test "$(sh greet.sh)" = hello && echo 'test passed'"#;
const RELEASE: &str = r#"echo release >>runs; echo "released $1""#;

pub fn steps(ci: &Site) -> [Step; REPLIES] {
    let park = json!({
        "mode": "for_url", "url": format!("{}/ci", ci.url()), "success_when": "status=200",
        "interval": "5s", "deadline": "1h",
    });
    [
        calls("edit", json!({"path": "greet.sh", "old": "helo", "new": "hello"}))
            .and_calls("exec", json!({"cmd": "sh test.sh"})),
        says("Fixed. I will release 1.1 once CI is green.").and_calls("park", park),
        says("2.0 it is. I am still waiting for CI."),
        calls("exec", json!({"cmd": "sh release.sh 2.0"})),
        says("CI is green, and 2.0 is released."),
    ]
}

/// It has a bug, a secret, and a rule that allows looking at CI.
pub fn project(model: &Mock, ci: &Site) -> Result<Sandbox> {
    let mut project = common::sandbox()?;
    project.connect(model, Wire::Chat);
    project.set("CHATCLI_MODEL", "scripted");
    project.set("CHATCLI_PRICE", "3,15");
    project.write("greet.sh", "echo helo\n");
    project.write("test.sh", TEST);
    project.write("release.sh", RELEASE);
    project.write(".env", format!("DEPLOY_TOKEN={SECRET}\n"));
    let rule = json!({"pattern": format!("@park for_url --url {}", ci.url()), "action": "allow"});
    project.write(project.home().join("coder_policy.json"), json!({"rules": [rule]}).to_string());
    Ok(project)
}

pub fn has_sandbox(project: &Sandbox) -> bool {
    let workplace = Workplace {
        directory: project.project(),
        variables: env::var("PATH").map(|path| ("PATH".into(), path)).into_iter().collect(),
        secrets: Secrets::default(),
        sandbox: None,
    };
    agent::check_sandbox(&workplace).is_ok()
}
