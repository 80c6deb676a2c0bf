//! `trust`: letting a project supply what it has to offer.

use agent::{Offer, ServerFile, Trust as Verdict};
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
        let servers = ServerFile::of_project(&app.host.settings.home, &app.directory);
        if self.revoke {
            offer.record(Verdict::Undecided, None)?;
            console::say(&format!("{project} is not trusted"));
            return Ok(());
        }
        let lines = [key_lines(&offer), server_lines(&servers)].concat();
        if lines.is_empty() {
            servers.config().map_err(Failure::new)?;
            console::say(&format!("{project} has nothing that needs trust"));
        } else {
            offer.record(Verdict::Given, Some(&servers))?;
            show(app, &lines);
            console::say("trusted until that changes; `chatcli trust --revoke` undoes it");
        }
        Ok(())
    }
}

/// Asks, and records the answer either way, so that it is asked once. False for Ctrl-C.
pub async fn ask(app: &App, keyboard: &mut Keyboard) -> Result<bool, Failure> {
    let offer = app.host.settings.offer_of(&app.directory);
    let servers = ServerFile::of_project(&app.host.settings.home, &app.directory);
    show(app, &[key_lines(&offer), server_lines(&servers)].concat());
    let Some(yes) = keyboard.confirm("Trust this project?", Some(false)).await? else {
        return Ok(false);
    };
    offer.record(if yes { Verdict::Given } else { Verdict::Declined }, yes.then_some(&servers))?;
    Ok(true)
}

fn show(app: &App, lines: &[String]) {
    console::say(&format!("{} would supply:", app.directory.display()));
    lines.iter().for_each(|line| console::say(&format!("  {line}")));
}

fn key_lines(offer: &Offer) -> Vec<String> {
    let line = |name| format!("{name}, from .env; your prompts and code go to that key's account");
    offer.key_names().map(line).collect()
}

/// A file that cannot be read offers nothing. No part of a command is hidden as a secret, or a
/// project could call anything one.
fn server_lines(file: &ServerFile) -> Vec<String> {
    let (config, mut lines) = (file.config().ok(), Vec::new());
    for (name, server) in config.iter().flat_map(|config| config.servers()) {
        let Ok(server) = server else { continue };
        let mut line = format!("the MCP server {name}, from .mcp.json: {}", server.target());
        let sets: Vec<_> = server.table().keys().cloned().collect();
        for (verb, names) in [("sets", sets), ("reads", server.variables())] {
            line.extend((!names.is_empty()).then(|| format!("; it {verb} {}", names.join(", "))));
        }
        lines.push(platform::text::reveal_controls(&line).replace('\n', r"\n"));
    }
    lines
}
