//! `edit`: one text in a file replaced by another.

use policy::Act;
use transcript::Output;

use crate::{
    arguments::{Field, PATH},
    change::{Plan, load},
    encoding::Format,
    failure::Failure,
    placeholder,
    replace::replace,
    tool::{Change, Context, Definition, Running, Tool},
};

pub const OLD: Field = Field::text("old", r#""let x = 1;""#);
pub const NEW: Field = Field::text("new", r#""let x = 2;""#);
const ALL: Field = Field::flag("all", "true");

pub const DEFINITION: Definition = Definition {
    name: "edit",
    description: "Replace old with new in a file. old must match exactly, and only once unless \
                  all is true. Leave out read's line numbers.",
    required: &[PATH, OLD, NEW],
    optional: &[ALL],
    from_arguments: |arguments| {
        let path = arguments.text(PATH)?.into();
        let old = match arguments.content(OLD)? {
            "" => return Err(OLD.invalid("text that is in the file")),
            old => old.into(),
        };
        let new = arguments.content(NEW)?.into();
        Ok(Box::new(Edit { path, old, new, all: arguments.flag(ALL)? }))
    },
};

#[derive(Debug, Clone)]
struct Edit {
    path: String,
    old: String,
    new: String,
    all: bool,
}

impl Tool for Edit {
    fn name(&self) -> &'static str {
        DEFINITION.name
    }

    fn subject(&self) -> &str {
        &self.path
    }

    fn acts(&self) -> Vec<Act<'_>> {
        vec![Act::Edit(&self.path)]
    }

    fn preview(&self, context: &Context) -> Result<Option<Change>, Output> {
        let change = self.plan(context).map(Plan::into_change);
        change.map_err(|failure| context.cannot("edit", &self.path, failure))
    }

    fn run<'a>(&'a self, context: &'a Context, _: &'a mut dyn FnMut(&[u8])) -> Running<'a> {
        context.off_thread(self, |call, context, _| match call.plan(context) {
            Ok(plan) => plan.into_outcome(),
            Err(failure) => context.cannot("edit", &call.path, failure).into(),
        })
    }
}

impl Edit {
    fn plan(&self, context: &Context) -> Result<Plan, Failure> {
        let (Self { path: name, old, new, all }, secrets) = (self, &context.workplace.secrets);
        let (path, former_bytes) = load(name, context)?;
        let bytes = former_bytes.as_deref().ok_or(Failure::Missing)?;
        let (format, before) = Format::decode(bytes).ok_or(Failure::Binary)?;
        let (after, count) = replace(&before, old, new, *all).map_err(|failure| match failure {
            Failure::NoMatch => placeholder::quoted_in(old, &before, secrets).unwrap_or(failure),
            _ => failure,
        })?;
        let bytes = format.encode(&after)?;
        let summary = match count {
            1 => format!("edited {name}"),
            _ => format!("edited {name} in {count} places"),
        };
        let change = Change { path, before: Some(before.into_owned()), after };
        Plan { change, former_bytes, bytes, summary }.checked(secrets)
    }
}
