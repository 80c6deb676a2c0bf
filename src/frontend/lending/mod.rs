//! `chatcli mcp serve`: the front end for other agents, which borrow waits and need no model.

use agent::ServedWait;
use mcp::server::{Ended, Request, Wait};
use tokio::sync::mpsc;
use transcript::Client;

use crate::{app::App, messages::failure::Failure, tty::console};

pub async fn serve(app: &App) -> Result<(), Failure> {
    if let Err(error) = app.host.served_waits().carry_on_all() {
        console::warn(&error.to_string());
    }
    let (sender, mut requests) = mpsc::unbounded_channel();
    let mut park = scheduler::tool_spec();
    scheduler::offer_for_mcp(&mut park);
    let server = mcp::server::serve(park.parameters, sender);
    // The requests end when the server does.
    let answer_all = async {
        while let Some((request, reply)) = requests.recv().await {
            let waits = answer(app, request).await.map_err(|error| error.to_string());
            // The client may have given the call up.
            let _ = reply.send(waits.map(|waits| waits.into_iter().map(for_client).collect()));
        }
    };
    tokio::join!(server, answer_all).0.map_err(|error| Failure::new(error.to_string()))
}

async fn answer(app: &App, request: Request) -> agent::Result<Vec<ServedWait>> {
    let waits = app.host.served_waits();
    Ok(match request {
        Request::Start { arguments, client, thread } => {
            vec![waits.start(&app.directory, arguments, Client { name: client, thread }).await?]
        }
        Request::Get(token) => vec![waits.get(&token)?],
        Request::Cancel(token) => vec![waits.cancel(&token)?],
        Request::List => waits.list()?,
    })
}

fn for_client(ServedWait { park, description, note, report }: ServedWait) -> Wait {
    Wait {
        mode: park.plan.wait.mode().to_owned(),
        description,
        note,
        created_at: park.created_at.to_string(),
        ends_by: park.plan.wait.ends_by().to_string(),
        ended: park.ended.zip(report).map(|((outcome, at), report)| Ended {
            outcome: outcome.to_string(),
            ended_at: at.to_string(),
            report,
        }),
        token: park.token,
    }
}
