//! Putting a call to the user.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, IsTerminal},
    time::Duration,
};

use agent::{Approval, Request};
use platform::text::reveal_controls;
use policy::Action;
use rustix::termios::{QueueSelector, tcflush};
use transcript::Decision;

use crate::{App, console, failure::Failure};

/// Keys that arrive this soon were typed for something else.
const QUIET_GAP: Duration = Duration::from_millis(500);

/// The whole call, with nothing cut and no control character hidden.
pub fn describe(app: &App, approval: &Approval) -> String {
    let what = match &approval.request {
        Request::Tool(tool) => format!("{} {}", tool.name(), tool.subject()),
        Request::Park(wait) => {
            let details = wait.details(&app.host.zone).into_iter();
            let lines: String =
                details.map(|(name, value)| format!("\n  {name}: {value}")).collect();
            let warning =
                wait.poll().map_or("", |_| "\n  The probe runs now, and then repeatedly.");
            format!("park {}{lines}{warning}", wait.mode())
        }
    };
    let diff = approval.change.as_ref().map_or(String::new(), |change| {
        let before = change.before.as_deref().unwrap_or_default();
        format!("\n{}", similar::TextDiff::from_lines(before, &change.after).unified_diff())
    });
    reveal_controls(&format!("approval needed: {what}{}\n({})", diff.trim_end(), approval.reason))
        .into()
}

/// The terminal that the user watches, even if stdin is a pipe.
pub fn terminal() -> Option<File> {
    io::stderr().is_terminal().then(|| File::open("/dev/tty").ok()).flatten()
}

/// `None` if the user ends the input instead of answering.
pub async fn ask(
    app: &App,
    approval: &Approval,
    terminal: File,
) -> Result<Option<Decision>, Failure> {
    tokio::time::sleep(QUIET_GAP).await;
    tcflush(&terminal, QueueSelector::IFlush).map_err(io::Error::from)?;
    for rule in &approval.rules {
        console::note(&reveal_controls(&format!("\"always\" saves: allow {rule}")));
    }
    let always = if approval.rules.is_empty() { "" } else { " a (always)," };
    console::note(&format!("Run it? y (once),{always} n, or words for the model:"));
    let line = tokio::task::spawn_blocking(|| BufReader::new(terminal).lines().next());
    let Some(line) = line.await.map_err(Failure::new)?.transpose()? else { return Ok(None) };
    Ok(Some(match line.trim().to_lowercase().as_str() {
        "y" | "yes" => Decision::Approve,
        "a" | "always" => {
            for rule in &approval.rules {
                policy::save_rule(&app.host.settings.home, rule, Action::Allow)?;
            }
            Decision::Approve
        }
        "" | "n" | "no" => Decision::Refuse { message: None },
        _ => Decision::Refuse { message: Some(line) },
    }))
}
