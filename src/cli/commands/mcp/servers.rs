//! `mcp add`, `list` and `remove`: the files that name servers.

use agent::{ServerFile, Servers};
use clap::Args;
use mcp::Config;
use platform::text::reveal_controls;
use serde_json::{Map, Value, json};

use crate::{app::App, cli::commands::table, messages::failure::Failure, tty::console};

#[derive(Args)]
pub struct Add {
    name: String,
    /// The server's URL, or after `--` its command
    #[arg(required = true, value_name = "TARGET")]
    target: Vec<String>,
    /// A variable for the command
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for the URL
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Put it in the project's .mcp.json, not in your home
    #[arg(long)]
    project: bool,
}

#[derive(Args)]
pub struct Remove {
    name: String,
    /// Take it from the project's .mcp.json, not from your home
    #[arg(long)]
    project: bool,
}

impl Add {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        let (name, entry) = (&self.name, self.entry()?);
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it)) {
            return Err(Failure::usage(
                "a server's name is made of letters, digits, `-`, `_` and `.`",
            ));
        }
        mcp::Definition::read(&entry).map_err(Failure::usage)?;
        let file = edit(app, self.project, |config| {
            if config.servers().any(|(taken, _)| taken == name) {
                return Err(Failure::new(format!("there is a server {name} already"))
                    .hint("`chatcli mcp remove` takes it away"));
            }
            config.insert(name, entry);
            Ok(())
        })?;
        console::say(&format!("added {name} to {}", file.path.display()));
        Ok(())
    }

    fn entry(&self) -> Result<Value, Failure> {
        let is_url = |word: &str| word.starts_with("http://") || word.starts_with("https://");
        let mut entry = match &self.target[..] {
            [url] if is_url(url) && self.env.is_empty() => {
                json!({"type": "http", "url": url, "headers": pairs(&self.header, ':')?})
            }
            [command, args @ ..] if !is_url(command) && self.header.is_empty() => {
                json!({"command": command, "args": args, "env": pairs(&self.env, '=')?})
            }
            _ => {
                return Err(Failure::usage(
                    "give one URL with any --header, or a command with any --env",
                ));
            }
        };
        entry.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| *value != json!({})));
        Ok(entry)
    }
}

fn pairs(given: &[String], separator: char) -> Result<Map<String, Value>, Failure> {
    let pair = |text: &String| {
        let (name, value) =
            text.split_once(separator).filter(|(name, _)| !name.trim().is_empty())?;
        Some((name.trim().to_owned(), value.trim_start().into()))
    };
    let form = || Failure::usage("write --env NAME=VALUE, or --header 'NAME: VALUE'");
    given.iter().map(pair).collect::<Option<_>>().ok_or_else(form)
}

impl Remove {
    pub fn run(&self, app: &App) -> Result<(), Failure> {
        let (name, place) = (&self.name, if self.project { "the project" } else { "your home" });
        let file = edit(app, self.project, |config| match config.remove(name) {
            true => Ok(()),
            false => Err(Failure::new(format!("there is no server {name} in {place}"))
                .hint("`chatcli mcp list` shows each one's file; a project's needs --project")),
        })?;
        console::say(&format!("removed {name} from {}", file.path.display()));
        Ok(())
    }
}

/// A project's file that was trusted stays so, since the change is the user's own.
fn edit(
    app: &App,
    in_project: bool,
    change: impl FnOnce(&mut Config) -> Result<(), Failure>,
) -> Result<ServerFile, Failure> {
    let (settings, directory) = (&app.host.settings, &app.directory);
    let mut file = match in_project {
        true => ServerFile::of_project(&settings.home, directory),
        false => ServerFile::of_user(&settings.home),
    };
    let was_trusted = in_project && settings.trusts_servers(directory, &file);
    let mut config = file.config().map_err(Failure::new)?;
    change(&mut config)?;
    file.save(config)?;
    if was_trusted {
        let offer = settings.offer_of(directory);
        offer.record(offer.trust(), Some(&file))?;
    }
    Ok(file)
}

pub fn list(app: &App) -> Result<(), Failure> {
    let servers = Servers::load(&app.host.settings.home, &app.directory);
    let mut rows = Vec::new();
    for server in &servers.all {
        let target = server.definition.as_ref().ok().map(|it| it.target());
        let problem = server.usable().err().map(|error| format!("(left out: {error})"));
        let line = target.into_iter().chain(problem).collect::<Vec<_>>().join(" ");
        let line = app.host.without_secrets(&line, &app.directory)?;
        rows.push(
            [server.name.clone(), server.file.display().to_string(), line]
                .map(|it| reveal_controls(&it).replace('\n', r"\n")),
        );
    }
    table::say(["NAME", "FILE", "SERVER"], rows, "no MCP servers; `chatcli mcp add` adds one");
    servers.unreadable.first().map_or(Ok(()), |error| Err(Failure::new(error)))
}
