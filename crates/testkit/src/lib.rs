//! What a test needs to use chatcli as a person would: a strict mock model, a site to probe, a
//! scratch home and a terminal.
//!
//! The API is synchronous. Every wait has a deadline, and panics with what it saw instead.

mod borrower;
mod mcp;
mod mock;
mod process;
mod request;
mod sandbox;
mod script;
mod server;
mod site;
#[cfg(unix)]
mod terminal;
mod wait;
mod wire;

pub use borrower::Borrower;
pub use mcp::{McpSite, mcp_program};
pub use mock::Mock;
pub use process::{Finished, Output, Process};
pub use request::{Request, ToolResult};
pub use sandbox::Sandbox;
pub use script::{Gate, Step, calls, empty_reply, events, http_error, rate_limit, raw_sse, says};
pub use site::{Hit, Site};
pub use wait::wait_until;
pub use wire::Wire;
#[cfg(unix)]
pub use {process::is_running, rustix::process::Signal, terminal::Terminal};

/// The model that the mock lists, and that a sandbox asks for.
pub const MODEL: &str = "mock-model";
/// The provider key that a sandbox holds.
pub const API_KEY: &str = "mock-key-5f1d9c27";
