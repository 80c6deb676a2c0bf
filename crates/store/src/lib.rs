//! The journal and the files that hold conversations.
