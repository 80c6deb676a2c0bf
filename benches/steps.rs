//! Start-up, and one step of the loop in a short and in a long conversation.

mod cost;
mod measure;

use std::{process::ExitCode, time::Duration};

use cost::{Cost, MB};
use measure::Targets;
use serde_json::json;
use testkit::{Mock, calls, says};

const RUNS: usize = 5;
const STEPS: u32 = 20;
const MIB: f64 = 1024.0 * 1024.0;

fn main() -> ExitCode {
    let mut targets = Targets::default();
    let model = Mock::answering(|_| says("Done"));
    let sandbox = measure::sandbox(&model);
    let turn = Cost::over(RUNS, || cost::run(&sandbox, &["-p", "/coder Say done"], "").0);
    turn.print("start, one turn and exit");
    targets.at_most("peak memory, MiB", turn.peak_memory as f64 / MIB, 14.0);

    let [short, long] = [100, 10_000].map(step_after);
    // Each request carries the whole history, so a step cannot cost less than writing that out.
    targets.at_most("a step at 10,000 entries over one at 100", long.div_duration_f64(short), 10.0);
    targets.exit_code()
}

/// The CPU time of a request, an `exec` of `true` and their commits, with the shell's own.
fn step_after(entries: usize) -> Duration {
    let model = Mock::new([]);
    let sandbox = measure::sandbox(&model);
    let message = |number: usize| {
        let role = ["user", "assistant"][number % 2];
        format!(r#"{{"role":"{role}","content":"{number:0100}"}}"#)
    };
    let history = (0..entries).map(message).collect::<Vec<_>>().join(",");
    sandbox.write(".chatcli_session_long.json", format!("[{history}]"));
    cost::run(&sandbox, &[], "/session load long\n");

    let [none, some] = [0, STEPS].map(|steps| {
        let script = (0..steps).map(|_| calls("exec", json!({"cmd": "true"})));
        model.append(script.chain([says("Done")]));
        cost::run(&sandbox, &["--yes", "-c", "-p", "/coder Go on"], "").0
    });
    let step = some.cpu.saturating_sub(none.cpu) / STEPS;
    let size = history.len() as f64 / MB as f64;
    println!(
        "\n{entries} entries, {size:.2} MB: continuing takes {:.1?} of CPU, and a step {step:.1?}",
        none.cpu
    );
    step
}
