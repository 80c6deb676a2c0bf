//! Whether a call runs, is refused, or is put to the user.

use std::path::PathBuf;

use jiff::{Timestamp, ZonedDateTime};
use policy::{Act, Park, Pattern, Policy, Verdict};
use tools::Context;
use transcript::{Call, Output, Question, Terms};

use super::Request;
use crate::{Error, Result};

const STEPS_LOST: &str = "the journal was damaged and lost its latest steps, so this may have run \
    already. Calls are asked about until your next prompt";

/// It owns all that it needs, since it reads files and folders on another thread.
pub(crate) struct Judge {
    pub home: PathBuf,
    pub context: Context,
    pub terms: Terms,
    /// No rule or flag allows a call that has an effect, since that may be its second time.
    pub steps_were_lost: bool,
    pub now: ZonedDateTime,
    /// When the call was first read, if a question has held it up since.
    pub read_at: Option<Timestamp>,
}

pub(crate) enum Ruling {
    /// `by` says what allowed it, for the audit trail.
    Run {
        request: Request,
        policy: Box<Policy>,
        by: String,
    },
    Refuse(Output),
    Ask(Question),
}

impl Judge {
    /// The rules are read anew for each call, so a deny rule also stops one approved earlier.
    pub(crate) fn rule_on(&self, call: &Call, approved: bool) -> Result<Ruling> {
        let (now, yes) = (&self.now, self.terms.yes);
        let made =
            self.read_at.unwrap_or(now.timestamp()).to_zoned_datetime(now.time_zone().clone());
        let request = match Request::read_earlier(call, &made, now.timestamp()) {
            Ok(request) => request,
            Err(output) => return Ok(Ruling::Refuse(output)),
        };
        let allowed: Result<Vec<Pattern>, _> =
            self.terms.allow.iter().map(|it| it.parse()).collect();
        let grant = policy::Grant {
            allow: allowed.map_err(Error::setting)?,
            variables: self.context.workplace.variables.clone(),
            ..policy::Grant::default()
        };
        let policy = Policy::load(&self.home, &self.context.workplace.directory, &grant)?;
        let judge = if approved || yes { Policy::judge_unasked } else { Policy::judge };
        let by = match judge(&policy, &request.acts()) {
            Verdict::Deny { reason } => {
                return Ok(Ruling::Refuse(Output::error(format!(
                    "not run: denied. {reason}\nDo not work around this."
                ))));
            }
            _ if self.steps_were_lost && !approved && request.acts().iter().any(has_effect) => {
                return Ok(Ruling::Ask(request.question(call, &made, STEPS_LOST.to_owned(), &[])));
            }
            Verdict::Allow { by } => by,
            Verdict::Ask { .. } if approved => "the user".to_owned(),
            Verdict::Ask { .. } if yes => "--yes".to_owned(),
            Verdict::Ask { mut reason, rules } => {
                match request.preview(&self.context) {
                    Ok(_) => {}
                    // Why it would fail tells what the file holds, and so would let the model guess.
                    Err(_)
                        if request
                            .acts()
                            .iter()
                            .any(|&act| touches_unreadable_file(&policy, act)) =>
                    {
                        reason += ". As the file is now, the call would fail";
                    }
                    Err(output) => return Ok(Ruling::Refuse(output)),
                }
                return Ok(Ruling::Ask(request.question(call, &made, reason, &rules)));
            }
        };
        Ok(Ruling::Run { request, policy: Box::new(policy), by })
    }
}

fn has_effect(act: &Act<'_>) -> bool {
    use Park::{Delay, ForUrl, Until};
    !matches!(act, Act::Read(_) | Act::Search(_) | Act::Park(Delay | Until | ForUrl(_)))
}

fn touches_unreadable_file(policy: &Policy, act: Act<'_>) -> bool {
    matches!(act, Act::Write(path) | Act::Edit(path)
        if !matches!(policy.judge_unasked(&[Act::Read(path)]), Verdict::Allow { .. }))
}
