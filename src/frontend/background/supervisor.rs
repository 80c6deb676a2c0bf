//! The process that runs the command of a `for_exit` park.

use std::{
    future::pending,
    io::{self, Write},
};

use crate::{app::App, messages::failure::Failure, tty::signals};

pub async fn run(app: &App, token: &str) -> Result<(), Failure> {
    let told_to_end = async {
        // The host that launched it may be gone already.
        let _ = writeln!(io::stdout(), "started");
        if signals::ending().await.is_err() {
            pending().await
        }
    };
    Ok(agent::supervise(&app.host, token, told_to_end).await?)
}
