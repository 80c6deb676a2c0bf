//! Putting a call to the user.

use std::path::Path;

use agent::{Approval, Command, Turn};
use platform::text::reveal_controls;
use render::style::{BOLD, DIM, WARN};
use transcript::{Decision, Question};

use super::{
    console::{self, paint},
    keyboard::{Echo, Keyboard, as_yes_or_no},
};
use crate::messages::failure::Failure;

const PROJECT: &str =
    "  \"project\" allows edits here and sandboxed commands for this conversation";

/// Shows the whole call, with nothing cut and no control character hidden.
pub async fn show(approval: &Approval) -> Result<(), Failure> {
    let Question { title, details, reason, .. } = &approval.question;
    let title = paint(BOLD, &indented(title));
    let mut rows = vec![format!("{} {title}", paint(WARN, "approval needed:"))];
    rows.extend(details.iter().map(|detail| format!("  {}", indented(detail))));
    let (change, reason) =
        (approval.change.clone(), paint(DIM, &format!("  {}", indented(reason))));
    // A diff can take seconds to find and to print, and timers must fire meanwhile.
    let print = move || {
        if let Some(change) = change {
            rows.extend(render::diff(change.before.as_deref().unwrap_or_default(), &change.after));
        }
        rows.push(reason);
        console::note_styled(&rows);
    };
    tokio::task::spawn_blocking(print).await.map_err(Failure::new)
}

/// Gives the turn the user's answer, or `if_interrupted` for Ctrl-C or Ctrl-D. Returns early if
/// another process answers first.
pub async fn ask_user(
    turn: &mut Turn,
    approval: &Approval,
    home: &Path,
    keyboard: &mut Keyboard,
    if_interrupted: Command,
) -> Result<(), Failure> {
    tokio::select! {
        biased;
        () = turn.question_closed() => console::note(""),
        decision = read_answer(approval, home, keyboard) => match decision? {
            None => turn.send(if_interrupted),
            decision => turn.answer(&approval.call.id, decision),
        },
    }
    Ok(())
}

/// Takes an answer only once the call has been shown and the user has stopped typing.
async fn read_answer(
    approval: &Approval,
    home: &Path,
    keyboard: &mut Keyboard,
) -> Result<Option<Decision>, Failure> {
    show(approval).await?;
    let rules = &approval.question.rules;
    for rule in rules {
        let saved = format!("  \"always\" saves: allow {} (in this project)", indented(rule));
        console::note_styled(&[paint(DIM, &saved)]);
    }
    let offers_project = approval.question.offers_project;
    if offers_project {
        console::note_styled(&[paint(DIM, PROJECT)]);
    }
    if !keyboard.quiet().await? {
        return Ok(None);
    }
    let always = if rules.is_empty() { "" } else { " a (always)," };
    let project = if offers_project { " p (project)," } else { "" };
    let question = format!("Run it? y (once),{always}{project} n, or words for the model: ");
    while let Some(answer) = keyboard.ask(&question, Echo::Shown).await? {
        return Ok(Some(match (as_yes_or_no(&answer), answer.to_lowercase().as_str()) {
            (Some(true), _) => Decision::Approve,
            (Some(false), _) => Decision::Refuse { message: None },
            (None, "") => continue,
            (None, "p" | "project") if offers_project => Decision::GrantProject,
            (None, "a" | "always") => {
                save_rules(rules, home, &approval.project);
                Decision::Approve
            }
            (None, _) => Decision::Refuse { message: Some(answer) },
        }));
    }
    Ok(None)
}

/// The yes stands even if the rules cannot be saved.
fn save_rules(rules: &[String], home: &Path, project: &Path) {
    if rules.is_empty() {
        console::warn("no rule can cover this call, so it is approved only once");
    }
    let save = |rule: &String| -> Result<(), Failure> {
        Ok(policy::allow_in_project(home, project, &rule.parse().map_err(Failure::new)?)?)
    };
    if let Err(failure) = rules.iter().try_for_each(save) {
        console::warn(&format!("approved only once: {}", failure.message));
    }
}

/// Later lines are marked, so that none can pass for chatcli's own.
fn indented(text: &str) -> String {
    reveal_controls(text).replace('\n', "\n  │ ")
}
