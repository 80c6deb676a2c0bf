//! The history as a provider receives it.

use std::borrow::Cow;

use serde_json::{Value, value::RawValue};

use crate::ToolSpec;

/// A history that every provider accepts: it begins and ends on the user's side, no text is
/// blank, call ids are unique, and each call carries its result.
#[derive(Debug)]
pub struct View<'a> {
    pub system: Cow<'a, str>,
    pub tools: &'a [ToolSpec],
    /// User turns may follow one another.
    pub turns: Vec<Turn<'a>>,
}

#[derive(Debug)]
pub enum Turn<'a> {
    User(Cow<'a, str>),
    Model {
        /// Empty only beside calls.
        text: Cow<'a, str>,
        exchanges: Vec<Exchange<'a>>,
        /// When present, it is sent in place of the text and the calls.
        native: Option<&'a RawValue>,
    },
}

/// A call together with its result.
#[derive(Debug)]
pub struct Exchange<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    /// Always an object.
    pub arguments: Cow<'a, Value>,
    pub output: &'a str,
    pub is_error: bool,
}
