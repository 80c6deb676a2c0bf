//! Calls of an MCP server. It runs outside the sandbox, and nothing says what its tools do.

use transcript::Access;

use super::{Judge, NO_RULE, access};
use crate::{Pattern, Rule, Verdict, act::quoted, operation::Operation, pattern::Subject};

impl Judge<'_> {
    pub(super) fn mcp(&self, server: &str, tool: Option<&str>) -> Verdict {
        let called: Vec<_> = [server].into_iter().chain(tool).collect();
        let what = quoted(&format!("@mcp {}", called.join(" ")));
        if self.grant.access == Access::Read {
            return access::only_reads(&format!("{what} is not known to only look"));
        }
        let rule = self.strongest(Operation::Mcp, |rule, subject| covers(rule, subject, &called));
        // A listing only starts what the user set up. At `project` the model may have edited that.
        let is_harmless = tool.is_none() && self.grant.access == Access::Ask;
        self.apply(rule, &what, (!is_harmless).then_some(NO_RULE), || {
            Pattern::of(Operation::Mcp, &called).filter(|_| tool.is_some())
        })
    }

    /// A `@park` rule can restrict it, but cannot allow it.
    pub(super) fn mcp_poll(&self, server: &str, tool: &str) -> Verdict {
        let rule = self.strongest(Operation::ForMcp, |_, subject| *subject == Subject::Any);
        match (self.mcp(server, Some(tool)), rule.filter(|rule| rule.restricts())) {
            (verdict @ Verdict::Deny { .. }, _) | (verdict, None) => verdict,
            (_, rule) => self.apply(rule, "a wait on an MCP tool", None, || None),
        }
    }
}

/// Whoever may call one of a server's tools may also list them.
fn covers(rule: &Rule, subject: &Subject, called: &[&str]) -> bool {
    let Subject::Names(names) = subject else { return *subject == Subject::Any };
    let mut pairs = names.iter().zip(called);
    if rule.restricts() {
        names.len() <= called.len() && pairs.all(|(name, it)| name.eq_ignore_ascii_case(it))
    } else {
        pairs.all(|(name, it)| name == it)
    }
}
