//! A schedule's gate: the rules that it is held to, and what the model is told of it.

use platform::{Workplace, off_thread};
use policy::{Act, Grant, Policy, Verdict};
use scheduler::{Baseline, Gate, GateCheck, Probe};

use crate::{Error, Result, conversation::Template, host::Host};

/// Typing it was its approval, so it runs unasked and outside the sandbox.
pub(super) async fn check(
    host: &Host,
    gate: &Gate,
    baseline: Baseline,
    task: &Template,
) -> Result<GateCheck> {
    let workplace = task.workplace(host);
    check_rules(host, gate, task, &workplace).await?;
    let check = gate.check(baseline, &workplace, &host.clock).await;
    if check.is_hopeless {
        return Err(Error::setting(format!("the gate cannot work: {}", check.seen.summary())));
    }
    Ok(check)
}

pub(super) async fn check_may_be_stored(host: &Host, gate: &Gate, task: &Template) -> Result<()> {
    let workplace = task.workplace(host);
    if let Some(secret) = workplace.secrets.held_in(target(gate).as_bytes()).first() {
        return Err(Error::setting(format!(
            "the gate holds the value of {0}, which must not be stored; give --if-cmd a command in \
             single quotes that reads ${0}",
            secret.name
        )));
    }
    check_rules(host, gate, task, &workplace).await
}

/// The output comes last, so that the model cannot take any of it for chatcli's words.
pub(super) fn report(gate: &Gate, check: &GateCheck) -> String {
    let verdict = if check.holds { "held" } else { "did not hold" };
    format!(
        "A schedule began this task. Its gate `{}` {verdict}.{}",
        target(gate),
        check.seen.as_data()
    )
}

fn target(gate: &Gate) -> &str {
    match &gate.probe {
        Probe::Url { url, .. } => url,
        Probe::Command(line) => line,
        Probe::Mcp(call) => &call.tool,
    }
}

async fn check_rules(
    host: &Host,
    gate: &Gate,
    task: &Template,
    workplace: &Workplace,
) -> Result<()> {
    let deny: Result<_, _> = task.terms.scope.deny.iter().map(|it| it.parse()).collect();
    let (deny, variables) = (deny.map_err(Error::setting)?, workplace.variables.clone());
    let grant = Grant { deny, variables, ..Grant::default() };
    let (home, directory, probe) =
        (host.settings.home.clone(), workplace.directory.clone(), gate.probe.clone());
    let verdict = off_thread(move |_| {
        let act = Act::Park(probe.as_park());
        Policy::load(&home, &directory, &grant).map(|policy| policy.judge_unasked(&[act]))
    });
    match verdict.await? {
        Verdict::Allow { .. } | Verdict::Ask { .. } => Ok(()),
        Verdict::Deny { reason } => Err(Error::setting(format!("the gate cannot run: {reason}"))),
    }
}
