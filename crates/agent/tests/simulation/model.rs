//! A model that does anything, whatever it is asked. Each reply and call has its request's number.

use fastrand::Rng;
use serde_json::json;
use testkit::{Mock, Step, empty_reply, says};

/// Each command adds its call's id and its process id to this file.
pub const RAN: &str = "ran";
/// The user's file, which the model replaces.
pub const NOTES: &str = "notes";
/// The file that probes look for.
pub const READY: &str = "ready";
pub const SIGNALS: [&str; 2] = ["go", "green"];
/// The one prompt that the model follows: it runs two commands, and answers.
pub const ERRAND: &str = "Run an errand";
/// How the id of a command that never ends begins.
pub const ENDLESS: &str = "endless";
/// How the id of a park begins if its probe needs consent.
pub const PROBE: &str = "probe";

pub fn start(mut random: Rng) -> Mock {
    let mut number = 0;
    Mock::answering(move |request| {
        number += 1;
        let reply = Reply { step: says(format!("reply {number}")), number };
        match request.last_user_text().starts_with(ERRAND) {
            true if request.tool_results().len() < 2 => reply.runs("exec", "true").step,
            true => reply.step,
            false => anything(reply, &mut random),
        }
    })
}

/// The number in a reply's text or a call's id.
pub fn number_in(text: &str) -> usize {
    text.rsplit([' ', '_']).next().unwrap().parse().unwrap()
}

fn anything(reply: Reply, random: &mut Rng) -> Step {
    let delay = json!({"mode": "delay", "duration": format!("{}m", random.u32(1..90))});
    let signal = json!({"mode": "for_signal", "name": random.choice(SIGNALS)});
    let check = format!("touch probed; test -e {READY}");
    let probe = json!({"mode": "for_cmd", "cmd": check, "deadline": "3h"});
    let notes = json!({"path": NOTES, "content": format!("notes {}\n", reply.number)});
    match random.u32(..24) {
        0..2 => reply.runs("exec", "true").step,
        2 => reply.runs("first", "false").runs("second", "true").step,
        3..6 => reply.runs(ENDLESS, "exec sleep 600").step,
        6..8 => reply.calls("write", "write", notes).step,
        8..11 => reply.calls("park", "delay", delay).step,
        11..13 => reply.calls("park", "signal", signal).step,
        13..15 => reply.calls("park", PROBE, probe).step,
        15 => reply.calls("park", "delay", delay).calls("park", "signal", signal).step,
        16 => reply.calls("park", "delay", delay).calls("park", PROBE, probe).step,
        17 => reply.calls("park", "delay", delay).runs("exec", "true").step,
        18 => empty_reply(),
        19 => reply.step.out_of_tokens(),
        _ => reply.step,
    }
}

struct Reply {
    step: Step,
    number: usize,
}

impl Reply {
    fn calls(self, tool: &str, name: &str, arguments: serde_json::Value) -> Self {
        let id = format!("{name}_{}", self.number);
        Self { step: self.step.and_calls(tool, arguments).with_id(&id), ..self }
    }

    fn runs(self, name: &str, command: &str) -> Self {
        let line = format!("echo {name}_{} $$ >> {RAN}; {command}", self.number);
        self.calls("exec", name, json!({"cmd": line}))
    }
}
