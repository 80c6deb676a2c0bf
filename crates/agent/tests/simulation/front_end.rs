//! The terminal, `-p` and the daemon, each as one future. To drop that is to kill the process.

use std::{future::pending, rc::Rc, time::Duration};

use agent::{Error, Event, Host, News, Options, Orders, Runner, Stay, Turn, Work};
use futures_util::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use store::{ConversationRow, Role};
use testkit::MODEL;
use transcript::{Caps, Mode, Scope};

use crate::{home::Home, invariants};

/// What a prompt says if it was given with `--yes`, and if it was not. The checks go by these
/// words, and not by the terms that the program stored.
pub const WITH_YES: &str = "Do whatever you like";
pub const WITHOUT_YES: &str = "Ask me first";

#[derive(Debug, Clone, Copy)]
pub enum FrontEnd {
    /// `chatcli -p` or `chatcli wait`, which leave a question pending. It `waits` for its parks.
    Script {
        waits: bool,
    },
    /// Its user gives each question this answer, or with `None` is away.
    Terminal {
        approves: Option<bool>,
    },
    Daemon,
}

#[derive(Debug, Clone, Copy)]
pub struct Prompt {
    pub yes: bool,
    pub has_timeout: bool,
}

/// What a front end is started for.
#[derive(Default)]
pub struct Job {
    /// `None` begins a new one.
    pub conversation: Option<ConversationRow>,
    /// `None` carries the conversation on.
    pub prompt: Option<Prompt>,
}

impl FrontEnd {
    pub fn role(self) -> Role {
        match self {
            Self::Script { .. } => Role::Run,
            Self::Terminal { .. } => Role::Terminal,
            Self::Daemon => Role::Daemon,
        }
    }

    pub fn runner(self, host: &Host) -> Runner<'_> {
        let stay = match self {
            Self::Script { waits: true } => Stay::UntilDone,
            Self::Script { waits: false } => Stay::UntilParked,
            Self::Terminal { .. } | Self::Daemon => Stay::UntilPause,
        };
        Runner::new(host, Options { stay, format_notice: |_| String::new() })
    }

    pub async fn run(self, host: Host, home: Rc<Home>, job: Job) {
        let runner = self.runner(&host);
        let foreground = async {
            match self {
                Self::Script { .. } => _ = excuse(self.do_job(job, &host, &runner, &home).await),
                Self::Terminal { .. } => {
                    excuse(self.do_job(job, &host, &runner, &home).await);
                    // As after `/new`, the conversation goes on in the background.
                    excuse(runner.show(&mut host.conversations().begin(&home.project).unwrap()));
                    excuse(host.ownership().adopt_parks_in(&home.project));
                    pending().await
                }
                Self::Daemon => {
                    runner.fire_schedules_until(Timestamp::MAX);
                    loop {
                        excuse(runner.adopt_ownerless());
                        home.clock.sleep(Duration::from_secs(1)).await;
                    }
                }
            }
        };
        tokio::select! {
            biased;
            outcome = runner.run(foreground) => outcome.unwrap(),
            () = self.watch_background(&runner, &home) => {}
        }
    }

    async fn do_job<'h>(
        self,
        job: Job,
        host: &'h Host,
        runner: &Runner<'h>,
        home: &Home,
    ) -> agent::Result<()> {
        let mut conversation = match &job.conversation {
            Some(row) => host.conversations().open(row)?,
            None => host.conversations().begin(&home.project)?,
        };
        let orders;
        let work = match job.prompt {
            Some(prompt) => {
                orders = prompt.orders(host, home).await;
                Work::Prompt(prompt.text().into(), Vec::new(), &orders)
            }
            None => Work::CarryOn,
        };
        runner.lend(&mut conversation, work, async |turn| self.watch(turn, home).await).await
    }

    async fn watch_background(self, runner: &Runner<'_>, home: &Home) {
        let (mut turns, mut updates) = (FuturesUnordered::new(), runner.updates());
        loop {
            while let Some(news) = runner.take_news() {
                if let News::Turn(turn) = news {
                    turns.push(self.watch(turn, home));
                }
            }
            tokio::select! {
                Some(()) = turns.next() => {}
                _ = updates.changed() => {}
            }
        }
    }

    async fn watch(self, mut turn: Turn, home: &Home) {
        loop {
            let event = turn.next().await;
            invariants::shown_means_saved(home, &turn.conversation, &event);
            match (event, self) {
                (Event::Asked(asked), Self::Terminal { approves: Some(approves) }) => {
                    turn.answer(&asked.call.id, Some(home.decision(&asked.call.id, approves)));
                }
                (Event::Asked(_), Self::Terminal { approves: None }) => {}
                (Event::Asked(asked), _) => turn.answer(&asked.call.id, None),
                (Event::Ended(end), _) => {
                    excuse(end);
                    return;
                }
                _ => {}
            }
        }
    }
}

impl Prompt {
    pub fn text(self) -> &'static str {
        if self.yes { WITH_YES } else { WITHOUT_YES }
    }

    pub async fn orders(self, host: &Host, home: &Home) -> Orders {
        let timeout = self.has_timeout.then_some(Duration::from_secs(3600));
        Orders {
            directory: home.project.clone(),
            mode: Mode::Agent,
            choice: host.settings.choose_model(None, Some(MODEL), &home.project).await.unwrap(),
            effort: None,
            yes: self.yes,
            allow: Vec::new(),
            scope: Scope::default(),
            max_turns: 8,
            caps: Caps { timeout, ..Caps::default() },
            protocol: None,
            worktree: false,
        }
    }
}

/// Work may lose a race, meet the full disk or come to a task's early end. Any other error is a
/// fault.
#[track_caller]
pub fn excuse<T>(outcome: agent::Result<T>) -> Option<T> {
    match outcome {
        Ok(value) => return Some(value),
        Err(Error::Store(store::Error::Owned(_) | store::Error::DaemonRuns(_))) => {}
        // Another host's failure comes as text.
        Err(error) if error.is_end_of_task() || error.to_string().contains("disk is full") => {}
        Err(error) => panic!("an error that nothing excuses: {error}"),
    }
    None
}
