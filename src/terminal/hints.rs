//! Hints are worded for the shell. Here they name the slash command that does the same.

use clap::CommandFactory;

use super::slash::Slash;
use crate::{console, failure::Failure};

pub fn report(failure: Failure) {
    console::report(&Failure { hint: failure.hint.as_deref().map(reworded), ..failure });
}

pub fn reworded(hint: &str) -> String {
    let hint = hint
        .replace("--model or /model", "/model")
        .replace("`chatcli wait ", "`/session open ")
        .replace("--provider", "/provider")
        .replace("--max-turns", "`chatcli --max-turns`");
    Slash::command().get_subcommands().fold(hint, |hint, command| {
        let name = command.get_name();
        hint.replace(&format!("`chatcli {name}"), &format!("`/{name}"))
    })
}
