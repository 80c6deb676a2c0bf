//! Programs that run what their arguments say.

use std::ops::Range;

use super::{Command, Word, base_name, has_option};

pub(super) enum Inner {
    /// These words of the wrapper are a command.
    Command(Range<usize>),
    /// Shell code, given as words that are joined by spaces.
    Script(Vec<Word>),
    /// Shell code from standard input.
    Input,
    /// Something that the line does not spell out.
    Unknown,
}

const SHELLS: &[&str] = &["ash", "bash", "dash", "ksh", "sh", "zsh"];

/// How to find the end of a wrapper's own arguments.
struct Syntax {
    /// The letters of the short options that take a value.
    short: &'static str,
    /// The letters of those whose value, if they have one, is in the same word.
    attached: &'static str,
    /// Whether values follow in words of their own, wherever their letters stand: `-oc pipefail`.
    is_shell: bool,
    /// The long options that take a value.
    long: &'static str,
    /// How many operands come before the command.
    operands: usize,
}

fn syntax(program: &str) -> Option<Syntax> {
    let is_shell = SHELLS.contains(&program);
    let (short, long, operands) = match program {
        "builtin" | "busybox" | "command" | "jobs" | "nohup" | "setsid" | "unbuffer" => ("", "", 0),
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
        _ if is_shell => ("Oo", "init-file rcfile", 0),
        _ => return None,
    };
    let attached = if program == "xargs" { "eil" } else { "" };
    Some(Syntax { short, attached, is_shell, long, operands })
}

/// What `command` goes on to run.
pub(super) fn inner(command: &Command) -> Vec<Inner> {
    let words = command.own();
    let Some((name, arguments)) = words.split_first() else { return Vec::new() };
    let program = base_name(&name.text);
    let script = |word: &Word| Inner::Script(vec![word.clone()]);
    let operands = || arguments.iter().skip_while(|word| word.text == "--");
    let has = |options: &[&str]| options.iter().any(|option| has_option(arguments, option));
    match program {
        "eval" => vec![Inner::Script(operands().cloned().collect())],
        "trap" => operands().take(1).filter(|w| !w.text.starts_with('-')).map(script).collect(),
        "alias" => (arguments.iter().filter_map(|word| word.text.split_once('=')))
            .flat_map(|(_, code)| [script(&Word::literal(code)), Inner::Unknown])
            .collect(),
        "compgen" | "mapfile" | "readarray" if has(&["-C", "-W"]) => vec![Inner::Unknown],
        "jobs" if !has(&["-x"]) => Vec::new(),
        "." | "source" => operands().next().and_then(script_file).into_iter().collect(),
        "su" => value_of(arguments, 'c', "--command").iter().map(script).collect(),
        "find" => find_actions(words),
        _ => {
            let Some(syntax) = syntax(program) else { return Vec::new() };
            let start = syntax.end(words);
            let inner = wrapped(program, start, words);
            let is_open = is_left_open(program, command, start, inner.as_ref());
            inner.into_iter().chain(is_open.then_some(Inner::Unknown)).collect()
        }
    }
}

/// Whether an expansion, or the input of `xargs`, can change what the wrapper runs.
fn is_left_open(program: &str, command: &Command, start: usize, inner: Option<&Inner>) -> bool {
    let words = command.own();
    let own_words = match inner {
        Some(Inner::Command(wrapped)) => wrapped.start,
        _ if program == "command" && start < words.len() => return false,
        _ => words.len().min(start + 1),
    };
    if words[1..own_words].iter().any(|word| word.may_be_several) {
        return true;
    }
    let Some(name) = words.get(own_words).filter(|_| program == "xargs") else {
        return command.open_ended && own_words == words.len() && !SHELLS.contains(&program);
    };
    let options = &words[1..start];
    let placeholder = match value_of(options, 'I', "--replace=") {
        Some(word) => word.text,
        None if has_option(options, "-i") || has_option(options, "--replace") => "{}".to_owned(),
        None => return false,
    };
    let holds_it = |word: &Word| word.text.contains(&placeholder);
    holds_it(name)
        || (syntax(base_name(&name.text)).is_some() && words[start..].iter().any(holds_it))
}

/// `start` is the index of the first word after the wrapper's own.
fn wrapped(program: &str, start: usize, words: &[Word]) -> Option<Inner> {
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
        shell if SHELLS.contains(&shell) => {
            let has_plus_c =
                options.iter().any(|it| it.text.starts_with('+') && it.text.contains('c'));
            return match rest.first() {
                _ if has("--version") => None,
                Some(code) if has("-c") || has_plus_c => Some(Inner::Script(vec![code.clone()])),
                Some(file) if !has("-s") => script_file(file),
                _ => Some(Inner::Input),
            };
        }
        _ => {}
    }
    let precedes_command = |word: &&Word| match program {
        "time" if matches!(&*word.text, "!" | "coproc") => true,
        "env" | "sudo" | "time" => word.text.contains('='),
        _ => false,
    };
    let start = start + rest.iter().take_while(precedes_command).count();
    (start < words.len()).then_some(Inner::Command(start..words.len()))
}

impl Syntax {
    /// The index of the first word that is not the wrapper's own.
    fn end(&self, words: &[Word]) -> usize {
        let mut index = 1;
        while let Some(word) = words.get(index).filter(|word| word.text.starts_with(['-', '+'])) {
            index += 1;
            let takes_value = |letter| self.short.contains(letter);
            index += match word.text.strip_prefix("--") {
                Some("") => break,
                Some(name) => self.long.split(' ').any(|long| long.starts_with(name)).into(),
                None if self.is_shell => word.text.matches(takes_value).count(),
                None => {
                    let first = word.text.find(|c| takes_value(c) || self.attached.contains(c));
                    (first == Some(word.text.len() - 1) && word.text.ends_with(takes_value)).into()
                }
            };
        }
        words.len().min(index + self.operands)
    }
}

/// A script on disk is a program like any other, but these hold code that the line supplies.
fn script_file(file: &Word) -> Option<Inner> {
    let descriptors = ["/dev/fd/", "/proc/self/fd/"];
    match descriptors.iter().find_map(|folder| file.text.strip_prefix(folder)) {
        Some("0") => Some(Inner::Input),
        Some(_) => Some(Inner::Unknown),
        None => (file.text == "/dev/stdin").then_some(Inner::Input),
    }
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
