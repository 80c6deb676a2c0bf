//! Weighs the rules against one act.

mod foreign;
mod line;
mod reading;

use std::{path::Path, ptr};

use url::Url;

use crate::{
    Act, Park, Pattern, Rule, Source, Verdict,
    path::{Guard, Location, Places},
    pattern::{Subject, url_starts_with},
};

const NO_RULE: &str = "is not allowed by any rule";

pub(crate) struct Judge<'a> {
    pub rules: &'a [Rule],
    pub places: &'a Places,
}

impl Judge<'_> {
    pub fn acts(&self, acts: &[Act<'_>]) -> Verdict {
        line::strictest(acts.iter().map(|&act| self.act(act)))
    }

    fn act(&self, act: Act<'_>) -> Verdict {
        match act {
            Act::Exec(line) => self.exec(line, None),
            Act::Read(path) => self.file("read", Path::new(path)),
            Act::Search(path) => self.file("search", Path::new(path)),
            Act::Write(path) => self.file("write", Path::new(path)),
            // Whether an edit finds its text tells the model what the file holds.
            Act::Edit(path) => match self.file("read", Path::new(path)) {
                denial @ Verdict::Deny { .. } => denial,
                _ => self.file("patch", Path::new(path)),
            },
            Act::Park(park) => match park {
                Park::Delay | Park::Until => self.timer(park.mode()),
                Park::ForUrl(url) => self.url(url),
                Park::ForCmd(line) | Park::ForExit(line) => self.exec(line, Some(park.mode())),
            },
        }
    }

    /// `park` is the mode of the park that would run the line, if one would.
    fn exec(&self, line: &str, park: Option<&str>) -> Verdict {
        match platform::process::FOREIGN_SHELL {
            None => self.posix_exec(line, park),
            Some(shell) => self.foreign_exec(shell, line, park),
        }
    }

    pub fn may_search(&self, root: &Path, file: &Path) -> bool {
        let location = self.places.locate(file);
        // An ask rule that covers the root has had its answer, or the search would not run.
        let was_answered = |rule: &Rule| {
            let about_root = self.file_rule("search", &self.places.locate(root), &[]);
            !rule.denies() && about_root.is_some_and(|asked| ptr::eq(asked, rule))
        };
        ![Guard::Secret, Guard::Home].iter().any(|&guard| self.places.is_guarded(&location, guard))
            && (self.file_rule("search", &location, &[]))
                .is_none_or(|rule| !rule.restricts() || was_answered(rule))
    }

    fn timer(&self, mode: &str) -> Verdict {
        let rule = self.strongest("@park", mode, |_, subject| *subject == Subject::Any);
        self.apply(rule, "a timer", None, || Pattern::of("@park", [mode]))
    }

    fn url(&self, text: &str) -> Verdict {
        let url = Url::parse(text).ok();
        let rule = self.strongest("@park", "for_url", |rule, subject| match (subject, &url) {
            (Subject::Url(prefix), Some(url)) => url_starts_with(url, prefix, rule.restricts()),
            (subject, _) => *subject == Subject::Any,
        });
        self.apply(rule, &quoted(text), Some(NO_RULE), || {
            // These often hold a key, which does not belong in the rules file.
            let mut url = url?;
            url.set_query(None);
            _ = (url.set_username(""), url.set_password(None));
            Pattern::of("@park for_url --url", [url.as_str()])
        })
    }

    fn file(&self, tool: &str, path: &Path) -> Verdict {
        let location = self.places.locate(path);
        let writes = matches!(tool, "write" | "patch");
        let mut guards = if writes { Guard::WRITING } else { Guard::READING }.to_vec();
        guards.retain(|&guard| self.places.is_guarded(&location, guard));
        let concern = guards.first().map(|guard| guard.description()).or(writes.then_some(NO_RULE));
        let verb = if writes { "write" } else { "read" };
        let what = format!("the file to {verb} ({})", quoted(&path.to_string_lossy()));
        self.apply(self.file_rule(tool, &location, &guards), &what, concern, || {
            let path = location.real.strip_prefix(&self.places.project).unwrap_or(&location.real);
            let path = if path.as_os_str().is_empty() { "." } else { path.to_str()? };
            let option = if tool == "search" { "--dir" } else { "--file" };
            Pattern::of(&format!("@coder {tool} {option}"), [path])
        })
    }

    fn file_rule(&self, tool: &str, location: &Location, guards: &[Guard]) -> Option<&Rule> {
        let matches = |rule: &Rule, subject: &Subject| match subject {
            Subject::Any => rule.restricts() || guards.is_empty(),
            Subject::Path(prefix) if rule.restricts() => self.places.restricts(prefix, location),
            Subject::Path(prefix) => self.places.allows(prefix, location, guards),
            _ => false,
        };
        // A search reads and a patch writes, so what restricts the one restricts the other.
        let implied = match tool {
            "search" => Some("read"),
            "patch" => Some("write"),
            _ => None,
        };
        let implied = implied.and_then(|tool| {
            self.strongest("@coder", tool, matches).filter(|rule| rule.restricts())
        });
        let own = self.strongest("@coder", tool, matches);
        implied.into_iter().chain(own).max_by_key(|rule| rule.precedence())
    }

    fn strongest(
        &self,
        family: &str,
        tool: &str,
        matches: impl Fn(&Rule, &Subject) -> bool,
    ) -> Option<&Rule> {
        let applies = |rule: &&Rule| match &rule.pattern.subject {
            Subject::Other(_) => rule.restricts(),
            subject => matches(rule, subject),
        };
        (self.rules.iter().filter(|rule| rule.pattern.is_about(family, tool)).filter(applies))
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
                return Verdict::Allow { by: format!("rule `{}`", rule.pattern) };
            }
            (Some(rule), _) if rule.denies() => {
                return Verdict::Deny { reason: format!("{} denies {what}", self.cite(rule)) };
            }
            (Some(_), Some(concern)) if concern != NO_RULE => format!("{what} {concern}"),
            (Some(rule), _) => format!("{} asks about {what}", self.cite(rule)),
        };
        Verdict::Ask { reason, rules: suggest().into_iter().collect() }
    }

    fn cite(&self, rule: &Rule) -> String {
        let folder = match rule.source {
            Source::Project => &self.places.project,
            Source::Home | Source::Always | Source::Flag => &self.places.home,
        };
        format!("the rule `{}` in {}", rule.pattern, folder.join(rule.source.file_name()).display())
    }
}

/// Text for a reason, cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
