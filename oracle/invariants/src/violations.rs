//! The ways in which records break a rule, and how often each was met.

use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_findings::{Examples, Rule, Severity};

use crate::role::Role;

/// One way of breaking a rule. Each gives at most one finding for each role.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Defect {
    pub(crate) rule: &'static Rule,
    /// The message, before ` (3 kernels)`.
    pub(crate) what: &'static str,
    pub(crate) severity: Severity,
    pub(crate) excuse: Option<Excuse>,
    /// The records whose absence it is about. It counts only if they were traced and read whole.
    pub(crate) lacks: Option<Role>,
    /// The share of its role's records, in thousandths, below which it has the given severity, or
    /// is not reported.
    pub(crate) when_rare: Option<(u64, Option<Severity>)>,
}

/// What makes a defect none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excuse {
    /// A pause, a collection period, attaching, or a converter's time window.
    Interrupted,
    /// A kernel filter, or [`Interrupted`](Self::Interrupted).
    Filtered,
    /// Groups of counters that take turns.
    Multiplexed,
    /// Streaming counters without a kernel trace, for which rocpd makes up kernels with no times.
    StreamingCounters,
    /// Our `convert` writes 0 in every record for a field that its input does not hold.
    UnknownToConvert,
    /// Another format has the kernels, or the run says that they were left out.
    KernelsNotLost,
}

impl Defect {
    pub(crate) const fn new(rule: &'static Rule, what: &'static str) -> Self {
        Self { rule, what, severity: rule.severity, excuse: None, lacks: None, when_rare: None }
    }

    pub(crate) const fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub(crate) const fn error(self) -> Self {
        Self { severity: Severity::Error, ..self }
    }

    pub(crate) const fn unless(self, excuse: Excuse) -> Self {
        Self { excuse: Some(excuse), ..self }
    }

    pub(crate) const fn lacking(self, role: Role) -> Self {
        Self { lacks: Some(role), ..self }
    }

    /// Sampling races with the hardware, and upstream's own tests allow a few bad samples.
    pub(crate) const fn warning_if_rare(self) -> Self {
        Self { when_rare: Some((1, Some(Severity::Warning))), ..self }
    }

    pub(crate) const fn only_if_most(self) -> Self {
        Self { when_rare: Some((500, None)), ..self }
    }
}

/// All the records of one role that have one defect.
#[derive(Debug)]
pub(crate) struct Violation {
    pub(crate) defect: Defect,
    pub(crate) role: Role,
    pub(crate) examples: Examples,
    /// The file of the first; `None` if it was found after reading.
    pub(crate) file: Option<Arc<Path>>,
}

#[derive(Debug, Default)]
pub(crate) struct Violations {
    pub(crate) all: Vec<Violation>,
    /// The file that is being read.
    pub(crate) file: Option<Arc<Path>>,
}

impl Violations {
    #[cold]
    pub(crate) fn add(&mut self, defect: Defect, role: Role, describe: impl FnOnce() -> String) {
        self.examples(defect, role).add(describe);
    }

    /// Like [`add`](Self::add), for `count` records with one description.
    #[cold]
    pub(crate) fn add_many(
        &mut self,
        defect: Defect,
        (role, count): (Role, u64),
        describe: impl FnOnce() -> String,
    ) {
        let examples = self.examples(defect, role);
        examples.add(describe);
        examples.count = examples.count.saturating_add(count.saturating_sub(1));
    }

    pub(crate) fn absorb(&mut self, defect: Defect, role: Role, examples: Examples) {
        if examples.count > 0 {
            self.examples(defect, role).absorb(examples);
        }
    }

    fn examples(&mut self, defect: Defect, role: Role) -> &mut Examples {
        let is_same = |known: &Violation| {
            (known.role, known.defect.what, known.defect.severity)
                == (role, defect.what, defect.severity)
        };
        let index = self.all.iter().position(is_same).unwrap_or_else(|| {
            let (examples, file) = (Examples::default(), self.file.clone());
            self.all.push(Violation { defect, role, examples, file });
            self.all.len() - 1
        });
        &mut self.all[index].examples
    }
}
