//! Whether a call runs, is refused, or is put to the user.

use std::sync::Arc;

use jiff::{Timestamp, ZonedDateTime};
use policy::{Act, Park, Pattern, Policy, Verdict};
use scheduler::Wait;
use tools::{Context, Tool};
use transcript::{Access, Call, Output, Question, Scope};

use super::{Bounds, McpCall, Request, bounds::Side};
use crate::{Result, settings::Servers};

const STEPS_LOST: &str = "the journal was damaged and lost its latest steps, so this may have run \
    already. Calls are asked about until your next prompt";
const LEAVES_SANDBOX: &str = "it asks to run outside the sandbox";

/// It owns all that it needs, since it reads files and folders on another thread.
pub(crate) struct Judge {
    pub bounds: Bounds,
    pub context: Context,
    /// No rule or flag allows a call that has an effect, since that may be its second time.
    pub steps_were_lost: bool,
    pub now: ZonedDateTime,
    /// When the call was first read, if a question has held it up since.
    pub read_at: Option<Timestamp>,
}

/// What the user has said yes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consent {
    None,
    Call,
    /// The call, and that its command runs with no sandbox.
    Unconfined,
}

/// `by` says what allowed the call, for the log.
pub(crate) enum Ruling {
    Run { tool: Box<dyn Tool>, context: Context, by: String },
    Park { wait: Box<Wait>, sandbox: Option<Scope>, by: String },
    Cancel { token: String },
    Mcp { request: McpCall, by: String },
    Refuse(Output),
    Ask(Question),
}

impl Judge {
    /// The rules are read anew for each call, so a deny rule also stops one approved earlier.
    pub(crate) fn rule_on(&self, call: &Call, consent: Consent) -> Result<Ruling> {
        let request = match Request::read_earlier(call, &self.made(), self.now.timestamp()) {
            Ok(request) => request,
            Err(output) => return Ok(Ruling::Refuse(output)),
        };
        let (acts, approved) = (request.acts(), consent != Consent::None);
        if let Some(refusal) = acts.iter().find_map(|&act| self.unavailable_server(act)) {
            return Ok(Ruling::Refuse(refusal));
        }
        let (policy, side) =
            self.bounds.place(&acts, request.asks_for_outside(), &self.context.workplace)?;
        let yes = self.bounds.terms.yes && self.heeds_yes(&policy, &acts, &side);
        let judge = if approved || yes { Policy::judge_unasked } else { Policy::judge };
        let ask = |reason, rules: &[_]| self.question(call, &request, &side, reason, rules);
        let by = match (judge(&policy, &acts), &side) {
            (Verdict::Deny { reason }, _) => {
                return Ok(Ruling::Refuse(Output::error(format!(
                    "not run: denied. {reason}\nDo not work around this."
                ))));
            }
            (Verdict::Ask { .. }, Side::Lacking(lack)) if consent == Consent::Call => {
                let text = format!("not run: it was approved for the sandbox, and {lack}");
                return Ok(Ruling::Refuse(Output::error(text)));
            }
            _ if self.steps_were_lost && !approved && acts.iter().any(has_effect) => {
                return Ok(Ruling::Ask(ask(STEPS_LOST.to_owned(), &[])));
            }
            (_, Side::Leaving) if consent == Consent::Unconfined => "the user".to_owned(),
            (Verdict::Allow { .. }, Side::Leaving) if !approved => {
                return Ok(Ruling::Ask(ask(LEAVES_SANDBOX.to_owned(), &[])));
            }
            (Verdict::Allow { by }, _) => by,
            (Verdict::Ask { .. }, _) if approved => "the user".to_owned(),
            (Verdict::Ask { .. }, _) if yes && self.bounds.is_served => "the MCP client".to_owned(),
            (Verdict::Ask { .. }, _) if yes => "--yes".to_owned(),
            (Verdict::Ask { mut reason, rules }, _) => {
                match request.preview(&self.context) {
                    Ok(_) => {}
                    // Why it would fail tells what the file holds, and so would let the model guess.
                    Err(_) if acts.iter().any(|&act| touches_unreadable_file(&policy, act)) => {
                        reason += ". As the file is now, the call would fail";
                    }
                    Err(output) => return Ok(Ruling::Refuse(output)),
                }
                let offers_project = self.would_run_at_project(&request)?;
                return Ok(Ruling::Ask(Question { offers_project, ..ask(reason, &rules) }));
            }
        };
        let (is_confined, by) = match side {
            Side::Unconfined | Side::Lacking(_) => (false, by),
            Side::Leaving if consent == Consent::Unconfined => {
                (false, by + ", outside the sandbox")
            }
            Side::Inside | Side::Leaving => (true, by + ", in the sandbox"),
        };
        Ok(self.let_run(request, policy, is_confined, by))
    }

    /// Nobody is asked about a server that cannot be used.
    fn unavailable_server(&self, act: Act<'_>) -> Option<Output> {
        let (Act::Mcp { server, .. } | Act::Park(Park::ForMcp { server, .. })) = act else {
            return None;
        };
        let error = Servers::load(&self.bounds.home, &self.context.workplace.directory)
            .find(server)
            .err()?;
        Some(Output::error(format!("not run: MCP server {server}: {error}")))
    }

    fn let_run(&self, request: Request, policy: Policy, is_confined: bool, by: String) -> Ruling {
        let tool = match request {
            Request::Tool(tool) => tool,
            Request::Cancel(token) => return Ruling::Cancel { token },
            Request::Mcp(request) => return Ruling::Mcp { request, by },
            Request::Park(wait) => {
                let sandbox = is_confined.then(|| self.bounds.terms.scope.clone());
                return Ruling::Park { wait, sandbox, by };
            }
        };
        let mut context = self.context.clone();
        if is_confined {
            match self.bounds.confine(&policy, &context.workplace) {
                Ok(confined) => context.workplace = Arc::new(confined),
                Err(error) => return Ruling::Refuse(Output::error(format!("not run: {error}"))),
            }
        }
        context.may_search = Arc::new(move |root, file| policy.may_search(root, file));
        Ruling::Run { tool, context, by }
    }

    /// At `project`, only a person lets a call reach what the sandbox would keep from a command.
    fn heeds_yes(&self, policy: &Policy, acts: &[Act<'_>], side: &Side) -> bool {
        let scope = &self.bounds.terms.scope;
        match side {
            Side::Leaving | Side::Lacking(_) => false,
            _ => scope.access != Access::Project || policy.is_within_sandbox(acts, &scope.writable),
        }
    }

    fn would_run_at_project(&self, request: &Request) -> Result<bool> {
        if self.bounds.terms.scope.access != Access::Ask || request.asks_for_outside() {
            return Ok(false);
        }
        let (bounds, acts) = (self.bounds.at(Access::Project), request.acts());
        let (policy, _) = bounds.place(&acts, false, &self.context.workplace)?;
        Ok(matches!(policy.judge_unasked(&acts), Verdict::Allow { .. }))
    }

    fn question(
        &self,
        call: &Call,
        request: &Request,
        side: &Side,
        reason: String,
        rules: &[Pattern],
    ) -> Question {
        let (detail, is_unconfined) = match side {
            Side::Unconfined => (None, false),
            Side::Inside => (Some("It runs in the sandbox.".to_owned()), false),
            Side::Leaving => {
                (Some("It runs with the network and all of your files.".to_owned()), true)
            }
            Side::Lacking(lack) => (Some(format!("It runs unconfined: {lack}")), true),
        };
        // No saved rule lets a command run unconfined.
        let rules = if is_unconfined { &[] } else { rules };
        let mut question = request.question(call, &self.made(), reason, rules);
        question.details.extend(detail);
        if let Side::Leaving = side {
            question.title.insert_str(0, "outside the sandbox: ");
            question.summary.insert_str(0, "outside the sandbox: ");
        }
        Question { is_unconfined, ..question }
    }

    fn made(&self) -> ZonedDateTime {
        self.read_at.unwrap_or(self.now.timestamp()).to_zoned_datetime(self.now.time_zone().clone())
    }
}

fn has_effect(act: &Act<'_>) -> bool {
    use Park::{Delay, ForSignal, ForUrl, Until};
    !matches!(act, Act::Read(_) | Act::Search(_) | Act::Park(Delay | Until | ForSignal | ForUrl(_)))
}

fn touches_unreadable_file(policy: &Policy, act: Act<'_>) -> bool {
    matches!(act, Act::Write(path) | Act::Edit(path)
        if !matches!(policy.judge_unasked(&[Act::Read(path)]), Verdict::Allow { .. }))
}
