//! Which variables are secret, and which part of a value is kept out of output.

use std::path::Path;

/// A name is secret if it holds one of these, or has one of the short ones as a whole word.
const SECRET_PARTS: &[&str] = &[
    "KEY",
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "PRIVATE",
    "COOKIE",
    "WEBHOOK",
    "BEARER",
    "AUTHORIZATION",
    "CONNECTION_STRING",
];
const SECRET_WORDS: &[&str] = &["PASS", "PW", "PWD", "PAT", "AUTH", "DSN", "JWT", "CREDS", "OTP"];
/// They only look secret, and commands or their output need them.
const HARMLESS: &[&str] = &["PWD", "SSH_AUTH_SOCK", "CHATCLI_PASS_ENV", "GOPRIVATE"];
/// Hiding anything shorter would garble unrelated output.
const SHORTEST_HIDDEN: usize = 8;
const LONGEST_WORD: usize = 12;

pub(super) fn looks_secret(name: &str, value: &str) -> bool {
    has_secret_name(name) || is_private_key(value) || passwords_in(value).next().is_some()
}

/// Of a URL under a plain name it is only the password, so that the host still shows.
pub(super) fn parts_to_hide<'a>(name: &str, value: &'a str) -> impl Iterator<Item = &'a str> {
    let whole = (has_secret_name(name) || is_private_key(value)).then_some(value);
    let parts = whole.into_iter().chain(passwords_in(value)).map(str::trim);
    parts.filter(|part| is_worth_hiding(part))
}

pub(super) fn is_worth_hiding(value: &str) -> bool {
    value.len() >= SHORTEST_HIDDEN && !is_word(value) && !is_location(value)
}

fn has_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_telling = SECRET_PARTS.iter().any(|part| name.contains(part))
        || name.split('_').any(|word| SECRET_WORDS.contains(&word));
    is_telling && !HARMLESS.contains(&name.as_str())
}

fn is_private_key(value: &str) -> bool {
    value.contains("PRIVATE KEY-----")
}

/// In URLs, and after `password=`.
fn passwords_in(value: &str) -> impl Iterator<Item = &str> {
    let in_urls = value.split("://").skip(1).filter_map(|after_scheme| {
        let (user, rest) = after_scheme.split_once(':')?;
        // The password may itself hold an `@`, and so may the path after the host.
        let first = rest.find('@')?;
        let authority = rest[first..].split(['/', '?', ',', ' ']).next()?;
        (!user.contains('/')).then_some(&rest[..first + authority.rfind('@')?])
    });
    let lowercase = value.to_ascii_lowercase();
    let labels = lowercase.match_indices("password=");
    let starts: Vec<_> = labels.map(|(at, label)| at + label.len()).collect();
    let labelled = starts.into_iter().filter_map(|start| match value[start..].chars().next() {
        Some(quote @ ('"' | '\'')) => value[start..].split(quote).nth(1),
        // Where semicolons part the fields, a password may hold the other two.
        _ if value.contains(';') => value[start..].split(';').next(),
        _ => value[start..].split(['&', ' ']).next(),
    });
    in_urls.chain(labelled)
}

/// Such as `postgres`, `Password` or `DISABLED`.
fn is_word(value: &str) -> bool {
    let mut letters = value.bytes();
    value.len() <= LONGEST_WORD
        && letters.clone().all(|byte| byte.is_ascii_alphabetic())
        && (letters.clone().skip(1).all(|byte| byte.is_ascii_lowercase())
            || letters.all(|byte| byte.is_ascii_uppercase()))
}

/// A file or a bare server, as in `SSH_KEY_FILE` and `AUTH_URL`.
fn is_location(value: &str) -> bool {
    let server = value.strip_prefix("https://").or_else(|| value.strip_prefix("http://"));
    server.is_some_and(|server| !server.trim_end_matches('/').contains(['/', '@', '?', '#']))
        || Path::new(value).is_absolute() && Path::new(value).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name_or_by_a_password_in_the_value() {
        for (name, value, secret) in [
            ("GITHUB_TOKEN", "x", true),
            ("npm_config__auth", "x", true),
            ("PGPASSWORD", "x", true),
            ("MYSQL_PWD", "x", true),
            ("DATABASE_URL", "postgres://app:hunter2@db/app", true),
            ("CACHE", "redis://:a/b@cache", true),
            ("DB", "host=db Password=hunter2", true),
            ("DATABASE_URL", "postgres://app@db:5432/app", false),
            ("PWD", "/work", false),
            ("PATH", "/usr/bin:/bin", false),
            ("GIT_AUTHOR_NAME", "x", false),
            ("SSH_AUTH_SOCK", "/tmp/agent", false),
        ] {
            assert_eq!(looks_secret(name, value), secret, "{name}={value}");
        }
    }

    #[test]
    fn only_what_is_worth_it_is_hidden() {
        for (name, value, hidden) in [
            ("TOKEN", " hunter-22\n", &["hunter-22"][..]),
            ("TOKEN", "hunter2", &[]),
            ("DB_PASSWORD", "postgres", &[]),
            ("DB_PASSWORD", "correcthorsebattery", &["correcthorsebattery"]),
            ("AUTH_URL", "http://localhost:3000/", &[]),
            ("KEY_FOLDER", env!("CARGO_MANIFEST_DIR"), &[]),
            ("STAGE", "production-2", &[]),
            ("DB", "postgres://app:postgres@db/app", &[]),
            ("DB", "postgres://app:p@ss:w0rd@db/a@b", &["p@ss:w0rd"]),
            ("DB", "Server=db;Password=hunter-22;User=app", &["hunter-22"]),
            ("DB", "password='a b c d e' host=db", &["a b c d e"]),
        ] {
            assert_eq!(parts_to_hide(name, value).collect::<Vec<_>>(), hidden, "{name}={value}");
        }
    }
}
