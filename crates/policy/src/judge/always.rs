//! The rule that an answer of "always" saves for a command.

use super::danger;
use crate::shell::{Command, base_name};

/// The starts of commands that do one job, whatever follows. `_` stands for the name of a script
/// or a target.
#[rustfmt::skip]
const JOBS: &[(&str, &[&str])] = &[
    ("cargo", &["bench", "build", "check", "clippy", "doc", "fmt", "nextest run", "test", "tree"]),
    ("go", &["build", "fmt", "mod tidy", "test", "vet"]),
    ("npm pnpm yarn bun", &["ci", "run _", "test"]),
    ("pnpm yarn", &["build", "lint"]),
    ("make just gradle ./gradlew mvn ./mvnw rake", &["_"]),
    ("deno dotnet swift mix zig", &["build", "test"]),
    ("python python3", &["-m mypy", "-m pytest", "-m unittest"]),
    ("node", &["--test"]),
    ("ruff", &["check", "format"]),
    ("git", &["add", "commit"]),
    ("ctest eslint gofmt jest mypy phpunit prettier pytest rspec rustfmt tsc vitest", &[""]),
];
/// Programs that run the command after them, with how many words they take first.
const RUNNERS: &[(&str, usize)] = &[
    ("bundle exec", 2),
    ("nice", 1),
    ("npx", 1),
    ("poetry run", 2),
    ("timeout", 2),
    ("uv run", 2),
];
const INTERPRETERS: &str =
    "ash awk bash bun dash deno fish ksh lua node perl php python ruby sh zsh";
/// One more argument gives these another address, file or command.
const OPEN_ENDED: &str = "curl eval nc rsync scp ssh wget";

/// The words of the rule, or `None` if every rule for the command would be wider than it seems.
pub(super) fn rule_for(command: &Command) -> Option<Vec<&str>> {
    let mut words = command.words();
    // Rules for these cover exactly their words.
    if danger::of(&words).is_some() {
        return Some(words);
    }
    if let Some(length) =
        job(&words).filter(|&length| command.own()[..length].iter().all(|it| it.is_known()))
    {
        words.truncate(length);
        return Some(words);
    }
    (!is_open_ended(&words)).then_some(words)
}

/// How many of the words name a job.
fn job(words: &[&str]) -> Option<usize> {
    let runner = RUNNERS.iter().find(|(runner, _)| length_of(runner, words).is_some());
    let skipped = runner.map_or(0, |(_, length)| *length);
    let (name, arguments) = words.get(skipped..)?.split_first()?;
    let jobs =
        JOBS.iter().filter(|(programs, _)| is_in(programs, name)).flat_map(|(_, jobs)| *jobs);
    jobs.filter_map(|job| length_of(job, arguments)).map(|length| skipped + 1 + length).next()
}

/// The number of words in `start`, if `words` begin with them.
fn length_of(start: &str, words: &[&str]) -> Option<usize> {
    let start: Vec<_> = start.split_whitespace().collect();
    let fits = |(wanted, word): (&&str, &&str)| {
        wanted == word || (*wanted == "_" && !word.starts_with('-') && !word.contains('='))
    };
    start.iter().zip(words.get(..start.len())?).all(fits).then_some(start.len())
}

fn is_open_ended(words: &[&str]) -> bool {
    let Some((name, arguments)) = words.split_first() else { return true };
    let name =
        base_name(name).trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let has_operand = arguments.iter().any(|word| !word.starts_with('-'));
    match (name, arguments) {
        // What follows a script, or the code of a shell or Python, is only its arguments.
        ("bash" | "python" | "sh", ["-c", _, ..]) | ("python", ["-m", _, _, ..]) => false,
        (_, ["--version"]) if !is_in(OPEN_ENDED, name) => false,
        _ if is_in(INTERPRETERS, name) => {
            arguments.first().is_none_or(|word| word.starts_with('-'))
        }
        _ if is_in("cargo docker find git go kill mv npm npx rm rmdir", name) => !has_operand,
        _ => is_in(OPEN_ENDED, name),
    }
}

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
