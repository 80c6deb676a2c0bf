//! What commands left running when they finished, as with `server &`.
//!
//! They are found by a variable that they inherit. Unlike a list of process ids, that needs no
//! record, never goes stale, and follows a process that leaves its session.

use std::time::Duration;

use super::system;
use crate::Workplace;

const VARIABLE: &str = "CHATCLI_CONVERSATION";
const GRACE: Duration = Duration::from_secs(1);

impl Workplace {
    /// Lets [`stop_leftovers`] find what its commands start.
    pub fn of_conversation(mut self, id: &str) -> Self {
        self.variables.insert(VARIABLE.to_owned(), id.to_owned());
        self
    }
}

/// Returns once they and their children have ended or been killed.
pub async fn stop_leftovers(conversation: &str) {
    system::stop_all_with(format!("{VARIABLE}={conversation}"), GRACE).await;
}
