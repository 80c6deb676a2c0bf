//! `mcp`: the servers whose tools a model may call, and chatcli's own.

mod servers;

use clap::Subcommand;
use store::Role;

use crate::{
    app::App,
    messages::failure::{Exit, Failure},
};

#[derive(Subcommand)]
pub enum Mcp {
    #[command(flatten)]
    Servers(Action),
    /// Lend waits to another agent, as a server on stdio
    Serve,
}

#[derive(Subcommand)]
pub enum Action {
    /// Add a server, by its URL or its command
    Add(servers::Add),
    /// List the servers, without starting any
    List,
    /// Remove a server
    Remove(servers::Remove),
}

impl Action {
    pub async fn run(&self) -> Result<Exit, Failure> {
        let app = || App::start(Role::Run);
        match self {
            Self::Add(add) => add.run(&app()?)?,
            Self::List => servers::list(&app()?)?,
            Self::Remove(remove) => remove.run(&app()?)?,
        }
        Ok(Exit::Done)
    }
}
