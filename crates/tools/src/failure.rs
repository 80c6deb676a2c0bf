use std::io;

use platform::file::size;

use crate::limits::FILE_LIMIT;

/// Why a tool did not do its work, in words that tell the model what to do next.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Image(#[from] transcript::ImageError),
    #[error("it has changed since you last read it; read it again first")]
    Stale,
    #[error("it is read-only")]
    ReadOnly,
    #[error("it does not exist; use `write` to create it")]
    Missing,
    #[error("it is not a text file")]
    Binary,
    #[error("it would be over the limit of {}", size(FILE_LIMIT))]
    TooLarge,
    #[error("it is in Windows-1252, which has no `{0}`; use other text, or convert the file first")]
    Unencodable(char),
    #[error(
        "`old` does not occur in it; read the file and copy the text exactly, without line numbers"
    )]
    NoMatch,
    #[error("`old` occurs {0} times; include more of the text around it, or set `all` to true")]
    Ambiguous(usize),
    #[error(
        "where you see {0}, the file holds a secret that is hidden from you, and this call would \
         not keep it; use `edit` on the text around it, with {0} in neither `old` nor `new`"
    )]
    Placeholder(String),
    #[error("`old` and `new` are the same")]
    SameText,
    #[error("`offset` is past the end; the last line is {0}")]
    PastTheEnd(usize),
    #[error("it is kept out of searches; `read` can ask the user for it")]
    NotSearchable,
    #[error("`pattern` is not a valid regex; put \\ before a literal ( [ {{ or the like\n{0}")]
    Pattern(#[from] grep_regex::Error),
    #[error("`glob` is not valid; a right one is *.rs\n{0}")]
    Glob(#[from] ignore::Error),
}
