//! What a wait is, when it is due, and its probes.
//!
//! The time is always passed in. Only [`Poll::probe`] and [`Background::run`] read the clock or
//! do any I/O.

mod background;
mod call;
mod describe;
mod duration;
mod headers;
mod matcher;
mod observation;
mod outcome;
mod probe;
mod time;
mod tool;
mod wait;
mod wake;

pub use background::{Progress, Supervision};
pub use call::CallError;
pub use duration::{DurationError, format_duration, parse_duration};
#[doc(hidden)] // For the fuzzer.
pub use matcher::Matcher;
pub use observation::Observation;
pub use outcome::{Outcome, UnknownOutcome};
pub use probe::Next;
pub use time::{TimeError, parse_time};
pub use tool::tool_spec;
pub use wait::{Background, Defaulted, Kind, Poll, Probe, Unused, Wait};
pub use wake::Wake;

#[cfg(test)]
mod testing;
