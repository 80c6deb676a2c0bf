//! One server, from its start to its answers.

use std::{error::Error, iter, process::Command, time::Duration};

use platform::{Secrets, http};
use reqwest::Url;
use rmcp::{
    RoleClient, ServiceError,
    model::{
        CallToolRequestParams, ClientConfig, ErrorCode, Implementation, JsonObject,
        ProtocolVersion, Tool,
    },
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{
            AuthRequiredError, StreamableHttpClientTransportConfig, StreamableHttpError,
        },
    },
};
use tokio::time::timeout;

use super::{Failure, Launch, Reply, listing, process::Process};
use crate::Transport;

const TIME_TO_START: Duration = Duration::from_secs(30);
const TIME_TO_ANSWER: Duration = Duration::from_mins(2);
const REDIRECTS: &str = "it redirects to another address; put that one in its `url`";

type Service = RunningService<RoleClient, ClientConfig>;

pub(super) struct Connection {
    pub launch: Launch,
    service: Service,
    process: Option<Process>,
    /// As they were last listed.
    tools: Vec<Tool>,
}

impl Connection {
    pub async fn open(launch: &Launch, secrets: &Secrets) -> Result<Self, Failure> {
        let limit = launch.definition.timeout.unwrap_or(TIME_TO_START);
        let either_revision = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let (service, process) = match &launch.definition.transport {
            Transport::Http { url, .. } => {
                let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
                let invalid = || Failure::Unusable("its `url` is no http or https URL".into());
                let url = Url::parse(url).ok().filter(is_web).ok_or_else(invalid)?;
                let started = within(limit, None, connect(url, launch, either_revision)).await;
                (started.map_err(Failure::Unanswered)??, None)
            }
            Transport::Stdio { command, args, env, cwd } => {
                let mut lifecycle = either_revision;
                loop {
                    let mut program = Command::new(command);
                    program.args(args).env_clear().envs(&launch.variables).envs(env);
                    program.current_dir(launch.directory.join(cwd.as_deref().unwrap_or(".")));
                    let (mut process, streams) = Process::start(program).map_err(|error| {
                        Failure::Unusable(format!("`{command}` cannot be started: {error}"))
                    })?;
                    let start = identity().serve_with_lifecycle(streams, lifecycle.clone());
                    let seen = match within(limit, Some(&mut process), start).await {
                        Ok(Ok(service)) => break (service, Some(process)),
                        // Some older servers quit if the first request is not `initialize`.
                        Ok(Err(_))
                            if lifecycle != ClientLifecycleMode::Initialize
                                && !process.has_flooded() =>
                        {
                            lifecycle = ClientLifecycleMode::Initialize;
                            continue;
                        }
                        Ok(Err(error)) => failure_to_start(&error).to_string(),
                        Err(seen) => seen,
                    };
                    return Err(Failure::Unanswered(process.explain(seen, secrets).await));
                }
            }
        };
        Ok(Self { launch: launch.clone(), service, process, tools: Vec::new() })
    }

    pub fn is_open(&mut self) -> bool {
        !self.service.is_transport_closed()
            && !self.process.as_mut().is_some_and(Process::has_ended)
    }

    pub async fn list(&mut self, secrets: &Secrets) -> Result<String, Failure> {
        self.read_tools(secrets).await?;
        let instructions = self.service.peer_info().and_then(|it| it.instructions.clone());
        Ok(listing::of(&self.tools, &secrets.hide(&instructions.unwrap_or_default())))
    }

    /// The call is made once, whatever comes of it. It has further rounds only if the server asks
    /// for them.
    pub async fn call(
        &mut self,
        name: &str,
        arguments: &JsonObject,
        secrets: &Secrets,
    ) -> Result<Reply, Failure> {
        if !self.tools.iter().any(|tool| tool.name == name) {
            self.read_tools(secrets).await?;
        }
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            let names = listing::names(&self.tools);
            return Err(Failure::Refused(format!("it has no tool `{name}`. Its tools: {names}")));
        };
        let schema = listing::schema(tool);
        let refused = |reason| Failure::Refused(format!("{reason}\n{schema}"));
        if let Some(missing) = listing::required(tool).find(|it| !arguments.contains_key(*it)) {
            return Err(refused(format!("`{missing}` is missing from the arguments")));
        }
        let request = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments.clone());
        let (limit, call) = (self.time_to_answer(), self.service.call_tool(request));
        let seen = match within(limit, self.process.as_mut(), call).await {
            Ok(Ok(result)) => {
                let reply = Reply::new(result, schema.clone());
                return if reply.blames_arguments() { Err(refused(reply.text)) } else { Ok(reply) };
            }
            Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::INVALID_PARAMS => {
                return Err(refused(error.message.into()));
            }
            Ok(Err(ServiceError::McpError(error))) => {
                return Ok(Reply::error(&error.message, schema));
            }
            Ok(Err(error)) if wants_sign_in(&error) => return Err(not_signed_in()),
            Ok(Err(error)) => causes(&error),
            Err(seen) => seen,
        };
        let cause = self.explain(seen, secrets).await;
        Err(Failure::Unanswered(format!("the call may or may not have run: {cause}")))
    }

    async fn read_tools(&mut self, secrets: &Secrets) -> Result<(), Failure> {
        let (limit, peer) = (self.time_to_answer(), self.service.peer());
        let seen = match within(limit, self.process.as_mut(), peer.list_all_tools()).await {
            Ok(Ok(tools)) => {
                self.tools = tools;
                return Ok(());
            }
            Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                return Ok(());
            }
            Ok(Err(error)) if wants_sign_in(&error) => return Err(not_signed_in()),
            Ok(Err(error)) => causes(&error),
            Err(seen) => seen,
        };
        Err(Failure::Unanswered(self.explain(seen, secrets).await))
    }

    fn time_to_answer(&self) -> Duration {
        self.launch.definition.timeout.unwrap_or(TIME_TO_ANSWER)
    }

    async fn explain(&mut self, seen: String, secrets: &Secrets) -> String {
        match &mut self.process {
            Some(process) => process.explain(seen, secrets).await,
            None => seen,
        }
    }
}

/// The error says why there is no answer.
async fn within<T>(
    limit: Duration,
    process: Option<&mut Process>,
    request: impl Future<Output = T>,
) -> Result<T, String> {
    let request = timeout(limit, Box::pin(request));
    let answer = match process {
        Some(process) => process.attend(request).await.ok_or("it has ended")?,
        None => request.await,
    };
    answer.map_err(|_| format!("it gave no valid answer within its `timeout` of {limit:?}"))
}

fn identity() -> ClientConfig {
    let chatcli = Implementation::new("chatcli", env!("CARGO_PKG_VERSION"));
    ClientConfig::new(Default::default(), chatcli)
        .with_protocol_version(ProtocolVersion::V_2025_11_25)
}

async fn connect(
    mut url: Url,
    launch: &Launch,
    lifecycle: ClientLifecycleMode,
) -> Result<Service, Failure> {
    let start = async |url: &Url, lifecycle| {
        let started = identity().serve_with_lifecycle(http_to(url, launch)?, lifecycle).await;
        started.map_err(|error| failure_to_start(&error))
    };
    let mut started = start(&url, lifecycle.clone()).await;
    // No redirect is followed, as the headers would go along. The usual one only adds or drops the
    // last slash.
    if matches!(&started, Err(Failure::Unanswered(cause)) if cause == REDIRECTS) {
        let bare = url.path().strip_suffix('/').map(str::to_owned);
        url.set_path(&bare.unwrap_or_else(|| format!("{}/", url.path())));
        started = start(&url, lifecycle).await.or(started);
    }
    // Some older servers answer a request that they do not know with an empty result, or a 500.
    if let Err(Failure::Unanswered(_)) = started {
        started = start(&url, ClientLifecycleMode::Initialize).await.or(started);
    }
    started
}

fn http_to(
    url: &Url,
    launch: &Launch,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, Failure> {
    let client = http::client_for(url).map_err(|error| Failure::Unusable(error.to_string()))?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in launch.definition.table() {
        let header = name.parse().ok().zip(value.trim().parse().ok());
        let invalid = || Failure::Unusable(format!("its header `{name}` cannot be sent"));
        config.custom_headers.extend([header.ok_or_else(invalid)?]);
    }
    Ok(StreamableHttpClientTransport::with_client(client.clone(), config))
}

fn failure_to_start(error: &ClientInitializeError) -> Failure {
    let cause = match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => {
            return failure_to_start(fallback);
        }
        ClientInitializeError::TransportError { error, .. } => causes(&*error.error),
        _ => causes(error),
    };
    if error.is_authorization_required() || cause.contains("HTTP 401") {
        not_signed_in()
    } else if cause.contains("HTTP 30") {
        Failure::Unanswered(REDIRECTS.to_owned())
    } else {
        Failure::Unanswered(cause)
    }
}

/// Some servers ask only once a tool is called.
fn wants_sign_in(error: &ServiceError) -> bool {
    innermost(error).is::<AuthRequiredError>() || causes(error).contains("HTTP 401")
}

fn not_signed_in() -> Failure {
    let advice = "give it a valid token in `headers`";
    Failure::Unusable(format!("it asks for a sign-in, and chatcli cannot use OAuth yet; {advice}"))
}

/// Without the web page that may come with an HTTP status.
fn causes(error: &(dyn Error + 'static)) -> String {
    let cause = innermost(error).to_string();
    cause.split(": <").next().unwrap_or_default().to_owned()
}

/// Unlike the outer ones, it names neither the library's types nor the URL.
fn innermost<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    let chain = iter::successors(Some(error), |&error| match error.downcast_ref() {
        Some(StreamableHttpError::<reqwest::Error>::Client(inner)) => Some(inner as _),
        _ => error.source(),
    });
    chain.last().unwrap_or(error)
}
