//! A systemd user unit.

use super::{
    definition::{
        DESCRIPTION, Definition, MARK, RESTART_SECONDS, configuration_folder, user_folder,
    },
    manager::Controls,
    step::Step,
};
use crate::messages::failure::Failure;

pub fn unit(definition: &Definition) -> String {
    let command = command(&definition.program);
    let environment: String = definition
        .variables()
        .map(|(name, value)| format!("Environment={}\n", quote(&format!("{name}={value}"))))
        .collect();
    format!(
        "\
# {MARK}
[Unit]
Description={DESCRIPTION}
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={command}
{environment}Restart=on-failure
RestartSec={RESTART_SECONDS}
# Builds and servers that tasks started outlive the daemon.
KillMode=process
# The daemon outlives one of them that runs out of memory.
OOMPolicy=continue

[Install]
WantedBy=default.target
"
    )
}

pub fn controls(definition: &Definition) -> Result<Controls, Failure> {
    let unit = format!("{}.service", definition.name);
    let folder = match configuration_folder() {
        Some(folder) => folder,
        None => user_folder()?.join(".config"),
    };
    let file = folder.join("systemd/user").join(&unit);
    let systemctl = |arguments: &[&str]| Step::new("systemctl", &[&["--user"], arguments].concat());
    Ok(Controls {
        ping: systemctl(&["show", "--property=Version"]),
        start: vec![
            // By path, since systemd may not share this shell's XDG_CONFIG_HOME.
            systemctl(&["enable"]).with(&file),
            systemctl(&["daemon-reload"]),
            systemctl(&["restart", &unit]),
        ],
        stop: vec![systemctl(&["stop", &unit]), systemctl(&["disable", &unit])],
        forget: Some(systemctl(&["daemon-reload"])),
        running: (systemctl(&["is-active", &unit]), "active"),
        log: format!("journalctl --user -u {unit}"),
        at_logout: "It stops at your last logout, unless you run `loginctl enable-linger`.",
        file,
    })
}

/// systemd refuses quotes and backslashes in a program's path, and reads `$` there in two ways.
/// In an argument all of them can be escaped, so such a path goes through `sh`.
fn command(program: &str) -> String {
    if program.contains(['"', '\'', '\\', '$']) {
        format!(r#"/bin/sh -c 'exec "$$0" daemon' {}"#, quote(&program.replace('$', "$$")))
    } else {
        format!("{} daemon", quote(program))
    }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_text() {
        for (path, line) in [
            ("/a b/%h&<", r#"ExecStart="/a b/%%h&<" daemon"#),
            ("/${X}", r#"ExecStart=/bin/sh -c 'exec "$$0" daemon' "/$${X}""#),
            (r#"/'"\"#, r#"ExecStart=/bin/sh -c 'exec "$$0" daemon' "/'\"\\""#),
            (r#"/$X %h"\"#, r#"Environment="CHATCLI_HOME=/$X %%h\"\\""#),
        ] {
            let unit = unit(&Definition::example(path, path));
            assert!(unit.lines().any(|found| found == line), "{line} in {unit}");
        }
    }

    #[test]
    fn it_starts_at_login_and_after_a_crash_and_spares_commands() {
        let unit = unit(&Definition::example("/chatcli", "/home"));
        for line in ["WantedBy=default.target", "Restart=on-failure", "KillMode=process"] {
            assert!(unit.lines().any(|found| found == line), "{line}");
        }
    }
}
