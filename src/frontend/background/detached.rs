//! A process that carries on the conversations that it is handed, and then exits.

use std::io;

use super::log::serve;
use crate::{app::App, messages::failure::Failure, tty::console};

pub async fn run(app: &App) -> Result<(), Failure> {
    console::say(app.host.id());
    // The process that started it closes its input once it has handed the conversations over.
    io::copy(&mut io::stdin(), &mut io::sink())?;
    serve(app, &app.runner(agent::Stay::UntilPause), |is_idle| {
        Ok(!is_idle || app.host.ownership().has_unfinished()?)
    })
    .await
}
