//! Decides what the rules say about an act.

mod access;
mod always;
mod danger;
mod line;
mod looking;
mod mcp;
mod named_files;
mod non_posix;
mod reading;

use std::{path::Path, ptr};

use transcript::Access;
use url::Url;

use self::access::Trust;

use crate::{
    Act, Grant, Park, Pattern, Rule, Source, Verdict,
    act::quoted,
    operation::Operation,
    path::{Location, Places, Protection},
    pattern::{Subject, url_starts_with},
};

const NO_RULE: &str = "is not allowed by any rule";

pub(crate) struct Judge<'a> {
    rules: &'a [Rule],
    places: &'a Places,
    grant: &'a Grant,
    trust: Trust,
}

impl<'a> Judge<'a> {
    pub fn new(rules: &'a [Rule], places: &'a Places, grant: &'a Grant) -> Self {
        let trust = match grant.access {
            Access::Read | Access::Ask => Trust::Rules,
            Access::Project if grant.has_sandbox => Trust::Sandbox,
            Access::Project => Trust::Flags,
        };
        Judge { rules, places, grant, trust }
    }
    pub fn acts(&self, acts: &[Act<'_>]) -> Verdict {
        line::strictest(acts.iter().map(|&act| self.unless_refused(act, self.act(act))))
    }

    fn act(&self, act: Act<'_>) -> Verdict {
        match act {
            Act::Write(path) | Act::Edit(path) if self.grant.access == Access::Read => {
                access::only_reads(&format!("this would change {}", quoted(path)))
            }
            Act::Exec(line) => self.exec(line, None),
            Act::Read(path) => self.named_file(Operation::Read, path),
            Act::Search(path) => self.named_file(Operation::Search, path),
            Act::Write(path) => self.named_file(Operation::Write, path),
            // Whether an edit finds its text tells the model what the file holds.
            Act::Edit(path) => match self.named_file(Operation::Read, path) {
                denial @ Verdict::Deny { .. } => denial,
                _ => self.named_file(Operation::Edit, path),
            },
            Act::Park(Park::Delay) => self.idle_wait(Operation::Delay, "a timer"),
            Act::Park(Park::Until) => self.idle_wait(Operation::Until, "a timer"),
            Act::Park(Park::ForSignal) => {
                self.idle_wait(Operation::ForSignal, "a wait for a signal")
            }
            Act::Park(Park::ForUrl(url)) => self.url(url),
            Act::Park(Park::ForCmd(line)) => self.exec(line, Some(Operation::ForCmd)),
            Act::Park(Park::ForExit(line)) => self.exec(line, Some(Operation::ForExit)),
            Act::Park(Park::ForMcp { server, tool }) => self.mcp_poll(server, tool),
            Act::Mcp { server, tool } => self.mcp(server, tool),
        }
    }

    /// `park` is the mode of the park that would run the line, if one would.
    fn exec(&self, line: &str, park: Option<Operation>) -> Verdict {
        match platform::process::NON_POSIX_SHELL {
            None => self.posix_exec(line, park),
            Some(_) if self.grant.access == Access::Read => access::does_more(line),
            Some(shell) => self.non_posix_exec(shell, line, park),
        }
    }

    pub fn may_search(&self, root: &Path, file: &Path) -> bool {
        let location = self.places.locate(file);
        // An ask rule that covers the root has had its answer, or the search would not run.
        let was_answered = |rule: &Rule| {
            let about_root = self.file_rule(Operation::Search, &self.places.locate(root), &[]);
            !rule.denies() && about_root.is_some_and(|asked| ptr::eq(asked, rule))
        };
        ![Protection::Secret, Protection::Home]
            .iter()
            .any(|&protection| self.places.is_protected(&location, protection))
            && (self.file_rule(Operation::Search, &location, &[]))
                .is_none_or(|rule| !rule.restricts() || was_answered(rule))
    }

    /// A wait that runs and requests nothing.
    fn idle_wait(&self, mode: Operation, what: &str) -> Verdict {
        let rule = self.strongest(mode, |_, subject| *subject == Subject::Any);
        self.apply(rule, what, None, || Pattern::of(mode, &[]))
    }

    fn url(&self, text: &str) -> Verdict {
        let url = Url::parse(text).ok();
        let rule = self.strongest(Operation::ForUrl, |rule, subject| match (subject, &url) {
            (Subject::Url(prefix), Some(url)) => url_starts_with(url, prefix, rule.restricts()),
            (subject, _) => *subject == Subject::Any,
        });
        self.apply(rule, &quoted(text), Some(NO_RULE), || {
            // The query and the credentials often hold a key, which does not belong in the rules file.
            let mut url = url?;
            url.set_query(None);
            _ = (url.set_username(""), url.set_password(None));
            Pattern::of(Operation::ForUrl, &[url.as_str()])
        })
    }

    fn named_file(&self, operation: Operation, path: &str) -> Verdict {
        self.file_at(operation, path.as_ref(), self.places.locate_named(path.as_ref()))
    }

    fn file(&self, operation: Operation, path: &Path) -> Verdict {
        self.file_at(operation, path, self.places.locate(path))
    }

    fn file_at(&self, operation: Operation, path: &Path, location: Location) -> Verdict {
        let writes = matches!(operation, Operation::Write | Operation::Edit);
        let mut protections =
            if writes { Protection::WRITING } else { Protection::READING }.to_vec();
        protections.retain(|&protection| self.places.is_protected(&location, protection));
        if !writes && self.grant.skills.iter().any(|skill| location.real.starts_with(skill)) {
            protections.retain(|&protection| protection != Protection::Outside);
        }
        let rule = self.file_rule(operation, &location, &protections);
        if writes && rule.is_none() && protections.is_empty() && self.edits_unasked(&location) {
            return access::by_level();
        }
        let concern = protections
            .first()
            .map(|protection| protection.description())
            .or(writes.then_some(NO_RULE));
        let verb = if writes { "write" } else { "read" };
        let what = format!("the file to {verb} ({})", quoted(&path.to_string_lossy()));
        self.apply(rule, &what, concern, || {
            let path = location.real.strip_prefix(&self.places.project).unwrap_or(&location.real);
            let path = if path.as_os_str().is_empty() { "." } else { path.to_str()? };
            Pattern::of(operation, &[path])
        })
    }

    fn file_rule(
        &self,
        operation: Operation,
        location: &Location,
        protections: &[Protection],
    ) -> Option<&Rule> {
        let matches = |rule: &Rule, subject: &Subject| match subject {
            Subject::Any => rule.restricts() || protections.is_empty(),
            Subject::Path(prefix) if rule.restricts() => self.places.restricts(prefix, location),
            Subject::Path(prefix) => self.places.allows(prefix, location, protections),
            _ => false,
        };
        // A search reads and an edit writes, so what restricts the one restricts the other.
        let implied = match operation {
            Operation::Search => Some(Operation::Read),
            Operation::Edit => Some(Operation::Write),
            _ => None,
        };
        let implied = implied.and_then(|operation| {
            self.strongest(operation, matches).filter(|rule| rule.restricts())
        });
        let own = self.strongest(operation, matches);
        implied.into_iter().chain(own).max_by_key(|rule| rule.precedence())
    }

    fn strongest(
        &self,
        operation: Operation,
        matches: impl Fn(&Rule, &Subject) -> bool,
    ) -> Option<&Rule> {
        let applies = |rule: &&Rule| match &rule.pattern.subject {
            Subject::Other(_) => rule.restricts(),
            _ if operation == Operation::Exec && !self.heeds(rule) => false,
            subject => matches(rule, subject),
        };
        (self.rules.iter().filter(|rule| rule.pattern.is_about(operation)).filter(applies))
            .max_by_key(|rule| rule.precedence())
    }

    /// What `rule` says about `what`. With no rule, it is asked about if there is a `concern`.
    fn apply(
        &self,
        rule: Option<&Rule>,
        what: &str,
        concern: Option<&str>,
        suggest: impl FnOnce() -> Option<Pattern>,
    ) -> Verdict {
        let reason = match (rule, concern) {
            (None, None) => return Verdict::Allow { by: "default".to_owned() },
            (None, Some(concern)) => format!("{what} {concern}"),
            (Some(rule), _) if !rule.restricts() => {
                let origin = if rule.source == Source::Flag { "--allow" } else { "rule" };
                return Verdict::Allow { by: format!("{origin} `{}`", rule.pattern) };
            }
            (Some(rule), _) if rule.denies() => {
                return Verdict::Deny { reason: format!("{} denies {what}", self.cite(rule)) };
            }
            (Some(rule), _) if self.refuses(rule) => {
                let reason =
                    format!("{} asks about {what}, and nobody can be asked", self.cite(rule));
                return Verdict::Deny { reason };
            }
            (Some(_), Some(concern)) if concern != NO_RULE => format!("{what} {concern}"),
            (Some(rule), _) => format!("{} asks about {what}", self.cite(rule)),
        };
        Verdict::Ask { reason, rules: suggest().into_iter().collect() }
    }

    fn refuses(&self, rule: &Rule) -> bool {
        rule.denies() || self.grant.refuses_asks && rule.restricts()
    }

    fn cite(&self, rule: &Rule) -> String {
        let folder = match rule.source {
            Source::Project => &self.places.project,
            Source::Home | Source::Always => &self.places.home,
            Source::Flag => return format!("the rule `{}` of --deny", rule.pattern),
        };
        format!("the rule `{}` in {}", rule.pattern, folder.join(rule.source.file_name()).display())
    }
}
