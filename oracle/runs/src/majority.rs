//! Which sources to blame when they disagree about something other than a record's fields.

use rocprof_oracle_formats::Category;

use crate::compare::Agreed;
use crate::evidence::{Evidence, Source, Sources};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Majority {
    /// The sources that are outvoted; in a tie, none.
    odd: Sources,
    /// The other sources that took part.
    others: Sources,
}

impl Majority {
    pub(crate) fn against(odd: Sources, others: Sources) -> Self {
        Self { odd, others }
    }

    /// Votes among `sides`, each of one source. `None` if all agree.
    pub(crate) fn of<T>(
        sides: &[T],
        source: impl Fn(&T) -> Sources,
        agree: impl Fn(&T, &T) -> bool,
    ) -> Option<Self> {
        let supporters = |side: &T| -> Sources {
            sides.iter().filter(|other| agree(side, other)).map(&source).sum()
        };
        let all: Sources = sides.iter().map(&source).sum();
        let most = sides.iter().map(supporters).max_by_key(|it| it.count_ones())?;
        let has_majority = 2 * most.count_ones() > all.count_ones();
        let odd = if has_majority { all & !most } else { 0 };
        (most != all).then_some(Self { odd, others: all & !odd })
    }

    /// A loss is likelier than an invention, so those who lack something lose a tie.
    pub(crate) fn on_presence(holders: Sources, missing_from: Sources) -> Self {
        match holders.count_ones() < missing_from.count_ones() {
            true => Self::against(holders, missing_from),
            false => Self::against(missing_from, holders),
        }
    }

    /// Settles a tie against `suspects`.
    pub(crate) fn or_blame(self, suspects: Sources) -> Self {
        let settles = self.odd == 0 && suspects != self.others;
        if settles { Self::against(suspects, self.others & !suspects) } else { self }
    }

    pub(crate) fn sources(self) -> Sources {
        self.odd | self.others
    }

    /// The one source to blame, if there is one.
    pub(crate) fn culprit(self, evidence: &Evidence) -> Option<&Source> {
        evidence.each(self.odd).next().filter(|_| self.odd.count_ones() == 1)
    }

    /// Says who differs from whom in `what`.
    pub(crate) fn message(self, evidence: &Evidence, what: &str) -> String {
        let (odd, others) = (evidence.labels(self.odd), evidence.labels(self.others));
        match (self.odd.count_ones(), self.others.count_ones()) {
            (0, _) => format!("{others} differ in {what}"),
            (_, 0) => format!("{odd} is wrong in {what}"),
            (1, 1) => format!("{odd} differs from {others} in {what}"),
            (1, _) => format!("{odd} is the odd one out: it differs from {others} in {what}"),
            _ => format!("{odd} differ from {others} in {what}"),
        }
    }
}

impl Agreed {
    /// The sources whose records of `category` were found at fault.
    pub(crate) fn disputed(&self, category: &Category) -> Sources {
        self.outvoted.get(category).copied().unwrap_or(0)
    }

    /// Whether at least two sources agree on the records of `category`, and `source` does not.
    pub(crate) fn is_outvoted(
        &self,
        evidence: &Evidence,
        source: &Source,
        category: &Category,
    ) -> bool {
        let disputed = self.disputed(category);
        let holders = evidence.select(|other| other.row_count(category) > 0);
        disputed & source.bit() != 0 && (holders & !disputed).count_ones() > 1
    }
}
