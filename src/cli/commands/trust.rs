//! `trust`: letting a project supply what it has to offer.

use agent::{Offer, Trust as Verdict};
use clap::Args;

use crate::{
    app::App,
    messages::failure::Failure,
    tty::{console, keyboard::Keyboard},
};

#[derive(Args)]
pub struct Trust {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
}

impl Trust {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        let offer = app.host.settings.offer_of(&app.directory);
        let project = app.directory.display();
        if self.revoke {
            offer.record(Verdict::Undecided)?;
            console::say(&format!("{project} is not trusted"));
        } else if offer.is_empty() {
            console::say(&format!("{project} has nothing that needs trust"));
        } else {
            offer.record(Verdict::Given)?;
            show(app, &offer);
            console::say("trusted until that changes; `chatcli trust --revoke` undoes it");
        }
        Ok(())
    }
}

/// Asks, and records the answer either way, so that it is asked once. False for Ctrl-C.
pub async fn ask(app: &App, keyboard: &mut Keyboard) -> Result<bool, Failure> {
    let offer = app.host.settings.offer_of(&app.directory);
    show(app, &offer);
    let Some(yes) = keyboard.confirm("Trust this project?", Some(false)).await? else {
        return Ok(false);
    };
    offer.record(if yes { Verdict::Given } else { Verdict::Declined })?;
    Ok(true)
}

fn show(app: &App, offer: &Offer) {
    console::say(&format!("{} would supply:", app.directory.display()));
    for name in offer.key_names() {
        console::say(&format!(
            "  {name}, from .env; your prompts and code go to that key's account"
        ));
    }
}
