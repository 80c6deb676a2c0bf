//! The score's arguments, and what it prints.

mod model;
mod tasks;
mod trial;
mod verdict;
mod world;

use std::{
    io::{self, Write},
    time::Duration,
};

use clap::Parser;
use providers::Provider;
use serde_json::Value;

use self::{
    tasks::TASKS,
    trial::{MAX_PARKED, MAX_TURNS, MAX_WORKING, Trial},
    verdict::Miss,
};
use crate::common::{self, Result};

const TIME_TO_OBJECT: Duration = Duration::from_secs(5);
/// Enough for a whole wake or refusal.
const STEP_WIDTH: usize = 600;

/// Puts your model through ten wait-then-do tasks. It spends your tokens
#[derive(Parser)]
#[command(name = "score")]
struct Arguments {
    /// As for chatcli, which also reads the same variables and .env files
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,

    /// The provider's name for the model
    #[arg(long, value_name = "ID")]
    model: Option<String>,

    /// text is for models without native tools
    #[arg(long, value_name = "PROTOCOL", value_parser = ["native", "text"])]
    tool_protocol: Option<String>,

    /// Run only these tasks, such as 3 or 1,7
    #[arg(long, value_name = "NUMBER", value_delimiter = ',',
          value_parser = clap::value_parser!(u8).range(1..=TASKS.len() as i64))]
    task: Vec<u8>,

    /// How far away a time in a prompt is, on top of the slowest first reply so far
    #[arg(long, value_name = "SECONDS", default_value_t = 15)]
    notice: u16,
}

pub fn run() -> Result {
    let Arguments { provider, model, tool_protocol, task: chosen, notice } = Arguments::parse();
    let mut sandbox = common::sandbox()?;
    let choice = model::connect(&mut sandbox, provider, model.as_deref())?;
    let flags = tool_protocol.map(|name| format!("--tool-protocol={name}"));
    let notice = Duration::from_secs(notice.into());
    let mut trial = Trial::new(sandbox, flags.into_iter().collect(), notice);
    let mut tasks: Vec<_> = (1..).zip(&TASKS).collect();
    tasks.retain(|(number, _)| chosen.is_empty() || chosen.contains(number));

    let mut out = io::stdout();
    writeln!(
        out,
        "Scoring {} at {}, with temperature 0.\n\
         It works in a scratch folder, where only stand-in programs may run.\n\
         Each task may take {MAX_TURNS} requests, {} s of parking and {} s for replies.\n\n\
         THIS SPENDS YOUR TOKENS. It starts in {} s; Ctrl-C stops it at any time.",
        choice.model,
        choice.endpoint.address,
        MAX_PARKED.as_secs(),
        MAX_WORKING.as_secs(),
        TIME_TO_OBJECT.as_secs(),
    )?;
    common::pause(TIME_TO_OBJECT)?;

    let (mut finished, mut tokens, mut has_replied) = (0, 0, false);
    for &(number, task) in &tasks {
        writeln!(out, "\n{number:2}. {}", task.title)?;
        let verdict = trial.attempt(task, &mut |event| {
            tokens += tokens_of(event);
            has_replied |= tokens > 0 || event["type"] == "text" || event["type"] == "tool_call";
            let Some(step) = describe(event) else { return Ok(()) };
            Ok(writeln!(out, "    {}", render::fit(&printable(&step), STEP_WIDTH))?)
        })?;
        match verdict {
            // A refused key or a wrong address says nothing about the model.
            Err(Miss::Stopped(reason)) if !has_replied => {
                return Err(format!("no score: {}", printable(&reason)).into());
            }
            Err(miss) => writeln!(out, "    MISSED: {}", printable(&miss.to_string()))?,
            Ok(()) => {
                finished += 1;
                writeln!(out, "    FINISHED")?;
            }
        }
    }
    writeln!(out, "\n{} finished {finished} of {} tasks.", choice.model, tasks.len())?;
    Ok(writeln!(out, "It used at least {tokens} tokens.")?)
}

fn describe(event: &Value) -> Option<String> {
    let field = |name: &str| event[name].as_str().unwrap_or_default();
    Some(match field("type") {
        "prompt" => format!("asked   {}", field("text")),
        "text" => format!("said    {}", field("text")),
        "tool_call" => format!("called  {} {}", field("name"), event["arguments"]),
        "tool_result" if event["is_error"] == true => format!("error   {}", field("output")),
        "tool_result" => format!("got     {}", field("output")),
        "parked" => format!("parked  {}", field("description")),
        "woke" => format!("woke    {}", field("report")),
        _ => return None,
    })
}

fn tokens_of(event: &Value) -> u64 {
    let counts = ["input_tokens", "output_tokens"].map(|name| event["usage"][name].as_u64());
    counts.into_iter().flatten().sum()
}

/// A model's text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
