//! The catalogue of all rules.

#[allow(unreachable_pub, reason = "`rules!` makes every rule public")]
mod own;

pub(crate) use own::*;
use rocprof_oracle_findings::Rule;

use crate::Error;
use crate::suggest::did_you_mean;

/// Every rule of every part, sorted by id.
pub fn catalogue() -> Vec<&'static Rule> {
    let mut all = [
        RULES,
        rocprof_oracle_catalog::rules::RULES,
        rocprof_oracle_derived::rules::RULES,
        rocprof_oracle_fuzz::rules::RULES,
        rocprof_oracle_invariants::rules::RULES,
        rocprof_oracle_runs::rules::RULES,
        rocprof_oracle_traces::rules::RULES,
    ]
    .concat();
    all.sort_by_key(|rule| rule.id);
    all
}

/// The rule that a user named.
pub fn find(id: &str) -> Result<&'static Rule, Error> {
    let all = catalogue();
    all.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        let hint = did_you_mean(id, all.iter().map(|rule| rule.id));
        Error(anyhow::anyhow!(
            "there is no rule `{id}`{hint} (`rocprof-oracle explain` lists them)"
        ))
    })
}

/// The part of a rule's id before the slash.
pub fn area(rule: &Rule) -> &'static str {
    rule.id.split('/').next().unwrap_or_default()
}
