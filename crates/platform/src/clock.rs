//! The wall clock, which a test can stop and move.

use std::time::Duration;

use jiff::Timestamp;
use tokio::{sync::watch, time};

/// Clones show the same time.
#[derive(Debug, Clone)]
pub struct Clock {
    stopped_at: Option<watch::Sender<Timestamp>>,
}

impl Clock {
    pub fn system() -> Self {
        Self { stopped_at: None }
    }

    /// A clock for tests, which moves only when it is [`set`](Self::set).
    pub fn stopped_at(time: Timestamp) -> Self {
        Self { stopped_at: Some(watch::Sender::new(time)) }
    }

    /// Moves a stopped clock, forwards or back. The system's clock is left alone.
    pub fn set(&self, time: Timestamp) {
        if let Some(stopped_at) = &self.stopped_at {
            stopped_at.send_replace(time);
        }
    }

    pub fn now(&self) -> Timestamp {
        self.stopped_at.as_ref().map_or_else(Timestamp::now, |time| *time.borrow())
    }

    /// Returns after `duration` of real time, or as soon as the clock is set. Either way, the
    /// caller should read the clock again.
    pub async fn sleep(&self, duration: Duration) {
        match &self.stopped_at {
            Some(stopped_at) => _ = time::timeout(duration, stopped_at.subscribe().changed()).await,
            None => time::sleep(duration).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn setting_a_stopped_clock_wakes_whoever_sleeps_on_a_clone() {
        let clock = Clock::stopped_at(Timestamp::UNIX_EPOCH);
        let clone = clock.clone();
        clone.sleep(Duration::from_millis(1)).await;
        assert_eq!(clone.now(), Timestamp::UNIX_EPOCH);
        tokio::join!(biased; clone.sleep(Duration::MAX), async { clock.set(Timestamp::MAX) });
        assert_eq!(clone.now(), Timestamp::MAX);
    }
}
