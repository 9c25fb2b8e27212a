//! Which old wave became which new one, when any of their fields may have changed.

use std::collections::{BTreeMap, VecDeque};

use super::side::Stored;

/// The index of an old wave and that of a new one; one may be missing.
pub(super) type Pair = [Option<usize>; 2];

/// Pairs the indices of `left` that have equal keys, in order, and leaves the others there.
fn pair_by<K: Ord>(left: &mut [Vec<usize>; 2], key: impl Fn(usize, usize) -> K) -> Vec<Pair> {
    let mut waiting = BTreeMap::<K, VecDeque<usize>>::new();
    left[0].iter().for_each(|&old| waiting.entry(key(0, old)).or_default().push_back(old));
    let mut pairs = Vec::new();
    left[1].retain(|&new| {
        let old = waiting.get_mut(&key(1, new)).and_then(VecDeque::pop_front);
        pairs.extend(old.map(|old| [Some(old), Some(new)]));
        old.is_none()
    });
    left[0] = waiting.into_values().flatten().collect();
    left[0].sort_unstable();
    pairs
}

fn unpaired([old, new]: [Vec<usize>; 2]) -> impl Iterator<Item = Pair> {
    old.into_iter().map(|old| [Some(old), None]).chain(new.into_iter().map(|new| [None, Some(new)]))
}

/// Pairs waves within their slots. One compute unit is traced, so its number is left out.
pub(super) fn pair_waves(sides: [&[Stored]; 2]) -> Vec<Pair> {
    let slot = |wave: &Stored| (wave.head.simd, wave.head.wave_id);
    let mut slots = BTreeMap::<_, [Vec<usize>; 2]>::new();
    for (side, waves) in sides.iter().enumerate() {
        let mut by_time: Vec<_> = waves.iter().enumerate().collect();
        by_time.sort_by_key(|(_, wave)| wave.head.begin_time);
        for (index, wave) in by_time {
            slots.entry(slot(wave)).or_default()[side].push(index);
        }
    }
    let mut pairs = Vec::new();
    for mut left in slots.into_values() {
        if left[0].len() == left[1].len() {
            pairs.extend(pair_by(&mut left, |_, _| ()));
        }
        pairs.extend(pair_by(&mut left, |side, index| sides[side][index].head.begin_time));
        pairs.extend(pair_by(&mut left, |side, index| sides[side][index].instructions));
        pairs.extend(unpaired(left));
    }
    pairs
}
