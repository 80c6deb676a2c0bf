//! The user's terminal: its modes, what is written to it, its keys and its signals.

pub mod approval;
pub mod console;
pub mod keyboard;
pub mod modes;
pub mod signals;
