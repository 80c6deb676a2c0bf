//! The Go program's JSON for sessions and snapshots, read and written. Nothing here opens a file.

mod chain;
mod document;
mod fields;
mod raw;
mod read;
mod read_snapshot;
mod write;
mod write_snapshot;

pub use self::{document::*, read_snapshot::*, write::*};
pub(crate) use write_snapshot::write_snapshot;
