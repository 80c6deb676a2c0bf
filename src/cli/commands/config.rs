//! `config`.

use clap::{Args, Subcommand};
use policy::{Action, Pattern, Policy, Rule, Source};

use super::{encrypt::Encrypt, table};
use crate::{app::App, messages::failure::Failure, tty::console};

#[derive(Subcommand)]
pub enum Config {
    /// List and edit the permission rules
    Security {
        #[command(subcommand)]
        action: Option<Security>,
    },
    /// Encrypt what was stored before CHATCLI_ENCRYPTION_KEY was set
    Encrypt(Encrypt),
}

#[derive(Subcommand)]
pub enum Security {
    /// List the rules that hold in this directory
    Rules,
    /// Run what begins with this pattern unasked
    Allow(Words),
    /// Never run what begins with this pattern
    Deny(Words),
    /// Remove the rule with this pattern
    Forget(Words),
}

#[derive(Args)]
pub struct Words {
    /// A command such as `git push`, or a long form such as `@coder write --file docs/`
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    pattern: Vec<String>,
}

impl Words {
    fn pattern(&self) -> Result<Pattern, Failure> {
        self.pattern.join(" ").parse().map_err(Failure::usage)
    }
}

impl Config {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        match self {
            Self::Security { action } => action.as_ref().unwrap_or(&Security::Rules).run(app),
            Self::Encrypt(encrypt) => encrypt.run(app),
        }
    }
}

impl Security {
    fn run(&self, app: &App) -> Result<(), Failure> {
        let home = &app.host.settings.home;
        let save = |words: &Words, action| {
            let pattern = words.pattern()?;
            if let Some(flaw) = pattern.flaw(action) {
                return Err(Failure::usage(format!(
                    "`{pattern}` is not saved, as it cannot match: {flaw}"
                )));
            }
            policy::save_rule(home, &pattern, action)?;
            console::say(&format!("saved: {action} {pattern}"));
            Ok(())
        };
        match self {
            Self::Rules => list_rules(app),
            Self::Allow(words) => save(words, Action::Allow),
            Self::Deny(words) => save(words, Action::Deny),
            Self::Forget(words) => {
                let pattern = words.pattern()?;
                if !policy::forget_rule(home, &app.directory, &pattern)? {
                    return Err(Failure::new(format!("none of your rules is `{pattern}`"))
                        .hint("`config security rules` lists them"));
                }
                console::say(&format!("forgot: {pattern}"));
                Ok(())
            }
        }
    }
}

fn list_rules(app: &App) -> Result<(), Failure> {
    let policy = Policy::load(&app.host.settings.home, &app.directory, &policy::Grant::default())?;
    let row = |Rule { pattern, action, source }: &Rule| {
        let scope = match source {
            Source::Home => "global".to_owned(),
            _ => format!("project {}", app.directory.display()),
        };
        [action.to_string(), source.to_string(), scope, pattern.to_string()]
    };
    let rows: Vec<_> = policy.rules().iter().map(row).collect();
    table::say(
        ["ACTION", "FROM", "SCOPE", "PATTERN"],
        rows,
        "no rules: timers and reading inside the project are allowed, and all else asks",
    );
    for Rule { pattern, action, .. } in policy.rules() {
        if let Some(flaw) = pattern.flaw(*action) {
            console::warn(&format!("`{pattern}` does not {action} what it names: {flaw}"));
        }
    }
    Ok(())
}
