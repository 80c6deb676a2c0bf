//! What is said to people.

pub mod failure;
pub mod notice;
pub mod wording;
