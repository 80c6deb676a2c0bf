//! What becomes of open parks when the user leaves.

use super::Terminal;
use crate::{
    background::detached,
    console,
    failure::Failure,
    keyboard::{Echo, Keyboard, Typed},
    wording::{self, short},
};

impl Terminal<'_> {
    /// False if the user thought better of it.
    pub(super) async fn may_leave(&mut self) -> Result<bool, Failure> {
        let host = &self.app.host;
        if host.unattended()?.is_empty() {
            return Ok(true);
        }
        let now = host.now();
        for park in host.own_parks()? {
            let purpose = wording::one_line(&wording::purpose(&park, &now));
            console::say(&format!("park {} is open: {purpose}", short(&park.token)));
        }
        let Some(keyboard) = self.input.keyboard() else {
            console::say("`chatcli wait`, the daemon or the next terminal here carries on");
            return Ok(true);
        };
        match ask(keyboard).await? {
            None => return Ok(false),
            Some(true) => {
                detached::start_if_needed(self.app)?;
                console::say("going on in the background; `chatcli status` shows how");
            }
            Some(false) => {
                host.hold(&host.unattended()?)?;
                console::say(
                    "held: nothing probes or fires until `chatcli wait`, `resume` or `-c`",
                );
            }
        }
        Ok(true)
    }
}

/// `None` for Ctrl-C. A second Ctrl-D counts as yes, as a closed window does.
async fn ask(keyboard: &mut Keyboard) -> Result<Option<bool>, Failure> {
    loop {
        let mut answer = String::new();
        let question = "Keep running in the background? [Y/n] ";
        if let Typed::Interrupted = keyboard.read_line(question, &mut answer, Echo::Shown).await? {
            return Ok(None);
        }
        match answer.trim().to_lowercase().as_str() {
            "" | "y" | "yes" => return Ok(Some(true)),
            "n" | "no" => return Ok(Some(false)),
            _ => {}
        }
    }
}
