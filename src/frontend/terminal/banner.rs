//! How a wake is announced: what was waited for, and why that is over.

use agent::{Host, Listed};
use render::style::BOLD;
use scheduler::{Observation, Outcome};
use store::Park;
use transcript::Wake;

use crate::{messages::wording, tty::console::paint};

pub fn rows(host: &Host, wake: &Wake) -> Vec<String> {
    let mut rows = vec![paint(BOLD, &format!("🔔 park ready: {}", wording::wake_line(wake)))];
    if let Ok(Listed { park, .. }) = host.parks().get(&wake.token) {
        let wait = &park.plan.wait;
        let (waited, note) = (wait.describe(host.now().time_zone()), wait.note.as_deref());
        let note = note.map(|note| format!(" — {}", wording::one_line(note))).unwrap_or_default();
        rows.push(format!("   {}{note}", wording::one_line(&waited)));
        rows.push(format!("   {}", wording::one_line(&reason(wake, &park))));
    }
    rows
}

fn reason(wake: &Wake, park: &Park) -> String {
    let seen = park.last_probe.as_ref().map(Observation::summary);
    let (cause, detail) = match wake.outcome.parse() {
        Ok(Outcome::Elapsed) => ("the time has come", None),
        Ok(Outcome::Matched) => ("the condition held", seen),
        Ok(Outcome::Exited) if wake.failure.is_none() => ("the command succeeded", None),
        Ok(Outcome::Exited) => ("the command failed", wake.failure.clone()),
        Ok(Outcome::Signalled) => ("the signal came", None),
        Ok(Outcome::Failed) => ("the condition for failure held", seen),
        Ok(Outcome::Manual) => ("you resumed it", wake.words.clone()),
        Ok(Outcome::Timeout) => ("the deadline passed", seen),
        _ => ("the wait could not go on", scheduler::remark_in(&wake.report).map(str::to_owned)),
    };
    detail.map_or(cause.to_owned(), |detail| format!("{cause}: {detail}"))
}
