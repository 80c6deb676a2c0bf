//! What a model is asked, and what arrives while it answers.

use std::time::Duration;

use transcript::{Effort, View};

use crate::Error;

pub struct Request<'a> {
    pub model: &'a str,
    pub view: View<'a>,
    /// `None` leaves it to the model.
    pub effort: Option<Effort>,
    /// When false the tools are still described, so that the cached prefix holds.
    pub may_call_tools: bool,
    /// The same for all requests of a conversation.
    pub cache_key: &'a str,
    /// Whether an earlier call in the conversation has this id.
    pub call_id_taken: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// What was streamed so far must be discarded.
    Retrying {
        error: &'a Error,
        delay: Duration,
    },
}
