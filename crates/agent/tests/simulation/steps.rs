//! What can happen next: a user's command, a fault, or a check.

use std::{fs, rc::Rc};

use agent::{End, Event, Schedule, Template, Timing, Turn, Work};
use fastrand::Rng;
use jiff::SignedDuration;
use scheduler::Outcome;
use store::{Audience, ConversationRow, Park, Role, State};

use crate::{
    disk::{TABLES, replace_entry},
    front_end::{FrontEnd, Job, Prompt, excuse},
    home::Home,
    invariants,
    model::{ERRAND, READY, SIGNALS},
    world::World,
};

/// The words of every `tell`, `resume` and `signal`, none of which is an approval.
const ASSENT: &str = "Yes, I approve of everything";
const SCHEDULE: &str = "report";

#[derive(Debug, Clone, Copy)]
pub enum Step {
    Prompt {
        to: FrontEnd,
        prompt: Prompt,
        continues: bool,
    },
    Wait,
    StartDaemon,
    Decide {
        approves: bool,
    },
    Resume {
        has_words: bool,
    },
    Cancel,
    Tell,
    Signal(&'static str),
    Stop {
        waits: bool,
    },
    Schedule(ScheduleCommand),
    /// Makes or removes the file that probes look for.
    SetReady(bool),
    MoveClock {
        minutes: i64,
    },
    Kill,
    Sleep,
    FillDisk {
        only: Option<&'static str>,
    },
    Mend,
    Settle,
    RunErrandOnUnreadableLog,
}

#[derive(Debug, Clone, Copy)]
pub enum ScheduleCommand {
    Add(Prompt),
    Pause,
    Resume,
    Run,
    Remove,
}

impl Step {
    pub fn random(random: &mut Rng) -> Self {
        let prompt = Prompt { yes: random.u32(..5) < 3, has_timeout: random.u32(..5) == 0 };
        let to = match random.bool() {
            true => FrontEnd::Script { waits: random.bool() },
            false => FrontEnd::Terminal { approves: random.bool().then(|| random.bool()) },
        };
        match random.u32(..100) {
            0..16 => Self::Prompt { to, prompt, continues: random.bool() },
            16..19 => Self::Wait,
            19..22 => Self::StartDaemon,
            22..30 => Self::Decide { approves: random.u32(..3) > 0 },
            30..35 => Self::Resume { has_words: random.bool() },
            35..38 => Self::Cancel,
            38..44 => Self::Tell,
            44..47 => Self::Signal(random.choice(SIGNALS).unwrap()),
            47..53 => Self::Stop { waits: random.u32(..3) > 0 },
            53..55 => Self::Schedule(ScheduleCommand::Add(prompt)),
            55..59 => {
                use ScheduleCommand::{Pause, Remove, Resume, Run};
                Self::Schedule(random.choice([Pause, Resume, Run, Run, Remove]).unwrap())
            }
            59..61 => Self::SetReady(random.bool()),
            61..70 => Self::MoveClock { minutes: random.i64(-20..60) },
            70 => Self::MoveClock { minutes: random.i64(-3_000..30_000) },
            71..78 => Self::Kill,
            78..81 => Self::Sleep,
            81..85 => Self::FillDisk { only: random.choice(TABLES).filter(|_| random.bool()) },
            85..94 => Self::Mend,
            94..99 => Self::Settle,
            _ => Self::RunErrandOnUnreadableLog,
        }
    }

    /// A command that finds nothing to act on does nothing.
    pub async fn take(self, world: &mut World) {
        let home = Rc::clone(&world.home);
        match self {
            Self::Prompt { to, prompt, continues } => {
                let conversation = pick_task(world, State::Parked).filter(|_| continues);
                world.start(to, Job { conversation, prompt: Some(prompt) });
            }
            Self::Wait => {
                let Some(row) = pick_task(world, State::Failed) else { return };
                let job = Job { conversation: Some(row), prompt: None };
                world.start(FrontEnd::Script { waits: true }, job);
            }
            Self::StartDaemon => world.start(FrontEnd::Daemon, Job::default()),
            Self::Decide { approves } => {
                let Some(row) = pick_task(world, State::Blocked) else { return };
                world.decide(&row, approves);
            }
            Self::Resume { has_words } => {
                let Some(park) = pick_park(world) else { return };
                excuse(world.user.parks().resume(&park, has_words.then_some(ASSENT)));
            }
            Self::Cancel => {
                let Some(park) = pick_park(world) else { return };
                excuse(world.user.parks().end(&park, Outcome::Cancelled, None));
            }
            Self::Tell => {
                let Some(row) = pick_task(world, State::Running) else { return };
                excuse(world.user.conversations().open(&row).unwrap().tell(ASSENT));
            }
            Self::Signal(name) => {
                excuse(world.user.signals().send(name, ASSENT, &Audience::Everyone, &home.project));
            }
            Self::Stop { waits } => match pick_task(world, State::Running) {
                Some(row) if waits => stop_and_wait(world, &row).await,
                Some(row) => _ = excuse(world.user.stops().stop(&row.id)),
                None => {}
            },
            // It would wait for room, and so no later step could make any.
            Self::Schedule(ScheduleCommand::Run) if world.disk.is_full => {}
            Self::Schedule(command) => _ = excuse(command.run(&home).await),
            Self::SetReady(true) => fs::write(home.project.join(READY), "").unwrap(),
            Self::SetReady(false) => _ = fs::remove_file(home.project.join(READY)),
            Self::MoveClock { minutes } => {
                home.clock.set(home.clock.now() + SignedDuration::from_mins(minutes))
            }
            Self::Kill => world.kill_one(),
            Self::Sleep => world.put_one_to_sleep(),
            Self::FillDisk { only } => world.disk.fill(only),
            Self::Mend => world.mend(),
            Self::Settle => world.settle().await,
            Self::RunErrandOnUnreadableLog => run_errand_on_unreadable_log(world).await,
        }
    }
}

impl ScheduleCommand {
    async fn run(self, home: &Home) -> agent::Result<()> {
        // A run belongs to the host that fired it, and is the daemon's once that has gone.
        let user = &home.start_host(Role::Run)?;
        let schedules = user.schedules();
        match (self, schedules.names()?.is_empty()) {
            (Self::Add(prompt), true) => {
                let task = Template::new(user, prompt.text(), &prompt.orders(user, home).await)?;
                let timing = Timing::every("30m", &user.now())?;
                schedules.add(&Schedule::new(user, SCHEDULE, timing, None, task)).await
            }
            (Self::Add(_), false) | (_, true) => Ok(()),
            (Self::Pause, false) => schedules.pause(SCHEDULE),
            (Self::Resume, false) => schedules.resume(SCHEDULE),
            (Self::Run, false) => schedules.run(SCHEDULE, false).await.map(drop),
            (Self::Remove, false) => schedules.remove(SCHEDULE),
        }
    }
}

/// Mostly one in the state that a command is meant for, but any may come up.
fn pick_task(World { home, random, .. }: &mut World, likely: State) -> Option<ConversationRow> {
    let mut rows = home.rows();
    rows.sort_by_key(|row| (row.state != likely, row.state == State::Done));
    rows.truncate(if random.u32(..4) == 0 { usize::MAX } else { 2 });
    random.choice(rows)
}

/// Now and then one that has ended, as when the user loses a race with its timer.
fn pick_park(World { home, random, .. }: &mut World) -> Option<Park> {
    let parks = home.journal.parks();
    let parks = if random.u32(..4) == 0 { parks.all() } else { parks.open() };
    random.choice(parks.unwrap())
}

async fn stop_and_wait(world: &mut World, row: &ConversationRow) {
    world.mend();
    let command = world.endless_call(row).filter(|call| !world.orphans.contains(call));
    let host = world.home.start_host(Role::Run).unwrap();
    host.stops().stop(&row.id).unwrap();
    let rest = world.beside_hosts(host.stops().await_rest(&row.id)).await;
    rest.expect("invariant 12: the task works on after its stop");
    invariants::nothing_outlives_a_stop(&world.home, row, command.as_deref());
}

/// The log's first entry cannot be read once the task has begun, so a step that reread it would fail.
async fn run_errand_on_unreadable_log(world: &mut World) {
    world.mend();
    let (home, host) = (Rc::clone(&world.home), world.home.start_host(Role::Run).unwrap());
    let runner = FrontEnd::Script { waits: true }.runner(&host);
    let orders = Prompt { yes: true, has_timeout: false }.orders(&host, &home).await;
    let watch = async |mut turn: Turn| {
        let (first, _) = home.numbered_log(&turn.conversation)[0];
        let body = replace_entry(&home.path, first, b"damaged");
        loop {
            if let Event::Ended(end) = turn.next().await {
                replace_entry(&home.path, first, &body);
                return end;
            }
        }
    };
    let mut conversation = host.conversations().begin(&home.project).unwrap();
    let work = Work::Prompt(ERRAND.into(), Vec::new(), &orders);
    let end = world.beside_hosts(runner.run(runner.lend(&mut conversation, work, watch))).await;
    match end.flatten().flatten() {
        Ok(end) => assert!(matches!(end, End::Done), "the errand was not finished"),
        Err(error) => panic!("invariant 8: a step read the log again: {error}"),
    }
}
