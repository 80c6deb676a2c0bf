//! What becomes of open parks when the user leaves.

use super::Terminal;
use crate::{
    background::detached,
    console,
    failure::Failure,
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
        // A second Ctrl-D counts as yes, as a closed window does.
        match keyboard.yes_or_no("Keep running in the background?", Some(true)).await? {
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
