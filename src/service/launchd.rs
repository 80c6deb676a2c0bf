//! A launchd agent.

use super::{
    definition::{Definition, MARK, RESTART_SECONDS, user_folder},
    manager::Controls,
    step::Step,
    xml::escape,
};
use crate::messages::failure::Failure;

pub fn agent(definition: &Definition) -> String {
    let label = label(definition);
    let program = escape(&definition.program);
    let log = escape(&log(definition));
    let environment: String = definition
        .variables()
        .map(|(name, value)| format!("    <key>{name}</key><string>{}</string>\n", escape(value)))
        .collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{label}</string>
  <key>ProgramArguments</key>
  <array><string>{program}</string><string>daemon</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{environment}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>{RESTART_SECONDS}</integer>
  <!-- Builds and servers that tasks started outlive the daemon. -->
  <key>AbandonProcessGroup</key><true/>
  <key>StandardErrorPath</key><string>{log}</string>
</dict>
</plist>
"#
    )
}

pub fn controls(definition: &Definition) -> Result<Controls, Failure> {
    let label = label(definition);
    let file = user_folder()?.join(format!("Library/LaunchAgents/{label}.plist"));
    let domain = format!("gui/{}", Step::new("id", &["-u"]).output().map_err(Failure::new)?.trim());
    let service = format!("{domain}/{label}");
    let launchctl = |arguments: &[&str]| Step::new("launchctl", arguments);
    Ok(Controls {
        ping: launchctl(&["print", &domain]),
        start: vec![
            launchctl(&["enable", &service]),
            launchctl(&["bootstrap", &domain]).with(&file),
        ],
        // `bootout` may return while the daemon still runs, and `bootstrap` would then fail.
        stop: vec![launchctl(&["unload"]).with(&file)],
        forget: None,
        running: (launchctl(&["print", &service]), "state = running"),
        log: log(definition),
        at_logout: "It runs while you are logged in to the desktop.",
        file,
    })
}

fn label(definition: &Definition) -> String {
    format!("local.{}", definition.name)
}

fn log(definition: &Definition) -> String {
    format!("{}/daemon.log", definition.home)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_text() {
        let agent = agent(&Definition::example("/a b/<&>", "/'\"%$é"));
        assert!(agent.contains("<string>/a b/&lt;&amp;&gt;</string><string>daemon</string>"));
        assert!(agent.contains("<key>CHATCLI_HOME</key><string>/'\"%$&#233;</string>"));
        assert!(agent.contains("<key>CHATCLI_PARK_DIR</key><string>/parks</string>"));
    }

    #[test]
    fn it_starts_at_login_and_after_a_crash_and_spares_commands() {
        let agent = agent(&Definition::example("/chatcli", "/home"));
        for part in
            ["RunAtLoad</key><true/>", "SuccessfulExit</key><false/>", "ProcessGroup</key><true/>"]
        {
            assert!(agent.contains(part), "{part}");
        }
    }
}
