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
    let tickets = |records: &[R]| {
        let ticket =
            |(index, it): (usize, &R)| Ticket { key: it.key(), index, hash: it.fingerprint() };
        records.iter().enumerate().map(ticket).collect()
    };
    let mut matching = Matching { pairs: Vec::new(), unpaired: [tickets(left), tickets(right)] };
    matching.run(&|mine, theirs| left[mine.index].resembles(&right[theirs.index]));
    let Matching { pairs, unpaired: [missing, extra] } = matching;
    Pairing {
        pairs: pairs
            .iter()
            .map(|[mine, theirs]| [&left[mine.index], &right[theirs.index]])
            .collect(),
        unpaired: [(left, missing), (right, extra)]
            .map(|(records, tickets)| tickets.iter().map(|it| &records[it.index]).collect()),
    }
}

/// Stands for a record of any type, so that the steps are compiled once. It sorts by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    key: Key,
    index: usize,
    hash: u64,
}

/// What the records of a group have in common: part of their key, and perhaps their hash.
type Group = (Key, u64);

struct Matching {
    pairs: Vec<[Ticket; 2]>,
    unpaired: [Vec<Ticket>; 2],
}

impl Matching {
    fn run(&mut self, resembles: &dyn Fn(&Ticket, &Ticket) -> bool) {
        let place = |it: &Ticket| (Key { time: 0, ..it.key }, 0);
        let lane = |it: &Ticket| (Key { time: 0, unit: 0, ..it.key }, 0);
        let any = |_: &[Ticket], _: &[Ticket]| true;
        let as_many = |left: &[Ticket], right: &[Ticket]| left.len() == right.len();
        let only_moved = |left: &[Ticket], right: &[Ticket]| {
            as_many(left, right)
                && (left.iter().zip(right))
                    .all(|(mine, theirs)| mine.hash == theirs.hash || resembles(mine, theirs))
                && !are_reordered(left, right)
        };
        self.take(place, &only_moved);
        self.take(lane, &only_moved);
        self.take(|it| (it.key, it.hash), &any);
        self.take(|it| (it.key, 0), &any);
        self.take(|it| (Key { unit: 0, ..it.key }, 0), &any);
        self.take(place, &as_many);
        self.take(lane, &as_many);
        self.take(|it| (Key { time: it.key.time, ..Key::default() }, 0), &as_many);
        self.pairs.sort_unstable();
        self.unpaired.iter_mut().for_each(|tickets| tickets.sort_unstable());
    }

    /// Groups the unpaired records, and pairs in order of time those of each group that `accept`s.
    fn take(&mut self, group: fn(&Ticket) -> Group, accept: &dyn Fn(&[Ticket], &[Ticket]) -> bool) {
        if self.unpaired.iter().any(Vec::is_empty) {
            return;
        }
        let [left, right] = std::mem::take(&mut self.unpaired).map(|mut tickets| {
            tickets.sort_unstable_by_key(|ticket| (group(ticket), *ticket));
            tickets
        });
        let mut right = &right[..];
        for mine in left.chunk_by(|a, b| group(a) == group(b)) {
            let common = group(&mine[0]);
            let (before, rest) = right.split_at(right.partition_point(|it| group(it) < common));
            let (theirs, after) = rest.split_at(rest.partition_point(|it| group(it) == common));
            let paired = if accept(mine, theirs) { mine.len().min(theirs.len()) } else { 0 };
            self.pairs.extend((0..paired).map(|index| [mine[index], theirs[index]]));
            self.unpaired[0].extend(&mine[paired..]);
            self.unpaired[1].extend(before.iter().chain(&theirs[paired..]));
            right = after;
        }
        self.unpaired[1].extend(right);
    }
}

/// Records of one instant and place have no order, so their rank may pair the wrong ones.
fn are_reordered(left: &[Ticket], right: &[Ticket]) -> bool {
    left.windows(2).any(|pair| pair[0].key == pair[1].key)
        && left
            .iter()
            .zip(right)
            .any(|(mine, theirs)| mine.key == theirs.key && mine.hash != theirs.hash)
}
