//! What becomes of open parks when the user leaves.

use super::Terminal;
use crate::{
    messages::{
        failure::Failure,
        wording::{self, short},
    },
    tty::console,
};

impl Terminal<'_, '_> {
    /// False if the user thought better of it.
    pub(super) async fn may_leave(&mut self) -> Result<bool, Failure> {
        self.show_all_news().await;
        let (now, ownership) = (self.app.host.now(), self.app.host.ownership());
        if ownership.unattended()?.is_empty() {
            return Ok(true);
        }
        for park in ownership.parks()? {
            let purpose = wording::one_line(&wording::purpose(&park, &now));
            console::say(&format!("park {} is open: {purpose}", short(&park.token)));
        }
        let Some(keyboard) = self.input.keyboard() else {
            console::say("`chatcli wait`, the daemon or the next terminal here carries on");
            return Ok(true);
        };
        // A second Ctrl-D counts as yes, as a closed window does.
        let answer = keyboard.yes_or_no("Keep running in the background?", Some(true)).await?;
        // A turn that began while the question was open would be cut off.
        self.show_all_news().await;
        match answer {
            None => return Ok(false),
            Some(true) => {
                ownership.detach(&ownership.unattended()?)?;
                console::say("going on in the background; `chatcli status` shows how");
            }
            Some(false) => {
                ownership.hold(&ownership.unattended()?)?;
                console::say(
                    "held: nothing probes or fires until `chatcli wait`, `resume` or `-c`",
                );
            }
        }
        Ok(true)
    }
}
