//! Putting a call to the user.

use std::path::Path;

use agent::{Approval, Conversation, Observer, Request};
use platform::text::reveal_controls;
use render::style::{BOLD, DIM, WARN};
use transcript::Decision;

use crate::{
    App,
    console::{self, paint},
    failure::Failure,
    keyboard::{Echo, Keyboard, as_yes_or_no},
    wording,
};

/// Shows the whole call, with nothing cut and no control character hidden.
pub fn show(app: &App, approval: &Approval) {
    showing(app, approval)();
}

/// The slow part is left for the caller to run: a diff can take seconds to find and to print.
fn showing(app: &App, approval: &Approval) -> impl FnOnce() + Send + use<> {
    let title = paint(BOLD, &indented(&wording::request(&approval.request)));
    let mut rows = vec![format!("{} {title}", paint(WARN, "approval needed:"))];
    if let Request::Park(wait) = &approval.request {
        for (name, value) in wait.details(&app.host.zone) {
            rows.push(format!("  {name}: {}", indented(&value)));
        }
        if matches!(wait.work(), scheduler::Work::Poll(_)) {
            rows.push("  The probe runs now, and then repeatedly.".to_owned());
        } else if matches!(wait.work(), scheduler::Work::Command(_)) {
            rows.push("  The command starts now, once, and runs on if chatcli ends.".to_owned());
        }
    }
    let change = approval.change.clone();
    let reason = paint(DIM, &format!("  {}", indented(&approval.reason)));
    move || {
        if let Some(change) = change {
            rows.extend(render::diff(change.before.as_deref().unwrap_or_default(), &change.after));
        }
        rows.push(reason);
        console::note_styled(&rows);
    }
}

/// Gets the call decided, here or by another process. False if the user pressed Ctrl-C or Ctrl-D.
pub async fn settle(
    app: &App,
    conversation: &mut Conversation<'_>,
    approval: &Approval,
    keyboard: &mut Keyboard,
    on: &mut Observer<'_>,
) -> Result<bool, Failure> {
    let call = &approval.call.id;
    let project = conversation.directory().to_owned();
    let decision = tokio::select! {
        decision = ask(app, &project, approval, keyboard) => decision?,
        decided = conversation.decided_elsewhere(call) => {
            console::note("\nanswered from another terminal");
            return Ok(decided.map(|()| true)?);
        }
    };
    let Some(decision) = decision else { return Ok(false) };
    if !conversation.decide(call, decision, on)? {
        console::warn("it had been answered from another terminal, and that answer stands");
    }
    Ok(true)
}

/// Takes an answer only once the call has been shown and the user has stopped typing.
async fn ask(
    app: &App,
    project: &Path,
    approval: &Approval,
    keyboard: &mut Keyboard,
) -> Result<Option<Decision>, Failure> {
    tokio::task::spawn_blocking(showing(app, approval)).await.map_err(Failure::new)?;
    for rule in &approval.rules {
        let saved =
            format!("  \"always\" saves: allow {} (in this project)", indented(&rule.to_string()));
        console::note_styled(&[paint(DIM, &saved)]);
    }
    if !keyboard.quiet().await? {
        return Ok(None);
    }
    let always = if approval.rules.is_empty() { "" } else { " a (always)," };
    let question = format!("Run it? y (once),{always} n, or words for the model: ");
    while let Some(answer) = keyboard.ask(&question, Echo::Shown).await? {
        return Ok(Some(match (as_yes_or_no(&answer), answer.to_lowercase().as_str()) {
            (Some(true), _) => Decision::Approve,
            (Some(false), _) => Decision::Refuse { message: None },
            (None, "") => continue,
            (None, "a" | "always") => {
                save_rules(app, project, approval);
                Decision::Approve
            }
            (None, _) => Decision::Refuse { message: Some(answer) },
        }));
    }
    Ok(None)
}

/// The yes stands even if the rules cannot be saved.
fn save_rules(app: &App, project: &Path, approval: &Approval) {
    if approval.rules.is_empty() {
        console::warn("no rule can cover this call, so it is approved only once");
    }
    for rule in &approval.rules {
        if let Err(error) = policy::allow_in_project(&app.host.settings.home, project, rule) {
            console::warn(&format!("approved only once: {error}"));
        }
    }
}

/// Later lines are marked, so that none can pass for chatcli's own.
fn indented(text: &str) -> String {
    reveal_controls(text).replace('\n', "\n  │ ")
}
