//! The programs that only look, with the options that are harmless in both GNU's and BSD's.

use super::{Argument, Look, Shows, git, literal, object};
use crate::{
    act::quoted,
    shell::{Command, Word},
};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A builtin that does nothing worth a line of its own, such as `echo`.
    Filler,
    Cd,
    /// Opens no file. With its options, and how many operands it may have.
    Filter(&'static str, usize),
    /// Its operands are paths. With its options.
    Files(&'static str, Shows),
    Sed,
    Find,
    Grep,
    Ripgrep,
    Git,
}

const LS: &str = "-1 -A -C -F -G -R -S -a -c -d -f -g -h -i -k -l -m -n -o -p -r -s -t -u -x --all \
    --almost-all --classify --color? --directory --full-time --group-directories-first \
    --human-readable --recursive --reverse --sort? --time-style?";
const FIND_TESTS: &str =
    "( ) ! -a -and -empty -executable -ls -not -o -or -print -print0 -prune -quit";
const FIND_TESTS_WITH_VALUE: &str =
    "-iname -ipath -iregex -maxdepth -mindepth -mmin -mtime -name -path -perm -regex -size -type";

pub(super) fn kind(command: &Command) -> Option<Kind> {
    use Shows::{Contents, Names};
    Some(match command.plain_name()? {
        "echo" | "true" => Kind::Filler,
        "cd" => Kind::Cd,
        "pwd" => Kind::Filter("-L -P", 0),
        "tr" => Kind::Filter("-c -d -s", 2),
        // Its second operand is a file to write.
        "uniq" => Kind::Filter("-c -d -i -u", 0),
        "ls" => Kind::Files(LS, Names),
        "du" => Kind::Files("-a -c -d= -h -k -m -s --max-depth=", Names),
        "stat" => Kind::Files("-c= --format=", Names),
        "cat" => Kind::Files("-A -E -T -b -e -n -s -t -v --number", Contents),
        "head" | "tail" => Kind::Files("-# -c= -n= -q -v --bytes= --lines=", Contents),
        "wc" => Kind::Files("-L -c -l -m -w --bytes --chars --lines --words", Contents),
        "nl" => Kind::Files("-b= -w=", Contents),
        "cut" => Kind::Files("-b= -c= -d= -f= -s", Contents),
        "sort" => Kind::Files("-V -b -f -g -h -k= -n -r -s -t= -u", Contents),
        "sed" => Kind::Sed,
        "find" => Kind::Find,
        "grep" | "egrep" | "fgrep" => Kind::Grep,
        "rg" => Kind::Ripgrep,
        "git" if git::may_look(&command.words()[1..]) => Kind::Git,
        _ => return None,
    })
}

/// Whether a name, a glob or a path may mean something else after this command.
#[rustfmt::skip]
pub(super) fn changes_the_shell(command: &Command) -> bool {
    // `{PATH}>file` puts the number of a descriptor in that variable.
    let may_assign = |word: &Word| {
        let name = word.text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        !word.is_known() && name.is_some_and(|name| !name.contains(',') || name.ends_with(']'))
    };
    command.own().iter().any(may_assign) || !command.has_known_name() || matches!(
        command.name(),
        "." | "declare" | "enable" | "exec" | "export" | "getopts" | "hash" | "let" | "mapfile"
        | "popd" | "pushd" | "read" | "readarray" | "readonly" | "set" | "shopt" | "source"
        | "typeset" | "unset"
    ) || command.words().starts_with(&["printf", "-v"])
}

/// Whether its job is to put files, links or git's configuration in new places.
pub(super) fn rearranges_files(command: &Command) -> bool {
    match command.name() {
        "cp" | "install" | "ln" | "mv" | "patch" | "rm" | "rsync" | "tar" | "tee" | "unzip" => true,
        "git" => {
            let words = command.words();
            !git::may_look(&words[1..])
                && !matches!(words.get(1), Some(&("add" | "commit" | "push")))
        }
        _ => false,
    }
}

/// The files of `sed -n 1,20p`. Other scripts can write files and run programs.
pub(super) fn files_of_sed(arguments: &[Argument]) -> Look<&[Argument]> {
    let prints_lines = |part: &str| {
        part.strip_suffix('p')
            .is_some_and(|lines| lines.chars().all(|it| "0123456789,$".contains(it)))
    };
    match arguments {
        [quiet, script, files @ ..]
            if quiet.text == "-n"
                && script.literal()?.split(';').all(prints_lines)
                && !files.iter().any(|file| file.text.starts_with('-')) =>
        {
            Ok(files)
        }
        _ => object("only a script that prints lines by number is known to be harmless"),
    }
}

pub(super) fn roots_of_find(arguments: &[Argument]) -> Look<Vec<Argument>> {
    let is_root = |it: &&Argument| !it.text.starts_with('-') && it.text != "(" && it.text != "!";
    let (roots, tests) = arguments.split_at(arguments.iter().take_while(is_root).count());
    let mut tests = literal(tests)?.into_iter();
    while let Some(test) = tests.next() {
        let is_in = |list: &str| list.split(' ').any(|listed| listed == test);
        if is_in(FIND_TESTS_WITH_VALUE) {
            tests.next();
        } else if !is_in(FIND_TESTS) {
            return object(format!("{} is not known to be harmless", quoted(test)));
        }
    }
    Ok(if roots.is_empty() { vec![Argument::new(".")] } else { roots.to_vec() })
}
