//! Git's subcommands that only look, judged as reading each file whose contents they would print.

use std::{collections::BTreeSet, path::Path};

use super::{
    Argument, Inspector, Look, Shows, object,
    options::{self, Given},
    programs,
    repository::Git,
    search::MATCHING,
};
use crate::{act::quoted, shell::git_subcommand};

/// The options that decide which commits and files are shown.
const SELECTING: &str = "-# -E -F -G= -M? -S= -i -n= --after= --all --author= --before= --branches? \
    --cached --committer= --diff-filter= --find-renames? --first-parent --follow --grep= \
    --max-count= --merge-base --merges --no-merges --no-renames --remotes? --reverse --since= \
    --skip= --staged --tags? --topo-order --until=";
const LAYOUT: &str = "-b -w -z --abbrev? --abbrev-commit --color? --date= --decorate? --exit-code \
    --format? --graph --ignore-all-space --ignore-blank-lines --ignore-space-change --left-right \
    --no-color --no-decorate --no-ext-diff --no-textconv --oneline --pretty?";
const PATCH: &str =
    "-U? -W -p -u --check --color-words --function-context --patch --unified? --word-diff?";
const NO_PATCH: &str =
    "-s --name-only --name-status --no-patch --numstat --quiet --shortstat --stat? --summary";
const STATUS: &str = "-b -s -u? -z --ahead-behind --branch --ignored? --long --porcelain? --short \
    --show-stash --untracked-files?";
const LISTING: &str = "--color? --list --no-color --sort?";

fn syntax(subcommand: &str) -> Option<&'static [&'static str]> {
    Some(match subcommand {
        "status" => &[STATUS],
        "diff" | "log" | "show" => &[SELECTING, LAYOUT, PATCH, NO_PATCH],
        "grep" => &[MATCHING, "-E -I -L -h --extended-regexp --heading --no-color"],
        "blame" => &["-L= -e -l -s -w --date= --line-porcelain --porcelain"],
        "ls-files" => &["-c -d -m -o -s -z --cached --deleted --error-unmatch --exclude-standard \
            --full-name --modified --others --stage"],
        "rev-parse" => &["-q --abbrev-ref --git-dir --is-inside-work-tree --quiet --short? \
            --show-prefix --show-toplevel --verify"],
        "branch" => &[LISTING, "-a -r -v --all --remotes --show-current --verbose"],
        "tag" => &[LISTING, "-l"],
        "remote" => &["-v --verbose"],
        _ => return None,
    })
}

/// Whether these arguments of `git` name a subcommand that is on the list.
pub(super) fn may_look(arguments: &[&str]) -> bool {
    match &arguments[git_subcommand(arguments)..] {
        // With an operand, these make or change something.
        ["branch" | "remote" | "tag", rest @ ..] => {
            rest.iter().all(|word| word.starts_with('-') && *word != "-")
        }
        [subcommand, ..] => syntax(subcommand).is_some(),
        [] => false,
    }
}

impl Inspector<'_> {
    pub(super) fn git(&mut self, arguments: &[Argument]) -> Look {
        self.known_folders()?.iter().try_for_each(|folder| self.git_in(folder, arguments))
    }

    fn git_in(&mut self, folder: &Path, arguments: &[Argument]) -> Look {
        let mut folder = folder.to_owned();
        let mut arguments = arguments.iter();
        let (subcommand, syntax) = loop {
            let word = arguments.next().map_or(Ok(""), Argument::literal)?;
            match (word, syntax(word)) {
                (_, Some(syntax)) => break (word, syntax),
                ("-P" | "--no-pager" | "--no-optional-locks", _) => {}
                ("-C", _) => {
                    folder.push(arguments.next().map_or(Ok(""), Argument::literal)?);
                    self.path(&folder, Shows::Names)?;
                    folder = self.judge.places.locate(&folder).real;
                }
                _ => return object(format!("{} is not known to be harmless", quoted(word))),
            }
        };
        let mut given = options::read(arguments.as_slice(), syntax)?;
        check_values(&given)?;
        match subcommand {
            "grep" => given.take_pattern()?,
            "branch" | "remote" | "tag" if !given.operands.is_empty() => {
                return object("it has an operand");
            }
            _ => {}
        }
        let shows = if subcommand == "blame" { Shows::Contents } else { Shows::Names };
        for text in given.operands.iter().flat_map(Argument::texts) {
            self.path(&folder.join(text), shows)?;
        }

        let git = Git::new(&self.judge.grant.variables, &folder, self.deadline);
        let top = git.harmless_repository()?;
        let printed = match subcommand {
            "diff" | "log" | "show" => self.changed_files(&git, subcommand, &given)?,
            "grep" => searched_files(&git, &given)?,
            _ => return Ok(()),
        };
        let top = top.unwrap_or(folder);
        let look = printed.iter().try_for_each(|name| self.path(&top.join(name), Shows::Contents));
        self.withheld.extend(look.clone().err());
        look
    }

    /// The files that `diff`, `log` or `show` would print from, by their paths in the repository.
    fn changed_files(&self, git: &Git, subcommand: &str, given: &Given) -> Look<BTreeSet<String>> {
        let (operands, paths) =
            given.operands.split_at(given.before_dashes.unwrap_or(given.operands.len()));
        let (mut files, mut revisions) = (BTreeSet::new(), Vec::new());
        for operand in operands.iter().flat_map(Argument::texts) {
            let (revision, file) = operand
                .split_once(':')
                .map_or((operand, None), |(revision, file)| (revision, Some(file)));
            match file {
                None => revisions.push(operand),
                Some(file)
                    if subcommand == "show" && !revision.contains('{') && !file.contains(':') =>
                {
                    let is_relative = file.starts_with("./") || file.starts_with("../");
                    let prefix = if is_relative {
                        git.run(&["rev-parse", "--show-prefix"])?
                    } else {
                        String::new()
                    };
                    files.insert(format!("{}{file}", prefix.trim_end_matches('\n')));
                }
                Some(_) => {
                    return object(format!("which file {} names is not clear", quoted(operand)));
                }
            }
            // A blob or a tree that is named by its hash has no path to judge.
            let mut ends = revision.split("...").flat_map(|range| range.split(".."));
            if subcommand != "log"
                && let Some(end) = ends.find(|end| git.is_other_than_commit(end))
            {
                return object(format!("which file {} names is not clear", quoted(end)));
            }
        }
        // `-S` and `-G` print nothing of a file, but tell what it holds.
        let prints =
            given.has(PATCH) || given.has("-G -S") || (subcommand != "log" && !given.has(NO_PATCH));
        if !prints || (revisions.is_empty() && !files.is_empty()) {
            return Ok(files);
        }
        // What is staged or committed by then cannot be listed yet.
        if self.line.commands().any(|it| it.name() == "git" && programs::kind(it).is_none()) {
            return object("the line may change what it finds");
        }

        let selecting: Vec<_> = given.words(SELECTING).collect();
        let mut listing = vec![subcommand, "--name-status", "-z", "--format=", "--no-relative"];
        listing.extend((subcommand != "diff").then_some("--no-show-signature"));
        // A graph changes the order, and so which commits are the first few.
        listing.extend(given.has("--graph").then_some("--topo-order"));
        listing.extend(selecting.iter().map(String::as_str).chain(revisions));
        listing.extend(given.before_dashes.map(|_| "--"));
        listing.extend(paths.iter().flat_map(Argument::texts));
        let listed = git.run(&listing)?;
        let mut fields = listed.split('\0').filter(|field| !field.is_empty());
        while let Some(field) = fields.next() {
            // A tag's message may come first. A rename or a copy has a score and two names.
            let status = field.rsplit('\n').next().unwrap_or(field);
            let has_two =
                status.starts_with(['R', 'C']) && status.ends_with(|it: char| it.is_ascii_digit());
            files.extend(fields.by_ref().take(1 + usize::from(has_two)).map(str::to_owned));
        }
        Ok(files)
    }
}

fn searched_files(git: &Git, given: &Given) -> Look<BTreeSet<String>> {
    let mut maybe_revisions = given
        .operands
        .iter()
        .take(given.before_dashes.unwrap_or(usize::MAX))
        .flat_map(Argument::texts);
    if let Some(revision) = maybe_revisions.find(|text| git.resolves(text)) {
        return object(format!("it searches the revision {}", quoted(revision)));
    }
    let mut listing = vec!["ls-files", "-z", "--full-name", "--recurse-submodules", "--"];
    listing.extend(given.operands.iter().flat_map(Argument::texts));
    Ok(git.run(&listing)?.split_terminator('\0').map(str::to_owned).collect())
}

fn check_values(given: &Given) -> Look {
    // Some of git's parsers take `--` or an option for what it is, even where a value is due.
    if given
        .values(SELECTING)
        .chain(given.values("--date"))
        .any(|it| it.is_empty() || it.starts_with('-'))
    {
        return object("an option has no plain value");
    }
    let mut placeholders = given.values("--format --pretty").flat_map(|it| it.split('%').skip(1));
    if placeholders.any(|it| it.trim_start_matches(['+', '-', ' ']).starts_with('G')) {
        return object("its format runs a program to check signatures");
    }
    Ok(())
}
