//! What every tool supplies, and what it is given.

use std::{
    collections::HashMap,
    fmt::{Debug, Display},
    path::{Path, PathBuf},
    pin::Pin,
    sync::Arc,
};

use platform::{Caller, Workplace, off_thread};
use policy::Act;
use serde_json::{Map, json};
use transcript::{Output, ToolSpec};

use crate::{
    arguments::{Arguments, Field, Result},
    change::Plan,
};

/// What the model is told of a tool, and how a call of it is read.
pub struct Definition {
    pub name: &'static str,
    /// Every request carries this, so each word costs tokens.
    pub description: &'static str,
    pub required: &'static [Field],
    pub optional: &'static [Field],
    pub from_arguments: fn(&Arguments) -> Result<Box<dyn Tool>>,
}

impl Definition {
    pub fn spec(&self) -> ToolSpec {
        let property = |field: &Field| (field.name.into(), json!({ "type": field.json_type }));
        let properties: Map<_, _> = self
            .required
            .iter()
            .chain(self.optional)
            .filter(|it| it.is_listed)
            .map(property)
            .collect();
        let required: Vec<_> = self.required.iter().map(|field| field.name).collect();
        ToolSpec {
            name: self.name.into(),
            description: self.description.into(),
            parameters: json!({ "type": "object", "properties": properties, "required": required }),
        }
    }
}

/// One call of a tool, whose arguments have been checked.
pub trait Tool: Debug + Send + Sync {
    fn name(&self) -> &'static str;

    /// What the user sees after the name, such as the command or the path.
    fn subject(&self) -> &str;

    /// What the call needs permission for. With none, it always runs unasked.
    fn acts(&self) -> Vec<Act<'_>>;

    /// Whether the call asks to run outside the sandbox. That alone grants nothing.
    fn asks_for_outside(&self) -> bool {
        false
    }

    /// Whether the user sees the output, and not only a line about a failure.
    fn shows_output(&self) -> bool {
        false
    }

    /// The change that the call would make to a file, to show when the user is asked. An error is
    /// the output that running it would give. It may block.
    fn preview(&self, _: &Context) -> Result<Option<Change>, Output> {
        Ok(None)
    }

    /// Runs the call. `on_output` takes raw output as it comes, for the screen. The result must
    /// have its secrets hidden. Dropping the future stops the work. All tasks share the thread that
    /// polls it, so work on files goes through `Context::off_thread`.
    fn run<'a>(&'a self, context: &'a Context, on_output: &'a mut dyn FnMut(&[u8])) -> Running<'a>;
}

pub type Running<'a> = Pin<Box<dyn Future<Output = Outcome> + 'a>>;

pub enum Outcome {
    Finished(Finished),
    /// The caller stores how to undo the change, and only then applies it.
    Planned(Plan),
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self::Finished(output.into())
    }
}

/// What a tool needs to know of its conversation.
#[derive(Clone)]
pub struct Context {
    pub workplace: Arc<Workplace>,
    /// The fingerprint of each resolved path when this conversation last read or wrote it.
    pub seen: Arc<HashMap<PathBuf, String>>,
    pub may_search: Arc<MaySearch>,
}

/// Whether a search of one resolved path may show the file at another.
type MaySearch = dyn Fn(&Path, &Path) -> bool + Send + Sync;

impl Context {
    /// Runs a call on a thread of its own.
    pub(crate) fn off_thread<T: Tool + Clone + 'static>(
        &self,
        call: &T,
        work: fn(&T, &Self, &Caller) -> Outcome,
    ) -> Running<'static> {
        let (call, context) = (call.clone(), self.clone());
        Box::pin(off_thread(move |caller| work(&call, &context, caller)))
    }
    /// The output of a call that failed, such as "cannot read a.txt: No such file".
    pub(crate) fn cannot(&self, verb: &str, object: &str, cause: impl Display) -> Output {
        let text = format!("cannot {verb} {object}: {cause}");
        Output::error(self.workplace.secrets.hide(&text).into_owned())
    }
}

/// A call's output, and what it did to a file. `Output::ok(text).into()` touched none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finished {
    pub output: Output,
    /// The resolved path and fingerprint of the file that was read or written.
    pub seen: Option<(PathBuf, String)>,
    pub change: Option<Change>,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        Self { output, seen: None, change: None }
    }
}

/// A file's decoded text before and after a call, for a diff. Secrets are hidden in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Resolved.
    pub path: PathBuf,
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
}
