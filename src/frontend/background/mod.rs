//! The front ends for when nobody is there: the daemon, a detached process and a supervisor.

mod daemon;
mod detached;
mod log;
mod supervisor;

pub use self::{
    daemon::{run as daemon, run_once as daemon_once},
    detached::run as detached,
    supervisor::run as supervisor,
};
