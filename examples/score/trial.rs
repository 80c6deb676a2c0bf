//! Puts one model through tasks in chatcli, and follows each by its JSON events.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::Sandbox;

use super::{
    tasks::{Condition, Task},
    verdict::{Miss, Verdict, judge},
    world::World,
};
use crate::common::{Result, TICK, pause};

pub const MAX_TURNS: u32 = 8;
pub const MAX_PARKED: Duration = Duration::from_secs(90);
/// For all of a task's replies. It is generous, because a local model on a CPU is slow.
pub const MAX_WORKING: Duration = Duration::from_secs(900);

const HOUSE_RULES: &str = "The programs that a request names are on the PATH. \
    Any other command, and any write, will be refused.\n";

/// The tasks share a folder, so that a provider can cache the system prompt, which names it.
pub struct Trial {
    sandbox: Sandbox,
    flags: Vec<String>,
    /// A time in a prompt is this far away, and further for a model that has been slow.
    notice: Duration,
    slowest_first_reply: Duration,
}

pub type Observer<'a> = dyn FnMut(&Value) -> Result + 'a;

/// One task while it runs.
struct Watch {
    world: World,
    events: Vec<Value>,
    parked: Duration,
    working: Duration,
    first_reply: Duration,
    max_parked: Duration,
}

impl Trial {
    /// `flags` go to chatcli with every prompt.
    pub fn new(sandbox: Sandbox, flags: Vec<String>, notice: Duration) -> Self {
        sandbox.write("AGENTS.md", HOUSE_RULES);
        Self { sandbox, flags, notice, slowest_first_reply: Duration::ZERO }
    }

    pub fn attempt(&mut self, task: &'static Task, on: &mut Observer) -> Result<Verdict> {
        let notice = match task.condition {
            Condition::Time => self.notice + self.slowest_first_reply,
            _ => Duration::ZERO,
        };
        let world = World::new(task, &mut self.sandbox, notice)?;
        let mut arguments = self.flags.clone();
        arguments.extend(world.allowed().map(|pattern| format!("--allow={pattern}")));
        arguments.push(format!("--max-turns={MAX_TURNS}"));
        arguments.push(format!("--prompt=/agent {}", world.prompt()));

        on(&json!({"type": "prompt", "text": world.prompt()}))?;
        let mut watch = Watch::new(world, MAX_PARKED + notice);
        let ending = loop {
            if let Err(miss) = watch.follow(&self.sandbox, &arguments, on)? {
                break Err(miss);
            }
            // Like a user who says no to every question.
            let Some((conversation, call)) = watch.question() else { break watch.ending() };
            arguments = vec!["deny".to_owned(), conversation.to_owned(), format!("--call={call}")];
        };
        self.slowest_first_reply = self.slowest_first_reply.max(watch.first_reply);
        Ok(judge(&watch.world.evidence()?, watch.events.iter().any(is_park), ending))
    }
}

impl Watch {
    fn new(world: World, max_parked: Duration) -> Self {
        let [parked, working, first_reply] = [Duration::ZERO; 3];
        Self { world, events: Vec::new(), parked, working, first_reply, max_parked }
    }

    /// Runs chatcli until it exits or passes a limit, and moves the world on meanwhile.
    fn follow(
        &mut self,
        sandbox: &Sandbox,
        arguments: &[String],
        on: &mut Observer,
    ) -> Result<Verdict> {
        let arguments = arguments.iter().map(String::as_str).chain(["--output=json"]);
        let chatcli = sandbox.spawn(&arguments.collect::<Vec<_>>());
        let earlier_events = self.events.len();
        loop {
            let start = Instant::now();
            pause(TICK)?;
            self.spend(start.elapsed());
            self.world.advance(self.parked)?;
            let is_over = chatcli.is_over();
            for event in chatcli.events().into_iter().skip(self.events.len() - earlier_events) {
                on(&event)?;
                self.events.push(event);
            }
            if is_over {
                let is_whole = self.events[earlier_events..].iter().any(|e| e["type"] == "done");
                let abrupt = || format!("chatcli ended abruptly: {}", chatcli.finish()).into();
                return is_whole.then_some(Ok(())).ok_or_else(abrupt);
            } else if self.parked > self.max_parked {
                return Ok(Err(Miss::ParkedTooLong));
            } else if self.working > MAX_WORKING {
                return Ok(Err(Miss::TooSlow));
            }
        }
    }

    fn spend(&mut self, time: Duration) {
        match self.events.last() {
            Some(event) if is_park(event) => self.parked += time,
            Some(_) => self.working += time,
            None => {
                self.working += time;
                self.first_reply += time;
            }
        }
    }

    /// The conversation and the call that need approval.
    fn question(&self) -> Option<(&str, &str)> {
        let done = self.events.last().filter(|done| done["status"] == "needs_approval")?;
        let asked = self.events.iter().rfind(|event| event["type"] == "approval_needed")?;
        done["conversation"].as_str().zip(asked["id"].as_str())
    }

    fn ending(&self) -> Verdict {
        match self.events.iter().find(|event| event["type"] == "error") {
            Some(error) => Err(Miss::Stopped(error["message"].as_str().unwrap_or("").to_owned())),
            None => Ok(()),
        }
    }
}

/// A park that waits out a rate limit has no call, and is not the model's doing.
fn is_park(event: &Value) -> bool {
    event["type"] == "parked" && event["id"] != ""
}
