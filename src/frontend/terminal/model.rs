//! `/model`, `/provider` and `/effort`.

use providers::Provider;
use transcript::Effort;

use super::{Terminal, setup, turn};
use crate::{messages::failure::Failure, tty::console};

/// The level that leaves the effort to the model.
const DEFAULT_EFFORT: &str = "default";

pub(super) fn effort_levels() -> Vec<&'static str> {
    [DEFAULT_EFFORT].into_iter().chain(Effort::ALL.map(Effort::name)).collect()
}

impl Terminal<'_, '_> {
    pub(super) fn effort(&mut self, level: Option<&str>) {
        let name = |effort: Option<Effort>| effort.map_or(DEFAULT_EFFORT, Effort::name);
        let Some(level) = level else {
            return list(&effort_levels(), name(self.orders.effort), "/effort LEVEL");
        };
        self.orders.effort = Effort::named(level);
        console::say(&format!("from the next prompt on, effort is {}", name(self.orders.effort)));
    }
    pub(super) async fn model(&mut self, id: Option<String>) -> Result<(), Failure> {
        let Some(id) = id.filter(|id| !id.is_empty()) else { return self.list_models().await };
        let provider = self.orders.choice.endpoint.provider;
        if !self.listed_models.is_empty() && !self.listed_models.contains(&id) {
            console::warn(&format!("{provider} did not list {id}"));
        }
        self.orders.choice.model.clone_from(&id);
        self.announce(self.app.host.settings.save_model(provider, &id)?);
        Ok(())
    }

    pub(super) async fn provider(&mut self, provider: Option<Provider>) -> Result<(), Failure> {
        let Some(provider) = provider else {
            let current = self.orders.choice.endpoint.provider.name();
            list(&Provider::ALL.map(Provider::name), current, "/provider NAME");
            return Ok(());
        };
        let settings = &self.app.host.settings;
        let choice = match self.input.keyboard() {
            Some(keyboard) => setup::choose(self.app, Some(provider), None, keyboard).await?,
            None => Some(settings.choose_model(Some(provider), None, &self.app.directory).await?),
        };
        if let Some(choice) = choice {
            self.orders.choice = choice;
            self.listed_models.clear();
            self.announce(settings.save_provider(provider)?);
        }
        Ok(())
    }

    pub(super) fn known_models(&self) -> Vec<&str> {
        if self.listed_models.is_empty() {
            self.orders.choice.endpoint.provider.known_models().to_vec()
        } else {
            self.listed_models.iter().map(String::as_str).collect()
        }
    }

    async fn list_models(&mut self) -> Result<(), Failure> {
        let request = self.app.host.settings.models(&self.orders.choice);
        match turn::with_spinner(self.app, self.input.keyboard(), request).await? {
            Some(Ok(models)) => self.listed_models = models,
            Some(Err(error)) => console::warn(&format!("the server gave no list: {error}")),
            None => return Ok(()),
        }
        list(&self.known_models(), &self.orders.choice.model, "/model ID");
        Ok(())
    }

    fn announce(&self, overriding_variable: Option<&str>) {
        let choice = &self.orders.choice;
        console::say(&format!("now using {} from {}", choice.model, choice.endpoint.provider));
        if let Some(variable) = overriding_variable {
            console::warn(&format!(
                "saved, but {variable} is set and will decide at the next start"
            ));
        }
    }
}

fn list(names: &[&str], current: &str, command: &str) {
    console::say(&format!("* {current}"));
    for name in names.iter().filter(|&&name| name != current) {
        console::say(&format!("  {name}"));
    }
    console::say(&format!("switch with {command}"));
}
