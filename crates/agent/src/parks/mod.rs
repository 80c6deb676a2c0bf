//! Parks, as any process can list and end them, and the work that their owner does for them.

mod foreign;
mod list;
mod probing;
mod signals;
mod stops;
mod supervisor;

pub use self::{
    foreign::Found,
    list::{Listed, Parks},
    supervisor::{SUPERVISE, supervise},
};
pub(crate) use self::{probing::probe, supervisor::look_after_command};
