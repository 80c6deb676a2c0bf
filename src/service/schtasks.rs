//! A task for Windows' Task Scheduler.

use std::path::Path;

use super::{
    definition::{DESCRIPTION, Definition, MARK, RESTART_SECONDS},
    manager::Controls,
    step::Step,
    xml::escape,
};

pub fn task(definition: &Definition) -> String {
    let script = escape(&script(definition));
    let user = definition.account.as_ref().map(|name| format!("<UserId>{}</UserId>", escape(name)));
    let user = user.unwrap_or_default();
    format!(
        r#"<!-- {MARK} -->
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{DESCRIPTION}</Description></RegistrationInfo>
  <Triggers><LogonTrigger>{user}</LogonTrigger></Triggers>
  <Principals>
    <Principal id="User">{user}<LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>powershell.exe</Command>
      <Arguments>-NoProfile -NonInteractive -WindowStyle Hidden -Command "{script}"</Arguments>
    </Exec>
  </Actions>
</Task>
"#
    )
}

pub fn controls(definition: &Definition) -> Controls {
    let name = definition.name.as_str();
    let file = Path::new(&definition.home).join("service.xml");
    let schtasks = |arguments: &[&str]| Step::new("schtasks", arguments);
    // `schtasks /Query` gives the state in the user's language.
    let state = format!("(Get-ScheduledTask -TaskName {name}).State");
    Controls {
        ping: schtasks(&["/Query"]),
        start: vec![
            schtasks(&["/Create", "/TN", name, "/XML"]).with(&file),
            schtasks(&["/Run", "/TN", name]),
        ],
        stop: vec![schtasks(&["/End", "/TN", name]), schtasks(&["/Delete", "/F", "/TN", name])],
        forget: None,
        running: (Step::new("powershell", &["-NoProfile", "-Command", &state]), "Running"),
        log: log(definition),
        at_logout: "It runs while you are logged in.",
        file,
    }
}

/// A task can set no variables, and is restarted only if it failed to launch, not after a crash.
fn script(definition: &Definition) -> String {
    let environment: String = definition
        .variables()
        .map(|(name, value)| format!("$env:{name} = {}; ", quote(value)))
        .collect();
    let (program, log) = (quote(&definition.program), quote(&log(definition)));
    format!(
        "{environment}while ($true) {{ & {program} daemon 2>&1 | Add-Content -LiteralPath {log}; \
         if ($LASTEXITCODE -eq 0) {{ break }}; Start-Sleep {RESTART_SECONDS} }}"
    )
}

fn log(definition: &Definition) -> String {
    format!("{}\\daemon.log", definition.home)
}

/// A PowerShell string. Characters go by number if Task Scheduler would expand them, or if they
/// would end the argument or the string, as curly quotes do too.
fn quote(text: &str) -> String {
    let pieces = text.chars().map(|character| match character {
        '%' | '$' | '"' | '\'' | '\u{2018}'..='\u{201b}' => {
            format!("'+[char]{}+'", u32::from(character))
        }
        _ => character.to_string(),
    });
    format!("('{}')", pieces.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_text() {
        for (path, written) in [
            (r"C:\a b\", r"('C:\a b\')"),
            ("<&", "('&lt;&amp;')"),
            ("%OS%", "(''+[char]37+'OS'+[char]37+'')"),
            ("$(Arg0)", "(''+[char]36+'(Arg0)')"),
            ("a'b’c\"", "('a'+[char]39+'b'+[char]8217+'c'+[char]34+'')"),
        ] {
            let task = task(&Definition::example(path, path));
            assert!(task.contains(&format!("$env:CHATCLI_HOME = {written}; ")), "{task}");
            assert!(task.contains(&format!("&amp; {written} daemon")), "{task}");
        }
    }

    #[test]
    fn it_starts_at_its_users_login_and_has_no_time_limit() {
        let task = task(&Definition::example("chatcli", "home"));
        assert!(task.contains(r"<LogonTrigger><UserId>PC\a&amp;b</UserId></LogonTrigger>"));
        assert!(task.contains("<ExecutionTimeLimit>PT0S<"));
    }
}
