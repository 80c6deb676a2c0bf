//! Many hosts and tasks in one process, with faults and users' commands in a seeded order.
//!
//! A seed fixes the steps. The commands and the model answer in their own time, so two runs of one
//! seed may differ, and the checks assert only what holds in every interleaving.
//!
//! For a long run: `CHATCLI_SEEDS=0..100 cargo test --workspace --test simulation -- --nocapture`.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod disk;
mod front_end;
mod home;
mod invariants;
mod model;
mod steps;
mod world;

use std::{env, ops::Range, panic, rc::Rc, thread};

use fastrand::Rng;

use crate::{home::Home, steps::Step, world::World};

const BRIEF_RUN: Range<u64> = 0..3;
const STEPS_PER_SEED: usize = 150;
/// In a debug build, the runners' futures outgrow a test's own stack.
const STACK_BYTES: usize = 16 << 20;

#[test]
fn the_invariants_hold_whatever_happens() {
    let thread = thread::Builder::new().stack_size(STACK_BYTES);
    let outcome = thread.spawn(|| seeds().for_each(simulate)).unwrap().join();
    outcome.unwrap_or_else(|cause| panic::resume_unwind(cause));
}

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("CHATCLI_SEEDS") else { return BRIEF_RUN };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    range.split_once("..").and_then(parse).expect("CHATCLI_SEEDS is a range, such as 0..100")
}

fn simulate(seed: u64) {
    let (mut trace, mut random) = (Trace { seed, steps: Vec::new() }, Rng::with_seed(seed));
    let home = Rc::new(Home::new(random.fork()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut world = World::new(Rc::clone(&home), random.fork());
        for _ in 0..STEPS_PER_SEED {
            let step = Step::random(&mut random);
            trace.steps.push(step);
            step.take(&mut world).await;
            world.advance(random.usize(..6)).await;
        }
        world.finish().await;
        println!("seed {seed}: {}", home.summary());
    });
}

/// Printed if the run fails.
struct Trace {
    seed: u64,
    steps: Vec<Step>,
}

impl Drop for Trace {
    fn drop(&mut self) {
        if thread::panicking() {
            (1..).zip(&self.steps).for_each(|(number, step)| eprintln!("{number:3} {step:?}"));
            eprintln!("to repeat these steps: CHATCLI_SEEDS={}..{}", self.seed, self.seed + 1);
        }
    }
}
