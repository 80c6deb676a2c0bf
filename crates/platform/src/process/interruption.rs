//! Cutting work short, and waiting until the commands that it was running have ended.

use std::cell::RefCell;

use tokio::process::Child;

tokio::task_local! {
    /// While interrupted work is being dropped: the scripts that stop its commands.
    static STOPPERS: RefCell<Vec<Child>>;
}

/// Does `work`, unless `interruption` comes first. Then it gives `None`, once the commands of the
/// work have had their grace and are gone.
pub async fn unless_interrupted<T>(
    interruption: impl Future,
    work: impl Future<Output = T>,
) -> Option<T> {
    let mut work = Box::pin(work);
    tokio::select! {
        biased;
        _ = interruption => {}
        done = &mut work => return Some(done),
    }
    let stoppers = STOPPERS.sync_scope(RefCell::default(), || {
        drop(work);
        STOPPERS.with(RefCell::take)
    });
    for mut stopper in stoppers {
        let _ = stopper.wait().await;
    }
    None
}

/// If the command's work is being interrupted, has that wait for `stopper`.
#[cfg(unix)]
pub(super) fn note_stopper(stopper: Child) {
    let _ = STOPPERS.try_with(|stoppers| stoppers.borrow_mut().push(stopper));
}
