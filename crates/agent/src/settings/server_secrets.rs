//! Which values in an MCP server's entry are secrets. Settings must show, since a model passes
//! them back as arguments.

use mcp::{Definition, Transport};
use platform::Secret;

use super::secrecy::{is_readable, is_worth_hiding, parts_to_hide};

/// A random part of a URL that is shorter than this is more likely a name than a key.
const SHORTEST_IN_URL: usize = 24;

/// `definition` has its variables filled in.
pub(super) fn in_definition(definition: &Definition) -> Vec<Secret> {
    let table = definition.table().iter();
    let mut secrets: Vec<_> = match definition.transport {
        Transport::Stdio { .. } => table.flat_map(|(name, it)| in_setting(name, it)).collect(),
        Transport::Http { .. } => {
            table.flat_map(|(name, it)| words(it).flat_map(|word| in_setting(name, word))).collect()
        }
    };
    let (line, mut before) = (definition.target(), "");
    for word in words(&line) {
        secrets.extend(in_word(before, word));
        before = word;
    }
    secrets
}

/// People name a server's variables freely, so a random value counts under any name.
pub(super) fn in_setting(name: &str, value: &str) -> Vec<Secret> {
    let is_random = is_worth_hiding(value) && !is_readable(value) && !is_path(value);
    is_random.then(|| secret(name, value)).into_iter().chain(by_name(name, value)).collect()
}

/// As in `--token X`, `--token=X`, `TOKEN=X`, `X-Key: X`, `Bearer X` and URLs.
fn in_word(before: &str, word: &str) -> Vec<Secret> {
    let label = match before.rsplit([':', '=']).next() {
        Some("Bearer" | "Basic") => Some("Authorization"),
        _ if before.starts_with("--no-") || word.starts_with("--") => None,
        _ => before.strip_prefix("--").or(before.strip_suffix(':')),
    };
    let is_name = |name: &str| name.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
    let fields = word.split(['?', '&']).filter_map(|field| field.split_once(['=', ':']));
    let named = label.map(|name| (name, word)).into_iter().chain(fields);
    let named = named.filter(|(name, _)| is_name(name));
    let named = named.flat_map(|(name, value)| by_name(name.trim_start_matches('-'), value));
    let passwords = parts_to_hide("", word).map(|it| secret("PASSWORD", it));
    let is_web = word.starts_with("http://") || word.starts_with("https://");
    let parts = word.split(['/', '?', '&', '=']).skip(3);
    let keys = parts.filter(|it| is_web && it.len() >= SHORTEST_IN_URL && !is_readable(it));
    named.chain(passwords).chain(keys.map(|it| secret("URL_KEY", it))).collect()
}

fn by_name(name: &str, value: &str) -> Vec<Secret> {
    parts_to_hide(&name.replace('-', "_"), value).map(|part| secret(name, part)).collect()
}

fn secret(name: &str, value: &str) -> Secret {
    Secret { name: name.to_owned(), value: value.to_owned() }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().map(|word| word.trim_matches(['"', '\'', ';']))
}

/// Also a list of paths, and one that its server has yet to create.
fn is_path(value: &str) -> bool {
    let first = std::env::split_paths(value).next().filter(|it| it.is_absolute());
    first.is_some_and(|it| it.ancestors().any(|up| up.parent().is_some() && up.exists()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "Zq7Lm2Xv9Rt4Kp8Wn3Hs6Jd1Fb";

    #[test]
    fn keys_are_found_wherever_people_put_them_and_settings_are_not() {
        let run =
            |line: &str| json!({"command": "npx", "args": line.split('|').collect::<Vec<_>>()});
        let with = |name: &str, value: &str| json!({"command": "npx", "env": {name: value}});
        let sent = |name: &str, value: &str| json!({"url": "u", "headers": {name: value}});
        for (entry, hidden) in [
            (run("--api-key|my-own-key"), Some("my-own-key")),
            (run("--access-token=my-own-key"), Some("my-own-key")),
            (run("-e|DB_PASSWORD=my-own-key"), Some("my-own-key")),
            (run("-c|serve --pat 'my-own-key'"), Some("my-own-key")),
            (run("--header|Authorization:Bearer my-own-key"), Some("my-own-key")),
            (run("--header|X-Api-Key: my-own-key"), Some("my-own-key")),
            (run("postgresql://app:my-own-key@db/app"), Some("my-own-key")),
            (json!({"url": "https://a.example/mcp?a=b&apiKey=my-own-key"}), Some("my-own-key")),
            (json!({"url": format!("https://a.example/s/{KEY}/mcp")}), Some(KEY)),
            (with("DB", "postgres://app:my-own-key@tmp/app"), Some("my-own-key")),
            (with("SETTING", KEY), Some(KEY)),
            (sent("X-Auth", "Bearer my-own-key"), Some("my-own-key")),
            (run("-y|@scope/token-server@2026.10.1|--no-auth|some-folder"), None),
            (run("-e|GITHUB_TOKEN|ghcr.io/github/server:2026.10.1"), None),
            (json!({"url": "https://a.example/mcp?project=kqzvmxwhtrplkqzvmxwh"}), None),
            (with("JIRA_USERNAME", "ann@corp.example"), None),
            (with("PROJECT_ID", "12345678"), None),
            (with("STORE", concat!(env!("CARGO_MANIFEST_DIR"), "/x7f9k2q/new.json")), None),
            (sent("X-Toolsets", "repos,issues"), None),
        ] {
            let mut found = in_definition(&Definition::read(&entry).unwrap());
            found.dedup_by(|a, b| a.value == b.value);
            let found: Vec<_> = found.iter().map(|it| &*it.value).collect();
            assert_eq!(found, hidden.as_slice(), "{entry}");
        }
    }
}
