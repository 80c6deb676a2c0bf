//! Servers that have been started, kept for the next call since they may hold state.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use platform::Secrets;
use rmcp::model::JsonObject;
use tokio::time::{Instant, sleep_until};

use super::{Failure, Launch, Reply, connection::Connection};

const LONGEST_IDLE: Duration = Duration::from_mins(30);

/// Dropping it stops every server, and dropping a request stops the one that is at work on it.
/// Owners, such as conversations, share none.
#[derive(Default)]
pub struct Clients(Arc<Mutex<Vec<Idle>>>);

struct Idle {
    owner: String,
    connection: Connection,
    until: Instant,
}

impl Clients {
    /// The first line counts the tools. `secrets` are for the places where text is cut.
    pub async fn list(
        &self,
        owner: &str,
        launch: &Launch,
        secrets: &Secrets,
    ) -> Result<String, Failure> {
        let mut connection = self.take(owner, launch, secrets).await?;
        let listing = connection.list(secrets).await?;
        self.keep(owner, connection);
        Ok(listing)
    }

    pub async fn call(
        &self,
        owner: &str,
        launch: &Launch,
        tool: &str,
        arguments: &JsonObject,
        secrets: &Secrets,
    ) -> Result<Reply, Failure> {
        let mut connection = self.take(owner, launch, secrets).await?;
        let reply = connection.call(tool, arguments, secrets).await;
        if matches!(reply, Ok(_) | Err(Failure::Refused(_))) {
            self.keep(owner, connection);
        }
        reply
    }

    /// Stops the owner's servers, unless it turns out to need them.
    pub fn close_unless(&self, owner: &str, needs_them: impl FnOnce() -> bool) {
        let mut idle = lock(&self.0);
        if idle.iter().any(|it| it.owner == owner) && !needs_them() {
            idle.retain(|it| it.owner != owner);
        }
    }

    async fn take(
        &self,
        owner: &str,
        launch: &Launch,
        secrets: &Secrets,
    ) -> Result<Connection, Failure> {
        let is_named =
            |it: &mut Idle| it.owner == owner && it.connection.launch.name == launch.name;
        let kept = lock(&self.0).extract_if(.., is_named).next().map(|it| it.connection);
        let fits = |it: &mut Connection| it.launch == *launch && it.is_open();
        match kept.and_then(|mut it| fits(&mut it).then_some(it)) {
            Some(connection) => Ok(connection),
            None => Box::pin(Connection::open(launch, secrets)).await,
        }
    }

    fn keep(&self, owner: &str, connection: Connection) {
        let (until, pool) = (Instant::now() + LONGEST_IDLE, Arc::downgrade(&self.0));
        lock(&self.0).push(Idle { owner: owner.to_owned(), connection, until });
        tokio::spawn(async move {
            sleep_until(until).await;
            pool.upgrade().inspect(|pool| lock(pool).retain(|it| it.until > until));
        });
    }
}

fn lock(pool: &Mutex<Vec<Idle>>) -> MutexGuard<'_, Vec<Idle>> {
    pool.lock().unwrap_or_else(PoisonError::into_inner)
}
