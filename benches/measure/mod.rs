//! What the benchmarks share: the binary to measure, and judging figures.

use std::{env, ffi::OsString, process::ExitCode};

use testkit::{Mock, Sandbox, Wire};

/// Whether every figure so far was within its target.
#[derive(Default)]
pub struct Targets {
    missed: bool,
}

impl Targets {
    pub fn at_most(&mut self, what: &str, figure: f64, target: f64) {
        let holds = figure <= target;
        self.missed |= !holds;
        let verdict = if holds { "holds" } else { "MISSED" };
        println!("  {what:<42}{figure:>6.2}, target {target}: {verdict}");
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.missed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// `CHATCLI_BENCH_BINARY` names another build than this one, by its absolute path.
pub fn binary() -> OsString {
    env::var_os("CHATCLI_BENCH_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_chatcli").into())
}

pub fn sandbox(model: &Mock) -> Sandbox {
    Sandbox::new(binary(), model, Wire::Chat)
}
