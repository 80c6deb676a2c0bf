//! Which calls may run unasked.
