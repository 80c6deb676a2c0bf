//! Choosing a model, and what its replies and its outages come to.

pub(crate) mod caps;
mod choice;
pub(crate) mod outage;
pub(crate) mod reply;
pub(crate) mod summary;

pub use self::choice::Choice;
