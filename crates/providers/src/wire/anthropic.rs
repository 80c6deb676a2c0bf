//! Anthropic Messages.

pub mod reply;
pub mod request;
