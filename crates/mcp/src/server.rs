//! Serves waits on stdio. It keeps no state: it passes each request to whoever has the journal, so
//! a token or a task is as good after a restart as before.

mod tools;
mod wait;

use std::time::Duration;

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, CancelTaskParams,
        CreateTaskResult, GetTaskParams, GetTaskResult, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, UpdateTaskParams,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde_json::{Value, json};
use tokio::{
    sync::{mpsc::UnboundedSender, oneshot},
    time::{Instant, sleep},
};

use self::tools::Call;
pub use self::wait::{Ended, Wait};

/// Another process ends a wait, so `wait_result` looks this often.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// A client's name and its thread's id must fit in a notice.
const LONGEST_NAME: usize = 256;
/// Clients keep a server's tools from their model until it searches for them.
const PURPOSE: &str = "Use wait_start instead of sleeping or polling, to wait for a time, a URL, a \
    check, a long job or a signal. The wait costs no tokens, and outlives this session.";

/// All but `List` are answered with exactly one wait.
pub enum Request {
    Start { arguments: Value, client: String, thread: Option<String> },
    Get(String),
    Cancel(String),
    List,
}

/// Takes the waits that a request concerns, or words for the client on why it failed.
pub type Reply = oneshot::Sender<Result<Vec<Wait>, String>>;

#[derive(Debug, thiserror::Error)]
#[error("the MCP client did not open the connection: {0}")]
pub struct NotOpened(Box<ServerInitializeError>);

struct Server {
    tools: Vec<Tool>,
    requests: UnboundedSender<(Request, Reply)>,
}

/// Returns when the input ends. `park` is the JSON Schema of that tool's arguments.
pub async fn serve(
    park: Value,
    requests: UnboundedSender<(Request, Reply)>,
) -> Result<(), NotOpened> {
    match (Server { tools: tools::all(park), requests }).serve(rmcp::transport::stdio()).await {
        Ok(running) => drop(running.waiting().await),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(NotOpened(Box::new(error))),
    }
    Ok(())
}

impl Server {
    async fn ask(&self, request: Request) -> Result<Vec<Wait>, String> {
        let (reply, answer) = oneshot::channel();
        // If nobody takes it, `reply` is dropped, which fails the next line.
        let _ = self.requests.send((request, reply));
        answer.await.map_err(|_| "the server is closing")?
    }

    async fn ask_for_one(&self, request: Request) -> Result<Wait, String> {
        Ok(self.ask(request).await?.pop().ok_or("there is no such wait")?)
    }

    async fn ask_for_task(&self, request: Request) -> Result<Wait, ErrorData> {
        self.ask_for_one(request).await.map_err(|cause| ErrorData::invalid_params(cause, None))
    }

    async fn run(
        &self,
        call: Call,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, String> {
        let content = match call {
            Call::Start(arguments) => {
                let wait = self.ask_for_one(start(arguments, context)).await?;
                if context.client_capabilities().is_some_and(|it| it.supports_tasks()) {
                    return Ok(CallToolResponse::Task(CreateTaskResult::new(wait.task().task)));
                }
                wait.to_json()
            }
            Call::Result { token, timeout } => {
                let began = Instant::now();
                loop {
                    let wait = self.ask_for_one(Request::Get(token.clone())).await?;
                    let left = timeout.saturating_sub(began.elapsed());
                    if wait.ended.is_some() || left.is_zero() || context.ct.is_cancelled() {
                        break wait.to_json();
                    }
                    sleep(left.min(LOOK_INTERVAL)).await;
                }
            }
            Call::Cancel(token) => self.ask_for_one(Request::Cancel(token)).await?.to_json(),
            Call::List => {
                let waits = self.ask(Request::List).await?;
                json!({"waits": waits.iter().map(Wait::summary).collect::<Value>()})
            }
        };
        Ok(CallToolResult::structured(content).into())
    }
}

fn start(arguments: Value, context: &RequestContext<RoleServer>) -> Request {
    let is_usable = |name: &String| {
        (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control)
    };
    let client = context.client_info().map(|client| client.name).filter(is_usable);
    let thread = context.meta.get("threadId").and_then(Value::as_str).map(str::to_owned);
    Request::Start {
        arguments,
        client: client.unwrap_or_else(|| "an MCP client".to_owned()),
        thread: thread.filter(is_usable),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tasks().build())
            .with_server_info(Implementation::new("chatcli", env!("CARGO_PKG_VERSION")))
            .with_instructions(PURPOSE)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(call) = Call::read(&request.name, request.arguments.unwrap_or_default()) else {
            return Err(ErrorData::invalid_params(
                format!("no tool is named {}", request.name),
                None,
            ));
        };
        let outcome = async { self.run(call?, &context).await }.await;
        Ok(outcome.unwrap_or_else(|cause| {
            CallToolResult::structured_error(json!({"error": cause})).into()
        }))
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        Ok(GetTaskResult::new(self.ask_for_task(Request::Get(request.task_id)).await?.task()))
    }

    /// A wait never asks for input, so there is nothing to take from the client.
    async fn update_task(
        &self,
        request: UpdateTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.ask_for_task(Request::Get(request.task_id)).await.map(drop)
    }

    async fn cancel_task(
        &self,
        request: CancelTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.ask_for_task(Request::Cancel(request.task_id)).await.map(drop)
    }
}
