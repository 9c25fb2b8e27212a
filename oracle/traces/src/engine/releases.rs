//! What is known of each release of AMD's decoder, and which one a library is.

use std::fs::File;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_native::Version;
use rocprof_oracle_sqtt::Profile::{self, V0_1_2, V0_1_3, V0_1_4, V0_1_5, V0_1_6, V0_1_7, V0_2};

use super::defects;
use super::identity::UNKNOWN_VERSION;
use super::library::LibraryPool;
use super::probes::{self, Likeness};
use crate::{EngineKind, Identity, LoadError, rules};

/// The SHA-256 of each published Linux x86-64 binary.
const HASHES: [(Profile, &str); 5] = [
    (V0_1_2, "fe137392a4cee1229aee957f374a7f382f793f62f4e1ec4bab2e0c341e09a0ac"),
    (V0_1_3, "6c76b52bececdcd33d0e3ee996516ff30a9644d5cd7081eb5f429cb2cfef79a8"),
    (V0_1_4, "886e1ef204708029ea5e2a2f556905284ed3d730242de397f331d1080d1ebca5"),
    (V0_1_5, "cfe7b8ff3b0f89158fb3dfc8d9ef9a40b5fab398d27fc4230636f6a1ea5d940f"),
    (V0_1_6, "3f58eeb657b3bf7fd12e0e9ef512c73d95780fe5c2ce89101ca1ace97410c053"),
];

/// Asks the library, then its hash, then the probe traces.
pub(super) fn identify(library: &LibraryPool) -> Result<(Identity, Profile), LoadError> {
    let sha256 = (File::open(&library.path).and_then(rocprof_oracle_files::sha256))
        .map_err(|error| LoadError::new(&library.path, error))?;
    let description = library.description.clone().unwrap_or_default();
    let named = |profile: Profile, by| (profile.to_string(), profile, by);
    let (version, profile, detected_by) = if let Some(words) = &description.oracle_identity {
        let profile = words.rsplit(' ').next().and_then(|word| word.parse().ok());
        named(profile.unwrap_or_default(), "identity call")
    } else if let Some(version) = description.version {
        (version.to_string(), profile_of(version), "version call")
    } else if let Some(&(profile, _)) = HASHES.iter().find(|(_, hash)| *hash == sha256) {
        named(profile, "hash")
    } else {
        let expected = if description.has_handle_api { V0_2 } else { Profile::default() };
        match probes::likeness(library, expected) {
            Likeness::Exactly(profile) => named(profile, "probes"),
            Likeness::Nearest(profile) => (UNKNOWN_VERSION.into(), profile, "nearest on probes"),
            Likeness::None => (UNKNOWN_VERSION.into(), expected, "exported functions"),
        }
    };
    let is_ours = description.oracle_identity.is_some();
    let identity = Identity {
        kind: if is_ours { EngineKind::DropIn } else { EngineKind::Native },
        version,
        profile: profile.to_string(),
        detected_by: detected_by.into(),
        path: Some(library.path.display().to_string()),
        sha256: Some(sha256),
    };
    Ok((identity, profile))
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

pub(super) fn findings(identity: &Identity, profile: Profile) -> Vec<Finding> {
    let mut findings = Vec::new();
    match identity.kind {
        EngineKind::Rust | EngineKind::Recording => {}
        EngineKind::DropIn => findings.push(rules::NOT_INDEPENDENT.finding(
            "the library is rocprof-oracle's own drop-in, and does not count as a second decoder",
        )),
        EngineKind::Native if identity.version == UNKNOWN_VERSION => {
            let message =
                format!("the library behaves like no known release; its profile is {profile}");
            findings.push(rules::UNKNOWN_RELEASE.finding(message));
        }
        EngineKind::Native => findings.extend(defects::finding(identity, &profile.into())),
    }
    if identity.kind == EngineKind::Native && !profile.was_run() {
        let message = format!("profile {profile} rests on upstream's source alone");
        findings.push(rules::UNVERIFIED_PROFILE.finding(message));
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
