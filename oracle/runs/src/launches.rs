//! GPU work against the calls that launched it, which share its correlation id.

use std::collections::BTreeMap;

use rocprof_oracle_findings::{Examples, counted};
use rocprof_oracle_formats::Category;
use rustc_hash::FxHashSet;

use crate::check::Outcome;
use crate::compare::Agreed;
use crate::evidence::{Evidence, Field as F, Row, canonical_agent, describe_agent};
use crate::rules;
use crate::text::quoted;

const WORK: [Category; 2] = [Category::KernelDispatch, Category::MemoryCopy];
/// The role of a call. Those of [`WORK`] follow, so that a call sorts before its work.
const CALL: u64 = 0;
const KERNEL: u64 = 1;

/// What a call shows to have been traced. HSA's core launches kernels, and AMD's extension copies.
const HSA_LAUNCHES: [u64; 2] = [1, 2];
/// Any other call of HIP or HSA. Calls of other libraries have 0.
const RUNTIME: u64 = 3;

const SINGLE_LAUNCHES: [&str; 4] =
    ["hipLaunchKernel", "hipModuleLaunchKernel", "hipExtLaunchKernel", "hipExtModuleLaunchKernel"];
/// The runtime may run kernels of its own on the way.
const RUNTIME_KERNELS: [&str; 2] = ["__amd_rocclr_", "amdgcn."];

pub(crate) fn is_runtime_kernel(name: &str) -> bool {
    RUNTIME_KERNELS.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the records of `category` are needed here.
pub(crate) fn concerns(evidence: &Evidence, category: &Category) -> bool {
    let categories = evidence.categories();
    (category.is_api() || WORK.contains(category))
        && WORK.iter().any(|work| categories.contains(work))
        && categories.iter().any(|category| category.is_api())
}

/// Process, correlation id, role, start, thread, stream, name, and the agent or what was traced.
pub(crate) fn key(
    evidence: &Evidence,
    category: &Category,
    process: usize,
    row: &Row,
) -> Option<[u64; 8]> {
    let id = row.get(F::Correlation).filter(|id| *id != 0)?;
    let [start, thread, stream, name, agent] =
        row.or_zero([F::Start, F::Thread, F::Stream, F::Name, F::Agent]);
    let kind = || row.get(F::Kind).map(|kind| evidence.text(kind));
    let [role, name, detail] = match category {
        Category::KernelDispatch => [KERNEL, name, agent],
        Category::MemoryCopy => [KERNEL + 1, name, agent],
        Category::HipApi => [CALL, name, RUNTIME],
        Category::HsaApi => match kind() {
            Some("HSA_CORE_API") => [CALL, 0, HSA_LAUNCHES[0]],
            Some("HSA_AMD_EXT_API") => [CALL, 0, HSA_LAUNCHES[1]],
            _ => [CALL, 0, RUNTIME],
        },
        _ => [CALL, 0, 0],
    };
    Some([process as u64, id, role, start, thread, stream, name, detail])
}

/// The work of one role that one thread launched.
#[derive(Default)]
struct Launched {
    /// That which has a call of HIP or HSA.
    with_call: u64,
    without_call: Examples,
}

#[derive(Default)]
struct Links {
    /// Process, thread (0 for any) and what was traced there.
    traced: FxHashSet<[u64; 3]>,
    /// By role, process and thread, and whether the runtime may have started it on its own.
    launched: BTreeMap<([u64; 3], bool), Launched>,
    shared: Examples,
    wrong_stream: Examples,
    /// By agent, the number of early starts and the earliest.
    skew: BTreeMap<u64, (u64, u64)>,
}

pub(crate) fn check_launches(evidence: &Evidence, agreed: &Agreed, outcome: &mut Outcome) {
    let mut links = Links::default();
    let (mut call, mut kernels_of_call) = (None, 0);
    for key @ [process, id, role, start, thread, stream, name, detail] in agreed.launches.cursor() {
        if role == CALL {
            (call, kernels_of_call) = (Some(key), 0);
            links.traced.extend([[process, thread, detail], [process, 0, detail]]);
            continue;
        }
        let describe =
            || format!("{} (correlation id {id}, start {start})", quoted(evidence.text(name)));
        let is_runtime_kernel = is_runtime_kernel(evidence.text(name));
        let launched = links
            .launched
            .entry(([role, process, thread], is_runtime_kernel || thread == 0))
            .or_default();
        let Some([.., called_at, _, its_stream, function, api]) =
            call.filter(|call| call[..2] == key[..2])
        else {
            launched.without_call.add(describe);
            continue;
        };
        launched.with_call += u64::from(api != 0);
        if start < called_at {
            let agents = &evidence.processes.all[process as usize].agents;
            let (count, most) = links.skew.entry(canonical_agent(agents, detail)).or_default();
            (*count, *most) = (*count + 1, (called_at - start).max(*most));
        }
        let function = evidence.text(function);

        if role == KERNEL && SINGLE_LAUNCHES.contains(&function) && !is_runtime_kernel {
            kernels_of_call += 1;
            if kernels_of_call > 1 {
                links
                    .shared
                    .add(|| format!("{} is a further kernel of one {function}", describe()));
            } else if stream != its_stream && stream != 0 && its_stream != 0 {
                links.wrong_stream.add(|| {
                    format!(
                        "{} ran on stream {stream}; its {function} names {its_stream}",
                        describe()
                    )
                });
            }
        }
    }
    links.report(evidence, outcome);
}

impl Links {
    fn report(self, evidence: &Evidence, outcome: &mut Outcome) {
        let mut findings = Vec::new();
        let mut missing = WORK.map(|_| Examples::default());
        for (([role, process, thread], may_have_no_call), launched) in self.launched {
            let work = (role - KERNEL) as usize;
            let was_traced = |api| self.traced.contains(&[process, thread, api]);
            // Work takes the id of the innermost traced call. If most has none, that API's records
            // were left out, which is not a loss.
            let is_mostly_linked = launched.with_call >= launched.without_call.count;
            if was_traced(HSA_LAUNCHES[work]) || (is_mostly_linked && !may_have_no_call) {
                missing[work].absorb(launched.without_call);
            }
        }
        let is_whole = |category: &&Category| {
            evidence.best_source(category).is_none_or(|source| source.is_complete(category))
        };
        if evidence.categories().iter().filter(|category| category.is_api()).all(is_whole) {
            findings.extend(missing.into_iter().zip(WORK).filter_map(|(work, category)| {
                work.finding(&rules::MISSING_LAUNCH, |count| {
                    format!(
                        "no format has the launching call of {}",
                        counted(count, format_args!("{category} record"))
                    )
                })
            }));
        }
        findings.extend(self.shared.finding(&rules::WRONG_LAUNCH, |count| {
            format!(
                "the correlation id of another kernel's launch is on {}",
                counted(count, "kernel")
            )
        }));
        findings.extend(self.wrong_stream.finding(&rules::WRONG_LAUNCH, |count| {
            format!("{} ran on another stream than the launching call's", counted(count, "kernel"))
        }));
        for (agent, (count, most)) in self.skew {
            let agent = describe_agent(agent);
            let message = format!(
                "work on {agent} starts before its launching call, {}, by up to {most} ns",
                counted(count, "time")
            );
            findings.push(rules::CLOCK_SKEW.finding(message).with_count(count));
            outcome.report.clock_skew_ns.insert(agent, most);
        }
        outcome
            .findings
            .extend(findings.into_iter().map(|finding| finding.in_file(&evidence.name)));
    }
}
