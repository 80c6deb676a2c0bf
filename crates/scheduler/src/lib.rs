//! What a wait is, when it is due, and its probes.
//!
//! The time or the clock is always passed in. Only [`Poll::probe`] and [`Background::run`] do I/O.

mod background;
mod call;
mod describe;
mod gate;
mod headers;
mod matcher;
mod observation;
mod outcome;
mod probe;
mod signal;
mod time;
mod tool;
mod wait;
mod wake;

pub use background::{Progress, Supervision};
pub use call::{CallError, token_to_cancel};
pub use gate::{Gate, GateCheck, GateError};
#[doc(hidden)] // For the fuzzer.
pub use matcher::Matcher;
pub use matcher::{Baseline, Specs};
pub use observation::Observation;
pub use outcome::Outcome;
pub use probe::{Next, ToolAnswer};
pub use signal::{LONGEST_SIGNAL_DATA, signal_name};
pub use time::{TimeError, parse_time};
pub use tool::{offer_for_mcp, tool_spec};
pub use wait::{Background, Defaulted, Kind, Listener, Poll, Probe, ToolCall, Unused, Wait, Work};
pub use wake::{Wake, as_record, remark_in, restamped, with_open_parks, with_signal_data};

#[cfg(test)]
mod testing;
