//! Processes, files and HTTP clients, as the operating system gives them.

pub mod fault;
pub mod file;
pub mod http;
pub mod path;
pub mod process;
mod secrets;
pub mod text;
mod workplace;

pub use secrets::{Secret, Secrets};
pub use workplace::{Variables, Workplace, set_in};
