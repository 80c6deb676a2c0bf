//! The wire formats of model providers.
//!
//! A [`Client`] turns a [`transcript::View`] into one streamed request, and the stream into a
//! [`transcript::Reply`]. Nothing outside this crate knows a provider's JSON.

mod client;
mod endpoint;
mod error;
mod fault;
mod local;
mod model;
mod provider;
mod retry;
mod stream;
mod wire;

pub use client::{Client, Progress, Request};
pub use endpoint::{Endpoint, SettingError};
pub use error::{Error, ErrorKind};
pub use local::find_local_server;
pub use model::context_window;
pub use provider::{Key, Provider, UnknownProvider};
#[doc(hidden)] // For the fuzzer.
pub use {stream::assemble, wire::Assembler};
