//! Users' stories, played against the real binary and a strict mock model.
#![cfg(unix)]

mod autosave;
mod bootstrap;
mod compaction;
mod contexts;
mod crashes;
mod daemon;
mod detached;
mod encryption;
mod envelopes;
mod expiry;
mod following;
mod full_disk;
mod headless;
mod history;
mod invariants;
mod locks;
mod memory;
mod outages;
mod parks;
mod permissions;
mod probes;
mod providers;
mod random_runs;
mod rewind;
mod secrets;
mod service;
mod sessions;
mod settings;
mod snapshots;
mod story;
mod terminal;
mod tls;
mod tools;
mod waiting;
