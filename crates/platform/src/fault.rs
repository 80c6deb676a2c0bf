//! Places where a test can make the program fail. Other builds have no trace of them.

/// Panics if `CHATCLI_PANIC_AT` holds this name.
#[cfg(feature = "faults")]
pub fn point(name: &str) {
    assert!(std::env::var_os("CHATCLI_PANIC_AT").is_none_or(|at| at != name), "asked to at {name}");
}

#[cfg(not(feature = "faults"))]
pub fn point(_name: &str) {}
