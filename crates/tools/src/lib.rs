//! The tools that the model works with.
