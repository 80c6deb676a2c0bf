//! Puts your own model through ten wait-then-do tasks, and says how many it finished.

#[cfg(unix)]
mod common;
#[cfg(unix)]
#[path = "score/mod.rs"]
mod score;

use std::process::ExitCode;

#[cfg(unix)]
fn main() -> ExitCode {
    common::run(score::run)
}

#[cfg(windows)]
fn main() -> ExitCode {
    eprintln!("error: the score needs a POSIX shell; run it in WSL");
    ExitCode::FAILURE
}
