//! A strict mock model and a scratch home for tests.
