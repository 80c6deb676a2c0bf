//! Chat Completions, as compatible servers speak it.

mod calls;
mod details;
pub mod reply;
pub mod request;
