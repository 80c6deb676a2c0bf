//! Tasks that begin by themselves. A firing is one transaction, which moves the schedule on to its
//! next slot and begins a conversation.

mod catalog;
mod firing;
mod gate;
mod schedule;
mod timing;

pub use self::{
    schedule::{Schedule, Slot, SlotResult},
    timing::Timing,
};
