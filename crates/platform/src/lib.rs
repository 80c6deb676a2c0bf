//! Processes, files, time and HTTP clients, as the operating system gives them.

mod clock;
mod duration;
pub mod fault;
pub mod file;
pub mod http;
pub mod path;
pub mod process;
mod sandbox;
mod secrets;
pub mod text;
mod thread;
pub mod wakeup;
mod workplace;
mod worktree;

pub use clock::Clock;
pub use duration::{DurationError, format_duration, parse_duration};
#[cfg(target_os = "linux")]
pub use sandbox::landlock::enter_sandbox_if_asked;
pub use sandbox::{NoSandbox, Sandbox};
pub use secrets::{Secret, Secrets};
pub use thread::{Caller, off_thread};
pub use workplace::{Variables, Workplace, set_in};
pub use worktree::{Worktree, project_of};
