//! What a rule can be about. Rules spell it in the Go program's words, and `pattern` translates.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Exec,
    Read,
    Search,
    Write,
    Edit,
    Delay,
    Until,
    ForUrl,
    ForCmd,
    ForExit,
    ForSignal,
    ForMcp,
    Mcp,
}
