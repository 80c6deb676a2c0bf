//! From a model's call to its result: parse, judge, run.

use std::path::Path;

use jiff::ZonedDateTime;
use platform::{Secrets, Workplace};
use policy::{Act, Pattern, Policy, Verdict};
use scheduler::Wait;
use store::{Park, Plan};
use tools::{Change, Context, Tool};
use transcript::{Call, CallState, Entry, Output, Step, Terms};

use crate::{Conversation, Error, Event, Observer, Result, put_back::copy_of};

/// What a call asks for.
pub enum Request {
    Tool(Box<dyn Tool>),
    Park(Box<Wait>),
}

/// A call that may run only if the user says so.
pub struct Approval {
    pub call: Call,
    pub request: Request,
    /// What a write or an edit would do.
    pub change: Option<Change>,
    pub reason: String,
    /// Rules that would allow it for good.
    pub rules: Vec<Pattern>,
}

enum Ruling {
    Go { request: Request, policy: Box<Policy>, by: String },
    Refuse(Output),
    Ask(Box<Approval>),
}

impl Request {
    /// An error is the answer that the model gets.
    pub fn parse(call: &Call, now: &ZonedDateTime) -> Result<Self, Output> {
        let refuse = |error: &dyn ToString| Output::error(error.to_string());
        if is_park(call) {
            Wait::from_arguments(&call.arguments, now)
                .map(|wait| Self::Park(Box::new(wait)))
                .map_err(|error| refuse(&error))
        } else {
            let tool = tools::read(call);
            tool.map(Self::Tool).map_err(|error| refuse(&error))
        }
    }

    pub fn acts(&self) -> Vec<Act<'_>> {
        match self {
            Self::Tool(tool) => tool.acts(),
            Self::Park(wait) => vec![wait.act()],
        }
    }
}

/// The Go program calls it `@park`.
pub(crate) fn is_park(call: &Call) -> bool {
    call.name.trim_start_matches('@').eq_ignore_ascii_case("park")
}

fn touches_unreadable_file(policy: &Policy, act: Act<'_>) -> bool {
    matches!(act, Act::Write(path) | Act::Edit(path)
        if !matches!(policy.judge_unasked(&[Act::Read(path)]), Verdict::Allow { .. }))
}

impl Conversation<'_> {
    /// The question that the conversation is stopped at, if any.
    pub fn pending_approval(&self) -> Result<Option<Box<Approval>>> {
        let Step::Run { call, terms, approved } = self.transcript.next_step() else {
            return Ok(None);
        };
        Ok(match self.rule_on(call, terms, approved)? {
            Ruling::Ask(approval) => Some(approval),
            Ruling::Go { .. } | Ruling::Refuse(_) => None,
        })
    }

    pub(crate) async fn take_call(
        &mut self,
        call: &Call,
        terms: &Terms,
        approved: bool,
        on: &mut Observer<'_>,
    ) -> Result<Option<Box<Approval>>> {
        match self.rule_on(call, terms, approved)? {
            Ruling::Ask(approval) => return Ok(Some(approval)),
            Ruling::Refuse(output) => self.answer(&call.id, output, on)?,
            Ruling::Go { request: Request::Park(wait), by, .. } => {
                self.park(Some(call), *wait, terms, &by, on)?;
            }
            Ruling::Go { request: Request::Tool(tool), policy, .. } => {
                self.run(call, &*tool, terms, &policy, on).await?;
            }
        }
        Ok(None)
    }

    /// The rules are read anew for each call, so a deny rule also stops one approved earlier.
    fn rule_on(&self, call: &Call, terms: &Terms, approved: bool) -> Result<Ruling> {
        let request = match Request::parse(call, &self.host.now()) {
            Ok(request) => request,
            Err(output) => return Ok(Ruling::Refuse(output)),
        };
        let allowed: Result<Vec<Pattern>, _> =
            terms.allow.iter().map(|text| text.parse()).collect();
        let allowed = allowed.map_err(Error::setting)?;
        let policy = Policy::load(&self.host.settings.home, &self.directory, &allowed)?;
        let judge = if approved || terms.yes { Policy::judge_unasked } else { Policy::judge };
        let by = match judge(&policy, &request.acts()) {
            Verdict::Deny { reason } => {
                return Ok(Ruling::Refuse(Output::error(format!("not run: denied. {reason}"))));
            }
            Verdict::Allow { by } => by,
            Verdict::Ask { .. } if approved => "the user".to_owned(),
            Verdict::Ask { .. } if terms.yes => "--yes".to_owned(),
            Verdict::Ask { reason, rules } => {
                let (change, reason) = match self.preview(&request, terms) {
                    Ok(change) => (change, reason),
                    // Why it would fail tells what the file holds, and so would let the model guess.
                    Err(_)
                        if request
                            .acts()
                            .into_iter()
                            .any(|act| touches_unreadable_file(&policy, act)) =>
                    {
                        (None, format!("{reason}. As the file is now, the call would fail"))
                    }
                    Err(output) => return Ok(Ruling::Refuse(output)),
                };
                let approval = Approval { call: call.clone(), request, change, reason, rules };
                return Ok(Ruling::Ask(Box::new(approval)));
            }
        };
        Ok(Ruling::Go { request, policy: Box::new(policy), by })
    }

    fn preview(&self, request: &Request, terms: &Terms) -> Result<Option<Change>, Output> {
        let Request::Tool(tool) = request else { return Ok(None) };
        tool.preview(&Context {
            workplace: &self.workplace(terms),
            last_seen: &|path| self.last_seen(path),
            may_search: &|_, _| false,
        })
    }

    async fn run(
        &mut self,
        call: &Call,
        tool: &dyn Tool,
        terms: &Terms,
        policy: &Policy,
        on: &mut Observer<'_>,
    ) -> Result<()> {
        self.record(vec![Entry::Started { call: call.id.clone() }], on)?;
        // A refusal from another process may have come first.
        if self.transcript.open_call() != Some((call, &CallState::Started)) {
            return Ok(());
        }
        let context = Context {
            workplace: &self.workplace(terms),
            last_seen: &|path| self.last_seen(path),
            may_search: &|root, file| policy.may_search(root, file),
        };
        let finished = tool.run(&context, &mut |piece| on(Event::OutputPiece(piece))).await;
        let (call, output, seen) = (call.id.clone(), finished.output, finished.seen);
        let copy = finished
            .change
            .is_some()
            .then(|| copy_of(finished.former_bytes, &context.workplace.secrets))
            .transpose()?;
        let keep_copy = |this: &Self| match this.head.zip(copy.as_ref()) {
            Some((started, copy)) => this.journal.file_copies().keep(started, copy),
            None => Ok(()),
        };
        self.record_with(vec![Entry::Answered { call, output, seen }], keep_copy, on)?;
        if let Some(change) = &finished.change {
            on(Event::Changed(change));
        }
        Ok(())
    }

    /// With no call, it is the request to the model that waits.
    pub(crate) fn park(
        &mut self,
        call: Option<&Call>,
        wait: Wait,
        terms: &Terms,
        approved_by: &str,
        on: &mut Observer<'_>,
    ) -> Result<()> {
        self.keep_until_done()?;
        let host = self.host;
        let secrets = wait.secret_variables();
        let has_secrets = !secrets.is_empty();
        secrets.into_iter().for_each(|name| self.environment.mask(name));
        let parked = format!("parked: {}", wait.describe(&host.zone));
        let plan = Plan {
            wait,
            call: call.map(|call| call.id.clone()).unwrap_or_default(),
            mode: terms.mode,
            provider: terms.model.provider.clone(),
            model: terms.model.id.clone(),
        };
        let now = host.now().timestamp();
        let park = Park::new(&self.id, plan, now)?;
        let token = park.token.clone();
        let entry = match call {
            Some(call) => Entry::Parked { call: call.id.clone(), token },
            None => Entry::Deferred { token },
        };
        let schedule = |conversation: &Self| {
            if has_secrets {
                host.journal
                    .conversations()
                    .set_environment(&conversation.id, &conversation.environment)?;
            }
            host.journal.parks().insert(&park, &host.lock)?;
            host.journal.trail().add(&park.token, &parked, now)?;
            host.journal.trail().add(&park.token, &format!("approved by {approved_by}"), now)
        };
        self.record_with(vec![entry], schedule, on)?;
        self.write_snapshot(&park, on);
        host.reschedule.notify_one();
        if has_secrets {
            // A value that did not look secret was stored with the conversation until now.
            host.journal.checkpoint()?;
        }
        Ok(())
    }

    fn workplace(&self, terms: &Terms) -> Workplace {
        self.environment.workplace(&self.host.settings, &self.directory, &terms.model.provider)
    }

    pub(crate) fn secrets(&self) -> Secrets {
        self.environment.to_hide(&self.host.settings, &self.directory)
    }

    fn last_seen(&self, path: &Path) -> Option<String> {
        self.transcript.last_seen(path).map(str::to_owned)
    }
}
