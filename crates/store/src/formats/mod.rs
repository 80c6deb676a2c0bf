//! The Go program's JSON for sessions and snapshots, read and written. Nothing here opens a file.

mod chain;
mod document;
mod fields;
mod read;
mod read_snapshot;
mod write;
mod write_snapshot;

pub(crate) use self::{
    document::Document,
    read_snapshot::read_snapshot,
    write::{Meter, fingerprint},
    write_snapshot::write_snapshot,
};
pub use self::{document::SessionFile, read_snapshot::Foreign, write::write_session};
