//! The tools as a model calls them, on real files and a real shell.
#![cfg(test)]

mod change;
#[cfg(unix)]
mod exec;
#[cfg(unix)]
mod links;
mod parse;
mod read;
mod search;

use std::{cell::RefCell, collections::HashMap, fs, path::PathBuf, sync::Arc};

use platform::Workplace;
use serde_json::Value;
use tempfile::TempDir;
use tools::{ArgumentError, Context, Finished, Outcome, Tool};
use transcript::Call;

fn read_call(name: &str, arguments: &Value) -> Result<Box<dyn Tool>, ArgumentError> {
    tools::read(&Call { id: "1".into(), name: name.into(), arguments: arguments.clone() })
}

/// A conversation in a folder of its own.
struct Project {
    _folder: TempDir,
    workplace: Workplace,
    seen: RefCell<HashMap<PathBuf, String>>,
}

impl Project {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let directory = platform::path::real(folder.path()).unwrap();
        let variables = [("PATH".into(), "/usr/bin:/bin".into())].into();
        Self {
            _folder: folder,
            workplace: Workplace {
                directory,
                variables,
                secrets: Default::default(),
                sandbox: None,
            },
            seen: RefCell::default(),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.workplace.directory.join(name)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn get(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn context(&self) -> Context {
        Context {
            workplace: Arc::new(self.workplace.clone()),
            seen: Arc::new(self.seen.borrow().clone()),
            may_search: Arc::new(|_, file| !file.ends_with(".env")),
        }
    }

    /// Also checks that the preview foretold what the call did.
    async fn call(&self, name: &str, arguments: Value) -> Finished {
        let tool = read_call(name, &arguments).unwrap();
        let context = self.context();
        let preview = tool.preview(&context);
        let finished = match tool.run(&context, &mut |_| {}).await {
            Outcome::Finished(finished) => finished,
            Outcome::Planned(plan) => plan.apply(&*tool, &context).await.unwrap(),
        };
        match preview {
            Ok(change) => assert_eq!(change, finished.change),
            Err(output) => assert_eq!(output, finished.output),
        }
        self.seen.borrow_mut().extend(finished.seen.clone());
        finished
    }

    async fn ok(&self, name: &str, arguments: Value) -> String {
        let output = self.call(name, arguments).await.output;
        assert!(!output.is_error, "{}", output.text);
        output.text
    }

    async fn fails(&self, name: &str, arguments: Value, reason: &str) {
        let output = self.call(name, arguments).await.output;
        assert!(output.is_error && output.text.contains(reason), "{output:?} lacks {reason:?}");
    }
}
