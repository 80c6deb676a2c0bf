//! The portable copy of an open park, in the Go program's version 1.

use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use scheduler::{Kind, Probe, Unused, Wait};
use serde::Serialize;
use transcript::{Message, Mode};

use crate::{
    Error, Journal, Park, Result,
    session::{History, remove_if_present},
};

pub(crate) const VERSION: u64 = 1;

/// The folder of snapshots.
pub struct Snapshots<'a> {
    pub(crate) folder: &'a Path,
    pub(crate) journal: &'a Journal,
}

#[derive(Serialize)]
struct Snapshot<'a> {
    version: u64,
    token: &'a str,
    created_at: Timestamp,
    history: History<'a>,
    is_coder_mode: bool,
    provider: String,
    model: &'a str,
    park: Request,
    scheduler_job_id: &'a str,
    pending_tool_call_id: &'a str,
    pending_tool_name: &'static str,
}

#[derive(Default, Serialize)]
struct Request {
    mode: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    delay: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    http_method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    http_headers: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deadline: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    success_when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fail_when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unused: Vec<Unused>,
}

impl From<&Wait> for Request {
    fn from(wait: &Wait) -> Self {
        let mut request = Self {
            mode: wait.mode().to_owned(),
            note: wait.note.clone(),
            deadline: wait.timer_deadline(),
            unused: wait.unused.clone(),
            ..Self::default()
        };
        match wait.kind.clone() {
            Kind::Delay { duration, .. } => request.delay = duration.as_nanos().try_into().ok(),
            Kind::Until { when, .. } => request.until = Some(when),
            Kind::Exit(background) => {
                request.command = Some(background.command);
                request.deadline = Some(background.deadline);
            }
            Kind::Poll(poll) => {
                request.interval = poll.interval.as_nanos().try_into().ok();
                request.deadline = Some(poll.deadline);
                request.success_when = Some(poll.success_when);
                request.fail_when = poll.fail_when;
                match poll.probe {
                    Probe::Command(command) => request.command = Some(command),
                    Probe::Url { url, method, headers } => {
                        request.url = Some(url);
                        request.http_method = Some(method);
                        request.http_headers = Some(headers);
                    }
                }
            }
        }
        request
    }
}

impl Journal {
    pub fn snapshots<'a>(&'a self, folder: &'a Path) -> Snapshots<'a> {
        Snapshots { folder, journal: self }
    }
}

impl Snapshots<'_> {
    pub fn write(&self, park: &Park, history: &[Message]) -> Result<()> {
        let plan = &park.plan;
        let snapshot = Snapshot {
            version: VERSION,
            token: &park.token,
            created_at: park.created_at,
            history: History::without_reasoning(history),
            is_coder_mode: plan.mode == Mode::Coder,
            provider: match plan.provider.as_str() {
                "anthropic" => "CLAUDEAI".to_owned(),
                "gemini" => "GOOGLEAI".to_owned(),
                other => other.to_uppercase(),
            },
            model: &plan.model,
            park: Request::from(&plan.wait),
            scheduler_job_id: &park.job_id,
            pending_tool_call_id: &plan.call,
            pending_tool_name: "@park",
        };
        platform::file::create_private_folder(self.folder)
            .map_err(Error::file("create", self.folder))?;
        let fill = |file: &mut dyn Write| Ok(serde_json::to_writer_pretty(file, &snapshot)?);
        self.journal.seal.write_file(&self.path(park), fill)
    }

    pub fn exists(&self, park: &Park) -> bool {
        self.path(park).exists()
    }

    /// Says whether there was one.
    pub fn remove(&self, park: &Park) -> Result<bool> {
        remove_if_present(&self.path(park))
    }

    pub fn path(&self, park: &Park) -> PathBuf {
        self.folder.join(format!("{}.json", park.token))
    }
}
