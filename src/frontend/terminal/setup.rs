//! The first start with no key.

use agent::{Choice, Error};
use providers::{ErrorKind, Provider};

use super::turn;
use crate::{
    app::App,
    cli::commands::trust,
    messages::failure::Failure,
    tty::{
        console,
        keyboard::{Echo, Keyboard},
    },
};

/// Chooses a model, asking for what that lacks. `None` if the user gave up.
pub async fn choose(
    app: &App,
    provider: Option<Provider>,
    model: Option<&str>,
    keyboard: &mut Keyboard,
) -> Result<Option<Choice>, Failure> {
    loop {
        return match app.host.settings.choose_model(provider, model, &app.directory).await {
            Err(Error::Untrusted(_)) if trust::ask(app, keyboard).await? => continue,
            Err(Error::Untrusted(_)) => Ok(None),
            Err(Error::NoProvider) => run(app, None, keyboard).await,
            Err(Error::NoKey(provider) | Error::NoModel(provider)) => {
                run(app, Some(provider), keyboard).await
            }
            choice => Ok(Some(choice?)),
        };
    }
}

/// Asks for a provider, a key and a model, as far as they are missing, and saves them.
async fn run(
    app: &App,
    provider: Option<Provider>,
    keyboard: &mut Keyboard,
) -> Result<Option<Choice>, Failure> {
    let settings = &app.host.settings;
    let provider = match provider {
        Some(provider) => provider,
        None if let Some(picked) = pick_provider(keyboard).await? => picked,
        None => return Ok(None),
    };
    let mut chosen = settings.choose_model(Some(provider), None, &app.directory).await;
    if let Err(Error::NoKey(_)) = chosen {
        let Some(key) = read_key(app, provider, keyboard).await? else { return Ok(None) };
        settings.save_key(provider, &key)?;
        console::say(&format!(
            "saved in {}, which only you can read",
            settings.home.join(".env").display()
        ));
        chosen = settings.choose_model(Some(provider), None, &app.directory).await;
    }
    while let Err(Error::NoModel(_)) = chosen {
        let question = format!("Which model of {provider}? ");
        let Some(model) = keyboard.ask(&question, Echo::Shown).await? else { return Ok(None) };
        settings.save_model(provider, &model)?;
        chosen = settings.choose_model(Some(provider), None, &app.directory).await;
    }
    let choice = chosen?;
    settings.save_provider(provider)?;
    Ok(Some(choice))
}

async fn pick_provider(keyboard: &mut Keyboard) -> Result<Option<Provider>, Failure> {
    console::say("chatcli needs a model: no key is set, and no local server answers.\n");
    for (index, provider) in Provider::ALL.iter().enumerate() {
        let remark =
            if *provider == Provider::Ollama { " (local, no key; start it first)" } else { "" };
        console::say(&format!("  {}  {provider}{remark}", index + 1));
    }
    console::say("");
    while let Some(answer) = keyboard.ask("Which provider? (Ctrl-C leaves) ", Echo::Shown).await? {
        let numbered =
            answer.parse::<usize>().ok().and_then(|n| Provider::ALL.get(n.checked_sub(1)?));
        match numbered.copied().or_else(|| answer.parse().ok()) {
            Some(provider) => return Ok(Some(provider)),
            None => console::say("type a number or a name from the list"),
        }
    }
    Ok(None)
}

async fn read_key(
    app: &App,
    provider: Provider,
    keyboard: &mut Keyboard,
) -> Result<Option<String>, Failure> {
    let question = format!("Paste your {provider} key (it stays unseen): ");
    while let Some(key) = keyboard.ask(&question, Echo::Hidden).await? {
        if key.is_empty() || key.contains(char::is_whitespace) {
            console::say("a key is one word");
            continue;
        }
        let check = app.host.settings.try_key(provider, &key);
        let Some(answer) = turn::with_spinner(app, Some(keyboard), check).await? else { break };
        match answer {
            Ok(()) => console::say(&format!("{provider} answers")),
            Err(Error::Provider(error)) if error.kind == ErrorKind::BadKey => {
                console::say(&error.to_string());
                continue;
            }
            Err(error) => console::warn(&format!("the key could not be checked: {error}")),
        }
        return Ok(Some(key));
    }
    Ok(None)
}
