//! Chat Completions, as compatible servers speak it.

mod calls;
pub mod reply;
pub mod request;
