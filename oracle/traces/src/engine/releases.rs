//! What is known of each release of AMD's decoder, and which one a library is.

use std::fs::File;
use std::ops::RangeInclusive;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_native::Version;
use rocprof_oracle_sqtt::Profile::{self, V0_1_2, V0_1_3, V0_1_4, V0_1_5, V0_1_6, V0_1_7, V0_2};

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

/// Each defect, with the releases that have it.
const DEFECTS: &[(RangeInclusive<Profile>, &str)] = &[
    (V0_1_2..=V0_1_2, "gfx12 fp64 instructions have the wrong duration"),
    (V0_1_2..=V0_1_2, "traces of a gigabyte or more do not parse"),
    (V0_1_2..=V0_1_3, "RDNA global_* and scratch_* instructions are FLAT, not VMEM"),
    (V0_1_2..=V0_1_3, "gfx12 s_barrier_wait is misplaced in waves outside a workgroup"),
    (
        V0_1_2..=V0_1_4,
        "RDNA times, stalls and idle spans are 4 cycles too high after a TIME packet",
    ),
    (V0_1_3..=V0_1_5, "shaderdata records have the shader array in the wrong bit of cu"),
    (V0_1_2..=V0_1_3, "the last packets of a trace are dropped"),
    (V0_1_2..=V0_1_3, "gfx9 times after a clock reset with no timestamp are uninitialised"),
    (V0_1_3..=V0_1_3, "a timestamp that marks lost packets is not reported"),
    (V0_1_4..=V0_1_5, "a trace of fewer than 8 bytes crashes it"),
    (V0_1_2..=V0_1_6, "it can read past the end of a trace"),
    (V0_1_2..=V0_1_6, "waves that begin with wave_start_ext are lost"),
    (V0_1_2..=V0_1_5, "scalar prefetch instructions count as SALU"),
    (V0_1_2..=V0_1_5, "the wait at an RDNA 2 or 3 s_barrier is not counted as a stall"),
    (V0_1_5..=V0_1_6, "lost PCs are not reported when the code has no code object marker"),
    (
        V0_1_2..=V0_1_6,
        "gfx11 fp64 cycles, gfx12 ds_bvh_* and MI300 s_ttracedata and s_wakeup are wrong",
    ),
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
        _ => V0_2,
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
        EngineKind::Native => findings.extend(known_defects(identity, profile)),
    }
    if identity.kind == EngineKind::Native && profile > V0_1_6 {
        let message = format!("profile {profile} rests on upstream's source alone");
        findings.push(rules::UNVERIFIED_PROFILE.finding(message));
    }
    let path = identity.path.as_deref().unwrap_or_default();
    findings.into_iter().map(|finding| finding.in_file(path)).collect()
}

fn known_defects(identity: &Identity, profile: Profile) -> Option<Finding> {
    let defects: Vec<_> = (DEFECTS.iter())
        .filter_map(|(releases, defect)| releases.contains(&profile).then_some(*defect))
        .collect();
    let message = format!("{identity} has known defects: {}", defects.join("; "));
    (!defects.is_empty())
        .then(|| rules::KNOWN_DEFECTS.finding(message).with_count(defects.len() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_takes_the_nearest_profile() {
        let of = |major, minor, patch| profile_of(Version { major, minor, patch });
        assert_eq!([of(0, 1, 1), of(0, 1, 5), of(0, 1, 9)], [V0_1_2, V0_1_5, V0_1_7]);
        assert_eq!([of(0, 2, 2), of(1, 0, 0)], [V0_2, V0_2]);
    }
}
