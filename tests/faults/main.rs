//! Dies at every point and at random moments, and checks that nothing is lost or repeated.
//!
//! The long part is `#[ignore]`d; `docs/reliability.md` has its command.

#![allow(clippy::unwrap_used)]

mod invariants;
mod kills;
mod model;
mod scenarios;
mod sweep;
mod user;
