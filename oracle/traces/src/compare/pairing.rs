//! Which record of one side is which of the other.

use super::record::{Key, Record};

/// The records of two sides, matched up. Each list is in order of time.
pub(crate) struct Pairing<'a, R> {
    /// Left and right. Most are equal.
    pub(crate) pairs: Vec<[&'a R; 2]>,
    /// Those of the left side, and of the right, that have no counterpart.
    pub(crate) unpaired: [Vec<&'a R>; 2],
}

/// Pairs records by where and when they happened, never by their position in the delivery.
///
/// The field that differs may be part of that identity, and a shifted clock must not read as every
/// record missing and as many extra. So each step takes what the steps before it left.
pub(crate) fn pair<'a, R: Record>(left: &'a [R], right: &'a [R]) -> Pairing<'a, R> {
    let by_time = |records: &'a [R]| {
        let mut records: Vec<&R> = records.iter().collect();
        records.sort_by_key(|record| record.key());
        records
    };
    let mut pairing = Pairing { pairs: Vec::new(), unpaired: [by_time(left), by_time(right)] };
    if let [left, right] = &pairing.unpaired
        && left == right
    {
        pairing.pairs = left.iter().zip(right).map(|(&left, &right)| [left, right]).collect();
        pairing.unpaired = Default::default();
        return pairing;
    }
    let place = |record: &R| Key { time: 0, ..record.key() };
    let lane = |record: &R| record.key().lane;
    let any = |_: &[&R], _: &[&R]| true;
    let as_many = |left: &[&R], right: &[&R]| left.len() == right.len();
    let only_moved = |left: &[&R], right: &[&R]| {
        let ranks = || left.iter().zip(right);
        let is_tie = |pair: &[&R]| pair[0].key() == pair[1].key();
        // Records of one instant have no order, so their rank means nothing.
        as_many(left, right)
            && ranks().all(|(left, right)| left.resembles(right))
            && (!left.windows(2).any(is_tie)
                || ranks().all(|(left, right)| left == right || left.key() != right.key()))
    };
    pairing.take(place, only_moved);
    pairing.take(lane, only_moved);
    pairing.take(|record| (record.key(), record.fingerprint()), any);
    pairing.take(R::key, any);
    pairing.take(|record| Key { unit: 0, ..record.key() }, any);
    pairing.take(place, as_many);
    pairing.take(lane, as_many);
    pairing.take(|record| record.key().time, as_many);
    pairing.pairs.sort_by_key(|[left, _]| left.key());
    pairing
}

impl<'a, R: Record> Pairing<'a, R> {
    /// Groups the unpaired records, and pairs in order of time those of each group that `accept`s.
    fn take<K: Ord>(&mut self, group: impl Fn(&R) -> K, accept: impl Fn(&[&R], &[&R]) -> bool) {
        if self.unpaired.iter().any(Vec::is_empty) {
            return;
        }
        let [mut left, mut right] = std::mem::take(&mut self.unpaired);
        left.sort_by_cached_key(|record| group(record));
        right.sort_by_cached_key(|record| group(record));
        let mut right = &right[..];
        for mine in left.chunk_by(|a, b| group(a) == group(b)) {
            let key = group(mine[0]);
            let (before, rest) =
                right.split_at(right.iter().take_while(|it| group(it) < key).count());
            let (theirs, after) =
                rest.split_at(rest.iter().take_while(|it| group(it) == key).count());
            let paired = if accept(mine, theirs) { mine.len().min(theirs.len()) } else { 0 };
            self.pairs.extend((0..paired).map(|index| [mine[index], theirs[index]]));
            self.unpaired[0].extend(&mine[paired..]);
            self.unpaired[1].extend(before.iter().chain(&theirs[paired..]));
            right = after;
        }
        self.unpaired[1].extend(right);
        self.unpaired.iter_mut().for_each(|records| records.sort_by_key(|record| record.key()));
    }
}

/// How far ahead [`align`] looks for the place where two sequences meet again.
const LOOKAHEAD: usize = 16;

/// The indices of the entries of two sequences, side by side. Equal lengths align one to one.
/// Otherwise the longer's surplus is skipped where that makes the next entries equal, or at least
/// `alike`, and else at the end.
pub(crate) fn align<'a, T: PartialEq>(
    sides: [&'a [T]; 2],
    alike: impl Fn(&T, &T) -> bool + 'a,
) -> impl Iterator<Item = [Option<usize>; 2]> + 'a {
    let swapped = sides[0].len() < sides[1].len();
    let [long, short] = if swapped { [sides[1], sides[0]] } else { sides };
    let mut next = 0;
    (0..long.len()).map(move |index| {
        let surplus = (long.len() - index) - (short.len() - next);
        let ahead = &long[index + 1..][..surplus.min(LOOKAHEAD).min(long.len() - index - 1)];
        let skips = short.get(next).is_none_or(|other| {
            long[index] != *other
                && (ahead.contains(other)
                    || !alike(&long[index], other) && ahead.iter().any(|it| alike(it, other)))
        });
        let other = (!skips).then_some(next);
        next += usize::from(!skips);
        if swapped { [other, Some(index)] } else { [Some(index), other] }
    })
}
