//! The wire formats of model providers.
//!
//! A [`Client`] turns a [`transcript::View`] into one streamed request, and the stream into a
//! [`transcript::Reply`]. Nothing outside this crate knows a provider's JSON.

mod client;
mod endpoint;
mod error;
mod failure;
mod feature;
mod headers;
mod local;
mod meter;
mod model;
mod ollama;
mod price;
mod provider;
mod request;
mod retry;
mod stream;
mod wire;

pub use client::Client;
pub use endpoint::{Endpoint, SettingError};
pub use error::Error;
pub use failure::ErrorKind;
pub use feature::Feature;
pub use headers::Headers;
pub use local::find_local_server;
pub use meter::Meter;
pub use model::context_window;
pub use price::Price;
pub use provider::{Key, Provider, UnknownProvider};
pub use request::{Progress, Request};
#[doc(hidden)] // For the fuzzer.
pub use {stream::assemble, wire::Assembler};
