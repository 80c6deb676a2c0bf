//! `chatcli doctor`: what is wrong with this installation, and how to mend it.

use agent::{Error, Server, Servers, Unavailable};
use platform::{Sandbox, Secrets, Workplace};
use policy::Policy;
use providers::ErrorKind;
use store::{Role, State};

use crate::{
    app::App,
    messages::{
        failure::{Exit, Failure, Place},
        wording::count,
    },
    service,
    tty::console,
};

type Finding = Result<String, Failure>;

pub async fn run() -> Exit {
    let app = match App::start(Role::Run) {
        Ok(app) => app,
        Err(failure) => return report([("settings", Err(failure))]),
    };
    let findings = [
        ("home", home(&app)),
        ("settings", settings(&app)),
        ("provider", provider(&app).await),
        ("rules", rules(&app)),
        ("skills", skills(&app)),
        ("sandbox", Ok(sandbox(&app))),
        ("service", service::health(&app.host.settings)),
        ("tasks", tasks(&app)),
    ];
    report(findings.into_iter().chain(servers(&app).await.into_iter().map(|it| ("mcp", it))))
}

fn report(findings: impl IntoIterator<Item = (&'static str, Finding)>) -> Exit {
    let mut exit = Exit::Done;
    for (subject, finding) in findings {
        match finding {
            Ok(text) => console::say(&format!("ok     {subject:<9} {text}")),
            Err(failure) => {
                let (message, hint) = (&failure.message, failure.hint_in(Place::Shell));
                exit = Exit::Failed;
                console::say(&format!("WRONG  {subject:<9} {message}"));
                hint.inspect(|hint| console::say(&format!("{:17}{hint}", "")));
            }
        }
    }
    exit
}

fn home(app: &App) -> Finding {
    let home = &app.host.settings.home;
    super::damage::require_sound(app)?;
    for file in [".env", "state.db"].map(|name| home.join(name)) {
        if platform::file::is_open_to_others(&file) {
            return Err(Failure::new(format!("other users can read {}", file.display()))
                .hint("give it mode 600 with chmod"));
        }
    }
    Ok(format!("{}; the journal is sound", home.display()))
}

fn settings(app: &App) -> Finding {
    let settings = &app.host.settings;
    let expiry = match settings.time_to_live()? {
        ttl if ttl.is_zero() => "sessions never expire".to_owned(),
        ttl => format!("sessions expire after {}", platform::format_duration(ttl)),
    };
    let encryption = if settings.get("CHATCLI_ENCRYPTION_KEY").is_some() { "on" } else { "off" };
    Ok(format!("encryption is {encryption}; {expiry}"))
}

async fn provider(app: &App) -> Finding {
    let settings = &app.host.settings;
    let choice = settings.choose_model(None, None, &app.directory).await?;
    let (endpoint, key) = (&choice.endpoint, choice.key_variable());
    let key = key.map_or("no key".to_owned(), |variable| format!("the key in {variable}"));
    let chosen =
        format!("{} from {} at {}, with {key}", choice.model, endpoint.provider, endpoint.address);
    match settings.check_key(&choice).await {
        Ok(()) => Ok(chosen),
        // A server need not have a list of models.
        Err(Error::Provider(error))
            if matches!(error.kind, ErrorKind::Rejected | ErrorKind::UnknownModel) =>
        {
            Ok(format!("{chosen}; it answers, but the key could not be checked"))
        }
        Err(error) => Err(error.into()),
    }
}

/// Those that may start are tried side by side.
async fn servers(app: &App) -> Vec<Finding> {
    let servers = Servers::load(&app.host.settings.home, &app.directory);
    let try_one = async |server: &Server| {
        let name = &server.name;
        match server.usable() {
            Ok(_) => Ok(format!("{name}: {}", app.host.try_server(name, &app.directory).await?)),
            Err(
                error @ (Unavailable::Untrusted
                | Unavailable::Shadowed
                | Unavailable::Entry(mcp::Flaw::Disabled)),
            ) => Ok(format!("{name} was not tried: {error}")),
            Err(error) => Err(Failure::new(format!("MCP server {name}: {error}"))),
        }
    };
    let tried = futures_util::future::join_all(servers.all.iter().map(try_one)).await;
    servers.unreadable.iter().map(|error| Err(Failure::new(error))).chain(tried).collect()
}

fn rules(app: &App) -> Finding {
    let policy = Policy::load(&app.host.settings.home, &app.directory, &policy::Grant::default())?;
    Ok(format!("{} in this directory", count(policy.rules().len(), "rule")))
}

fn skills(app: &App) -> Finding {
    let library = agent::Library::read(&app.host.settings, &app.directory);
    let warnings: Vec<_> = library.warnings().map(crate::messages::wording::one_line).collect();
    if !warnings.is_empty() {
        return Err(Failure::new(warnings.join(&format!("\n{:17}", ""))));
    }
    let skills = library.all().iter().filter(|it| it.is_skill).count();
    let commands = library.all().len() - skills;
    Ok(format!("{} and {}", count(skills, "skill"), count(commands, "custom command")))
}

/// Its lack is no fault, since only `--access project` has a use for it.
fn sandbox(app: &App) -> String {
    let workplace = Workplace {
        directory: app.directory.clone(),
        variables: std::env::var("PATH").map(|path| ("PATH".into(), path)).into_iter().collect(),
        secrets: Secrets::default(),
        sandbox: None,
    };
    match Sandbox::program(&workplace) {
        Ok(program) => format!("{} confines commands", program.display()),
        Err(reason) => format!("none, so `--access project` asks about commands: {reason}"),
    }
}

fn tasks(app: &App) -> Finding {
    let mut unfinished = app.host.conversations().needing_attention()?;
    unfinished.retain(|row| row.state != State::Done);
    let is_stranded = |row: &&store::ConversationRow| {
        row.state == State::Parked
            && !row.held
            && !row.locked
            && !app.host.ownership().is_elsewhere(row)
    };
    match unfinished.iter().filter(is_stranded).count() {
        0 => Ok(format!("{} unfinished", unfinished.len())),
        stranded => Err(Failure::new(format!(
            "no process will wake {}",
            count(stranded, "parked task")
        ))
        .hint("`chatcli status` lists them; `chatcli wait` or `chatcli daemon` carries them on")),
    }
}
