//! Judges everything that a shell line does.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use transcript::Access;

use super::{
    Judge, NO_RULE,
    access::{Trust, by_level, only_reads},
    always, danger,
    looking::Look,
};
use crate::{
    Pattern, Rule, Verdict,
    act::quoted,
    operation::Operation,
    pattern::Subject,
    shell::{self, Command, Line, Step, Word},
};

/// A line that needs more rules than this is not worth remembering.
const MAX_SUGGESTIONS: usize = 16;

impl Judge<'_> {
    pub(super) fn posix_exec(&self, text: &str, park: Option<Operation>) -> Verdict {
        let line = match shell::read(text) {
            Ok(line) => line,
            Err(error) if self.grant.access == Access::Read => {
                return only_reads(&error.to_string());
            }
            Err(error) => return self.too_large_to_judge(error, |_| true),
        };
        let looks = if self.needs_looks(&line) { self.looks(&line) } else { Vec::new() };
        let only_looks = !looks.is_empty() && looks.iter().all(|look| *look == Some(Ok(())));
        let refusal = self.refusal_at_read(text, &line, &looks);
        let mut looks = looks.into_iter();
        let steps = line.steps.iter().map(|step| match step {
            Step::Run(command) => Some(self.command(command, looks.next().flatten())),
            Step::Doubt(_) => None,
            Step::Redirect { operation, target, may_have_moved } => {
                Some(self.redirect(*operation, target, *may_have_moved, &line))
            }
        });
        // One verdict serves all doubts, since it rests on the words of the whole line.
        let unnamed = self.trust == Trust::Sandbox && !line.commands().all(Command::has_known_name);
        let doubt = line.doubt().or(unnamed.then_some("a command is only known when it runs"));
        let doubt = doubt.map(|reason| self.doubt(reason, text));
        let steps = doubt.into_iter().chain(steps.flatten());
        // What a looking command reads has been judged already, and more exactly.
        let readings = if only_looks { Vec::new() } else { self.readings(&line, Some(text)) };
        let history = if self.trust == Trust::Sandbox { self.history(&line) } else { Vec::new() };
        let mut verdict = strictest(steps.chain(readings).chain(history).chain(refusal));
        if only_looks && let Verdict::Allow { by } = &mut verdict {
            Verdict::BY_LOOKING.clone_into(by);
        }
        // The rule for a wrapper would also allow the command that no rule is proposed for.
        if let Verdict::Ask { rules, .. } = &mut verdict
            && line
                .commands()
                .any(|it| always::rule_for(it).is_none() && self.command_rule(it).is_none())
        {
            rules.clear();
        }

        // Rules about the line as a whole, and about commands that the steps may not show.
        let whole = Command::from_plain_words(text);
        let hidden = if line.doubt().is_some() { Command::candidates(text) } else { Vec::new() };
        let rule = self.strongest(Operation::Exec, |rule, subject| match subject {
            Subject::Command(words) if rule.restricts() => {
                (words.iter().any(|word| word.contains([';', '&', '|', '>', '<']))
                    && whole.may_start_with(words))
                    || runs_pipeline(&line, words)
                    || rule.pattern.spells_out(text)
                    || (self.refuses(rule)
                        && hidden.iter().any(|hidden| hidden.may_start_with(words)))
            }
            _ => rule.pattern.spells_out(text),
        });
        let verdict = match (rule, verdict) {
            (_, refusal @ Verdict::Deny { .. }) => refusal,
            (None, verdict) => verdict,
            (Some(rule), verdict) => {
                let by_rule = self.apply(Some(rule), &quoted(text), None, || text.parse().ok());
                if rule.restricts() { strictest([verdict, by_rule]) } else { by_rule }
            }
        };

        let Some(mode) = park else { return verdict };
        let rule = self.strongest(mode, |rule, subject| match subject {
            Subject::Command(words) if rule.restricts() => {
                let mut commands = line.commands().chain(&hidden).chain([&whole]);
                commands.any(|command| command.may_start_with(words))
            }
            Subject::Command(words) => whole.starts_with(words),
            subject => *subject == Subject::Any,
        });
        let by_park = self.apply(rule, &format!("waiting on {}", quoted(text)), None, || {
            Pattern::of(mode, &whole.words())
        });
        strictest([verdict, by_park])
    }

    fn redirect(
        &self,
        operation: Operation,
        target: &Word,
        may_have_moved: bool,
        line: &Line,
    ) -> Verdict {
        let path = Path::new(&target.text);
        let moved = may_have_moved && path.is_relative();
        let folders = line.folders.iter().filter(|_| moved).map(|folder| folder.join(path));
        let paths = std::iter::once(PathBuf::from(path)).chain(folders);
        let mut verdicts = paths.map(|path| {
            let rule = self.file_rule(operation, &self.places.locate(&path), &[]);
            match self.trust {
                Trust::Sandbox if !rule.is_some_and(Rule::restricts) => by_level(),
                _ => self.file(operation, &path),
            }
        });
        if self.trust == Trust::Sandbox || (target.is_known() && !moved) {
            return strictest(verdicts);
        }
        verdicts.find(|verdict| matches!(verdict, Verdict::Deny { .. })).unwrap_or_else(|| {
            ask(format!("where {} leads is only known when it runs", quoted(&target.text)))
        })
    }

    fn command(&self, command: &Command, look: Option<Look>) -> Verdict {
        let words = command.words();
        let (rule, concern) = (self.command_rule(command), concern(command));
        if self.trust == Trust::Sandbox
            && rule.is_none()
            && danger::despite_sandbox(&words).is_none()
        {
            return by_level();
        }
        let suggest = || Pattern::of(Operation::Exec, &always::rule_for(command)?);
        match look.filter(|_| rule.is_none() && concern.is_none()) {
            Some(Ok(())) => return Verdict::Allow { by: "default".to_owned() },
            Some(Err(Verdict::Ask { reason, .. })) => {
                return Verdict::Ask { reason, rules: suggest().into_iter().collect() };
            }
            Some(Err(refusal)) => return refusal,
            None => {}
        }
        let mut what = quoted(&words.join(" "));
        if rule.is_some_and(Rule::restricts) && !command.is_known() {
            what.push_str(", part of which is only known when it runs");
        }
        self.apply(rule, &what, concern.or(Some(NO_RULE)), suggest)
    }

    pub(super) fn command_rule(&self, command: &Command) -> Option<&Rule> {
        let concern = concern(command);
        self.strongest(Operation::Exec, |rule, subject| match subject {
            Subject::Any => rule.restricts() || concern.is_none(),
            Subject::Command(prefix) if rule.restricts() => command.may_start_with(prefix),
            Subject::Command(prefix) if concern.is_none() => command
                .named_by(prefix)
                .is_some_and(|named| !danger::names_targets(named) || command.is_exactly(prefix)),
            Subject::Command(words) => command.has_known_name() && command.is_exactly(words),
            _ => false,
        })
    }

    /// A line past the limits could hold anything that a `relevant` rule denies.
    pub(super) fn too_large_to_judge(
        &self,
        error: impl Display,
        relevant: fn(&Rule) -> bool,
    ) -> Verdict {
        match self.rules.iter().find(|rule| self.refuses(rule) && relevant(rule)) {
            None => ask(error.to_string()),
            Some(rule) => Verdict::Deny {
                reason: format!(
                    "{error}, so it cannot be checked against {}; split it up",
                    self.cite(rule)
                ),
            },
        }
    }
}

/// Whether `words` are a pipeline such as `curl | sh`, whose commands `line` runs in that order.
fn runs_pipeline(line: &Line, words: &[String]) -> bool {
    let (text, mut commands) = (words.join(" "), line.commands());
    text.contains('|')
        && (text.split('|').map(crate::pattern::split))
            .all(|stage| commands.any(|command| command.may_start_with(&stage)))
}

/// Why no prefix allows this command, if none does.
fn concern(command: &Command) -> Option<&'static str> {
    if command.has_known_name() {
        danger::of(&command.words())
    } else {
        Some("is only known when it runs")
    }
}

/// The first denial. Failing that, the first question, with the rules that all of them suggest.
pub(super) fn strictest(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    let mut so_far = Verdict::Allow { by: "default".to_owned() };
    for verdict in verdicts {
        match (&mut so_far, verdict) {
            (_, refusal @ Verdict::Deny { .. }) => return refusal,
            (Verdict::Ask { rules, .. }, Verdict::Ask { rules: more, .. }) => {
                for pattern in more {
                    if rules.len() < MAX_SUGGESTIONS && !rules.contains(&pattern) {
                        rules.push(pattern);
                    }
                }
            }
            (Verdict::Allow { by }, Verdict::Allow { .. }) if by != "default" => {}
            (Verdict::Allow { .. }, verdict) => so_far = verdict,
            _ => {}
        }
    }
    so_far
}

pub(super) fn ask(reason: String) -> Verdict {
    Verdict::Ask { reason, rules: Vec::new() }
}
