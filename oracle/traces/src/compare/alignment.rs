//! Which entry of one sequence is which of another, when one has more.

/// How far ahead [`align`] looks for the place where two sequences meet again.
const LOOKAHEAD: usize = 16;

/// The indices of the entries of two sequences, side by side. Equal lengths align one to one.
/// Otherwise the longer's surplus is skipped where that makes the next entries equal, or at least
/// `alike`, and else at the end.
pub(super) fn align<'a, T: PartialEq>(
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
