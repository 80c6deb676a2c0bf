//! Reading a model's call, and judging it.

mod bounds;
mod judge;
mod mcp;
mod request;

pub use self::request::{Approval, Label, Request};
pub(crate) use self::{
    bounds::Bounds,
    judge::{Consent, Judge, Ruling},
    mcp::McpCall,
    request::is_park,
};
