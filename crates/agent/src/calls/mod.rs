//! Reading a model's call, and judging it.

mod judge;
mod request;

pub use self::request::{Approval, Label, Request};
pub(crate) use self::{
    judge::{Judge, Ruling},
    request::is_park,
};
