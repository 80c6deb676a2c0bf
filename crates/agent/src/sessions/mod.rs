//! A directory's sessions: loading and deleting them, and what expires.

mod library;
mod trash;

pub use self::{
    library::Deleted,
    trash::{Expired, Restored, Trashed},
};
