//! Users' stories, played against the real binary and a strict mock model.
#![cfg(unix)]

mod crashes;
mod envelopes;
mod headless;
mod history;
mod invariants;
mod parks;
mod permissions;
mod providers;
mod secrets;
mod settings;
mod snapshots;
mod story;
mod tools;
mod waiting;
