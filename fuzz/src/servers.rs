//! Files that name MCP servers.

use mcp::Config;

pub fn check(text: &str) {
    let Ok(mut config) = Config::parse(text) else { return };
    for server in config.servers().filter_map(|(_, server)| server.ok()) {
        // With every variable that it names set, nothing is missing.
        let names = server.variables();
        assert!(server.expanded(|name| names.iter().find(|it| *it == name).cloned()).is_ok());
    }
    config.insert("added", serde_json::json!({"command": "true"}));
    let targets = |config: &Config| -> Vec<_> {
        config.servers().map(|(name, it)| (name.to_owned(), it.map(|it| it.target()))).collect()
    };
    let before = targets(&config);
    assert!(before.contains(&("added".to_owned(), Ok("true".to_owned()))));
    assert_eq!(targets(&Config::parse(&config.into_text()).unwrap()), before);
}
