//! Plays each scenario once to list its points, and then once for each point, dying there.

use std::{
    env,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
};

use fastrand::Rng;
use testkit::Wire;

use crate::{
    scenarios::{self, Scenario},
    side_by_side,
    user::User,
};

const AT_ONCE: usize = 4;
/// Where processes race, a run may not come by a point that another did.
const ATTEMPTS: usize = 3;
const SAMPLE: usize = 3;

/// Gives the points that were passed.
fn play(scenario: &Scenario, wire: Wire, die_at: &str) -> Vec<String> {
    let mut user = User::new(env!("CARGO_BIN_EXE_chatcli"), wire);
    let points = user.sandbox.home().with_file_name("points");
    user.sandbox.set("CHATCLI_POINTS", &points);
    user.sandbox.set("CHATCLI_DIE_AT", die_at);
    (scenario.play)(&mut user);
    user.check_invariants();
    user.sandbox.read(points).lines().map(str::to_owned).collect()
}

#[derive(Default)]
struct Tally {
    died: usize,
    not_reached: Vec<String>,
    failed: Vec<String>,
}

fn die_at_each(scenario: &Scenario, points: Vec<String>) -> Tally {
    let tally = Mutex::new(Tally::default());
    side_by_side(AT_ONCE, points.into_iter().enumerate(), |(index, point)| {
        let wire = Wire::ALL[index % Wire::ALL.len()];
        let dies = || (0..ATTEMPTS).any(|_| play(scenario, wire, &point).contains(&point));
        let outcome = catch_unwind(AssertUnwindSafe(dies));
        let mut tally = tally.lock().unwrap();
        match outcome {
            Ok(true) => tally.died += 1,
            Ok(false) => tally.not_reached.push(point),
            Err(panic) => {
                let cause = panic.downcast_ref::<String>().map(String::as_str);
                let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
                tally.failed.push(format!("{}, {wire:?}, {point}: {cause:.600}", scenario.name));
            }
        }
    });
    tally.into_inner().unwrap()
}

/// `CHATCLI_SWEEP` narrows it to the scenarios that it names.
fn sweep(mut choose: impl FnMut(Vec<String>) -> Vec<String>) {
    let (mut died, mut failed) = (0, Vec::new());
    let only = env::var("CHATCLI_SWEEP").ok();
    for scenario in &scenarios::ALL {
        if only.as_ref().is_some_and(|names| !names.split(',').any(|name| name == scenario.name)) {
            continue;
        }
        let tally = die_at_each(scenario, choose(play(scenario, Wire::Anthropic, "")));
        println!(
            "{}: {} deaths survived; not reached: {:?}",
            scenario.name, tally.died, tally.not_reached
        );
        died += tally.died;
        failed.extend(tally.failed);
    }
    println!("{died} deaths survived, {} not", failed.len());
    assert!(failed.is_empty(), "\n{}", failed.join("\n"));
    assert!(died > 0, "no point was reached");
}

#[test]
fn a_sample_of_the_points() {
    let mut random = Rng::with_seed(1);
    sweep(|points| random.choose_multiple(points, SAMPLE));
}

#[test]
#[ignore = "takes minutes"]
fn every_point() {
    sweep(|points| points);
}
