//! What a rule is about: a tool, and the start of its command, path or URL.
//!
//! The Go program shares the rules file, so patterns are written in its words.

mod flaw;
mod spelling;

use std::{
    fmt,
    path::{Component, Path, PathBuf},
    str::FromStr,
};

use serde::Deserialize;
use url::Url;

pub use self::flaw::Flaw;
use self::spelling::{plain, unquoted};
use crate::operation::Operation;

/// A prefix of a call, such as `@coder exec --cmd git push`.
/// Two patterns are equal if they mean the same, however they are spaced or quoted.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    text: String,
    /// `@coder`, `@park` or `@mcp`.
    family: String,
    /// `exec`, `read`, `delay` and so on. Empty for the whole family.
    tool: String,
    pub(crate) subject: Subject,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Any,
    Command(Vec<String>),
    Path(PathBuf),
    Url(Url),
    /// An MCP server's name, and perhaps that of one of its tools.
    Names(Vec<String>),
    /// An argument that rules do not look at, such as `--term`.
    Other(String),
}

/// The family, the tool and the option with which a pattern names `operation`.
fn spelling_of(operation: Operation) -> [&'static str; 3] {
    match operation {
        Operation::Exec => ["@coder", "exec", "--cmd"],
        Operation::Read => ["@coder", "read", "--file"],
        Operation::Search => ["@coder", "search", "--dir"],
        Operation::Write => ["@coder", "write", "--file"],
        Operation::Edit => ["@coder", "patch", "--file"],
        Operation::Delay => ["@park", "delay", ""],
        Operation::Until => ["@park", "until", ""],
        Operation::ForUrl => ["@park", "for_url", "--url"],
        Operation::ForCmd => ["@park", "for_cmd", "--cmd"],
        Operation::ForExit => ["@park", "for_exit", "--cmd"],
        Operation::ForSignal => ["@park", "for_signal", ""],
        Operation::ForMcp => ["@park", "for_mcp", ""],
        Operation::Mcp => ["@mcp", "", ""],
    }
}

impl Pattern {
    /// The pattern for one call, given the words of its command, or its path or URL.
    pub(crate) fn of(operation: Operation, words: &[&str]) -> Option<Pattern> {
        let [family, tool, option] = spelling_of(operation);
        // Without its words, the pattern would cover every call of the tool.
        if words.is_empty() && !option.is_empty() {
            return None;
        }
        let words = shlex::try_join(words.iter().copied()).ok()?;
        let parts = [family, tool, option, &words].into_iter().filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(" ").parse().ok()
    }

    pub(crate) fn is_about(&self, operation: Operation) -> bool {
        let [family, tool, _] = spelling_of(operation);
        self.family == family && (self.tool.is_empty() || self.tool == tool)
    }

    /// The words that a command must begin with, if this is about commands.
    pub fn command(&self) -> Option<&[String]> {
        if let Subject::Command(words) = &self.subject { Some(words) } else { None }
    }

    /// Whether this spells out `line` letter for letter.
    pub(crate) fn spells_out(&self, line: &str) -> bool {
        self.text.strip_prefix("@coder exec --cmd ") == Some(line.trim())
    }

    /// How specific it is, counted in words and path components.
    pub(crate) fn length(&self) -> usize {
        let subject = match &self.subject {
            Subject::Any => 0,
            Subject::Other(_) => 1,
            Subject::Command(words) | Subject::Names(words) => words.len(),
            Subject::Path(path) => 1 + path.components().count(),
            Subject::Url(url) => 1 + segments(url).count() + url.query_pairs().count(),
        };
        usize::from(!self.tool.is_empty()) + subject
    }
}

impl FromStr for Pattern {
    type Err = Flaw;

    fn from_str(given: &str) -> Result<Pattern, Flaw> {
        let text = match unquoted(&plain(given)) {
            "" => return Err(Flaw::Empty),
            long if long.starts_with('@') => long.to_owned(),
            short => format!("@coder exec --cmd {short}"),
        };
        let (family, rest) = first_word(&text);
        if family.eq_ignore_ascii_case("@mcp") {
            if text != given {
                return text.parse();
            }
            let subject = if rest.is_empty() { Subject::Any } else { Subject::Names(split(rest)) };
            return Ok(Pattern { text, family: "@mcp".to_owned(), tool: String::new(), subject });
        }
        let (tool, argument) = first_word(rest);
        let (family, tool) = (family.to_ascii_lowercase(), tool.to_ascii_lowercase());
        let tool = match (family.as_str(), tool.as_str()) {
            ("@coder", "edit") => "patch",
            ("@park", "sleep" | "timer") => "delay",
            ("@park", "at") => "until",
            ("@park", "url" | "http" | "poll_url") => "for_url",
            ("@park", "cmd" | "shell" | "poll_cmd") => "for_cmd",
            (_, tool) => tool,
        };
        let (option, value) = option_and_value(argument);
        let runs = matches!(tool, "exec" | "for_cmd" | "for_exit");
        // Around one word, a shell's quotes may be needed: `'$a'` is not `$a`.
        let is_wrapped = |bare: &str| runs && (bare.contains(' ') || value.starts_with('`'));
        let bare = Some(unquoted(value))
            .filter(|bare| is_wrapped(bare) && !bare.is_empty())
            .unwrap_or(value);
        let text = [&text[..text.len() - value.len()], bare].concat();
        // One pair of quotes may have hidden another, and what is saved must read back the same.
        if text != given {
            return text.parse();
        }
        let subject = Subject::parse(tool, option, value);
        Ok(Pattern { text, family, tool: tool.to_owned(), subject })
    }
}

impl Subject {
    fn parse(tool: &str, option: &str, value: &str) -> Subject {
        let words = split(value);
        let whole = if let [word] = &words[..] { word } else { value };
        let other = || Subject::Other(format!("{option} {value}"));
        match (tool, option) {
            (_, "" | "cmd" | "command" | "file" | "dir" | "path" | "url") if value.is_empty() => {
                Subject::Any
            }
            ("exec" | "for_cmd" | "for_exit", "" | "cmd" | "command") => Subject::Command(words),
            ("read" | "search" | "write" | "patch", "" | "file" | "dir" | "path") => Subject::Path(
                Path::new(whole).components().filter(|part| *part != Component::CurDir).collect(),
            ),
            ("for_url", "" | "url") => {
                let scheme = if whole.contains("://") { "" } else { "http://" };
                Url::parse(&format!("{scheme}{whole}")).map_or_else(|_| other(), Subject::Url)
            }
            _ => other(),
        }
    }
}

/// Whether `url` is at or below `prefix`. A `generous` match ignores the scheme, and the port
/// unless `prefix` has one.
pub(crate) fn url_starts_with(url: &Url, prefix: &Url, generous: bool) -> bool {
    let host = |url: &Url| url.host_str().map(|host| host.trim_end_matches('.').to_owned());
    let same_service = if generous {
        prefix.port().is_none_or(|port| url.port_or_known_default() == Some(port))
    } else {
        url.scheme() == prefix.scheme() && url.port() == prefix.port()
    };
    let mut path = segments(url);
    host(url) == host(prefix)
        && same_service
        && segments(prefix).all(|segment| path.next() == Some(segment))
        && prefix.query_pairs().all(|wanted| url.query_pairs().any(|pair| pair == wanted))
}

/// Splits text as a shell would, or at its spaces if the quotes do not pair up.
pub(crate) fn split(text: &str) -> Vec<String> {
    shlex::split(text)
        .filter(|words| !words.is_empty())
        .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect())
}

fn segments(url: &Url) -> impl Iterator<Item = &str> {
    url.path().split('/').filter(|segment| !segment.is_empty())
}

fn option_and_value(argument: &str) -> (&str, &str) {
    let Some(named) = argument.strip_prefix("--") else { return ("", argument) };
    named
        .split_once(|letter: char| letter == '=' || letter.is_whitespace())
        .map_or((named, ""), |(option, value)| (option, value.trim_start()))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

impl TryFrom<String> for Pattern {
    type Error = Flaw;

    fn try_from(text: String) -> Result<Pattern, Flaw> {
        text.parse()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        self.family == other.family && self.tool == other.tool && self.subject == other.subject
    }
}

impl Eq for Pattern {}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}
