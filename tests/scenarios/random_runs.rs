//! Whatever a user does, in whatever order, the strict mock accepts every request.

use std::thread;

use fastrand::Rng;

use crate::story::*;

const SEEDS: u64 = 4;
const SITTINGS: usize = 10;

/// Answers at random with words, calls, parks and overflows. It never overflows twice in a row, so
/// it lets every prompt through.
fn moody_model(mut random: Rng) -> Mock {
    let mut overflowed = false;
    Mock::answering(move |request| {
        if asks_for_summary(request) {
            return says("The gist");
        }
        let may_overflow = !overflowed && request.assistant_texts().len() > 1;
        let choice = random.u8(..12);
        overflowed = may_overflow && choice == 0;
        let file = json!({"path": "file", "content": random.u8(..).to_string()});
        match choice {
            _ if overflowed => overflow(),
            1 => empty_reply(),
            _ if !request.may_call_tools() => says("Words"),
            2 => exec("echo out"),
            3 => says("Writing").and_calls("write", file),
            4 | 5 => delay("1h"),
            6 => delay("1h").and_calls("write", file),
            _ => says("Words"),
        }
    })
}

struct Run {
    seed: u64,
    s: Story,
    random: Rng,
    /// Makes each prompt and each name unique.
    serial: usize,
    sessions: Vec<String>,
}

impl Run {
    fn word(&mut self) -> String {
        self.serial += 1;
        format!("w{}w", self.serial)
    }

    fn open_parks(&self) -> Vec<String> {
        self.s.parked().iter().map(|park| text(&park["token"]).to_owned()).collect()
    }

    /// One process, which goes on from the last and gets a few lines.
    fn sit(&mut self) {
        let mut parks = self.open_parks();
        let mut prompts = vec![self.word()];
        let mut lines = vec![format!("/coder {}", prompts[0])];
        for _ in 0..self.random.usize(1..7) {
            let word = self.word();
            lines.push(match self.random.u8(..11) {
                0 | 1 => "/compact".to_owned(),
                2 | 3 => format!("/rewind {} --files", self.random.u8(1..4)),
                4 | 5 if let Some(token) = parks.pop() => format!("/resume {token}"),
                6 if let Some(name) = self.random.choice(&self.sessions) => {
                    format!("/session load {name}")
                }
                choice @ (7 | 8) => {
                    self.sessions.push(word.clone());
                    format!("/session {} {word}", if choice == 7 { "save" } else { "fork" })
                }
                choice => {
                    prompts.push(word.clone());
                    format!("/{} {word}", if choice == 9 { "chat" } else { "coder" })
                }
            });
        }
        println!("seed {}: {lines:?}", self.seed);
        let flags =
            if self.s.model.request_count() == 0 { &["--yes"][..] } else { &["--yes", "-c"] };
        let run = self.s.run_with_input(flags, lines.join("\n") + "\n");
        assert_eq!(run.code == Some(0), !run.stderr.contains("error:"), "{run}");
        for error in run.stderr.lines().filter(|line| line.contains("error:")) {
            // A rewind may reach back too far, or cancel the park that a later line resumes.
            // The model may fail its task.
            let causes = ["there is no prompt", "cancelled", "the model", "token limit"];
            assert!(causes.iter().any(|cause| error.contains(cause)), "{error}");
        }
        let requests = self.s.model.requests();
        for prompt in prompts {
            assert!(requests.iter().any(|request| request.mentions(&prompt)), "{prompt} was lost");
        }
    }

    /// Ends a process in the middle of a reply or of a command.
    fn interrupt(&mut self) {
        let signal = if self.random.bool() { Signal::INT } else { Signal::KILL };
        let pid_file = self.random.bool().then(|| self.word());
        println!("seed {}: {signal:?}, in a command: {}", self.seed, pid_file.is_some());
        let requests = self.s.model.request_count();
        self.s.model.append([match &pid_file {
            Some(file) => exec(&format!("echo $$ > {file}; sleep 600")),
            None => says("Half").stalled(),
        }]);
        let process = self.s.start_task(&["-c", "--yes"]);
        match pid_file {
            Some(file) => drop(self.s.pid_in(&file)),
            None => self.s.model.wait_for_requests(requests + 1),
        }
        process.signal(signal);
        assert_ne!(process.finish().code, Some(0));
    }

    fn play(seed: u64) {
        let mut random = Rng::with_seed(seed);
        let s = Story::new(Wire::ALL[random.usize(..3)], moody_model(random.fork()));
        let mut run = Self { seed, s, random, serial: 0, sessions: Vec::new() };
        for _ in 0..SITTINGS {
            run.sit();
            match run.random.u8(..4) {
                0 => run.interrupt(),
                1 => run.s.switch_to(Wire::ALL[run.random.usize(..3)]),
                _ => {}
            }
        }
        for token in run.open_parks() {
            run.s.model.append([says("Awake")]);
            let woken = run.s.run(&["resume", &token, "--no-wait"]);
            assert!(matches!(woken.code, Some(0 | 75)), "{woken}");
        }
    }
}

/// A failure names its seed as the thread, below the lines that were typed.
#[test]
fn every_request_of_a_random_run_is_valid() {
    thread::scope(|scope| {
        for seed in 0..SEEDS {
            let thread = thread::Builder::new().name(format!("seed {seed}"));
            thread.spawn_scoped(scope, move || Run::play(seed)).expect("a thread");
        }
    });
}
