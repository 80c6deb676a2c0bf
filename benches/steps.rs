//! Start-up, bare and with much configured, and one step of the loop in a short and in a long conversation.

mod cost;
mod measure;

use std::{fs, process::ExitCode, time::Duration};

use cost::{Cost, MB};
use measure::Targets;
use serde_json::json;
use testkit::{Mock, Sandbox, calls, says};

const RUNS: usize = 5;
/// For a ratio of two times that are both short.
const PAIRS: usize = 30;
const STEPS: u32 = 20;
const MIB: f64 = 1024.0 * 1024.0;

fn main() -> ExitCode {
    let mut targets = Targets::default();
    let model = Mock::answering(|_| says("Done"));
    let sandbox = measure::sandbox(&model);
    let turn = Cost::over(RUNS, || one_turn(&sandbox));
    turn.print("start, one turn and exit");
    targets.at_most("peak memory, MiB", turn.peak_memory as f64 / MIB, 14.0);

    let size = fs::metadata(measure::binary()).expect("the binary is built").len();
    targets.at_most("the binary, MiB", size as f64 / MIB, 15.0);
    targets.at_most("CPU with 10 servers, 50 skills over none", cost_of_set_up(&model), 1.2);

    let [short, long] = [100, 10_000].map(step_after);
    // Each request carries the whole history, so a step cannot cost less than writing that out.
    targets.at_most("a step at 10,000 entries over one at 100", long.div_duration_f64(short), 10.0);
    targets.exit_code()
}

fn one_turn(sandbox: &Sandbox) -> Cost {
    cost::run(sandbox, &["-p", "/coder Say done"], "").0
}

/// The CPU time of a turn that uses none of its MCP servers and skills, over one that has none.
fn cost_of_set_up(model: &Mock) -> f64 {
    let [bare, full] = [(); 2].map(|()| measure::sandbox(model));
    let server = |number| (format!("server-{number}"), json!({"command": "sleep", "args": ["60"]}));
    let servers: serde_json::Map<_, _> = (0..10).map(server).collect();
    full.write(full.home().join("mcp.json"), json!({"mcpServers": servers}).to_string());
    let (about, body) = ("Use it for this job. ".repeat(12), "Take this step.\n".repeat(400));
    for number in 0..50 {
        let shelf = [".agents/skills", "../user/.claude/skills"][number % 2];
        let text = format!("---\nname: skill-{number}\ndescription: \"{about}\"\n---\n{body}");
        full.write(format!("{shelf}/skill-{number}/SKILL.md"), text);
    }
    // In turns, so that other work on the machine weighs on both alike.
    let mut least = [Duration::MAX; 2];
    for _ in 0..PAIRS {
        least = [least[0].min(one_turn(&bare).cpu), least[1].min(one_turn(&full).cpu)];
    }
    assert_eq!(model.last_request().system().matches("SKILL.md").count(), 50);
    least[1].div_duration_f64(least[0])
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
