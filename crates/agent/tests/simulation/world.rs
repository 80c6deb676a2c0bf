//! The hosts that live, which move only when they are given a round.

use std::{
    future::poll_fn,
    rc::Rc,
    task::Poll,
    time::{Duration, Instant},
};

use agent::Host;
use fastrand::Rng;
use futures_util::{FutureExt, future::LocalBoxFuture};
use store::{ConversationRow, Role, State};
use tokio::time::timeout;
use transcript::CallState;

use crate::{
    disk::Disk,
    front_end::{FrontEnd, Job, excuse},
    home::Home,
    invariants::{self, Logs},
    model::ENDLESS,
};

const MOST_HOSTS: usize = 6;
/// Only a run that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a round waits for a write.
const TICK: Duration = Duration::from_millis(100);

pub struct World {
    processes: Vec<Process>,
    /// Runs the user's commands that take no turn.
    pub user: Host,
    pub disk: Disk,
    /// Chooses among the hosts, tasks and parks that there are by the time of a step.
    pub random: Rng,
    /// The calls of killed hosts. Their commands end in their own time, and `stop` does not wait.
    pub orphans: Vec<String>,
    logs: Logs,
    pub home: Rc<Home>,
}

struct Process {
    host: String,
    life: LocalBoxFuture<'static, ()>,
    is_asleep: bool,
}

impl World {
    pub fn new(home: Rc<Home>, random: Rng) -> Self {
        Self {
            processes: Vec::new(),
            user: home.start_host(Role::Run).unwrap(),
            disk: Disk::under(&home.path),
            random,
            orphans: Vec::new(),
            logs: Logs::new(),
            home,
        }
    }

    /// Its prompt has been recorded or refused when this returns.
    pub fn start(&mut self, front_end: FrontEnd, job: Job) {
        let Some(host) = excuse(self.home.start_host(front_end.role())) else { return };
        if self.processes.len() == MOST_HOSTS {
            self.kill_one();
        }
        let id = host.id().to_owned();
        let mut life = front_end.run(host, Rc::clone(&self.home), job).boxed_local();
        if (&mut life).now_or_never().is_none() {
            self.processes.push(Process { host: id, life, is_asleep: false });
        }
    }

    pub fn kill_one(&mut self) {
        let Some(index) = self.random.choice(0..self.processes.len()) else { return };
        let owner = Some(self.processes.remove(index).host);
        for row in self.home.rows().iter().filter(|row| row.owner == owner) {
            self.orphans.extend(self.endless_call(row));
        }
    }

    /// It keeps its lock and its conversations, and wakes to whatever has happened meanwhile.
    pub fn put_one_to_sleep(&mut self) {
        if let Some(process) = self.random.choice(&mut self.processes) {
            process.is_asleep = true;
        }
    }

    /// Frees the disk, and wakes the hosts that sleep.
    pub fn mend(&mut self) {
        self.disk.free();
        self.processes.iter_mut().for_each(|process| process.is_asleep = false);
    }

    /// Lets the hosts write to the journal this many times, or do all that they can. It counts
    /// writes and not time, so that tasks get as far on a loaded machine as on an idle one.
    pub async fn advance(&mut self, writes: usize) {
        for _ in 0..writes {
            let version = self.home.version();
            let is_unchanged = |world: &Self| world.home.version() == version;
            self.run_while(|world| is_unchanged(world).then(|| world.task_in_mid_step())?).await;
            if is_unchanged(self) {
                return;
            }
        }
    }

    /// With a sound machine and a daemon, each task gets as far as it can by itself. Then the
    /// invariants are checked.
    pub async fn settle(&mut self) {
        self.mend();
        self.start(FrontEnd::Daemon, Job::default());
        self.run_while(|world| world.home.rows().into_iter().find(|row| world.could_go_on(row)))
            .await;
        invariants::check_at_rest(&self.home, &self.user, &mut self.logs);
    }

    /// Sees every task to its end, as a user would who does what `status` asks for.
    pub async fn finish(&mut self) {
        self.mend();
        for name in self.user.schedules().names().unwrap() {
            self.user.schedules().remove(&name).unwrap();
        }
        let start = Instant::now();
        self.settle().await;
        while let Some(row) = self.home.rows().into_iter().find(|row| row.state != State::Done) {
            assert!(start.elapsed() < 5 * PATIENCE, "it never ends: {}", self.home.outline(&row));
            // This ends the commands that would not end by themselves.
            self.processes.clear();
            for row in self.home.rows() {
                self.decide(&row, false);
                if row.state == State::Failed {
                    let job = Job { conversation: Some(row), prompt: None };
                    self.start(FrontEnd::Script { waits: false }, job);
                }
            }
            for open in self.user.parks().open().unwrap() {
                self.user.parks().resume(&open.park, None).unwrap();
            }
            self.settle().await;
        }
        invariants::check_at_end(&self.home);
    }

    /// Answers the conversation's question, if it has one.
    pub fn decide(&self, row: &ConversationRow, approves: bool) {
        let mut conversation = self.user.conversations().open(row).unwrap();
        if let Some(call) = conversation.transcript().question().map(|it| it.call.clone()) {
            excuse(conversation.decide(&call, self.home.decision(&call, approves)));
        }
    }

    /// The id of the command that never ends, if the conversation has started one.
    pub fn endless_call(&self, row: &ConversationRow) -> Option<String> {
        if row.state != State::Running {
            return None;
        }
        let conversation = self.user.conversations().open(row).unwrap();
        let (call, state) = conversation.transcript().open_call()?;
        (*state == CallState::Started && call.id.starts_with(ENDLESS)).then(|| call.id.clone())
    }

    /// Does `work` while the hosts go on.
    pub async fn beside_hosts<T>(&mut self, work: impl Future<Output = T>) -> T {
        let rounds = async {
            loop {
                self.round(TICK).await;
            }
        };
        tokio::select! {
            outcome = timeout(PATIENCE, work) => outcome.expect("invariant 11: the user waits"),
            never = rounds => never,
        }
    }

    /// Gives rounds for as long as `awaited` finds a task, and at least one.
    async fn run_while(&mut self, awaited: impl Fn(&Self) -> Option<ConversationRow>) {
        let start = Instant::now();
        self.round(Duration::ZERO).await;
        while let Some(row) = awaited(self) {
            assert!(
                start.elapsed() < PATIENCE,
                "invariant 11: a task that could go on does not\n{}",
                self.home.outline(&row)
            );
            self.round(TICK).await;
        }
    }

    /// The hosts that are awake go on in a random order, until one has written to the journal.
    async fn round(&mut self, longest: Duration) {
        let (home, version) = (&self.home, self.home.version());
        // Hosts in one process send each other no signal. This ends their wait for the next tick.
        home.clock.set(home.clock.now());
        self.random.shuffle(&mut self.processes);
        let until_write = poll_fn(|context| {
            invariants::every_request_is_valid(home);
            self.processes
                .retain_mut(|it| it.is_asleep || it.life.poll_unpin(context).is_pending());
            if home.version() == version { Poll::Pending } else { Poll::Ready(()) }
        });
        _ = timeout(longest, until_write).await;
        tokio::task::yield_now().await;
    }

    /// One whose host awaits the model or a command, and will then write to the journal.
    fn task_in_mid_step(&self) -> Option<ConversationRow> {
        let is_awake =
            |host: &str| self.processes.iter().any(|it| it.host == host && !it.is_asleep);
        let (hosts, conversations) = (self.home.journal.hosts(), self.home.journal.conversations());
        let work = hosts.at_work().filter(|work| is_awake(&work.host) && !self.disk.is_full);
        work.map(|work| conversations.get(&work.conversation).unwrap())
            .find(|row| self.endless_call(row).is_none())
    }

    /// Whether it needs nothing of the user, of the clock or of a command that never ends.
    fn could_go_on(&self, row: &ConversationRow) -> bool {
        let (now, parks) = (self.home.clock.now(), self.user.parks().open_in(&row.id).unwrap());
        let is_due = parks.iter().map(|park| park.due_at).chain(row.deadline).any(|it| it <= now);
        match row.state {
            State::Running => is_due || self.endless_call(row).is_none(),
            State::Parked => is_due || parks.is_empty(),
            State::Blocked => is_due,
            State::Failed | State::Done => false,
        }
    }
}
