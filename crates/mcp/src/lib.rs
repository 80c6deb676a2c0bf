//! The Model Context Protocol.

mod client;
mod config;
pub mod server;

pub use client::{Clients, Failure, Launch, Reply};
pub use config::{Config, Definition, Flaw, Transport};
