//! Commands that only look, which need no rule.
//!
//! The rest of the judge searches a line for reasons to hold it back. Here it is the other way
//! round: whatever is not known to be harmless is an objection.

mod expand;
mod git;
mod options;
mod programs;
mod repository;
mod search;

use std::{
    env::split_paths,
    path::{Component, Path, PathBuf},
    time::{Duration, Instant},
};

use platform::set_in;

use self::{expand::Argument, programs::Kind};
use super::{Judge, line::ask, named_files::MAX_NAMES};
use crate::{
    Verdict,
    act::quoted,
    operation::Operation,
    path::Protection,
    shell::{Command, Line},
};

/// How long git may take to say what a line would print and run.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_FOLDERS: usize = 16;

/// The error is a question, or the refusal of a rule about reading.
pub(super) type Look<T = ()> = Result<T, Verdict>;

/// What a command shows of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shows {
    Names,
    Contents,
}

/// Follows one line from command to command.
struct Inspector<'a> {
    judge: &'a Judge<'a>,
    line: &'a Line,
    /// Where the shell may be by now. Empty once that cannot be told.
    folders: Vec<PathBuf>,
    names_seen: usize,
    deadline: Instant,
    /// The verdicts on the files that git would print and that may not be read unasked.
    withheld: Vec<Verdict>,
}

impl Judge<'_> {
    /// For each command of the line, whether it only looks. `None` if it is not on the list.
    pub(super) fn looks(&self, line: &Line) -> Vec<Option<Look>> {
        let kinds: Vec<_> = line.commands().map(programs::kind).collect();
        if line.is_intricate
            || line.doubt().is_some()
            || line.commands().any(programs::changes_the_shell)
            || kinds.iter().all(|kind| matches!(kind, Some(Kind::Filler | Kind::Cd)))
        {
            return vec![None; kinds.len()];
        }
        let mut inspector = Inspector::new(self, line);
        let look = |(command, kind): (&Command, Option<Kind>)| {
            let look = kind.map(|kind| inspector.command(command, kind));
            if command.name() == "cd" && look != Some(Ok(())) {
                inspector.folders.clear();
            }
            look.map(|look| look.map_err(|verdict| about(command, verdict)))
        };
        line.commands().zip(kinds).map(look).collect()
    }

    /// The sandbox hides a file, but not its copies in git's history. These are the verdicts on the
    /// ones that `git log` and `git show` would print, as far as the line tells.
    pub(super) fn history(&self, line: &Line) -> Vec<Verdict> {
        let mut inspector = Inspector::new(self, line);
        for command in line.commands() {
            let is_wanted = command.name() == "cd" || command.runs_git(&["log", "show"]);
            if let Some(kind) = programs::kind(command).filter(|_| is_wanted) {
                // The sandbox answers every other objection.
                _ = inspector.command(command, kind);
            }
        }
        inspector.withheld
    }

    /// Objects if `name` could stand for a program that the project brings.
    fn check_program(&self, name: &str, folders: &[PathBuf]) -> Look {
        let Some(path) = set_in(&self.grant.variables, "PATH") else {
            return object("`PATH` is not set");
        };
        for entry in split_paths(path) {
            if entry.is_relative() && folders.is_empty() {
                return object("`PATH` depends on a folder that is only known when it runs");
            }
            for folder in folders.iter().chain([&self.places.project]) {
                let program = folder.join(&entry).join(name);
                let is_inside =
                    |path: &Path| self.places.locate(path).real.starts_with(&self.places.project);
                if program.exists() && (is_inside(&program) || is_inside(&folder.join(&entry))) {
                    return object(format!("the project has its own {} in `PATH`", quoted(name)));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Inspector<'a> {
    fn new(judge: &'a Judge<'a>, line: &'a Line) -> Self {
        Self {
            judge,
            line,
            folders: vec![judge.places.project.clone()],
            names_seen: 0,
            deadline: Instant::now() + PATIENCE,
            withheld: Vec::new(),
        }
    }
    fn command(&mut self, command: &Command, kind: Kind) -> Look {
        if !matches!(kind, Kind::Filler | Kind::Cd) {
            self.judge.check_program(command.name(), &self.folders)?;
        }
        let arguments = self.expand(&command.own()[1..])?;
        match kind {
            Kind::Filler => literal(&arguments).map(drop),
            Kind::Cd => self.cd(&literal(&arguments)?),
            Kind::Filter(syntax, most) => match options::read(&arguments, &[syntax])?.operands {
                operands if operands.len() <= most => literal(&operands).map(drop),
                _ => object("it names a file"),
            },
            Kind::Files(syntax, shows) => {
                let given = options::read(&arguments, &[syntax])?;
                if given.has_late_text {
                    return object("some systems take an option after a file for another file");
                }
                if shows == Shows::Names && given.operands.is_empty() {
                    return self.paths(&[Argument::new(".")], shows);
                }
                self.paths(&given.operands, shows)
            }
            Kind::Sed => self.paths(programs::files_of_sed(&arguments)?, Shows::Contents),
            Kind::Find => self.paths(&programs::roots_of_find(&arguments)?, Shows::Names),
            Kind::Grep => self.grep(&arguments),
            Kind::Ripgrep => self.ripgrep(&arguments),
            Kind::Git => self.git(&arguments),
        }
    }

    fn cd(&mut self, arguments: &[&str]) -> Look {
        // Bash takes `..` from the path by which it came, which may have led through a link.
        let is_plain = |target: &str| {
            !target.starts_with('-')
                && Path::new(target).components().all(|it| it != Component::ParentDir)
        };
        let target = match arguments {
            [target]
                if is_plain(target) && set_in(&self.judge.grant.variables, "CDPATH").is_none() =>
            {
                target
            }
            _ => return object("where it leads is only known when it runs"),
        };
        let mut reached = Vec::new();
        for folder in self.known_folders()? {
            let path = folder.join(target);
            self.path(&path, Shows::Names)?;
            reached.push(self.judge.places.locate(&path).real);
        }
        // A rule for `rm -rf build` or `git push` was not meant for another folder.
        let has_others = self.line.commands().any(|it| programs::kind(it).is_none());
        if has_others && reached.iter().any(|folder| *folder != self.judge.places.project) {
            return object("the line does more in that folder");
        }
        if self.line.may_skip_cd {
            reached.append(&mut self.folders);
        }
        reached.sort();
        reached.dedup();
        self.folders = reached;
        if self.folders.len() > MAX_FOLDERS { object("the line moves too often") } else { Ok(()) }
    }

    /// The folders that a path starts from, provided that the disk stays as it is now.
    fn known_folders(&self) -> Look<Vec<PathBuf>> {
        if self.folders.is_empty() {
            return object("its folder is only known when it runs");
        }
        if self.line.writes() || self.line.commands().any(programs::rearranges_files) {
            return object("the line may change what it finds");
        }
        Ok(self.folders.clone())
    }

    fn paths(&mut self, operands: &[Argument], shows: Shows) -> Look {
        for text in operands.iter().flat_map(Argument::texts) {
            for folder in self.known_folders()? {
                self.path(&folder.join(text), shows)?;
            }
        }
        Ok(())
    }

    /// Judges `path` as read. A name is no secret, and no rule refuses to show one.
    fn path(&mut self, path: &Path, shows: Shows) -> Look {
        self.count()?;
        let places = self.judge.places;
        let short = path.strip_prefix(&places.project).unwrap_or(path);
        let location = places.locate(path);
        if shows == Shows::Names
            && !self.judge.guards_reading(&location)
            && ![Protection::Outside, Protection::Home]
                .iter()
                .any(|it| places.is_protected(&location, *it))
        {
            return Ok(());
        }
        match self.judge.file_at(Operation::Read, short, location) {
            Verdict::Allow { .. } => Ok(()),
            Verdict::Deny { reason } if shows == Shows::Names => object(reason),
            verdict => Err(verdict),
        }
    }

    fn count(&mut self) -> Look {
        self.names_seen += 1;
        if self.names_seen > MAX_NAMES {
            return object(format!("it reaches more than {MAX_NAMES} files"));
        }
        Ok(())
    }
}

/// The texts of arguments among which no glob may find a file.
fn literal(arguments: &[Argument]) -> Look<Vec<&str>> {
    arguments.iter().map(Argument::literal).collect()
}

fn object<T>(reason: impl Into<String>) -> Look<T> {
    Err(ask(reason.into()))
}

fn about(command: &Command, verdict: Verdict) -> Verdict {
    match verdict {
        Verdict::Ask { reason, .. } => {
            ask(format!("{} may do more than look: {reason}", quoted(&command.words().join(" "))))
        }
        verdict => verdict,
    }
}
