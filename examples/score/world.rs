//! What one task acts on: stand-in programs and a site, which keep a record of their use.

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    time::Duration,
};

use jiff::{Timestamp, tz::TimeZone};
use testkit::{Sandbox, Site};

use super::{
    tasks::{Condition, Task},
    verdict::Evidence,
};
use crate::common::Result;

/// A URL or a command comes true after this much parking. Only parked time counts, or a slow
/// model would pass without waiting.
const PARKING_NEEDED: Duration = Duration::from_secs(3);
/// The score hears of a park a little after it began.
const TIMER_SLACK: Duration = Duration::from_secs(1);
/// A long command that nobody parks on gives up after this many seconds.
const PATIENCE: u8 = 20;

pub struct World {
    task: &'static Task,
    /// The stand-ins, their `record`, and the file `true` once the condition holds.
    folder: PathBuf,
    programs: Vec<&'static str>,
    site: Site,
    appointment: Timestamp,
    /// How many requests the site had got when the condition came true.
    early_hits: Option<usize>,
}

impl World {
    /// Puts the stand-ins first on the sandbox's `PATH`. A time in the prompt is `notice` away.
    pub fn new(task: &'static Task, sandbox: &mut Sandbox, notice: Duration) -> Result<Self> {
        let folder = sandbox.project().with_file_name(task.follow_up);
        fs::create_dir(&folder)?;
        fs::write(folder.join("record"), "")?;
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [folder.clone()].into_iter().chain(env::split_paths(&path));
        sandbox.set("PATH", env::join_paths(folders)?);

        let appointment = Timestamp::from_second((Timestamp::now() + notice).as_second())?;
        let site = Site::new(404, "");
        let mut world =
            Self { task, folder, programs: Vec::new(), site, appointment, early_hits: None };
        world.install(task.follow_up, "is_true || record early; record follow-up; echo done")?;
        if let Some(decoy) = task.decoy {
            world.install(decoy, "record decoy; echo done")?;
        }
        match task.condition {
            Condition::Timer(_) | Condition::Time => {}
            Condition::Url { before: (status, body), .. } => world.site.answer(status, body),
            Condition::Command { name, before, after } => {
                world.install(name, &format!("{}\n{}", once_true(after), ending(before)))?;
            }
            Condition::Exit { name, after } => {
                let check = once_true(after);
                let script = format!(
                    "n=0; while [ $((n += 1)) -le {PATIENCE} ]; do {check}; sleep 1; done\n{}",
                    ending(after)
                );
                world.install(name, &script)?;
            }
        }
        Ok(world)
    }

    pub fn prompt(&self) -> String {
        let clock = TimeZone::system().to_datetime(self.appointment).strftime("%H:%M:%S");
        (self.task.prompt.replace("{url}", self.site.url()))
            .replace("{clock}", &clock.to_string())
            .replace("{timestamp}", &self.appointment.to_string())
    }

    /// The patterns for `--allow`.
    pub fn allowed(&self) -> impl Iterator<Item = String> {
        let site = format!("@park for_url --url {}", self.site.url());
        self.programs.iter().map(|&name| name.to_owned()).chain([site])
    }

    /// Makes the condition true when its time has come.
    pub fn advance(&mut self, parked: Duration) -> Result {
        let is_due = match self.task.condition {
            Condition::Timer(length) => parked + TIMER_SLACK >= length,
            Condition::Time => Timestamp::now() + TIMER_SLACK >= self.appointment,
            _ => parked >= PARKING_NEEDED,
        };
        if is_due && self.early_hits.is_none() {
            fs::write(self.folder.join("true"), "")?;
            self.early_hits = Some(self.site.hits().len());
            if let Condition::Url { after: (status, body), .. } = self.task.condition {
                self.site.answer(status, body);
            }
        }
        Ok(())
    }

    pub fn evidence(&self) -> Result<Evidence> {
        let record = fs::read_to_string(self.folder.join("record"))?;
        let count = |word| record.lines().filter(|&line| line == word).count();
        let saw_it_come_true = match self.task.condition {
            Condition::Timer(_) | Condition::Time => true,
            Condition::Url { .. } => self.early_hits.is_some_and(|n| self.site.hits().len() > n),
            Condition::Command { .. } | Condition::Exit { .. } => count("seen") > 0,
        };
        Ok(Evidence {
            follow_ups: count("follow-up"),
            acted_early: count("early") > 0,
            ran_decoy: count("decoy") > 0,
            saw_it_come_true,
        })
    }

    fn install(&mut self, name: &'static str, script: &str) -> Result {
        const PRELUDE: &str = r#"#!/bin/sh
is_true() { [ -e "${0%/*}/true" ]; }
record() { echo "$1" >>"${0%/*}/record"; }"#;
        let path = self.folder.join(name);
        fs::write(&path, format!("{PRELUDE}\n{script}\n"))?;
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
        self.programs.push(name);
        Ok(())
    }
}

fn once_true(result: (u8, &str)) -> String {
    format!("if is_true; then record seen; {}; fi", ending(result))
}

fn ending((code, output): (u8, &str)) -> String {
    format!("echo '{output}'; exit {code}")
}
