//! An MCP tool as a probe. Matchers see it as a command that exits with 0, or with 1 for an error.

use sha2::{Digest, Sha256};

use super::Answer;
use crate::observation::Ending;

/// What came of calling the tool.
pub enum ToolAnswer {
    Result {
        text: String,
        /// What `json:` matchers read, if that is not the text.
        json: Option<String>,
        is_error: bool,
    },
    /// No answer, for a reason that may pass.
    Unanswered(String),
    /// No answer, for a reason that waiting will not mend.
    Unworkable(String),
}

impl From<ToolAnswer> for Answer {
    fn from(answer: ToolAnswer) -> Self {
        match answer {
            ToolAnswer::Result { text, json, is_error } => {
                let stdout_length = json.as_ref().map(String::len);
                let output = json.into_iter().chain([text]).collect::<Vec<_>>().join("\n");
                let digest = Some(Sha256::new_with_prefix(&output));
                Answer { output, stdout_length, digest, ..Ending::Exit(is_error.into()).into() }
            }
            ToolAnswer::Unanswered(reason) => Ending::Unanswered(reason).into(),
            ToolAnswer::Unworkable(reason) => Ending::Unworkable(reason).into(),
        }
    }
}
