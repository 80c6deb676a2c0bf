//! A sandbox as a profile for macOS's `sandbox-exec`, in which the last rule that matches holds.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use super::Sandbox;
use crate::path::resolve;

const BASE: &str = include_str!("seatbelt.sb");

/// `sandbox-exec` with its options, to which the caller adds `--` and the command.
pub fn command(sandbox: &Sandbox) -> Command {
    let mut profile = Profile { text: BASE.to_owned(), paths: Vec::new() };
    let writable = sandbox.writable.iter().chain([&sandbox.temporary]);
    let mut rules: Vec<_> = writable.map(|it| (it, "allow file-read* file-write*")).collect();
    rules.extend(sandbox.readable.iter().map(|it| (it, "allow file-read*")));
    // Its size and times stay in sight, so git takes a hidden file for unchanged.
    let hidden: Vec<_> =
        sandbox.hidden.iter().chain(sandbox.stand_ins.iter().map(|(path, _)| path)).collect();
    rules.extend(hidden.iter().map(|&it| (it, "deny file-read-data file-write*")));
    rules.sort_by_key(|(path, _)| *path);
    rules.into_iter().for_each(|(path, rule)| profile.add(rule, "subpath", path));

    let resolved = sandbox.frozen.iter().filter_map(|it| resolve(Path::new("/"), it).ok());
    let frozen: Vec<_> = resolved.chain(sandbox.frozen.iter().cloned()).collect();
    frozen.iter().for_each(|path| profile.add("deny file-write*", "subpath", path));
    // Rules go by path, so the folders on the way to one must keep their names.
    let mut folders: Vec<_> = frozen.iter().chain(hidden).flat_map(|it| it.ancestors()).collect();
    folders.retain(|folder| sandbox.writable.iter().any(|root| folder.starts_with(root)));
    folders.sort();
    folders.dedup();
    folders.into_iter().for_each(|it| profile.add("deny file-write-unlink", "literal", it));
    profile.add("allow network-bind network-outbound", "subpath", &sandbox.temporary);

    let mut command = Command::new(&sandbox.program);
    command.arg("-p").arg(profile.text);
    for (number, path) in profile.paths.into_iter().enumerate() {
        let mut definition = OsString::from(format!("-DP{number}="));
        definition.push(path);
        command.arg(definition);
    }
    command
}

/// Paths are passed as parameters, so that none is ever read as a rule.
struct Profile {
    text: String,
    paths: Vec<PathBuf>,
}

impl Profile {
    fn add(&mut self, rule: &str, filter: &str, path: &Path) {
        self.text += &format!("({rule} ({filter} (param \"P{}\")))\n", self.paths.len());
        self.paths.push(path.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deeper_rule_comes_later_and_paths_stay_out_of_the_profile() {
        let command = command(&Sandbox {
            temporary: "/own/tmp".into(),
            writable: vec!["/a\")".into()],
            hidden: vec!["/own".into(), "/a\")/.env".into()],
            ..Sandbox::default()
        });
        let arguments: Vec<_> = command.get_args().map(|it| it.to_str().unwrap()).collect();
        let rules = arguments[1].strip_prefix(BASE).unwrap().lines();
        let verdicts: Vec<_> = rules.map(|rule| rule.split(' ').next().unwrap()).collect();
        assert_eq!(verdicts[..4], ["(allow", "(deny", "(deny", "(allow"]);
        assert_eq!(
            arguments[2..6],
            ["-DP0=/a\")", "-DP1=/a\")/.env", "-DP2=/own", "-DP3=/own/tmp"]
        );
    }
}
