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
/// Where a name goes on after one of these, it is about a feature, as `AUTH_PROVIDER` is.
const TOPICS: &[&str] = &["AUTH", "AUTHORIZATION", "COOKIE", "JWT", "OTP", "PRIVATE"];
/// A name that ends in one of these tells something about a secret, as `TOKEN_TTL` does.
#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    "AGE", "ALGORITHM", "AUDIENCE", "BACKEND", "DAYS", "DIR", "DOMAIN", "ENDPOINT", "EXPIRATION",
    "EXPIRES", "EXPIRY", "FIELD", "FILE", "FORMAT", "HEADER", "HOST", "ISSUER", "LENGTH",
    "LIFETIME", "LIMIT", "MINUTES", "MODE", "MODEL", "MS", "NAME", "PATH", "PREFIX", "PROVIDER",
    "REDIRECT", "REGION", "SCOPE", "SECONDS", "SIZE", "TIMEOUT", "TTL", "TYPE", "USER", "USERNAME",
];
/// Keys that open nothing, and tokens that are counted.
#[rustfmt::skip]
const OTHER_MEANINGS: &[&str] = &[
    "CACHE_KEY", "FOREIGN_KEY", "IDEMPOTENCY_KEY", "MAX_TOKENS", "OBJECT_KEY", "PARTITION_KEY",
    "PRIMARY_KEY", "PROJECT_KEY", "RANGE_KEY", "ROUTING_KEY", "ROW_KEY", "SHARD_KEY", "SORT_KEY",
];
/// Hiding anything shorter would garble unrelated output.
const SHORTEST_HIDDEN: usize = 8;
const LONGEST_WORD: usize = 12;
const LONGEST_IDENTIFIER: usize = 20;

pub(super) fn looks_secret(name: &str, value: &str) -> bool {
    has_secret_name(name)
        || is_private_key(value)
        || passwords_in(value).next().is_some()
        || holds_headers(name)
}

/// Of a URL under a plain name it is only the password, so that the host still shows.
pub(super) fn parts_to_hide<'a>(name: &str, value: &'a str) -> impl Iterator<Item = &'a str> {
    let is_headers = holds_headers(name);
    let is_setting = !names_the_secret_itself(name) && is_readable(value);
    let whole = (has_secret_name(name) && !is_setting || is_private_key(value)).then_some(value);
    let headers = value.lines().filter(move |_| is_headers);
    let header_values =
        headers.filter_map(|line| line.split_once(':')?.1.split_whitespace().last());
    let parts = whole.into_iter().chain(passwords_in(value)).chain(header_values).map(str::trim);
    parts.filter(|part| is_worth_hiding(part))
}

pub(super) fn is_worth_hiding(value: &str) -> bool {
    value.len() >= SHORTEST_HIDDEN && !is_word(value) && !is_location(value)
}

/// As `ANTHROPIC_CUSTOM_HEADERS` does. Any of them may be a gateway's key.
pub(super) fn holds_headers(name: &str) -> bool {
    name.to_ascii_uppercase().ends_with("_CUSTOM_HEADERS")
}

fn has_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_telling = SECRET_PARTS.iter().any(|part| name.contains(part))
        || name.split('_').any(|word| SECRET_WORDS.contains(&word));
    is_telling && !HARMLESS.contains(&name.as_str())
}

/// As `PGPASSWORD` and `API_KEY_PROD` do, and `KEYMAP` and `COOKIE_DOMAIN` do not.
fn names_the_secret_itself(name: &str) -> bool {
    let name = name.to_ascii_uppercase().replace("CONNECTION_STRING", "SECRET");
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).collect();
    let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
    let Some(last) = words.last() else { return false };
    let is_telling = |word: &&str| {
        let ends_with = |part| word.ends_with(part) || word.trim_end_matches('S').ends_with(part);
        SECRET_WORDS.contains(word) || word.ends_with("PASS") || SECRET_PARTS.iter().any(ends_with)
    };
    words.iter().any(|word| is_telling(word) && (word == last || !TOPICS.contains(word)))
        && !ATTRIBUTES.contains(last)
        && !OTHER_MEANINGS.iter().any(|other| name.ends_with(other))
}

/// Made of words and numbers, as `bert-base-uncased` and `accounts.User` are.
pub(super) fn is_readable(value: &str) -> bool {
    value.split(|c: char| !c.is_alphanumeric()).all(|piece| {
        let word = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
        piece.len() <= LONGEST_IDENTIFIER
            && (word.len() <= 3
                || word.chars().all(char::is_alphabetic)
                    && (capitals * 3 <= word.len() || capitals == word.len())
                    && word.split(is_vowel).all(|consonants| consonants.len() <= 5))
    })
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
        && is_pronounceable(value)
        && (letters.clone().skip(1).all(|byte| byte.is_ascii_lowercase())
            || letters.all(|byte| byte.is_ascii_uppercase()))
}

fn is_pronounceable(word: &str) -> bool {
    word.matches(is_vowel).count() * 5 >= word.len()
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
        && word.matches(|c: char| "jkqvwxz".contains(c.to_ascii_lowercase())).count() <= 2
}

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter.to_ascii_lowercase())
}

/// A file or a bare server, as in `SSH_KEY_FILE` and `AUTH_URL`.
fn is_location(value: &str) -> bool {
    let server = value.strip_prefix("https://").or_else(|| value.strip_prefix("http://"));
    server.is_some_and(|server| !server.trim_end_matches('/').contains(['/', '@', '?', '#']))
        || ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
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
    #[rustfmt::skip]
    fn settings_show_and_secrets_do_not() {
        let is_hidden = |line: &str| {
            let (name, value) = line.split_once('=').unwrap();
            parts_to_hide(name, value).eq([value])
        };
        for line in [
            "SESSION_COOKIE_NAME=session_id", "PARTITION_KEY=customer_id", "COOKIE_DOMAIN=example.com",
            "AUTH_USER_MODEL=accounts.User", "TOKEN_TTL=86400000", "KEYCLOAK_REALM=my-company",
            "TOKENIZER_MODEL=bert-base-uncased", "KEYMAP=de-latin1", "AUTH_REDIRECT=/dashboard",
            "JWT_PRIVATE_KEY_PATH=./keys/private.pem", "AUTH_CALLBACK=http://localhost:3000/callback",
            "DB_PASSWORD=changeme", "DB_PASSWORD=password", "SECRET_KEY=development",
        ] {
            assert!(!is_hidden(line), "{line}");
        }
        for line in [
            "PGPASSWORD=hunter-22", "APIKEY=my-own-key", "DB_PASSWORD=correct-horse-battery",
            "DB_PASSWORD=86400000", "DB_PASS_2=12345678", "API_TOKEN=kqzvmxwhtrpl", "API_KEY_PROD=my-own-key",
            "BASIC_AUTH=admin:letmein", "COSMOS_PRIMARY_KEY=Zq7Lm2Xv9Rt4Kp8W", "AUTH_HEADER=Basic YWRtaW46cHc=",
            "WEBHOOK_URL=https://chat.example/hooks/team", "DB_CONNECTION_STRING=uid=app;pwd=letmein",
        ] {
            assert!(is_hidden(line), "{line}");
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
