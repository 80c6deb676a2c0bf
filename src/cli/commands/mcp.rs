//! `mcp`: the servers whose tools a model may call.

use clap::Subcommand;

use crate::messages::failure::{Exit, Failure};

#[derive(Subcommand)]
pub enum Mcp {}

impl Mcp {
    pub async fn run(&self) -> Result<Exit, Failure> {
        match *self {}
    }
}
