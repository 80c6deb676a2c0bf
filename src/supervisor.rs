//! The process that runs the command of a `for_exit` park.

use std::{
    future::pending,
    io::{self, Write},
};

use crate::{
    App,
    failure::{Exit, Failure},
    signals,
};

pub async fn run(app: &App, token: &str) -> Result<Exit, Failure> {
    let dismissed = async {
        // The host that launched it may be gone already.
        let _ = writeln!(io::stdout(), "started");
        if signals::ending().await.is_err() {
            pending().await
        }
    };
    app.host.supervise(token, dismissed).await?;
    Ok(Exit::Done)
}
