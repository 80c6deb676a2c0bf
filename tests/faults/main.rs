//! Dies at every point and at random moments, and checks that nothing is lost or repeated.
//!
//! The long part is `#[ignore]`d; `docs/internals/reliability.md` has its command.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod drafts;
mod invariants;
mod kills;
mod mishaps;
mod model;
mod scenarios;
mod sweep;
mod user;

use std::{sync::Mutex, thread};

/// Does the work for each item, several at a time, since most of it is waiting.
fn side_by_side<T>(at_once: usize, items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let items = Mutex::new(items);
    let next = || items.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..at_once {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}
