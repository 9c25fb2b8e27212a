//! The disagreements of all traces, grouped by what explains them.

use std::collections::{BTreeMap, HashSet};

use rocprof_oracle_findings::Finding;
use rocprof_oracle_traces::{Explainer, rules};

use crate::report::{Cause, Report};

/// Takes the explanations out of the traces of a judged report, and joins those of each pair of
/// decoders. A trace whose disagreements were all waived does not count. A shard keeps its
/// explanations for `merge`.
pub(crate) fn group(report: &mut Report) {
    if !report.is_whole() {
        return;
    }
    let Report { findings, traces, causes, .. } = report;
    let disagreeing: HashSet<_> =
        findings.iter().filter(|it| is_explained(it)).filter_map(|it| it.path.as_ref()).collect();
    let mut pairs = BTreeMap::<_, Explainer>::new();
    for trace in traces {
        for comparison in &mut trace.comparisons {
            let explanation = comparison.explanation.take();
            if let Some((old, explainer)) =
                explanation.filter(|_| disagreeing.contains(&trace.path))
            {
                let decoder = &comparison.decoder;
                let pair = (decoder.to_string(), decoder.sha256.clone(), old);
                pairs.entry(pair).or_default().absorb(explainer);
            }
        }
    }
    for ((new, _, old), explainer) in pairs {
        let cause = |change| Cause { old: old.clone(), new: new.clone(), change };
        causes.extend(explainer.changes().into_iter().map(cause));
    }
}

/// Whether `finding` is of a kind that causes stand for.
fn is_explained(finding: &Finding) -> bool {
    [rules::DISAGREEMENT.id, rules::NO_RECORDS.id].contains(&&*finding.rule)
}
