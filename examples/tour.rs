//! A tour that needs no key: the real chatcli works in its sandbox, waits, is killed, is
//! redirected and finishes its task, while a script plays the model.

#[cfg(unix)]
mod common;
#[cfg(unix)]
#[path = "tour/mod.rs"]
mod tour;

use std::process::ExitCode;

#[cfg(unix)]
fn main() -> ExitCode {
    common::run(tour::run)
}

#[cfg(windows)]
fn main() -> ExitCode {
    eprintln!("error: the tour needs a POSIX shell; run it in WSL");
    ExitCode::FAILURE
}
