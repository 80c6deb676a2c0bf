//! `grep` and `rg`, judged as reading each file that they would open.

use std::path::Path;

use globset::{Glob, GlobSet, GlobSetBuilder};
use ignore::{WalkBuilder, overrides::OverrideBuilder, types::TypesBuilder};
use platform::set_in;

use super::{
    Argument, Inspector, Look, Shows, object,
    options::{self, Given},
};

/// What `grep`, `rg` and `git grep` share.
pub(super) const MATCHING: &str = "-A= -B= -C= -F -H -P -a -c -e= -i -l -m= -n -o -q -v -w \
    --after-context= --before-context= --context= --count --files-with-matches \
    --files-without-match --fixed-strings --ignore-case --invert-match --line-number --max-count= \
    --only-matching --quiet --regexp= --text --word-regexp";
const GREP: &str = "-# -E -G -I -L -R -b -h -r -s -x --color? --exclude= --exclude-dir= \
    --extended-regexp --include= --no-filename --perl-regexp --recursive --with-filename";
const RIPGREP: &str = "-. -I -M= -N -S -T= -U -g= -s -t= -x --case-sensitive --color= --column \
    --count-matches --files --glob= --heading --hidden --json --max-columns= --max-depth= \
    --multiline --no-filename --no-heading --no-ignore --no-line-number --no-messages --pcre2 \
    --smart-case --sort= --type= --type-not= --vimgrep --with-filename";

impl Inspector<'_> {
    pub(super) fn grep(&mut self, arguments: &[Argument]) -> Look {
        let mut given = options::read(arguments, &[MATCHING, GREP])?;
        given.take_pattern()?;
        self.paths(&given.operands, Shows::Contents)?;
        if !given.has("-R -r --recursive") {
            return Ok(());
        }
        // With both, their order decides. It is safe to take every file as searched that either leaves.
        let mut filters = given.options.iter().map(|(name, _)| *name);
        let first = filters.find(|name| matches!(*name, "--include" | "--exclude"));
        let included = names(&given, "--include").filter(|_| first == Some("--include"));
        let excluded = names(&given, "--exclude").filter(|_| !given.has("--include"));
        let excluded_folders = names(&given, "--exclude-dir");
        self.search(&given, |_, walk| {
            let [included, excluded, excluded_folders] =
                [&included, &excluded, &excluded_folders].map(Clone::clone);
            walk.standard_filters(false).follow_links(given.has("-R")).filter_entry(move |entry| {
                let is_in = |names: &GlobSet| names.is_match(entry.file_name());
                if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                    return !excluded_folders.as_ref().is_some_and(is_in);
                }
                included.as_ref().is_none_or(is_in) && !excluded.as_ref().is_some_and(is_in)
            });
            Ok(())
        })
    }

    pub(super) fn ripgrep(&mut self, arguments: &[Argument]) -> Look {
        if set_in(&self.judge.grant.variables, "RIPGREP_CONFIG_PATH").is_some() {
            return object("`RIPGREP_CONFIG_PATH` gives it further options");
        }
        let mut given = options::read(arguments, &[MATCHING, RIPGREP])?;
        if given.has("--files") {
            self.known_folders()?;
            return self.paths(&given.operands, Shows::Names);
        }
        given.take_pattern()?;
        self.paths(&given.operands, Shows::Contents)?;
        self.search(&given, |folder, walk| {
            let (mut globs, mut types) = (OverrideBuilder::new(folder), TypesBuilder::new());
            given.values("-g --glob").try_for_each(|glob| globs.add(glob).map(drop))?;
            types.add_defaults();
            given.values("-t --type").for_each(|name| _ = types.select(name));
            let ignores = !given.has("--no-ignore");
            walk.standard_filters(ignores).git_global(false).hidden(!given.has("-. --hidden"));
            if ignores {
                walk.add_custom_ignore_filename(".rgignore");
            }
            walk.overrides(globs.build()?).types(types.build()?);
            Ok(())
        })
    }

    /// `narrow` is given the shell's folder, and leaves out of a walk what the program would.
    fn search(
        &mut self,
        given: &Given,
        narrow: impl Fn(&Path, &mut WalkBuilder) -> Result<(), ignore::Error>,
    ) -> Look {
        let roots = given.operands.iter().flat_map(Argument::texts);
        // A glob leaves a word even if it matches nothing, so only no operand means this folder.
        let roots: Vec<_> = roots.chain(given.operands.is_empty().then_some("")).collect();
        for folder in self.known_folders()? {
            for root in &roots {
                let mut walk = WalkBuilder::new(folder.join(root));
                narrow(&folder, &mut walk).or_else(|error| object(error.to_string()))?;
                for entry in walk.build().flatten() {
                    if entry.file_type().is_some_and(|kind| kind.is_file()) {
                        self.path(entry.path(), Shows::Contents)?;
                    } else {
                        self.count()?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// The globs of an option, unless grep could read one of them in another way than globset.
fn names(given: &Given, option: &'static str) -> Option<GlobSet> {
    let mut names = GlobSetBuilder::new();
    for glob in given.values(option) {
        if !glob.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"*._-".contains(&byte)) {
            return None;
        }
        names.add(Glob::new(glob).ok()?);
    }
    names.build().ok()
}
