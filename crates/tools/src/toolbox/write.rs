//! `write`: a whole file.

use platform::file::size;
use policy::Act;
use transcript::Output;

use crate::{
    arguments::{Field, PATH},
    change::{Plan, load},
    encoding::Format,
    failure::Failure,
    replace::with_endings_of,
    tool::{Change, Context, Definition, Running, Tool},
};

pub const CONTENT: Field = Field::text("content", r#""hello\n""#);

pub const DEFINITION: Definition = Definition {
    name: "write",
    description: "Create or replace a file, and its folders.",
    required: &[PATH, CONTENT],
    optional: &[],
    from_arguments: |arguments| {
        let path = arguments.text(PATH)?.into();
        Ok(Box::new(Write { path, content: arguments.content(CONTENT)?.into() }))
    },
};

#[derive(Debug, Clone)]
struct Write {
    path: String,
    content: String,
}

impl Tool for Write {
    fn name(&self) -> &'static str {
        DEFINITION.name
    }

    fn subject(&self) -> &str {
        &self.path
    }

    fn acts(&self) -> Vec<Act<'_>> {
        vec![Act::Write(&self.path)]
    }

    fn preview(&self, context: &Context) -> Result<Option<Change>, Output> {
        let change = self.plan(context).map(Plan::into_change);
        change.map_err(|failure| context.cannot("write", &self.path, failure))
    }

    fn run<'a>(&'a self, context: &'a Context, _: &'a mut dyn FnMut(&[u8])) -> Running<'a> {
        context.off_thread(self, |call, context, _| match call.plan(context) {
            Ok(plan) => plan.into_outcome(),
            Err(failure) => context.cannot("write", &call.path, failure).into(),
        })
    }
}

impl Write {
    fn plan(&self, context: &Context) -> Result<Plan, Failure> {
        let (path, former_bytes) = load(&self.path, context)?;
        let (mut after, mut stored, mut remark) = (self.content.clone(), None, "");
        let before = match former_bytes.as_deref().map(|bytes| (bytes, Format::decode(bytes))) {
            None => None,
            Some((bytes, None)) => Some(format!("(binary data, {})\n", size(bytes.len() as u64))),
            // `read` shows neither the encoding nor the line endings, so the model cannot keep them.
            Some((_, Some((format, before)))) => {
                after = with_endings_of(&before, format.without_mark(&self.content))?;
                stored = format.encode(&after).ok();
                if stored.is_none() {
                    remark =
                        ". It is now in UTF-8, since its former encoding cannot hold this text";
                }
                Some(before.into_owned())
            }
        };
        let bytes = stored.unwrap_or_else(|| after.clone().into_bytes());
        let verb = if before.is_some() { "replaced" } else { "created" };
        let summary = format!("{verb} {} ({}){remark}", self.path, size(bytes.len() as u64));
        let change = Change { path, before, after };
        Plan { change, former_bytes, bytes, summary }.checked(&context.workplace.secrets)
    }
}
