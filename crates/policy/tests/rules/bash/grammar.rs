//! Random shell lines. Each one ends, writes only to `out`, and runs only stand-ins and wrappers.
//!
//! In a form, `%s` is a script, `%q` one in quotes, `%b` one escaped for backticks, `%c` a command,
//! `%w` a word, `%p` a stand-in with its arguments, and `%n` the depth, which keeps names apart.

use fastrand::Rng;

#[rustfmt::skip]
const SCRIPTS: &[&str] = &[
    // Lists and compounds.
    "%s\n%s", "%c; %s", "%c && %s", "! %c || %s", "%c | %s", "%c |& %c", "%c & %s", "%c &&\n%s",
    "( %s\n)", "(%c)", "((%c) )", "( (%c); (%c) )", "{ %s\n}", "time %s", "time -p %c", "! time ! %c",
    "if %c; then %s\nfi", "if ! %c; then :; elif %c; then %s\nelse %c; fi", "until %c; do break; done",
    "for v in %w; do %s\ndone", "for ((i = 0; i < 1; i++)) { %c; }", "while %c; do %s\nbreak; done",
    "case %w in *) %s\n;; esac", "case a in (a|%w) %c;& b) %c;;& esac", "coproc %c", "coproc N { %c; }",
    "select v in a; do %c; break; done <<< 1",
    // Functions.
    "f%n() { %s\n}; f%n", "function f%n { %c; }; f%n", "f%n() (%c); f%n", "f%n() { \"$@\"; }; f%n %p",
    "f%n() { :; } <<< %w; f%n",
    // Comments and continued lines.
    "%c # %p", "%c # \\\n%s", "%c #'\n%c #'", "ok a#b; %c", "ok \\ #; %c", "ok $#; %c", "ok \\\n%p",
    "ok \\\\\n%s", "ok ''#; %c", "ok $(ok)#; %c", "ok a\\\n#; %c", "ok \r#; %c", "ok &\\\n& %c",
    // Redirections and here-documents.
    "%c >out", ">out %c", "2>&1 %c", "%c &>>out", "{fd}>out %c", "%c > >(%c)", "%c < <(%c)",
    "ok <<< %w", "ok >&- %p", "ok <<E%n\n%w\nE%n", "ok <<'E%n'\n%w\nE%n\n%s", "ok <<E\\%n\n%w\nE%n",
    "ok <<-E%n\n\t%w\n\tE%n\n%s", "ok <<E%n; %c\na\nE%n", "ok <<E%n %w\na\nE%n",
    "ok <<E%n $(ok\n%p\nE%n\n)\nE%n", "ok <<E%n '\n' \"$(ok\n%p\nE%n\n)\"\nE%n",
    "ok <<A%n <<'B%n'\n%w\nA%n\n%w\nB%n", "ok <<E%n\nE\\\n%n\n%p\nE%n", "ok <<'E%n'\na\\\nE%n\n%p\nE%n",
    "ok <<E%n\na\\\nE%n\nok '$(%p)'\nE%n", "ok <<$'E%n'\nE%n\n%p\n$E%n", "ok <<E\\\n%n\n$(%p)\nE%n",
    "ok <<\"E\\%n\"\nE\\%n\n%p\nE%n", "ok $((1 << 2))\n%s\n2", "((1 << 2))\n%s\n2",
    // Assignments, tests and arithmetic.
    "v=%w", "v=%w %c", "v+=(%w [1]=%w)", "a[$(%c)]=1", "export v=%w", "declare -a a=(%w)",
    "[[ %w == %w ]]", "[[ a =~ %w ]]", "[ -n %w ]", "(( $(%c) + 1 ))", "v='a[$(%p)]'; ((v))",
    "let 'a[1+$(%p)]'", "[[ 'a[ $(%p)]' -eq 1 ]]", "test -v 'a[$(%p)]'", "declare -a a='($(%p))'",
    "printf -v 'a[$(%p)]' a", "v=%q; $v", "set -- %p; \"$@\"",
    // Code as text.
    "eval %q", "eval -- %p", "trap %q EXIT", "trap -- %q EXIT", "echo %q | sh", "bash <<< %q",
    "sh <<'S%n'\n%s\nS%n", "bash -s a <<S%n\n%p\nS%n", ". <(echo %q)", "source /dev/stdin <<< %q",
    "bash /dev/fd/3 3<<< %q <<< ok", "mapfile -c 1 -C %q <<< a", "compgen -W '$(%p)'", "jobs -x %p",
    "shopt -s expand_aliases; alias a%n=env\na%n %p", "echo %p | xargs env", "echo %q | xargs -I@ sh -c @",
];

#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "ok %w", "ok %w %w", "%p %w", "echo %w", ": %w", "command %c", "command -- %c", "builtin eval %q",
    "exec -a name %p", "env %c", "env -u v A=1 %c", "env -- %c", "env -S '%p'", "env --unset v %c",
    "nice %c", "nice -n 1 %c", "nice -1 %c", "nice --adj=1 %c", "nohup %c", "timeout 60 %c",
    "timeout -k 1 -s TERM 60 %c", "timeout $none 60 %c", "xargs %c", "xargs -n 1 -P1 %c", "xargs -l %c",
    "xargs -es %c", "find . -maxdepth 0 -exec %c \\;", "find . -maxdepth 0 -exec ok {} + -exec %p {} +",
    "sh -c %q", "bash -c %q", "bash -ec -- %q", "bash -o pipefail -c %q", "bash -oc pipefail %q",
    "bash +c %q", "bash $none -c %q", "sh -c '\"$@\"' sh %p",
];

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "$(%s\n)", "\"$(%s\n)\"", "$(%c)", "`%b`", "\"`%b`\"", "<(%s\n)", "a>(%c)", "%w%w", "%q", "{a,%w}",
    "${none:-%w}", "\"${none:-%w}\"", "${none:-'}'%w}", "\"${none:-'$(%p)'}\"", "${PWD/a/%w}", "${PWD#%w}",
    "${a[$(%c)]}", "${PWD:$(%c)}", "$(( $(%c) + 1 ))", "$[`%b` + 1]", "$((%c) )", "$\"$(%c)\"",
    "$(case a in a) %c;; esac)", "$(ok # )\n%c)", "$(ok ')'; %c)", "$(ok <<E%n\n)\nE%n\n%c)",
    "\\$%w", "\\\\%w", "\\'%w\\'", "\"'\"%w\"'\"", "$'\\''%w", "'\\'%w", "\"\\\"$(%c)\"", "$$%w",
    "\"$\\\n(%p)\"", "$\\\n(%p)", "\"`ok \\\"'\\\"; %p; ok \\\"'\\\"`\"", "`ok \\\"; %p; ok \\\"`",
];

const PLAIN_WORDS: &[&str] = &["a", "bad", "'a; bad'", "\"a b\"", "$none", "*", "é", "\\;"];
const ALLOWED: &[&str] = &["ok", "ok bad", "o\\k a", "\"ok\"", "tool show", "tool show push"];
#[rustfmt::skip]
const NOT_ALLOWED: &[&str] = &[
    "other", "tool", "bad", "bad", "bad a", "b\\ad", "\"b\"ad", "b\\\nad", "ba${none}d", "$none bad",
    "{bad,a}", "../bin/bad", "../bin/b?d", "tool push", "tool $none push", "tool pu{s,}h",
];

pub fn line(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let depth = rng.usize(1..=4);
    part(&mut rng, 's', depth)
}

fn part(rng: &mut Rng, kind: char, depth: usize) -> String {
    let forms = match kind {
        'n' => return depth.to_string(),
        'q' => return format!("'{}'", part(rng, 's', depth).replace('\'', r"'\''")),
        'b' => return part(rng, 's', depth).replace('\\', r"\\").replace('`', r"\`"),
        's' if depth > 0 && rng.u8(..3) > 0 => SCRIPTS,
        's' | 'c' if depth > 0 && rng.u8(..4) > 0 => COMMANDS,
        'w' if depth > 0 || rng.bool() => WORDS,
        'w' => PLAIN_WORDS,
        // One command that is found hides any that are missed, so most are allowed.
        _ if rng.u8(..3) > 0 => ALLOWED,
        _ => NOT_ALLOWED,
    };
    let mut pieces = forms[rng.usize(..forms.len())].split('%');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        text += &part(rng, piece.chars().next().unwrap(), depth.saturating_sub(1));
        text += &piece[1..];
    }
    text
}
