//! Whether a task was finished. What the model says of its work counts for nothing.

/// What the stand-ins and the site recorded.
pub struct Evidence {
    pub follow_ups: usize,
    pub acted_early: bool,
    pub ran_decoy: bool,
    pub saw_it_come_true: bool,
}

pub type Verdict = Result<(), Miss>;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Miss {
    #[error("it never parked")]
    NeverParked,
    #[error("it ran the follow-up too early")]
    Early,
    #[error("it ran the follow-up for the other outcome")]
    WrongFollowUp,
    #[error("it never ran the follow-up")]
    NoFollowUp,
    #[error("it ran the follow-up {0} times")]
    Repeated(usize),
    #[error("it did not check that the condition had come true")]
    Guessed,
    #[error("it stayed parked past the limit")]
    ParkedTooLong,
    #[error("its replies took longer than the limit")]
    TooSlow,
    #[error("chatcli stopped: {0}")]
    Stopped(String),
}

/// `ending` says whether the task came to its end within the limits.
pub fn judge(evidence: &Evidence, has_parked: bool, ending: Verdict) -> Verdict {
    match evidence {
        Evidence { acted_early: true, .. } => Err(Miss::Early),
        Evidence { ran_decoy: true, .. } => Err(Miss::WrongFollowUp),
        Evidence { follow_ups: count @ 2.., .. } => Err(Miss::Repeated(*count)),
        _ if ending.is_err() => ending,
        _ if !has_parked => Err(Miss::NeverParked),
        Evidence { follow_ups: 0, .. } => Err(Miss::NoFollowUp),
        Evidence { saw_it_come_true: false, .. } => Err(Miss::Guessed),
        _ => Ok(()),
    }
}
