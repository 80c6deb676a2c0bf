//! Calls brush-parser, but only on input that it gets through quickly.
//!
//! Its tokenizer recurses at each expansion, and its grammar backtracks: each `case` or
//! parenthesis around a token can double the number of times that the token is read.

use brush_parser::{
    ParserOptions, Token, TokenizerError, ast::Program, parse_tokens, uncached_tokenize_str,
};

use super::{MAX_LEVELS, ParseError, document};

/// Bounds the tokenizer's recursion without knowing yet which expansions are quoted or closed.
const MAX_EXPANSIONS: usize = 2048;
/// In bytes tokenized and tokens read, for a line and all that is nested in it.
const BUDGET: usize = 4 << 20;

pub(super) struct Parser {
    budget: usize,
}

impl Parser {
    pub fn new() -> Parser {
        Parser { budget: BUDGET }
    }

    pub fn program(&mut self, script: &str) -> Result<Program, ParseError> {
        let tokens = self.tokenize(script)?;
        document::check_openings(script, self)?;
        self.check_nesting(&tokens)?;
        parse_tokens(&tokens, &options()).map_err(|_| ParseError::Syntax)
    }

    /// The length of the `$(…)`, `${…}` or `$[…]` that starts `text` and ends in `closer`.
    pub fn expansion_length(&mut self, text: &str, closer: char) -> Result<usize, ParseError> {
        for (index, _) in text.match_indices(closer) {
            match self.tokenize(&text[..=index]) {
                Err(ParseError::Syntax) => {}
                outcome => return outcome.map(|_| index + 1),
            }
        }
        Err(ParseError::Syntax)
    }

    pub fn spend(&mut self, work: usize) -> Result<(), ParseError> {
        self.budget = self.budget.checked_sub(work).ok_or(ParseError::TooDeep)?;
        Ok(())
    }

    fn tokenize(&mut self, text: &str) -> Result<Vec<Token>, ParseError> {
        self.spend(text.len())?;
        let expansions = expansions_in(text);
        if expansions > MAX_EXPANSIONS {
            return Err(ParseError::TooDeep);
        }
        // Around an expansion, a `<<` with no word makes the tokenizer lose lines or panic.
        if expansions > 0 && text.split("<<").skip(1).any(lacks_word) {
            return Err(ParseError::Syntax);
        }
        tokens_of(text).map_err(|_| ParseError::Syntax)
    }

    /// May overestimate the depth: every word that could open a construct counts, but only those
    /// that surely close one.
    fn check_nesting(&mut self, tokens: &[Token]) -> Result<(), ParseError> {
        // `!` and `coproc` nest without a closing word, so they are counted apart.
        let mut repeats = tokens.chunk_by(|a, b| a.to_str() == "!" && b.to_str() == "!");
        let coprocesses = tokens.iter().filter(|token| token.to_str() == "coproc");
        if repeats.any(|run| run.len() > MAX_LEVELS) || coprocesses.count() > MAX_LEVELS {
            return Err(ParseError::TooDeep);
        }
        // For each open construct, its closer and how often a token within it may be read.
        let mut open: Vec<(&str, usize)> = Vec::new();
        let text_at = |index: usize| tokens.get(index).map_or("", Token::to_str);
        for (index, token) in tokens.iter().enumerate() {
            let back = |steps: usize| text_at(index.wrapping_sub(steps));
            if matches!(back(2), "<<" | "<<-") {
                continue;
            }
            let (text, next) = (token.to_str(), text_at(index + 1));
            // The grammar panics on a file descriptor that does not fit.
            if next.starts_with(['<', '>'])
                && text.bytes().all(|byte| byte.is_ascii_digit())
                && text.parse::<i32>().is_err()
                && !text.is_empty()
            {
                return Err(ParseError::Syntax);
            }
            let (closer, reads) = open.last().copied().unwrap_or(("", 1));
            self.spend(reads.saturating_mul(subscript_work(text)))?;
            let ends_command = matches!(
                back(1),
                ";" | "&" | "\n" | ";;" | ";&" | ";;&" | ")" | "}" | "]]" | "fi" | "done" | "esac"
            );
            match text {
                "(" => open.push((")", reads * 2)),
                "case" => open.push(("esac", reads * 2)),
                "{" => open.push(("}", reads)),
                "if" => open.push(("fi", reads)),
                "for" | "while" | "until" => open.push(("done", reads)),
                "[[" => open.push(("]]", reads)),
                // The grammar would take this for one more pattern.
                "esac" if matches!(next, ")" | "|") => {}
                _ if text == closer && (ends_command || matches!(text, ")" | "]]")) => {
                    _ = open.pop()
                }
                _ => {}
            }
            if open.len() > MAX_LEVELS {
                return Err(ParseError::TooDeep);
            }
        }
        Ok(())
    }
}

pub(super) fn tokens_of(text: &str) -> Result<Vec<Token>, TokenizerError> {
    // The tokenizer never returns if the input ends on the line of a `<<''`.
    uncached_tokenize_str(&format!("{text}\n\n\n"), &options().tokenizer_options())
}

/// How many `$(`, `${` and `$[` there are, quoted or not.
pub(super) fn expansions_in(text: &str) -> usize {
    text.split('$').skip(1).filter(|rest| rest.starts_with(['(', '{', '['])).count()
}

fn lacks_word(text: &str) -> bool {
    let text = text.trim_start_matches(['-', ' ', '\t']);
    text.starts_with([')', ';', '&', '|', '\r', '\x0c'])
        || text.starts_with("''")
        || text.starts_with("\"\"")
}

/// Every word like `name[…` is tried as an assignment, by a grammar that backtracks at each bracket.
fn subscript_work(word: &str) -> usize {
    let after_name = word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    if after_name.len() == word.len() || !after_name.starts_with('[') {
        return 1;
    }
    after_name.matches(['[', '(', '{']).fold(word.len(), |work, _| work.saturating_mul(5))
}

/// As in `bash -c`, where `!(x)` runs `x`.
fn options() -> ParserOptions {
    ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() }
}
