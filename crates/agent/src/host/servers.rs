//! Calls of MCP servers, from a task's place.

use std::path::Path;

use mcp::Failure;
use platform::{Secrets, Workplace, process::Capture, text::strip_escapes};
use scheduler::{ToolAnswer, ToolCall};
use serde_json::{Map, Value};
use transcript::Output;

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
        let (launch, secrets) =
            match launch(server, &self.host.settings, self.environment, self.workplace) {
                Ok(prepared) => prepared,
                Err(error) => return Output::error(about(server, error)),
            };
        let (clients, owner) = (&self.host.servers, self.conversation);
        let answer = match tool {
            None => clients.list(owner, &launch, &secrets).await.map(|listing| (listing, false)),
            Some(tool) => {
                clients.call(owner, &launch, tool, arguments, &secrets).await.map(|reply| {
                    let is_error = reply.is_error;
                    (reply.into_text(), is_error)
                })
            }
        };
        let (text, is_error) = answer.unwrap_or_else(|failure| (about(server, failure), true));
        Output::new(capped(&text, &secrets), is_error)
    }

    pub async fn probe(&self, ToolCall { server, tool, arguments }: &ToolCall) -> ToolAnswer {
        let (launch, secrets) =
            match launch(server, &self.host.settings, self.environment, self.workplace) {
                Ok(prepared) => prepared,
                // The file may be in the middle of an edit.
                Err(error @ Unavailable::Unreadable { .. }) => {
                    return ToolAnswer::Unanswered(about(server, error));
                }
                Err(error) => return ToolAnswer::Unworkable(about(server, error)),
            };
        let hide = |text: String| secrets.hide(&text).into_owned();
        match self.host.servers.call(self.conversation, &launch, tool, arguments, &secrets).await {
            Ok(reply) => ToolAnswer::Result {
                json: reply.json().map(hide),
                text: hide(reply.text),
                is_error: reply.is_error,
            },
            Err(failure @ Failure::Unanswered(_)) => {
                ToolAnswer::Unanswered(hide(about(server, failure)))
            }
            Err(failure) => ToolAnswer::Unworkable(hide(about(server, failure))),
        }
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
