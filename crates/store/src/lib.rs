//! The journal and the files that hold conversations.
//!
//! Each room uses only those to its right: `journal → {files, hosts} → formats → encryption`.

mod encryption;
mod error;
mod files;
mod formats;
mod hosts;
mod journal;
mod park;
mod session_name;

pub use encryption::Key;
pub use error::{Error, Flaw, Result, Subject};
pub use files::*;
pub use formats::{Foreign, SessionFile, write_session};
pub use hosts::{AtWork, HostLock, Hosts, Role, WorkMark, host_of};
pub use journal::*;
pub use park::{Park, Plan, Restraint};
pub use session_name::{InvalidSessionName, SessionName};

/// `bytes` bytes from the system's random source, as hex digits.
pub fn random_id(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(Error::Random)?;
    Ok(platform::text::hex(&random))
}
