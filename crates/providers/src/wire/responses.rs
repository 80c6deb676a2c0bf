//! OpenAI Responses, with nothing stored on the server.

mod output;
pub mod reply;
pub mod request;
