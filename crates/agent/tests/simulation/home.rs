//! What all hosts share: a home, a project, the model and the clock.

use std::{
    cell::RefCell,
    collections::HashSet,
    env,
    fs::{self, File},
    path::PathBuf,
};

use agent::{Host, Settings};
use fastrand::Rng;
use jiff::tz::TimeZone;
use platform::Clock;
use store::{ConversationRow, EntryId, Journal, Role};
use tempfile::TempDir;
use testkit::Mock;
use transcript::{Decision, Entry};

use crate::model::{self, NOTES, RAN};

pub const FIRST_NOTES: &str = "notes 0\n";

pub struct Home {
    pub path: PathBuf,
    pub project: PathBuf,
    pub model: Mock,
    pub clock: Clock,
    /// The checks read through this.
    pub journal: Journal,
    /// The calls that the user has said yes to.
    pub approved: RefCell<HashSet<String>>,
    /// The user's file, opened before any task could replace it.
    pub first_notes: File,
    _folder: TempDir,
}

/// A command that has begun, as it reported itself.
pub struct Run {
    pub call: String,
    pub process: u32,
}

impl Home {
    pub fn new(random: Rng) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (project, path) = (root.join("project"), root.join("home"));
        fs::create_dir(&project).unwrap();
        fs::write(project.join(NOTES), FIRST_NOTES).unwrap();
        fs::write(project.join(RAN), "").unwrap();
        Self {
            model: model::start(random),
            clock: Clock::stopped_at("2026-05-04T12:00:00Z".parse().unwrap()),
            journal: Journal::open(&path, None).unwrap(),
            approved: RefCell::default(),
            first_notes: File::open(project.join(NOTES)).unwrap(),
            project,
            path,
            _folder: folder,
        }
    }

    pub fn start_host(&self, role: Role) -> agent::Result<Host> {
        let variables = [
            ("CHATCLI_HOME", self.path.to_str().unwrap()),
            ("CHATCLI_PROVIDER", "anthropic"),
            ("ANTHROPIC_BASE_URL", self.model.url()),
            ("PATH", &env::var("PATH").unwrap()),
        ];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let settings = Settings::load(variables.into(), &self.project)?;
        Host::start(role, settings, TimeZone::UTC, self.clock.clone())
    }

    /// The user's answer to a question. A yes is remembered.
    pub fn decision(&self, call: &str, approves: bool) -> Decision {
        if !approves {
            return Decision::Refuse { message: None };
        }
        self.approved.borrow_mut().insert(call.to_owned());
        Decision::Approve
    }

    /// It changes with each write to the journal.
    pub fn version(&self) -> i64 {
        self.journal.version().unwrap()
    }

    /// The latest comes first.
    pub fn rows(&self) -> Vec<ConversationRow> {
        self.journal.conversations().recent_in(None, u32::MAX).unwrap()
    }

    pub fn log(&self, conversation: &str) -> Vec<Entry> {
        self.numbered_log(conversation).into_iter().map(|(_, entry)| entry).collect()
    }

    pub fn numbered_log(&self, conversation: &str) -> Vec<(EntryId, Entry)> {
        let head = self.journal.conversations().get(conversation).unwrap().head;
        let mut log = Vec::new();
        self.journal.log().read(None, head, |id, entry| log.push((id, entry))).unwrap();
        log
    }

    pub fn runs(&self) -> Vec<Run> {
        let ran = fs::read_to_string(self.project.join(RAN)).unwrap();
        let lines = ran.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        let run =
            |(call, id): (&str, &str)| Run { call: call.into(), process: id.parse().unwrap() };
        lines.map(|line| run(line.split_once(' ').unwrap())).collect()
    }

    /// A conversation for a failure's message, with a line for each entry.
    pub fn outline(&self, row: &ConversationRow) -> String {
        let line = |entry| format!("\n    {:.200}", serde_json::json!(entry).to_string());
        format!("{row:?}{}", self.log(&row.id).into_iter().map(line).collect::<String>())
    }

    /// How much has been put to the test.
    pub fn summary(&self) -> String {
        let entries: Vec<_> = self.rows().iter().flat_map(|row| self.log(&row.id)).collect();
        let count = |is_it: fn(&Entry) -> bool| entries.iter().filter(|it| is_it(it)).count();
        format!(
            "{} tasks, {} requests, {} commands, {} questions, {} parks, {} halts",
            count(|it| matches!(it, Entry::Prompt(_))),
            self.model.request_count(),
            self.runs().len(),
            count(|it| matches!(it, Entry::Asked(_))),
            count(|it| matches!(it, Entry::Parked { .. })),
            count(|it| matches!(it, Entry::Halted(_))),
        )
    }
}
