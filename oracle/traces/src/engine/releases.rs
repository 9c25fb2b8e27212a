//! What is known of each release of AMD's decoder, and which one a library is.

use std::fs::File;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_native::Version;
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_sqtt::Profile::{self, V0_1_2, V0_1_3, V0_1_4, V0_1_5, V0_1_6, V0_1_7, V0_2};

use super::identity::UNKNOWN_VERSION;
use super::library::LibraryPool;
use super::{Ending, defects};
use crate::probe::{Baseline, Probed, unverified_profile};
use crate::{Engine, EngineKind, Identity, LoadError, rules};

/// The SHA-256 of each published Linux x86-64 binary.
const HASHES: [(Profile, &str); 5] = [
    (V0_1_2, "fe137392a4cee1229aee957f374a7f382f793f62f4e1ec4bab2e0c341e09a0ac"),
    (V0_1_3, "6c76b52bececdcd33d0e3ee996516ff30a9644d5cd7081eb5f429cb2cfef79a8"),
    (V0_1_4, "886e1ef204708029ea5e2a2f556905284ed3d730242de397f331d1080d1ebca5"),
    (V0_1_5, "cfe7b8ff3b0f89158fb3dfc8d9ef9a40b5fab398d27fc4230636f6a1ea5d940f"),
    (V0_1_6, "3f58eeb657b3bf7fd12e0e9ef512c73d95780fe5c2ce89101ca1ace97410c053"),
];

/// What a library is, and how it behaves.
pub(super) struct Identified {
    pub(super) identity: Identity,
    pub(super) behaviours: Behaviours,
    pub(super) probed: Option<Probed>,
}

/// The release comes from the library's own word, its hash or the probes. The switches come from
/// the probes, which a published binary is spared unless `always_probes`.
pub(super) fn identify(
    library: &LibraryPool,
    always_probes: bool,
) -> Result<Identified, LoadError> {
    let sha256 = (File::open(&library.path).and_then(rocprof_oracle_files::sha256))
        .map_err(|error| LoadError::new(&library.path, error))?;
    let description = library.description.clone().unwrap_or_default();
    let published = HASHES.iter().find(|(_, hash)| *hash == sha256).map(|&(release, _)| release);
    let claim = if let Some(words) = &description.oracle_identity {
        let stated = words.rsplit(' ').next().and_then(|word| word.parse::<Behaviours>().ok());
        let stated = stated.unwrap_or_default();
        Some((stated.release().to_string(), stated, "identity call"))
    } else if let Some(version) = description.version {
        Some((version.to_string(), profile_of(version).into(), "version call"))
    } else {
        published.map(|release| (release.to_string(), release.into(), "hash"))
    };
    let probed = (published.is_none() || always_probes).then(|| {
        let claimed = claim.as_ref().map(|(_, stated, _)| stated.release());
        let probed = Probed::of(|trace, sink| Ending::of(library.decode(trace, sink)), claimed);
        // Some builds carry state from one trace to the next.
        library.end_idle_workers();
        probed
    });
    let found = probed.as_ref().and_then(|probed| probed.behaviours);
    let (version, behaviours, detected_by) = match (claim, found) {
        (Some((version, stated, by)), _) => (version, found.unwrap_or(stated), by),
        (None, Some(found))
            if found.changes().is_empty() && probed.as_ref().is_some_and(Probed::is_explained) =>
        {
            (found.to_string(), found, "probes")
        }
        (None, Some(found)) => (UNKNOWN_VERSION.into(), found, "nearest on probes"),
        (None, None) => {
            let expected = if description.has_handle_api { V0_2 } else { Profile::default() };
            (UNKNOWN_VERSION.into(), expected.into(), "exported functions")
        }
    };
    let is_ours = description.oracle_identity.is_some();
    let identity = Identity {
        kind: if is_ours { EngineKind::DropIn } else { EngineKind::Native },
        version,
        detected_by: detected_by.into(),
        path: Some(library.path.display().to_string()),
        sha256: Some(sha256),
        ..Identity::of_rust(behaviours)
    };
    Ok(Identified { identity, behaviours, probed })
}

fn profile_of(version: Version) -> Profile {
    match (version.major, version.minor, version.patch) {
        (0, 0, _) | (0, 1, ..=2) => V0_1_2,
        (0, 1, _) => version.to_string().parse().unwrap_or(V0_1_7),
        (major, minor, _) => {
            let newest = Profile::ALL[Profile::ALL.len() - 1];
            format!("{major}.{minor}").parse().unwrap_or(newest)
        }
    }
}

/// What there is to say about `library`, whose behaviours should be those that were `stated`, if any.
pub(super) fn findings(library: &Engine, stated: Option<Behaviours>) -> Vec<Finding> {
    let Engine { identity, behaviours, probed, .. } = library;
    let (subject, release) = (identity.to_string(), behaviours.release());
    let mut findings = Vec::new();
    match identity.kind {
        EngineKind::Rust | EngineKind::Recording => return findings,
        EngineKind::DropIn => findings.push(rules::NOT_INDEPENDENT.finding(
            "the library is rocprof-oracle's own drop-in, and does not count as a second decoder",
        )),
        EngineKind::Native if !library.is_measured() => {
            findings.push(rules::UNKNOWN_RELEASE.finding(format!(
                "the library behaves like no known release: it finds no probe's wave, so its \
                 behaviours were not measured, and its profile is {release}"
            )));
        }
        EngineKind::Native if identity.version == UNKNOWN_VERSION && stated.is_none() => {
            let message =
                format!("the library behaves like no known release; the nearest is {release}");
            findings.push(rules::UNKNOWN_RELEASE.finding(message));
        }
        EngineKind::Native => {}
    }
    if library.is_measured() {
        let baseline = stated.map_or(Baseline::Release, Baseline::Stated);
        findings.extend(baseline.findings(&subject, behaviours));
    }
    findings.extend(probed.iter().flat_map(|probed| probed.findings(&subject)));
    if identity.kind == EngineKind::Native {
        let is_known = library.is_measured() || identity.version != UNKNOWN_VERSION;
        findings.extend(defects::finding(identity, behaviours).filter(|_| is_known));
        findings.extend(unverified_profile(behaviours));
    }
    let path = identity.path.as_deref().unwrap_or_default();
    findings.into_iter().map(|finding| finding.in_file(path)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_takes_the_nearest_profile() {
        let of = |major, minor, patch| profile_of(Version { major, minor, patch });
        assert_eq!([of(0, 1, 1), of(0, 1, 5), of(0, 1, 9)], [V0_1_2, V0_1_5, V0_1_7]);
        assert_eq!([of(0, 2, 2), of(99, 0, 0)], [V0_2, *Profile::ALL.last().unwrap()]);
    }
}
