//! Whether a task's command runs inside the sandbox, and the rules that it is judged by.

use std::path::{Path, PathBuf};

use platform::{NoSandbox, Workplace};
use policy::{Act, Grant, Pattern, Policy, Verdict};
use transcript::{Access, Terms};

use crate::{
    Error, Result,
    prompt::skill_folders,
    sandbox::{Confinement, check_sandbox},
    settings::USER_HOME,
};

/// What a task's commands are held to. It owns its parts, since it is used on another thread.
#[derive(Clone)]
pub(crate) struct Bounds {
    pub home: PathBuf,
    pub conversation: String,
    pub terms: Terms,
    /// Another agent made the call, and had its own user approve it.
    pub is_served: bool,
}

/// Where a call runs.
pub(super) enum Side {
    /// It has no command, its level has no sandbox, or `--allow` covers it.
    Unconfined,
    Inside,
    /// It should be confined, and asks not to be.
    Leaving,
    /// It should be confined, and cannot be.
    Lacking(NoSandbox),
}

impl Bounds {
    /// The rules as they are now, and where they put a call.
    pub(super) fn place(
        &self,
        acts: &[Act<'_>],
        asks_for_outside: bool,
        workplace: &Workplace,
    ) -> Result<(Policy, Side)> {
        let is_confined = self.terms.scope.access == Access::Project
            && acts.iter().any(|act| act.command().is_some());
        let sandbox = is_confined.then(|| check_sandbox(workplace));
        let grant =
            Grant { has_sandbox: matches!(sandbox, Some(Ok(()))), ..self.grant(workplace)? };
        let policy = Policy::load(&self.home, &workplace.directory, &grant)?;
        let side = match sandbox {
            None => Side::Unconfined,
            Some(_) if policy.flags_cover(acts) => Side::Unconfined,
            Some(Err(lack)) => Side::Lacking(lack),
            Some(Ok(())) if asks_for_outside => Side::Leaving,
            Some(Ok(())) => Side::Inside,
        };
        Ok((policy, side))
    }

    pub(super) fn confine(&self, policy: &Policy, workplace: &Workplace) -> Result<Workplace> {
        let (home, conversation) = (&*self.home, &*self.conversation);
        Confinement { home, conversation, policy, writable: &self.terms.scope.writable }
            .confine(workplace)
    }

    pub(super) fn at(&self, access: Access) -> Self {
        let mut bounds = self.clone();
        bounds.terms.scope.access = access;
        bounds
    }

    pub(crate) fn workplace_of_check(
        &self,
        command: &str,
        workplace: Workplace,
    ) -> Result<Workplace> {
        match self.judge_check(command, &workplace)? {
            Some(policy) => self.confine(&policy, &workplace),
            None => Ok(workplace),
        }
    }

    /// The flag `--check` is its command's approval, but lifts neither a deny rule nor the sandbox.
    /// Gives the rules to confine the command by, if it is to be confined.
    pub(crate) fn judge_check(
        &self,
        command: &str,
        workplace: &Workplace,
    ) -> Result<Option<Policy>> {
        let bounds = match self.terms.scope.access {
            Access::Read => &self.at(Access::Ask),
            Access::Ask | Access::Project => self,
        };
        let acts = [Act::Exec(command)];
        let (policy, side) = bounds.place(&acts, false, workplace)?;
        match (policy.judge_unasked(&acts), side) {
            (Verdict::Deny { reason }, _) => {
                Err(Error::setting(format!("--check cannot run: {reason}")))
            }
            (_, Side::Lacking(lack)) => Err(Error::setting(format!(
                "--check cannot run in a sandbox: {lack}. To run it unconfined, cover it with --allow"
            ))),
            (_, Side::Inside | Side::Leaving) => Ok(Some(policy)),
            (_, Side::Unconfined) => Ok(None),
        }
    }

    fn grant(&self, workplace: &Workplace) -> Result<Grant> {
        let parse = |patterns: &[String]| -> Result<Vec<Pattern>> {
            patterns.iter().map(|it| it.parse().map_err(Error::setting)).collect()
        };
        let user = platform::set_in(&workplace.variables, USER_HOME).map(Path::new);
        Ok(Grant {
            access: self.terms.scope.access,
            allow: parse(&self.terms.allow)?,
            deny: parse(&self.terms.scope.deny)?,
            has_sandbox: false,
            refuses_asks: self.is_served,
            variables: workplace.variables.clone(),
            skills: skill_folders(&platform::project_of(&self.home, &workplace.directory), user),
        })
    }
}
