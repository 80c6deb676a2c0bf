//! The flags that set a task's terms.

use agent::{Choice, Orders, Protocol};
use clap::{
    Args,
    builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser},
};
use policy::Pattern;
use providers::Provider;
use transcript::{Effort, Mode};

use super::{caps::CapFlags, first_given, scope::ScopeFlags};
use crate::{app::App, messages::failure::Failure};

const DEFAULT_MAX_TURNS: u32 = 100;

/// What a new task is given: a prompt's, or that of a foreign snapshot.
#[derive(Clone, Args)]
#[command(about = None, long_about = None)]
pub struct TaskFlags {
    /// anthropic, openai, gemini, openrouter, xai, deepseek or ollama
    #[arg(long, value_name = "NAME")]
    pub provider: Option<Provider>,

    /// The provider's name for the model
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    pub model: Option<String>,

    /// How hard the model thinks
    #[arg(long, value_name = "LEVEL", ignore_case = true, value_parser = effort_parser())]
    pub effort: Option<Effort>,

    /// Answer yes to every question. Deny rules and --access still hold
    #[arg(short, long, alias = "agent-auto-exec")]
    pub yes: bool,

    /// Run this unasked and outside the sandbox, such as 'git push'; repeatable
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::to_allow)]
    pub allow: Vec<Pattern>,

    #[command(flatten)]
    pub scope: ScopeFlags,

    #[command(flatten)]
    pub caps: CapFlags,

    /// How the model writes its calls; text is for models without native tools
    #[arg(long, value_name = "PROTOCOL", ignore_case = true, value_parser = protocol_parser())]
    pub tool_protocol: Option<Protocol>,
}

impl TaskFlags {
    pub async fn choose_model(&self, app: &App) -> agent::Result<Choice> {
        app.host.settings.choose_model(self.provider, self.model.as_deref(), &app.directory).await
    }

    pub fn orders(&self, app: &App, choice: Choice, mode: Mode) -> Orders {
        Orders {
            directory: app.directory.clone(),
            mode,
            choice,
            effort: self.effort,
            yes: self.yes,
            allow: self.allow.clone(),
            scope: self.scope.scope(),
            worktree: self.scope.worktree,
            max_turns: self.caps.max_turns.unwrap_or(DEFAULT_MAX_TURNS),
            caps: self.caps.caps(),
            protocol: self.tool_protocol,
        }
    }

    /// For a prompt that names no mode.
    pub fn check_needs_no_tools(&self) -> Result<(), Failure> {
        let grants = [("--yes", self.yes), ("--allow", !self.allow.is_empty())];
        match first_given(grants).or(self.scope.first_given()) {
            Some(flag) => {
                Err(Failure::usage(format!("{flag} is for tools, and the default mode has none"))
                    .hint("begin the prompt with /coder or /agent, or give --mode"))
            }
            None => Ok(()),
        }
    }

    pub fn first_given(&self) -> Option<&'static str> {
        self.first_besides_caps().or(self.caps.first_given())
    }

    pub fn first_besides_caps(&self) -> Option<&'static str> {
        first_given([
            ("--provider", self.provider.is_some()),
            ("--model", self.model.is_some()),
            ("--effort", self.effort.is_some()),
            ("--yes", self.yes),
            ("--allow", !self.allow.is_empty()),
            ("--tool-protocol", self.tool_protocol.is_some()),
        ])
        .or(self.scope.first_given())
    }

    /// These flags, together with those that stood before the command.
    pub fn over(&self, before: &Self) -> Self {
        Self {
            provider: self.provider.or(before.provider),
            model: self.model.clone().or_else(|| before.model.clone()),
            effort: self.effort.or(before.effort),
            yes: self.yes || before.yes,
            allow: [&before.allow[..], &self.allow].concat(),
            scope: self.scope.over(&before.scope),
            caps: self.caps.over(&before.caps),
            tool_protocol: self.tool_protocol.or(before.tool_protocol),
        }
    }
}

fn effort_parser() -> impl TypedValueParser<Value = Effort> {
    PossibleValuesParser::new(Effort::ALL.map(Effort::name))
        .try_map(|name| Effort::named(&name).ok_or("not a level"))
}

fn protocol_parser() -> impl TypedValueParser<Value = Protocol> {
    PossibleValuesParser::new(["native", "text"]).map(|name| {
        if name.eq_ignore_ascii_case("text") { Protocol::Text } else { Protocol::Native }
    })
}
