//! One command, and how it compares with the words of a rule.

use std::{ops::Range, sync::Arc};

use super::Word;

/// Git's global options that take the next word as their value.
const GIT_OPTIONS_WITH_VALUE: &[&str] =
    &["-C", "-c", "--attr-source", "--config-env", "--git-dir", "--namespace", "--work-tree"];
/// How many words after a possible command name count as its arguments, in text that is not parsed.
const CANDIDATE_WORDS: usize = 32;

#[derive(Clone)]
pub(crate) struct Command {
    /// Its words, with those of any wrappers around it, such as `sudo -u me`.
    written: Arc<[Word]>,
    /// The part of `written` that is this command itself.
    own: Range<usize>,
    /// Whether `xargs` adds arguments.
    pub(super) open_ended: bool,
    /// Whether variables are set in front of it.
    pub(super) has_variables: bool,
}

impl Command {
    pub(super) fn new(words: Vec<Word>) -> Command {
        Command {
            own: 0..words.len(),
            written: words.into(),
            open_ended: false,
            has_variables: false,
        }
    }

    /// The text split into words as a pattern is, with operators as words like any other.
    pub fn from_plain_words(text: &str) -> Command {
        Command::new(crate::pattern::split(text).iter().map(|word| Word::literal(word)).collect())
    }

    /// Every command that text may hold, if any of its words could be a command's name.
    pub fn candidates(text: &str) -> Vec<Command> {
        let text = text.replace(['\'', '"', '\\'], "");
        let words = text.split(|c: char| c.is_whitespace() || ";&|()<>{},`$".contains(c));
        let all = Command::new(words.filter(|word| !word.is_empty()).map(Word::literal).collect());
        let count = all.own.end;
        (0..count).map(|start| all.part(start..count.min(start + CANDIDATE_WORDS))).collect()
    }

    /// The command that these of its words make up.
    pub(super) fn part(&self, words: Range<usize>) -> Command {
        Command { own: self.own.start + words.start..self.own.start + words.end, ..self.clone() }
    }

    pub fn own(&self) -> &[Word] {
        &self.written[self.own.clone()]
    }

    /// The name of its program, without a folder.
    pub fn name(&self) -> &str {
        self.own().first().map_or("", |name| base_name(&name.text))
    }

    /// Its first word, unless a wrapper, a variable or an expansion has a say in what that runs.
    pub fn plain_name(&self) -> Option<&str> {
        let name = self.own().first().filter(|name| name.is_known())?;
        (self.own.start == 0 && !self.has_variables).then_some(&name.text)
    }

    pub fn words(&self) -> Vec<&str> {
        self.own().iter().map(Word::as_ref).collect()
    }

    pub fn is_known(&self) -> bool {
        !self.open_ended && self.own().iter().all(Word::is_known)
    }

    pub fn runs_git(&self, subcommands: &[&str]) -> bool {
        let words = self.words();
        let Some((name, arguments)) = words.split_first() else { return false };
        base_name(name) == "git"
            && arguments.get(git_subcommand(arguments)).is_some_and(|it| subcommands.contains(it))
    }

    pub fn has_known_name(&self) -> bool {
        // `find` and `xargs` put their input in place of `{}`.
        self.own().first().is_none_or(|name| name.is_known() && !name.text.contains("{}"))
    }

    pub fn starts_with(&self, prefix: &[String]) -> bool {
        starts_with(self.own(), prefix)
    }

    /// The words of `prefix` that name this command, on its own or through its wrappers.
    pub fn named_by<'a>(&self, prefix: &'a [String]) -> Option<&'a [String]> {
        if self.starts_with(prefix) {
            return Some(prefix);
        }
        let named = prefix.get(self.own.start..).filter(|named| !named.is_empty())?;
        starts_with(&self.written, prefix).then_some(named)
    }

    /// Whether `words` name this command and leave none of its arguments out.
    pub fn is_exactly(&self, words: &[String]) -> bool {
        self.named_by(words).is_some_and(|named| {
            // A rule that also names the `xargs` before the command covers the arguments that it adds.
            named.len() >= self.own.len() && (!self.open_ended || named.len() < words.len())
        })
    }

    /// The generous match, for deny and ask rules: the program may be in any folder, options may
    /// come in any order, and a word that is only known at run time matches whatever it could become.
    pub fn may_start_with(&self, prefix: &[String]) -> bool {
        let (Some((name, arguments)), Some((program, wanted))) =
            (self.own().split_first(), prefix.split_first())
        else {
            return false;
        };
        let program = base_name(program);
        if !name.may_run(program) {
            return false;
        }
        let skips_options = program == "git" && git_subcommand(wanted) == 0;
        let arguments = &arguments[if skips_options { git_subcommand(arguments) } else { 0 }..];
        self.may_continue_with(arguments, wanted) || holds_in_any_order(program, arguments, wanted)
    }

    fn may_continue_with(&self, arguments: &[Word], wanted: &[String]) -> bool {
        for (index, expected) in wanted.iter().enumerate() {
            match arguments.get(index) {
                None => return self.open_ended,
                Some(word) if word.text == *expected => {}
                Some(word) => return word.may_be(expected),
            }
        }
        true
    }
}

fn starts_with(words: &[Word], prefix: &[String]) -> bool {
    words.len() >= prefix.len() && words.iter().zip(prefix).all(|(word, text)| word.text == *text)
}

/// Whether the wanted options are anywhere among the arguments, and the wanted operands come first.
fn holds_in_any_order(program: &str, arguments: &[Word], wanted: &[String]) -> bool {
    let mut operands = arguments.iter().filter(|word| !word.text.starts_with('-'));
    wanted.iter().all(|expected| {
        if expected.starts_with("--") {
            has_option_or_synonym(program, arguments, expected)
        } else if let Some(letters) = expected.strip_prefix('-') {
            letters
                .chars()
                .all(|letter| has_option_or_synonym(program, arguments, &format!("-{letter}")))
        } else {
            operands.next().is_some_and(|word| word.text == *expected)
        }
    })
}

fn has_option_or_synonym(program: &str, arguments: &[Word], option: &str) -> bool {
    let synonyms: &[&[&str]] = match program {
        "rm" | "cp" => &[&["-f", "--force"], &["-r", "-R", "--recursive"]],
        "mv" | "ln" => &[&["-f", "--force"]],
        "chmod" | "chown" | "chgrp" => &[&["-R", "--recursive"]],
        "git" => &[&["-f", "--force"], &["-d", "--delete"]],
        _ => &[],
    };
    match synonyms.iter().find(|spellings| spellings.contains(&option)) {
        Some(spellings) => spellings.iter().any(|spelling| has_option(arguments, spelling)),
        None => has_option(arguments, option),
    }
}

/// Finds `-rf` in `-f -vr`, and `--force` in `--force=yes` or in `--forc`, as getopt does.
pub(crate) fn has_option(arguments: &[impl AsRef<str>], option: &str) -> bool {
    let given = || arguments.iter().map(AsRef::as_ref).take_while(|word| *word != "--");
    if option.starts_with("--") {
        return given().any(|word| {
            let name = word.split_once('=').map_or(word, |(name, _)| name);
            word == option || (name.len() > 2 && option.starts_with(name))
        });
    }
    let clusters = || given().filter(|word| word.starts_with('-') && !word.starts_with("--"));
    option.chars().all(|letter| clusters().any(|cluster| cluster.contains(letter)))
}

/// How many of git's arguments come before its subcommand.
pub(crate) fn git_subcommand(arguments: &[impl AsRef<str>]) -> usize {
    let mut index = 0;
    while let Some(option) = arguments.get(index).map(AsRef::as_ref).filter(|w| w.starts_with('-'))
    {
        index += 1 + usize::from(GIT_OPTIONS_WITH_VALUE.contains(&option));
    }
    index.min(arguments.len())
}

pub(crate) fn base_name(program: &str) -> &str {
    program.rsplit_once('/').map_or(program, |(_, name)| name)
}
