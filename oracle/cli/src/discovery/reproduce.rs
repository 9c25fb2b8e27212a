//! The commands that reproduce findings on files that were unpacked.

use std::path::Path;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::{Engine, IsaFinder};

use super::Inputs;

impl Inputs {
    /// No command can name a member of an archive, so the way to see a finding on one again is
    /// `check` of the whole archive, with the libraries among `engines`, this profile and this ISA.
    pub fn reproduce_from_archives(
        &self,
        findings: &mut [Finding],
        engines: &[Engine],
        profile: Option<Behaviours>,
        isa: &IsaFinder,
    ) {
        let libraries = engines.iter().filter_map(|engine| engine.identity().path.as_deref());
        let profile = profile.map(|profile| profile.to_string());
        let profile = profile.as_deref().map(|profile| ["--profile", profile]);
        let decoders = libraries.map(|library| ["--decoder", library]).chain(profile).flatten();
        let flags: Vec<_> = decoders.map(String::from).chain(isa.flags()).collect();

        for finding in findings.iter_mut().filter(|finding| finding.reproduce.is_some()) {
            let path = Path::new(finding.path.as_deref().unwrap_or_default());
            if let Some(unpacked) = self.unpacked.iter().find(|it| path.starts_with(&it.shown)) {
                let archive = unpacked.shown.ancestors().find(|it| it.is_file());
                let words = ["check"].into_iter().chain(archive.and_then(Path::to_str));
                let words = words.chain(flags.iter().map(String::as_str));
                *finding = finding.clone().with_command(words);
            }
        }
    }
}
