//! The arguments of `schedule add`.

use agent::{Schedule, Template, Timing};
use clap::{ArgGroup, Args};
use scheduler::{Gate, Probe};
use store::SessionName;
use transcript::Mode;

use crate::{
    app::App,
    cli::{
        arguments::{Called, TaskFlags, mode_parser, split_mode},
        commands::Caller,
    },
    messages::failure::Failure,
};

#[derive(Args)]
#[command(group = ArgGroup::new("timing").required(true), group = ArgGroup::new("gate"))]
pub struct Add {
    #[arg(value_parser = name)]
    name: String,
    /// Minute, hour, day, month and weekday, such as '0 9 * * MON-FRI'
    #[arg(long, value_name = "EXPR", group = "timing")]
    cron: Option<String>,
    /// At this interval, of 5s or more
    #[arg(long, value_name = "DURATION", group = "timing")]
    every: Option<String>,
    /// Once, at a time such as 18:00 or '2030-01-31 18:00'
    #[arg(long, value_name = "TIME", group = "timing")]
    at: Option<String>,
    /// Fire only if this command succeeds, and give its output to the model
    #[arg(long, value_name = "CMD", group = "gate")]
    if_cmd: Option<String>,
    /// Fire only if this URL answers with success, and give its body to the model
    #[arg(long, value_name = "URL", group = "gate")]
    if_url: Option<String>,
    /// What the gate must find instead, such as 'body changed'; repeatable, and all must hold
    #[arg(long, value_name = "MATCHER", requires = "gate")]
    when: Vec<String>,
    /// The task. A leading /coder, /agent or /run sets the mode
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: String,
    /// What the model may do: chat only answers, coder and agent use tools
    #[arg(long, ignore_case = true, value_parser = mode_parser())]
    mode: Option<Mode>,
    #[command(flatten, next_help_heading = "For each run")]
    flags: TaskFlags,
}

impl Add {
    /// From the terminal it takes only the model. Permissions that last must be typed for it.
    pub async fn read(&self, app: &App, caller: Caller<'_>) -> Result<Schedule, Failure> {
        let (host, now) = (&app.host, app.host.now());
        let timing = match (&self.cron, &self.every) {
            (Some(expression), _) => Timing::cron(expression)?,
            (_, Some(duration)) => Timing::every(duration, &now)?,
            _ => Timing::at(self.at.as_deref().unwrap_or_default(), &now)?,
        };
        let url = |url| Probe::Url { url, method: "GET".to_owned(), headers: Default::default() };
        let probe = self.if_cmd.clone().map(Probe::Command).or(self.if_url.clone().map(url));
        let gate = probe.map(|probe| Gate::new(probe, self.when.iter().collect())).transpose();
        let gate = gate.map_err(|error| Failure::usage(error.to_string()))?;

        let (named_mode, text) = split_mode(&self.prompt);
        // Read now, so that no later change to the file gets this schedule's permissions.
        let called = Called::by(&self.prompt, app)?;
        let text = called.as_ref().map_or(text, |it| &it.text);
        if text.trim().is_empty() {
            return Err(Failure::usage("the prompt is empty").hint("say what to do after -p"));
        }
        let flags = match caller {
            Caller::Shell(before) => self.flags.over(&before.task),
            Caller::Terminal(_) => self.flags.clone(),
        };
        let mode = named_mode.or(self.mode).or(called.is_some().then_some(Mode::Coder));
        mode.map_or_else(|| flags.check_needs_no_tools(), |_| Ok(()))?;
        let choice = match caller {
            Caller::Terminal(orders) if flags.provider.is_none() => {
                let model = flags.model.as_ref().unwrap_or(&orders.choice.model).clone();
                agent::Choice { model, ..orders.choice.clone() }
            }
            _ => flags.choose_model(app).await?,
        };
        let task = Template::new(host, text, &flags.orders(app, choice, mode.unwrap_or_default()))?;
        Ok(Schedule::new(host, &self.name, timing, gate, task))
    }
}

fn name(text: &str) -> Result<String, &'static str> {
    let rule = "a name has letters, digits, `.`, `_` or `-`, and starts with a letter or digit";
    text.parse::<SessionName>().map(|_| text.to_owned()).map_err(|_| rule)
}
