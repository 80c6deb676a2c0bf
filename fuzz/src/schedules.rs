//! Cron expressions and intervals.

use agent::Timing;

use crate::times::NOWS;

pub fn check(text: &str) {
    for now in &*NOWS {
        let zone = now.time_zone();
        for timing in [Timing::cron(text), Timing::every(text, now)].into_iter().flatten() {
            let stored: Timing = serde_json::from_value(serde_json::json!(timing)).unwrap();
            let mut last = now.timestamp();
            for _ in 0..3 {
                let Some(slot) = timing.slot_after(last, zone) else { break };
                assert!(slot > last, "the slot after {last} is {slot}");
                // A host that looks halfway there, from the stored form, plans the same.
                let halfway = last + slot.duration_since(last) / 2;
                assert_eq!(stored.slot_after(halfway, zone), Some(slot), "from {halfway}");
                last = slot;
            }
        }
    }
}
