//! Files in the `mcpServers` form that other agents read too.

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Map, Value};

/// A server as it is written, with its `${NAME}`s.
#[derive(Clone, PartialEq, Eq)]
pub struct Definition {
    pub transport: Transport,
    pub timeout: Option<Duration>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Transport {
    Stdio { command: String, args: Vec<String>, env: Table, cwd: Option<String> },
    Http { url: String, headers: Table },
}

type Table = BTreeMap<String, String>;

/// Why a file or one of its entries is of no use. It quotes no value, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it is not valid JSON: {0}")]
    Json(String),
    #[error(r#"it must be written like {{"mcpServers": {{"NAME": {{"command": "PROGRAM"}}}}}}"#)]
    Form,
    #[error("it needs a `command` or a `url`")]
    NoTarget,
    #[error("its `{0}` must be {1}")]
    Field(&'static str, &'static str),
    #[error(
        "it uses the old HTTP+SSE transport, which chatcli does not speak; give it the type `http` \
         and the server's Streamable HTTP address, which often ends in /mcp"
    )]
    Sse,
    #[error("it signs in with OAuth, which chatcli cannot do yet; give it a token in `headers`")]
    OAuth,
    #[error("chatcli does not run its `headersHelper`; give it `headers` instead")]
    HeadersHelper,
    #[error("chatcli cannot ask for its `${{input:…}}`; write ${{NAME}}, and set that variable")]
    Input,
    #[error("it is disabled")]
    Disabled,
    #[error("it needs the variable {0}; set that, or give it a default with ${{{0}:-VALUE}}")]
    Unset(String),
}

/// A file's JSON, with all that chatcli has no use for.
pub struct Config(Map<String, Value>);

impl Config {
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let text = if text.trim().is_empty() { "{}" } else { text };
        match serde_json::from_str(text).map_err(|error| Flaw::Json(error.to_string()))? {
            Value::Object(file) => Some(Self(file)).filter(|it| it.entries().is_some()),
            _ => None,
        }
        .ok_or(Flaw::Form)
    }

    /// Each entry stands or falls by itself.
    pub fn servers(&self) -> impl Iterator<Item = (&str, Result<Definition, Flaw>)> {
        self.entries().into_iter().flatten().map(|(name, it)| (&**name, Definition::read(it)))
    }

    pub fn insert(&mut self, name: &str, entry: Value) {
        if self.0.is_empty() {
            self.0.insert("mcpServers".to_owned(), Map::new().into());
        }
        self.entries_mut().map(|entries| entries.insert(name.to_owned(), entry));
    }

    /// False if there was none of that name.
    pub fn remove(&mut self, name: &str) -> bool {
        self.entries_mut().and_then(|entries| entries.shift_remove(name)).is_some()
    }

    pub fn into_text(self) -> String {
        format!("{:#}\n", Value::Object(self.0))
    }

    /// VS Code has its own word, and a plugin's file has its entries at the top.
    fn key(&self) -> Option<&'static str> {
        ["mcpServers", "servers"].into_iter().find(|key| self.0.contains_key(*key))
    }

    fn entries(&self) -> Option<&Map<String, Value>> {
        self.key().map_or(Some(&self.0), |key| self.0[key].as_object())
    }

    fn entries_mut(&mut self) -> Option<&mut Map<String, Value>> {
        match self.key() {
            Some(key) => self.0[key].as_object_mut(),
            None => Some(&mut self.0),
        }
    }
}

impl Definition {
    pub fn read(entry: &Value) -> Result<Self, Flaw> {
        let text = |name| match &entry[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone()).filter(|it| !it.trim().is_empty())),
            _ => Err(Flaw::Field(name, "a string")),
        };
        if entry["disabled"] == true || entry["enabled"] == false {
            return Err(Flaw::Disabled);
        } else if entry.to_string().contains("${input:") {
            return Err(Flaw::Input);
        }
        let kind = text("type")?.map(|it| it.to_ascii_lowercase().replace(['-', '_'], ""));
        let transport = match (kind.as_deref(), text("command")?, text("url")?) {
            (Some("sse"), ..) => return Err(Flaw::Sse),
            (None | Some("stdio"), Some(command), _) => {
                let (args, env) = (list(entry, "args")?, table(entry, "env")?);
                Transport::Stdio { command, args, env, cwd: text("cwd")? }
            }
            (None | Some("http" | "streamablehttp"), _, Some(url)) => {
                let headers = table(entry, "headers")?;
                if headers.is_empty() && entry["oauth"].is_object() {
                    return Err(Flaw::OAuth);
                } else if entry["headersHelper"].is_string() {
                    return Err(Flaw::HeadersHelper);
                }
                Transport::Http { url, headers }
            }
            (_, None, None) => return Err(Flaw::NoTarget),
            _ => {
                return Err(Flaw::Field(
                    "type",
                    "`stdio` with a `command`, or `http` with a `url`",
                ));
            }
        };
        // Some agents count it in seconds, and none would mean less than one.
        let timeout = entry["timeout"].as_u64().filter(|it| *it > 0).map(|number| match number {
            ..1000 => Duration::from_secs(number),
            _ => Duration::from_millis(number),
        });
        Ok(Self { transport, timeout })
    }

    /// The command line or the URL.
    pub fn target(&self) -> String {
        match &self.transport {
            Transport::Stdio { command, args, .. } => {
                args.iter().fold(command.clone(), |line, arg| line + " " + arg)
            }
            Transport::Http { url, .. } => url.clone(),
        }
    }

    /// Its `env` or its `headers`.
    pub fn table(&self) -> &Table {
        let (Transport::Stdio { env: table, .. } | Transport::Http { headers: table, .. }) =
            &self.transport;
        table
    }

    /// The names in its `${NAME}`s.
    pub fn variables(&self) -> Vec<String> {
        let mut names = Vec::new();
        let _ = self.expanded(|name| {
            names.push(name.to_owned());
            Some(String::new())
        });
        names
    }

    pub fn expanded(&self, mut lookup: impl FnMut(&str) -> Option<String>) -> Result<Self, Flaw> {
        let mut expanded = self.clone();
        let texts: Vec<_> = match &mut expanded.transport {
            Transport::Stdio { command, args, env, cwd } => {
                // The program itself may fill in a name: a shell in its script, or `mcp-remote`
                // from its `env`.
                let mut is_script = false;
                for arg in args {
                    let is_left = |name: &str| is_script || env.contains_key(name);
                    *arg = expand(arg, &mut lookup, is_left)?;
                    is_script = matches!(&**arg, "-c" | "-lc" | "-ic");
                }
                [command].into_iter().chain(env.values_mut()).chain(cwd).collect()
            }
            Transport::Http { url, headers } => {
                [url].into_iter().chain(headers.values_mut()).collect()
            }
        };
        for text in texts {
            *text = expand(text, &mut lookup, |_| false)?;
        }
        Ok(expanded)
    }
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. What a value holds is not expanded in
/// turn. A name that is unset is an error, unless it `is_left` as it is written.
fn expand(
    text: &str,
    lookup: &mut impl FnMut(&str) -> Option<String>,
    is_left: impl Fn(&str) -> bool,
) -> Result<String, Flaw> {
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once('}').unwrap_or_default();
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(a, b)| (a, Some(b)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
            expanded.extend(["${", piece]);
            continue;
        }
        let value = lookup(name).filter(|value| !value.is_empty() || default.is_none());
        match value.as_deref().or(default) {
            Some(value) => expanded.extend([value, rest]),
            None if is_left(name) => expanded.extend(["${", piece]),
            None => return Err(Flaw::Unset(name.to_owned())),
        }
    }
    Ok(expanded)
}

fn list(entry: &Value, name: &'static str) -> Result<Vec<String>, Flaw> {
    match &entry[name] {
        Value::Null => Some(Vec::new()),
        value => value.as_array().and_then(|items| items.iter().map(scalar).collect()),
    }
    .ok_or(Flaw::Field(name, "a list of strings"))
}

fn table(entry: &Value, name: &'static str) -> Result<Table, Flaw> {
    let pair = |(name, value): (&String, _)| Some((name.clone(), scalar(value)?));
    match &entry[name] {
        Value::Null => Some(Table::new()),
        value => value.as_object().and_then(|pairs| pairs.iter().map(pair).collect()),
    }
    .ok_or(Flaw::Field(name, "an object of strings"))
}

/// People leave the quotes off a port or a switch.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn variables_expand_once() {
        let mut lookup = |name: &str| match name {
            "A" => Some("${B}".to_owned()),
            "EMPTY" => Some(String::new()),
            _ => None,
        };
        for (text, expanded) in [
            ("x${A}y${A:-z}", Ok("x${B}y${B}")),
            ("${B:-a:-b}${EMPTY:-c}${EMPTY}${B:-}", Ok("a:-bc")),
            ("$A ${} ${a b} ${A", Ok("$A ${} ${a b} ${A")),
            ("${env:A}", Ok("${B}")),
            ("${B}", Err(Flaw::Unset("B".into()))),
        ] {
            assert_eq!(expand(text, &mut lookup, |_| false), expanded.map(str::to_owned));
        }
    }

    #[test]
    fn an_argument_keeps_a_name_that_its_program_can_fill_in() {
        for (args, line) in [
            (["--header", "Key:${OWN}"], Ok("a --header Key:${OWN}")),
            (["-c", ". ./env; b ${OTHER}"], Ok("a -c . ./env; b ${OTHER}")),
            (["--folder", "${OTHER}"], Err(Flaw::Unset("OTHER".into()))),
        ] {
            let entry = json!({"command": "a", "args": args, "env": {"OWN": "b"}});
            let filled = Definition::read(&entry).unwrap().expanded(|_| None);
            assert_eq!(filled.map(|it| it.target()), line.map(str::to_owned));
        }
    }

    #[test]
    fn an_entry_is_read_or_says_why_not() {
        for (entry, target) in [
            (
                json!({"command": "a", "args": ["-p", 80], "env": {"B": true}, "x": 1}),
                Ok("a -p 80"),
            ),
            (json!({"type": "streamable-http", "url": "u"}), Ok("u")),
            (json!({"url": "u", "args": null}), Ok("u")),
            (json!({"type": "sse", "url": "u"}), Err(Flaw::Sse)),
            (json!({"url": "u", "oauth": {}}), Err(Flaw::OAuth)),
            (json!({"command": "a", "disabled": true}), Err(Flaw::Disabled)),
            (json!({"command": "a", "args": "b"}), Err(Flaw::Field("args", "a list of strings"))),
            (json!({"url": "u", "headers": {"Key": "${input:key}"}}), Err(Flaw::Input)),
            (json!("a"), Err(Flaw::NoTarget)),
        ] {
            let entries = json!({"s": entry});
            for file in [json!({"mcpServers": entries}), json!({"servers": entries}), entries] {
                let config = Config::parse(&file.to_string()).unwrap();
                let read: Vec<_> =
                    config.servers().map(|(_, it)| it.map(|it| it.target())).collect();
                assert_eq!(read, [target.clone().map(str::to_owned)]);
            }
        }
    }
}
