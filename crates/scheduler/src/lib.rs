//! What a wait is, when it is due, and its probes.
