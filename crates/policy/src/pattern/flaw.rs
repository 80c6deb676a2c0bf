//! Why a pattern cannot match the calls that it was written for.

use super::{Pattern, Subject, spelling::is_curly};

const CODER_TOOLS: &[&str] = &["exec", "read", "search", "write", "patch"];
const PARK_MODES: &[&str] =
    &["delay", "until", "for_url", "for_cmd", "for_exit", "for_signal", "for_mcp"];
/// The Go program shares the rules file, and has these tools too, besides its `git-…` ones.
const GO_TOOLS: &[&str] = &["clean", "delegate", "multipatch", "rollback", "test", "tree"];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error(
        "a pattern cannot be empty; give one such as `git push` or `@coder write --file docs/`"
    )]
    Empty,
    #[error(
        "it names no tool; write a command such as `git push`, `@coder` with one of {}, `@park` with one of {}, or `@mcp SERVER`",
        CODER_TOOLS.join(", "),
        PARK_MODES.join(", ")
    )]
    Tool,
    #[error("rules look only at a command (--cmd), a path (--file) or a valid URL (--url)")]
    Argument,
    #[error(
        "write `@mcp SERVER` for all of a server's tools, or `@mcp SERVER TOOL` for one, with no wildcard"
    )]
    Names,
    #[error("its quotes do not pair up; write it as `{0}`")]
    Quotes(String),
    #[error("`{0}` starts with a typographic dash; type `-` or `--`")]
    Dash(String),
    #[error("`{0}` is no program; give the command's first words, such as `git push`")]
    Program(String),
    #[error(
        "patterns have no wildcards; give the first words of a command, or a file, folder or URL"
    )]
    Wildcard,
    #[error("patterns have no wildcards, and cover whatever follows them; write it as `{0}`")]
    Star(String),
    #[error("a rule names one command, with no `,` or `;` after it; write it as `{}`", .0.join("` and `"))]
    List(Vec<String>),
    #[error("`~` and variables are not expanded here; write the full path")]
    Unexpanded,
}

impl Pattern {
    /// What keeps a rule with this pattern from doing what it says.
    pub(crate) fn flaw_in_rule(&self, restricts: bool) -> Option<Flaw> {
        let tools = match self.family.as_str() {
            "@coder" => CODER_TOOLS,
            "@park" => PARK_MODES,
            "@mcp" => &[],
            _ => return Some(Flaw::Tool),
        };
        if !self.tool.is_empty() && !tools.contains(&self.tool.as_str()) {
            return Some(Flaw::Tool);
        }
        match &self.subject {
            Subject::Any => None,
            Subject::Other(_) => Some(Flaw::Argument),
            Subject::Names(names) => {
                let is_odd = |name: &String| {
                    name.is_empty()
                        || name.starts_with("--")
                        || name.contains(['*', ','])
                        || name.contains(is_quote)
                };
                (names.len() > 2 || names.iter().any(is_odd)).then_some(Flaw::Names)
            }
            Subject::Command(words) => (self.flaw_in_quotes())
                .or_else(|| flaw_in_command(words))
                .or_else(|| flaw_in_restriction(words).filter(|_| restricts)),
            Subject::Url(url) => url.as_str().contains('*').then_some(Flaw::Wildcard),
            Subject::Path(path) => match path.to_string_lossy() {
                text if text.contains('*') => Some(Flaw::Wildcard),
                text if text.starts_with('$') => Some(Flaw::Unexpanded),
                text if text.starts_with(is_quote) => Some(self.without_quotes()),
                _ => (!restricts && path.starts_with("~")).then_some(Flaw::Unexpanded),
            },
        }
    }

    /// Whether it is about a tool or an argument that the Go program's rules may name.
    pub(crate) fn may_be_for_go(&self) -> bool {
        let is_ours = |name: &str| CODER_TOOLS.contains(&name) || PARK_MODES.contains(&name);
        match self.family.as_str() {
            "@coder" if self.tool.starts_with("git") || GO_TOOLS.contains(&&*self.tool) => true,
            "@coder" | "@park" => is_ours(&self.tool) && matches!(self.subject, Subject::Other(_)),
            "@mcp" => false,
            // Its plugins may have a `read` or a `search` too, but take no command.
            family => {
                !matches!(self.subject, Subject::Command(_))
                    && !is_ours(family.trim_start_matches('@'))
            }
        }
    }

    fn flaw_in_quotes(&self) -> Option<Flaw> {
        // A here-document may hold a lone quote.
        let is_unpaired = !self.text.contains('\n') && shlex::split(&self.text).is_none();
        let is_curled = self.text.ends_with(is_curly) && !self.text.contains(['\'', '"']);
        (is_unpaired || is_curled).then(|| self.without_quotes())
    }

    fn without_quotes(&self) -> Flaw {
        Flaw::Quotes(self.text.replace(is_quote, ""))
    }
}

fn flaw_in_command(words: &[String]) -> Option<Flaw> {
    let name = words.first()?;
    if name.contains('*') || words.iter().any(|word| word.trim_end_matches(')').ends_with(":*")) {
        return Some(Flaw::Wildcard);
    }
    let is_program = !matches!(name.as_str(), "" | "$" | "#")
        && !name.starts_with(|first| first == '-' || is_curly(first))
        && !name.starts_with("Bash(")
        && (name.contains(['/', '=', '$']) || !name.contains(' '));
    if !is_program {
        return Some(Flaw::Program(name.clone()));
    }
    let is_option = |word: &&String| word.starts_with(['‐', '‑', '–', '—', '−']);
    words.iter().find(is_option).cloned().map(Flaw::Dash)
}

/// Taken letter for letter, these would let through what they were written to stop.
fn flaw_in_restriction(words: &[String]) -> Option<Flaw> {
    let takes_separators = ["awk", "column", "cut", "find", "paste", "sed", "sort", "tr"];
    let ends_command = |word: &String| word.ends_with([',', ';']);
    if words.iter().any(ends_command) && !takes_separators.contains(&words.first()?.as_str()) {
        let commands = words.split_inclusive(ends_command).map(|command| command.join(" "));
        let commands = commands.map(|command| command.trim_end_matches([',', ';', ' ']).to_owned());
        return Some(Flaw::List(commands.collect()));
    }
    // With a `/` or a `.`, it is a glob that a command may well hold, as in `rm -rf /*`.
    let is_starred = |word: &String| word.ends_with('*') && !word.contains(['/', '.']);
    words.iter().any(is_starred).then(|| {
        let bare = words.iter().map(|word| word.trim_end_matches('*'));
        Flaw::Star(bare.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    })
}

fn is_quote(letter: char) -> bool {
    matches!(letter, '\'' | '"' | '`') || is_curly(letter)
}
