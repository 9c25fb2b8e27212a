//! The files by which users steer a check.

use std::num::NonZeroUsize;

use rocprof_oracle::{Check, PolicyFile};
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::SavedProbe;

use crate::{Target, files_in, repository, with_file};

pub(crate) const POLICY: Target = Target { name: "policy", run: policy, inputs: policies };
pub(crate) const PROBE: Target = Target { name: "probe", run: probe, inputs: probes };

/// The first byte of an input of [`POLICY`] says which file the rest is.
const AS_POLICY: u8 = b'p';
const AS_EXPECTATIONS: u8 = b'e';
const AS_BASELINE: u8 = b'b';

const BASELINE: &str = r#"version = 1
findings = [
  { rule = "formats/count", path = "*_kernel_trace.csv", about = "csv", severity = "error", count = 3 },
  { rule = "health/no-isa", severity = "warning", count = 1 },
]"#;

/// The manual's examples, each as whichever file it is, and a baseline.
fn policies() -> Vec<Vec<u8>> {
    let mut inputs = vec![[&[AS_BASELINE], BASELINE.as_bytes()].concat()];
    for page in files_in(&repository().join("docs"), ".md") {
        for block in String::from_utf8_lossy(&page).split("```toml").skip(1) {
            let lines = block.lines().skip(1).take_while(|&line| line != "```");
            let text = Vec::from_iter(lines).join("\n");
            let kinds = [AS_POLICY, AS_EXPECTATIONS].map(|it| [&[it], text.as_bytes()].concat());
            inputs.extend(kinds.into_iter().find(|input| policy(input)));
        }
    }
    inputs
}

/// The file is applied too, since its patterns and numbers are used only then.
fn policy(input: &[u8]) -> bool {
    let Some((&kind, text)) = input.split_first() else { return false };
    let data = ["runs/counters/70300_kernel_trace.csv", "traces/gfx12-loop.sqtt"];
    let check = Check::new(data.map(|name| repository().join("fixtures").join(name)));
    let check = check.decoder("rust").threads(NonZeroUsize::MIN).policy(PolicyFile::None);
    with_file("settings.toml", text, |path| {
        let report = match kind {
            AS_POLICY => check.policy(PolicyFile::Path(path.into())).run(),
            AS_EXPECTATIONS => check.expect(path).run(),
            AS_BASELINE => check.baseline(path).run(),
            _ => return false,
        };
        let Ok(report) = report else { return false };
        assert!(report.findings.iter().all(|finding| finding.rule != "check/unfinished"));
        true
    })
}

fn probes() -> Vec<Vec<u8>> {
    let file = |(profile, switches)| {
        let decoder = format!(
            r#"{{"kind":"native","version":"unknown","profile":"{profile}","detected_by":"probes"}}"#
        );
        format!(r#"{{"record":"probe","version":1,"decoder":{decoder},"switches":[{switches}]}}"#)
            + "\n{\"record\":\"trace\",\"name\":\"answers\"}\n"
    };
    let builds = [
        ("0.1.6", r#""+time-bias-of-eight@gfx11","-reads-past-the-end""#),
        ("0.2", r#""+barrier-is-plain@gfx10@gfx12","-events-and-dispatches""#),
    ];
    builds.map(file).map(Vec::from).into()
}

/// Reports and fixtures store the switches as text.
fn probe(input: &[u8]) -> bool {
    let Ok(saved) = with_file("probe.jsonl", input, SavedProbe::read) else { return false };
    let again: Behaviours = saved.behaviours().to_string().parse().expect("its own text");
    assert_eq!(again.differences(saved.behaviours()), []);
    assert_eq!(saved.differences_of(&saved), []);
    true
}
