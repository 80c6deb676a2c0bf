//! Calls of MCP servers, from a task's place.

use std::path::Path;

use mcp::{Failure, Launch};
use platform::{Secrets, Workplace, process::Capture, text::strip_escapes};
use scheduler::{ToolAnswer, ToolCall};
use serde_json::{Map, Value};
use transcript::{Image, ImageError, Output};

use super::Host;
use crate::{
    Error, Result,
    settings::{Environment, Unavailable, launch},
};

/// Whose servers are meant, and what they inherit.
pub(crate) struct ServerUser<'a> {
    pub host: &'a Host,
    pub conversation: &'a str,
    pub environment: &'a Environment,
    pub workplace: &'a Workplace,
}

impl Host {
    /// Starts a server as a task here would, and counts its tools.
    pub async fn try_server(&self, name: &str, directory: &Path) -> Result<String> {
        let environment = &Environment::capture(&self.settings)?;
        let workplace = &environment.workplace(&self.settings, directory, "");
        let user = ServerUser { host: self, conversation: "", environment, workplace };
        match user.call(name, None, &Map::new()).await {
            Output { text, is_error: true, .. } => Err(Error::setting(text)),
            Output { text, .. } => Ok(text.lines().next().unwrap_or_default().to_owned()),
        }
    }

    /// `text` without the secrets that a task here would be kept from.
    pub fn without_secrets(&self, text: &str, directory: &Path) -> Result<String> {
        let secrets = Environment::capture(&self.settings)?.to_hide(&self.settings, directory);
        Ok(secrets.hide(text).into_owned())
    }
}

impl ServerUser<'_> {
    /// With no tool, it lists the tools.
    pub async fn call(
        &self,
        server: &str,
        tool: Option<&str>,
        arguments: &Map<String, Value>,
    ) -> Output {
        let launch = match self.launch(server) {
            Ok(launch) => launch,
            Err(error) => return Output::error(about(server, error)),
        };
        let (clients, secrets) = (&self.host.servers, &self.workplace.secrets);
        let failed = |failure| Output::error(capped(&about(server, failure), secrets));
        let Some(tool) = tool else {
            let listing = clients.list(self.conversation, &launch, secrets).await;
            return listing.map_or_else(failed, |it| Output::new(capped(&it, secrets), false));
        };
        match clients.call(self.conversation, &launch, tool, arguments, secrets).await {
            Ok(reply) => {
                let mut output = Output::new(capped(&reply.for_model(), secrets), reply.is_error);
                let name = format!("{server}/{tool}");
                reply.images.iter().for_each(|base64| add_image(&mut output, &name, base64));
                output
            }
            Err(failure) => failed(failure),
        }
    }

    /// A result keeps its secrets, since matchers must see it as it is.
    pub async fn probe(&self, ToolCall { server, tool, arguments }: &ToolCall) -> ToolAnswer {
        let launch = match self.launch(server) {
            Ok(launch) => launch,
            // The file may be in the middle of an edit.
            Err(error @ Unavailable::Unreadable { .. }) => {
                return ToolAnswer::Unanswered(about(server, error));
            }
            Err(error) => return ToolAnswer::Unworkable(about(server, error)),
        };
        let secrets = &self.workplace.secrets;
        match self.host.servers.call(self.conversation, &launch, tool, arguments, secrets).await {
            Ok(reply) => ToolAnswer::Result {
                json: reply.json(),
                text: reply.text,
                is_error: reply.is_error,
            },
            Err(failure @ Failure::Unanswered(_)) => {
                ToolAnswer::Unanswered(capped(&about(server, failure), secrets))
            }
            Err(failure) => ToolAnswer::Unworkable(capped(&about(server, failure), secrets)),
        }
    }

    fn launch(&self, server: &str) -> Result<Launch, Unavailable> {
        launch(server, &self.host.settings, self.environment, self.workplace)
    }
}

fn add_image(output: &mut Output, name: &str, base64: &str) {
    let image = Image::from_base64(name, base64).and_then(|image| {
        let all: Vec<_> = output.images.iter().chain([&image]).collect();
        if Image::fit(all.into_iter(), 1) { Ok(image) } else { Err(ImageError::TooMany) }
    });
    match image {
        Ok(image) => output.images.push(image),
        Err(error) => output.text += &format!("\n[An image is left out: {error}]"),
    }
}

fn about(server: &str, problem: impl std::error::Error) -> String {
    format!("MCP server {server}: {problem}")
}

fn capped(text: &str, secrets: &Secrets) -> String {
    let mut ends = Capture::new(tools::OUTPUT_LIMIT / 2, tools::OUTPUT_LIMIT / 2);
    ends.push(text.as_bytes());
    match strip_escapes(&ends.into_text(secrets)).trim_start_matches('\n') {
        "" => "(no output)".to_owned(),
        text => text.to_owned(),
    }
}
