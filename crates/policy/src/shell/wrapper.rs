//! Programs that run what their arguments say.

use std::ops::Range;

use super::{Word, base_name, has_option};

pub(super) enum Inner {
    /// These words of the wrapper are a command.
    Command(Range<usize>),
    /// Shell code, given as words that are joined by spaces.
    Script(Vec<Word>),
    /// Shell code from standard input.
    Input,
}

/// How to find the end of a wrapper's own arguments.
struct Syntax {
    /// The letters of the short options that take a value.
    short: &'static str,
    /// The long options that take a value.
    long: &'static str,
    /// How many operands come before the command.
    operands: usize,
}

fn syntax(program: &str) -> Option<Syntax> {
    let (short, long, operands) = match program {
        "builtin" | "busybox" | "command" | "nohup" | "setsid" | "unbuffer" => ("", "", 0),
        "chroot" => ("", "groups userspec", 1),
        "chrt" | "taskset" => ("", "", 1),
        "doas" => ("Cu", "", 0),
        "env" => ("CPSau", "argv0 chdir split-string unset", 0),
        "exec" => ("a", "", 0),
        "flock" => ("Ew", "conflict-exit-code timeout wait", 1),
        "ionice" => ("cn", "class classdata", 0),
        "nice" => ("n", "adjustment", 0),
        "pkexec" => ("", "user", 0),
        "stdbuf" => ("eio", "error input output", 0),
        "strace" => ("EIOPSXabeopsu", "output trace", 0),
        "sudo" => ("CDRTUghprtu", "chdir chroot close-from group host prompt role type user", 0),
        "time" => ("fo", "format output", 0),
        "timeout" => ("ks", "kill-after signal", 1),
        "watch" => ("nq", "equexit interval", 0),
        "xargs" => ("EILPadns", "arg-file delimiter max-args max-chars max-procs", 0),
        "ash" | "bash" | "dash" | "ksh" | "sh" | "zsh" => ("Oo", "init-file rcfile", 0),
        _ => return None,
    };
    Some(Syntax { short, long, operands })
}

/// What the command made of `words` goes on to run.
pub(super) fn inner(words: &[Word]) -> Vec<Inner> {
    let Some((name, arguments)) = words.split_first() else { return Vec::new() };
    let program = base_name(&name.text);
    let script = |word: &Word| Inner::Script(vec![word.clone()]);
    let operands = || arguments.iter().skip_while(|word| word.text == "--");
    match program {
        "eval" => vec![Inner::Script(operands().cloned().collect())],
        "trap" => operands().take(1).filter(|w| !w.text.starts_with('-')).map(script).collect(),
        "alias" => (arguments.iter().filter_map(|word| word.text.split_once('=')))
            .map(|(_, code)| script(&Word::literal(code)))
            .collect(),
        "." | "source" => operands().next().and_then(script_file).into_iter().collect(),
        "su" => value_of(arguments, 'c', "--command").iter().map(script).collect(),
        "find" => find_actions(words),
        _ => syntax(program)
            .and_then(|syntax| wrapped(program, &syntax, words))
            .into_iter()
            .collect(),
    }
}

fn wrapped(program: &str, syntax: &Syntax, words: &[Word]) -> Option<Inner> {
    let start = syntax.end(words);
    let (options, rest) = (&words[1..start], &words[start..]);
    let has = |option| has_option(options, option);
    match program {
        "command" if has("-v") || has("-V") => return None,
        "watch" => return Some(Inner::Script(rest.to_vec())),
        "flock" if rest.first().is_some_and(|word| matches!(&*word.text, "-c" | "--command")) => {
            return Some(Inner::Script(rest[1..].to_vec()));
        }
        "env" => {
            if let Some(split) = value_of(options, 'S', "--split-string") {
                return Some(Inner::Script([&[Word::literal("env"), split], rest].concat()));
            }
        }
        shell if shell.ends_with("sh") => {
            return match rest.first() {
                _ if has("--version") => None,
                Some(code) if has("-c") => Some(Inner::Script(vec![code.clone()])),
                Some(file) if !has("-s") => script_file(file),
                _ => Some(Inner::Input),
            };
        }
        _ => {}
    }
    let assignments = rest.iter().take_while(|word| word.text.contains('=')).count();
    let start = start + if matches!(program, "env" | "sudo" | "time") { assignments } else { 0 };
    (start < words.len()).then_some(Inner::Command(start..words.len()))
}

impl Syntax {
    /// The index of the first word that is not the wrapper's own.
    fn end(&self, words: &[Word]) -> usize {
        let mut index = 1;
        while let Some(word) = words.get(index).filter(|word| word.text.starts_with(['-', '+'])) {
            index += 1;
            let takes_next = match word.text.strip_prefix("--") {
                Some("") => break,
                Some(name) => self.long.split(' ').any(|long| long.starts_with(name)),
                None => word.text.find(|c| self.short.contains(c)) == Some(word.text.len() - 1),
            };
            index += usize::from(takes_next);
        }
        words.len().min(index + self.operands)
    }
}

/// A script on disk is a program like any other, but these hold code that the line supplies.
fn script_file(file: &Word) -> Option<Inner> {
    let streams = ["/dev/stdin", "/dev/fd/", "/proc/self/fd/"];
    streams.iter().any(|stream| file.text.starts_with(stream)).then_some(Inner::Input)
}

fn value_of(arguments: &[Word], short: char, long: &str) -> Option<Word> {
    arguments.iter().enumerate().find_map(|(index, word)| {
        let attached = match word.text.strip_prefix(long) {
            Some(rest) => rest.trim_start_matches('='),
            None if word.text.starts_with("--") => return None,
            None => word.text.strip_prefix('-')?.split_once(short)?.1,
        };
        if attached.is_empty() {
            arguments.get(index + 1).cloned()
        } else {
            Some(Word::literal(attached))
        }
    })
}

fn find_actions(words: &[Word]) -> Vec<Inner> {
    let mut actions = Vec::new();
    let mut start = None;
    for (index, word) in words.iter().enumerate() {
        match (start, word.text.as_str()) {
            (None, "-exec" | "-execdir" | "-ok" | "-okdir") => start = Some(index + 1),
            (Some(from), end) if end == ";" || (end == "+" && words[index - 1].text == "{}") => {
                actions.push(Inner::Command(from..index));
                start = None;
            }
            _ => {}
        }
    }
    actions.extend(start.map(|from| Inner::Command(from..words.len())));
    actions
}
