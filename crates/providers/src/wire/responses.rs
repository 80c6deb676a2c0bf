//! OpenAI Responses, with nothing stored on the server.

pub mod reply;
pub mod request;
