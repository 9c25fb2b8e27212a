//! Generators, campaigns, reductions and fixtures, with no library.

mod campaigns;
mod fixtures;
mod generators;
mod reductions;

use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Checker, Engine};

/// The default profile against an older one, which stands in for that release's library.
fn against(old: Profile) -> Checker {
    let mut checker = Checker::default();
    checker.libraries.push(Engine::rust(old));
    checker.profile = Some(Profile::default());
    checker
}
