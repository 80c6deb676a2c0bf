//! Text in, styled terminal rows out.
//!
//! A row holds no newline, and no escape but the SGR sequences put there by this crate. It closes
//! every style that it opens, and still reads well with its styles removed.

mod blocks;
mod cells;
mod columns;
mod diff;
mod highlight;
mod inline;
mod languages;
mod markdown;
mod markers;
pub mod style;
mod styled;
mod table;

pub use cells::{fit, width};
pub use columns::columns;
pub use diff::diff;
pub use markdown::Markdown;
