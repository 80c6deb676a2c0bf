//! Lines for a shell whose grammar is not known here. No rule allows one, but a rule may deny it.

use super::Judge;
use crate::{
    Verdict,
    act::quoted,
    operation::Operation,
    pattern::Subject,
    shell::{Command, Line, Step},
};

const PROGRAM_ENDINGS: [&str; 5] = [".exe", ".com", ".bat", ".cmd", ".ps1"];

impl Judge<'_> {
    pub(super) fn non_posix_exec(
        &self,
        shell: &str,
        text: &str,
        park: Option<Operation>,
    ) -> Verdict {
        let line = plain(text);
        // To cmd.exe, `rmdir/s=x` is three words.
        let spaced = line.replace('/', " /").replace('=', " ");
        let candidates = [line, spaced].map(|line| Command::candidates(&line)).concat();
        let may_run = |_: &_, subject: &Subject| match subject {
            Subject::Command(words) => {
                let words: Vec<_> = words.iter().map(|word| plain(word)).collect();
                candidates.iter().any(|command| command.may_start_with(&words))
            }
            subject => *subject == Subject::Any,
        };
        let by_park = park.and_then(|mode| self.strongest(mode, may_run));
        let by_command = self.strongest(Operation::Exec, may_run);
        match by_command.into_iter().chain(by_park).find(|rule| self.refuses(rule)) {
            Some(rule) => self.apply(Some(rule), &quoted(text), None, || None),
            None => self.denied_reading(text).unwrap_or_else(|| Verdict::Ask {
                reason: format!("rules cannot tell what a line does in {shell}"),
                rules: Vec::new(),
            }),
        }
    }

    fn denied_reading(&self, text: &str) -> Option<Verdict> {
        let words = text.replace('\\', "/").replace(['&', '|', '<', '>'], " ");
        let line =
            Line { steps: vec![Step::Run(Command::from_plain_words(&words))], ..Line::default() };
        self.readings(&line, None)
            .into_iter()
            .find(|verdict| matches!(verdict, Verdict::Deny { .. }))
    }
}

/// Without what cmd.exe takes no notice of: letter case, escapes and the ending of a program.
fn plain(text: &str) -> String {
    let text = text.to_lowercase().replace(['^', '"', '@'], "").replace('\\', "/");
    PROGRAM_ENDINGS.iter().fold(text, |text, ending| text.replace(ending, ""))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::{Action, Rule, Source, path::Places};

    #[test]
    fn every_line_is_asked_about_unless_a_rule_denies_it() {
        let rules = [
            (Action::Allow, "@coder exec"),
            (Action::Allow, "@coder exec --cmd git status"),
            (Action::Deny, "@coder exec --cmd git push"),
            (Action::Deny, "@coder exec --cmd Remove-Item"),
            (Action::Deny, "@coder exec --cmd rmdir /s"),
            (Action::Deny, "@park for_exit --cmd make"),
        ]
        .map(|(action, text)| Rule {
            pattern: text.parse().unwrap(),
            action,
            source: Source::Home,
        });
        let places = Places::new(Path::new("home"), Path::new("project"));
        let grant = crate::Grant::default();
        let judge = Judge::new(&rules, &places, &grant);
        for (line, park, is_denied) in [
            ("git status", None, false),
            ("echo hi", Some(Operation::ForCmd), false),
            ("make", None, false),
            ("make all", Some(Operation::ForExit), true),
            ("git push", Some(Operation::ForCmd), true),
            ("rmdir empty", None, false),
            ("RMDIR/S/Q src", None, true),
            ("rmdir=/s,src", None, true),
            ("dir&@GIT.EXE p^ush origin", None, true),
            (r#""C:\Program Files\Git\bin\git.exe" push"#, None, true),
            (r#"powershell -c "remove-item x""#, None, true),
        ] {
            match judge.non_posix_exec("cmd.exe", line, park) {
                Verdict::Deny { .. } => assert!(is_denied, "{line}"),
                Verdict::Ask { rules, .. } => assert!(!is_denied && rules.is_empty(), "{line}"),
                Verdict::Allow { .. } => panic!("{line} was allowed"),
            }
        }
    }
}
