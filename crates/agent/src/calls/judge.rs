//! Whether a call runs, is refused, or is put to the user.

use std::path::Path;

use jiff::Timestamp;
use policy::{Act, Pattern, Policy, Verdict};
use tools::Change;
use transcript::{Call, Output, Question, Terms};

use super::Request;
use crate::{Error, Result, host::Host};

pub(crate) struct Judge<'a> {
    pub host: &'a Host,
    pub directory: &'a Path,
    pub terms: &'a Terms,
    /// When the call was first read, if a question has held it up since.
    pub read_at: Option<Timestamp>,
    /// What a request would change. An error is what running it would give.
    pub preview: &'a dyn Fn(&Request) -> Result<Option<Change>, Output>,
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

impl Judge<'_> {
    /// The rules are read anew for each call, so a deny rule also stops one approved earlier.
    pub(crate) fn rule_on(&self, call: &Call, approved: bool) -> Result<Ruling> {
        let (now, yes) = (self.host.now(), self.terms.yes);
        let made =
            self.read_at.unwrap_or(now.timestamp()).to_zoned_datetime(now.time_zone().clone());
        let request = match Request::read_earlier(call, &made, now.timestamp()) {
            Ok(request) => request,
            Err(output) => return Ok(Ruling::Refuse(output)),
        };
        let allowed: Result<Vec<Pattern>, _> =
            self.terms.allow.iter().map(|it| it.parse()).collect();
        let allowed = allowed.map_err(Error::setting)?;
        let policy = Policy::load(&self.host.settings.home, self.directory, &allowed)?;
        let judge = if approved || yes { Policy::judge_unasked } else { Policy::judge };
        let by = match judge(&policy, &request.acts()) {
            Verdict::Deny { reason } => {
                return Ok(Ruling::Refuse(Output::error(format!("not run: denied. {reason}"))));
            }
            Verdict::Allow { by } => by,
            Verdict::Ask { .. } if approved => "the user".to_owned(),
            Verdict::Ask { .. } if yes => "--yes".to_owned(),
            Verdict::Ask { mut reason, rules } => {
                match (self.preview)(&request) {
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

fn touches_unreadable_file(policy: &Policy, act: Act<'_>) -> bool {
    matches!(act, Act::Write(path) | Act::Edit(path)
        if !matches!(policy.judge_unasked(&[Act::Read(path)]), Verdict::Allow { .. }))
}
