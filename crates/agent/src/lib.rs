//! The loop, and the host that runs it.
