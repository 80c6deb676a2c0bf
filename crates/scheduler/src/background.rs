//! Running the command of a `for_exit` park.

use std::{cell::RefCell, time::Duration};

use platform::{
    Clock, Secrets, Workplace,
    process::{Exit, Printout, Shell},
};
use serde::{Deserialize, Serialize};

use crate::{
    Background, Observation, Outcome,
    observation::{CLEANED_BYTES, Ending},
    probe::GRACE,
};

/// How often the wall clock is read. One long timer would not count the time that a laptop sleeps.
const CLOCK_INTERVAL: Duration = Duration::from_millis(250);
const REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// How far a command has come. Builds of any age read it: its serde names never change.
#[derive(Debug, Serialize, Deserialize)]
pub struct Progress {
    /// `None` while it runs.
    pub outcome: Option<Outcome>,
    #[serde(deserialize_with = "crate::observation::LenientObservation::deserialize")]
    pub seen: Observation,
}

pub struct Supervision<'a> {
    pub workplace: &'a Workplace,
    pub clock: &'a Clock,
    /// Called now and then while there is new output.
    pub report: &'a dyn Fn(&Progress),
}

impl Background {
    /// Runs the command until it exits, the deadline passes, or `stop` gives a reason to stop it.
    /// `stop` is first polled once the command has started.
    pub async fn run(&self, by: Supervision<'_>, stop: impl Future<Output = &str>) -> Progress {
        let (printout, mut stopped) = (RefCell::new(Printout::new(0, CLEANED_BYTES)), None);
        let output = || printout.borrow().clone().into_text(&by.workplace.secrets);
        let observe = |ending, text: &str| Observation {
            garbled: printout.borrow().is_garbled(),
            ..Observation::new(ending, text, &Secrets::default())
        };
        let keep_reporting = async {
            let mut reported = String::new();
            loop {
                tokio::time::sleep(REPORT_INTERVAL).await;
                let mut text = output();
                // An unfinished line may end in half of a secret.
                text.truncate(text.rfind('\n').unwrap_or_default());
                if text != reported {
                    let seen = observe(Ending::Unanswered("running".into()), &text);
                    (by.report)(&Progress { outcome: None, seen });
                    reported = text;
                }
            }
        };
        let deadline = async {
            while by.clock.now() < self.deadline {
                by.clock.sleep(CLOCK_INTERVAL).await;
            }
        };
        let time_is_up = async {
            tokio::select! {
                biased;
                reason = stop => stopped = Some(reason),
                () = deadline => {}
                () = keep_reporting => {}
            }
        };
        let keep = &mut |_, bytes: &[u8]| printout.borrow_mut().push(bytes);
        let exit = Shell::new(&self.command, by.workplace).run_until(time_is_up, GRACE, keep);
        let (outcome, ending) = match (exit.await, stopped) {
            (Ok(Exit::Code(code)), _) => (Outcome::Exited, Ending::Exit(code)),
            (Ok(Exit::Signal(signal)), _) => (Outcome::Exited, Ending::Signal(signal)),
            (Ok(Exit::TimedOut), Some(reason)) => {
                (Outcome::Error, Ending::Unanswered(reason.into()))
            }
            (Ok(Exit::TimedOut), None) => {
                (Outcome::Timeout, Ending::Unanswered("stopped at the deadline".into()))
            }
            (Err(error), _) => (Outcome::Error, Ending::Unworkable(format!("cannot run: {error}"))),
        };
        let mut seen = observe(ending, &output());
        seen.add_advice_on(by.workplace);
        Progress { outcome: Some(outcome), seen }
    }
}
